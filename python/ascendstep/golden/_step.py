"""What the golden models of the multi-tensor optimizers share: the controls and the master weights."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascendstep.golden._numerics import Array, narrow, widen
from ascendstep.golden.multi_norm import norm_of

Scalar = Array | float
Masters = Sequence[Array | None] | None


def scalar(value: Scalar) -> np.float32:
    return np.float32(widen(value).item())


def is_set(flag: Scalar | None) -> bool:
    return flag is not None and bool(scalar(flag) != 0)


def gradient_factor(
    sums: Array | None,
    max_grad_norm: float,
    grad_scale: Scalar | None,
    found_inf: Scalar | None,
    maximize: bool,
    norm_eps: float = 1e-6,
) -> np.float32 | None:
    """Returns the factor for each gradient, or None if the step is skipped."""
    if is_set(found_inf) or (sums is not None and not np.isfinite(sums).all()):
        return None
    factor = np.float32(1) / scalar(1 if grad_scale is None else grad_scale)
    if sums is not None:
        padded_norm = np.float32(norm_of(sums)) * factor + np.float32(norm_eps)
        if padded_norm > np.float32(max_grad_norm):
            factor *= np.float32(max_grad_norm) / padded_norm
    return -factor if maximize else factor


def precise_weight(weights: Sequence[Array], masters: Masters, index: int) -> Array:
    """The master where it still rounds to the weight, and the weight elsewhere."""
    weight = weights[index]
    if weight.dtype == np.float32 or masters is None or (master := masters[index]) is None:
        return widen(weight)
    return np.where(widen(narrow(master, weight.dtype)) == widen(weight), master, widen(weight))


def store_weight(weights: list[Array], masters: list[Array | None] | None, index: int, value: Array) -> None:
    weights[index] = narrow(value, weights[index].dtype)
    if masters is not None and weights[index].dtype != np.float32:
        masters[index] = widen(value)


def copies(tensors: Sequence[Array]) -> list[Array]:
    return [tensor.copy() for tensor in tensors]


def copies_of_masters(masters: Masters) -> list[Array | None] | None:
    return None if masters is None else [None if master is None else master.copy() for master in masters]
