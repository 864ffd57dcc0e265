"""Golden model of aclnnShampooPrepare."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ascendstep.golden._calling import model
from ascendstep.golden._numerics import Array
from ascendstep.golden._step import Scalar, copies, gradient_factor, scalar
from ascendstep.golden.multi_norm import norm_of


class ShampooPrepareOutputs(NamedTuple):
    step_sizes: list[Array]
    decays: list[Array]
    square_rates: list[Array]
    statistic_scales: list[Array]
    due: list[Array]
    steps: list[Array]
    scale: Array
    skip: Array


@model
def shampoo_prepare(
    step_sizes: Sequence[Array],
    decays: Sequence[Array],
    square_rates: Sequence[Array],
    statistic_scales: Sequence[Array],
    due: Sequence[Array],
    steps: Sequence[Array],
    scale: Array,
    skip: Array,
    lrs: Sequence[Scalar],
    momenta: Sequence[Scalar],
    weight_decays: Sequence[Scalar],
    graft_beta2: Scalar = 0.999,
    statistics_decay: Scalar = 1.0,
    *,
    sums: Array | None = None,
    grad_scale: Scalar | None = None,
    found_inf: Scalar | None = None,
    adam: bool = False,
    initial_refreshes: int = 100,
    refresh_every: int = 100,
    maximize: bool = False,
    max_grad_norm: float = math.inf,
    norm_eps: float = 1e-6,
    largest_norm: float = math.inf,
    device: object = None,
) -> ShampooPrepareOutputs:
    """The numbers that steer one Shampoo step.

    If `found_inf` is not 0, `sums` is not finite, or the norm is above `largest_norm`, `skip` becomes 1 and nothing
    else changes. Otherwise `skip` becomes 0, and with total(b) = 1 + b + ... + b^(t - 1):

        norm            = norm_of(sums) / grad_scale
        scale           = 1 / grad_scale * min(1, max_grad_norm / (norm + norm_eps)), negated under maximize
        t               = step + 1
        step_size       = lr / (1 - momentum^t) under adam, else lr
        decay           = lr * weight_decay
        square_rate     = 1 / total(graft_beta2)
        statistic_scale = 1 / total(statistics_decay), or 1 if statistics_decay is 1
        due             = t <= max(initial_refreshes, 1), or t is a multiple of refresh_every
    """
    out = ShampooPrepareOutputs(
        copies(step_sizes),
        copies(decays),
        copies(square_rates),
        copies(statistic_scales),
        copies(due),
        copies(steps),
        scale.copy(),
        np.ones_like(skip),
    )
    with np.errstate(all="ignore"):
        factor = gradient_factor(sums, max_grad_norm, grad_scale, found_inf, maximize, norm_eps)
        norm = 0 if sums is None else norm_of(sums) / _exact(1 if grad_scale is None else grad_scale)
        if factor is None or norm > largest_norm:
            return out
        out.scale[...], out.skip[...] = factor, 0
        beta2, kept = _exact(graft_beta2), _exact(statistics_decay)
        for i, step in enumerate(out.steps):
            step += 1
            t, lr = step.item(), _exact(lrs[i])
            out.step_sizes[i][...] = lr / (1 - _exact(momenta[i]) ** t) if adam else lr
            out.decays[i][...] = lr * _exact(weight_decays[i])
            out.square_rates[i][...] = 1 / t if beta2 == 1 else (1 - beta2) / (1 - beta2**t)
            out.statistic_scales[i][...] = 1 if kept == 1 else (1 - kept) / (1 - kept**t)
            out.due[i][...] = t <= max(initial_refreshes, 1) or t % refresh_every == 0
    return out


def _exact(value: Scalar) -> np.float64:
    return np.float64(scalar(value))
