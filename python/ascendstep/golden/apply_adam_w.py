"""Golden model of aclnnApplyAdamW."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ascendstep.errors import ArgumentError
from ascendstep.golden._calling import model
from ascendstep.golden._numerics import Array, narrow, widen


class AdamWOutputs(NamedTuple):
    var: Array
    m: Array
    v: Array


@model
def apply_adam_w(
    var: Array,
    m: Array,
    v: Array,
    beta1_power: Array | float,
    beta2_power: Array | float,
    lr: Array | float,
    weight_decay: Array | float,
    beta1: Array | float,
    beta2: Array | float,
    eps: Array | float,
    grad: Array,
    max_grad_norm: Array | None = None,
    amsgrad: bool = False,
    maximize: bool = False,
    *,
    device: object = None,
) -> AdamWOutputs:
    """One AdamW step (Loshchilov and Hutter, arXiv 1711.05101), with CANN's conventions.

        g   = -grad if maximize else grad
        m   = beta1 * m + (1 - beta1) * g
        v   = beta2 * v + (1 - beta2) * g * g
        u   = max(max_grad_norm, v) if amsgrad else v
        var = var * (1 - lr * weight_decay)
              - lr * (m / (1 - beta1_power * beta1)) / (sqrt(u) / sqrt(1 - beta2_power * beta2) + eps)

    The arithmetic is float32, and each output is rounded once, to the dtype of `var`.

    Where libraries disagree:

    - At step t the powers are beta^(t-1), so 1 at the first step. The caller advances them.
    - `eps` is added outside the root, after bias correction, and the decay is scaled by `lr`, both as in PyTorch.
    - `max_grad_norm` is no norm, but AMSGrad's running maximum of `v`. It is only read: the caller maintains it.
    - The seven scalars have the dtype of `var`, and Python numbers are rounded to it. bfloat16 rounds 0.999 to 1.
    """
    if amsgrad and max_grad_norm is None:
        raise ArgumentError("amsgrad needs max_grad_norm")
    dtype = var.dtype
    beta1_power, beta2_power, lr, weight_decay, beta1, beta2, eps = (
        widen(narrow(scalar, dtype)).reshape(1)
        for scalar in (beta1_power, beta2_power, lr, weight_decay, beta1, beta2, eps)
    )
    with np.errstate(all="ignore"):
        g = -widen(grad) if maximize else widen(grad)
        m = beta1 * widen(m) + (1 - beta1) * g
        v = beta2 * widen(v) + (1 - beta2) * g * g
        u = np.maximum(widen(max_grad_norm), v) if amsgrad and max_grad_norm is not None else v
        m_hat = m / (1 - beta1_power * beta1)
        spread = np.sqrt(u) / np.sqrt(1 - beta2_power * beta2)
        updated = widen(var) * (1 - lr * weight_decay) - lr * m_hat / (spread + eps)
    return AdamWOutputs(*(narrow(output, dtype).reshape(var.shape) for output in (updated, m, v)))
