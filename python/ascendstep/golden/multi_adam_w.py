"""Golden model of aclnnMultiAdamW."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ascendstep.errors import ArgumentError
from ascendstep.golden._calling import model
from ascendstep.golden._numerics import Array, widen
from ascendstep.golden._step import (
    Masters,
    Scalar,
    copies,
    copies_of_masters,
    gradient_factor,
    precise_weight,
    scalar,
    store_weight,
)


class MultiAdamWOutputs(NamedTuple):
    weights: list[Array]
    exp_avgs: list[Array]
    exp_avg_sqs: list[Array]
    steps: list[Array]
    max_exp_avg_sqs: list[Array] | None
    masters: list[Array | None] | None


@model
def multi_adam_w(
    weights: Sequence[Array],
    grads: Sequence[Array],
    exp_avgs: Sequence[Array],
    exp_avg_sqs: Sequence[Array],
    steps: Sequence[Array],
    lr: Scalar,
    beta1: float = 0.9,
    beta2: float = 0.999,
    eps: float = 1e-8,
    weight_decay: float = 0.01,
    *,
    masters: Masters = None,
    amsgrad: bool = False,
    max_exp_avg_sqs: Sequence[Array] | None = None,
    maximize: bool = False,
    sums: Array | None = None,
    max_grad_norm: float = math.inf,
    grad_scale: Scalar | None = None,
    found_inf: Scalar | None = None,
    options: Array | None = None,
    device: object = None,
) -> MultiAdamWOutputs:
    """One step of `torch.optim.AdamW` on each weight, after unscaling and `clip_grad_norm_`.

    Nothing changes if `found_inf` is not 0 or `sums`, the `multi_norm` of all gradients, is not finite. Otherwise:

        norm = norm_of(sums) / grad_scale
        g    = grad / grad_scale * min(1, max_grad_norm / (norm + 1e-6)), negated under maximize
        t    = step + 1
        m    = beta1 * m + (1 - beta1) * g
        v    = beta2 * v + (1 - beta2) * g * g
        u    = v_max = max(v_max, v) if amsgrad else v
        w    = w * (1 - lr * weight_decay) - lr * (m / (1 - beta1^t)) / (sqrt(u) / sqrt(1 - beta2^t) + eps)

    The arithmetic is float32, but 1 - beta and 1 - beta^t are rounded from float64. For a 16-bit weight, w is its
    master wherever that still rounds to the weight, and the weight itself elsewhere.

    `options` holds beta1, beta2, 1 - beta1, 1 - beta2, eps and weight_decay, and replaces those arguments.
    """
    if amsgrad and max_exp_avg_sqs is None:
        raise ArgumentError("amsgrad needs max_exp_avg_sqs")
    maxima = None if max_exp_avg_sqs is None else copies(max_exp_avg_sqs)
    out = MultiAdamWOutputs(
        copies(weights), copies(exp_avgs), copies(exp_avg_sqs), copies(steps), maxima, copies_of_masters(masters)
    )
    rest1, rest2 = 1 - beta1, 1 - beta2
    if options is not None:
        beta1, beta2, rest1, rest2, eps, weight_decay = widen(options).ravel().tolist()
    f = np.float32
    with np.errstate(all="ignore"):
        factor = gradient_factor(sums, max_grad_norm, grad_scale, found_inf, maximize)
        if factor is None:
            return out
        rate = scalar(lr)
        for i, grad in enumerate(grads):
            g = widen(grad) * factor
            out.steps[i] += 1
            t = out.steps[i].item()
            m = out.exp_avgs[i][...] = f(beta1) * exp_avgs[i] + f(rest1) * g
            u = out.exp_avg_sqs[i][...] = f(beta2) * exp_avg_sqs[i] + f(rest2) * g * g
            if amsgrad and maxima is not None:
                u = maxima[i][...] = np.maximum(maxima[i], u)
            decayed = precise_weight(weights, masters, i) * (1 - rate * f(weight_decay))
            update = rate / f(1 - (1 - rest1) ** t) * m / (np.sqrt(u) / f(math.sqrt(1 - (1 - rest2) ** t)) + f(eps))
            store_weight(out.weights, out.masters, i, decayed - update)
    return out
