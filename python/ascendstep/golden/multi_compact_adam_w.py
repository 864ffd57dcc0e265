"""Golden model of aclnnMultiCompactAdamW."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ascendstep.errors import ArgumentError
from ascendstep.golden import _compact
from ascendstep.golden._calling import model
from ascendstep.golden._numerics import Array, widen
from ascendstep.golden._step import Masters, Scalar, copies, copies_of_masters, gradient_factor, scalar


class MultiCompactAdamWOutputs(NamedTuple):
    weights: list[Array]
    ratios: list[Array]
    roots: list[Array]
    ratio_units: list[Array]
    root_lows: list[Array]
    root_units: list[Array]
    steps: list[Array]
    residuals: list[Array | None] | None


@model
def multi_compact_adam_w(
    weights: Sequence[Array],
    grads: Sequence[Array],
    ratios: Sequence[Array],
    roots: Sequence[Array],
    ratio_units: Sequence[Array],
    root_lows: Sequence[Array],
    root_units: Sequence[Array],
    steps: Sequence[Array],
    lr: Scalar,
    beta1: float = 0.9,
    beta2: float = 0.999,
    eps: float = 1e-8,
    weight_decay: float = 0.01,
    *,
    residuals: Masters = None,
    maximize: bool = False,
    sums: Array | None = None,
    max_grad_norm: float = math.inf,
    grad_scale: Scalar | None = None,
    found_inf: Scalar | None = None,
    options: Array | None = None,
    first_element: int = 0,
    device: object = None,
) -> MultiCompactAdamWOutputs:
    """`multi_adam_w` on state that takes a byte for each moment, and one for a 16-bit weight's master.

    It expands the state to float32, takes AdamW's step, and compresses the state with dithered rounding. A last bit
    can decide a byte, so every operation is in float32, in the order written here.
    """
    state = map(copies, (weights, ratios, roots, ratio_units, root_lows, root_units, steps))
    out = MultiCompactAdamWOutputs._make([*state, copies_of_masters(residuals)])
    f = np.float32
    numbers = [beta1, beta2, 1 - beta1, 1 - beta2, eps, weight_decay] if options is None else options
    beta1, beta2, rest1, rest2, eps, weight_decay = widen(numbers).ravel()
    with np.errstate(all="ignore"):
        factor = gradient_factor(sums, max_grad_norm, grad_scale, found_inf, maximize)
        if factor is None:
            return out
        rate = scalar(lr)
        for i, weight in enumerate(weights):
            residual = None if residuals is None or weight.dtype == f else residuals[i]
            if weight.dtype != f and residual is None:
                raise ArgumentError(f"weights[{i}] is {weight.dtype}, and needs a residual")
            taken = int(min(float(scalar(steps[i])), 2**24))
            out.steps[i] += 1
            moments = _compact.Moments._make(tensors[i] for tensors in out[1:6])
            w = weight.ravel() if residual is None else _compact.expand_master(weight.ravel(), residual.ravel())

            g = _compact.in_groups(widen(grads[i]))
            m, root = _compact.expand_moments(moments, beta1)
            m += g * (factor * rest1)
            root = np.sqrt(np.square(g * (factor * np.sqrt(rest2))) + np.square(root) * beta2)
            v_correction = 1 / np.sqrt(_bias_correction(rest2, taken + 1))
            step_size = -rate / _bias_correction(rest1, taken + 1) / v_correction
            direction = (m / (root + eps / v_correction)).ravel()[: w.size]
            w = w * (1 - rate * f(weight_decay)) + direction * step_size

            noise = _compact.dither(g.size, taken + first_element)
            for tensor, values in zip(moments, _compact.compress_moments(m, root, noise.reshape(g.shape)), strict=True):
                tensor[...] = values[: tensor.size].reshape(tensor.shape)
            if residual is not None and out.residuals is not None:
                w, residual = _compact.compress_master(w, weight.dtype, noise[: w.size])
                out.residuals[i] = residual.reshape(weight.shape)
            out.weights[i][...] = w.reshape(weight.shape)
    return out


def _bias_correction(rest: np.float32, t: int) -> np.float32:
    """1 - (1 - rest)^t, from the binary digits of t."""
    result = np.float32(0)
    for digit in reversed(f"{t:b}"):
        if digit == "1":
            result += rest * (1 - result)
        rest *= 2 - rest
    return result
