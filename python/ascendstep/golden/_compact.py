"""The format of AdamW's compact state, which docs/compact.md explains. All arrays here are flat."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ascendstep.golden._numerics import Array, narrow, widen
from ascendstep.spec import GROUP_LENGTH, group_count

_LEAST_HIGH = np.float32(2.0**-64)
_WIDEST_RANGE = np.float32(2.0**-24)
# By a weight's dtype: the float32 numbers that one count of a residual passes over, and the counts in half an ULP.
_RESIDUALS = {"bfloat16": (258, 128), "float16": (35, 117)}


class Moments(NamedTuple):
    """The first two have a byte for each element, and the others a number for each group."""

    ratio: Array
    root: Array
    ratio_unit: Array
    root_low: Array
    root_unit: Array


def in_groups(values: Array) -> Array:
    """Returns a row for each group. The last is padded with zeros."""
    padded = np.zeros(group_count(values.size) * GROUP_LENGTH, values.dtype)
    padded[: values.size] = values.ravel()
    return padded.reshape(-1, GROUP_LENGTH)


def dither(size: int, steps_taken: int) -> Array:
    """Returns numbers just inside (-1/2, 1/2), which the golden ratio spreads evenly over elements and over steps."""
    turns = ((np.arange(size, dtype=np.uint64) + np.uint64(steps_taken)) * np.uint64(0x9E3779B9)).astype(np.uint32)
    return turns.view(np.int32).astype(np.float32) * np.float32(2.0**-32 - 2.0**-46)


def expand_moments(moments: Moments, beta1: float = 1.0) -> tuple[Array, Array]:
    """Returns beta1 * m, and the square root of v, with a row for each group."""
    ratio_unit, root_low, root_unit = (values.reshape(-1, 1) for values in moments[2:])
    root = (in_groups(moments.root) * root_unit + root_low.view(np.int32)).view(np.float32)
    return in_groups(moments.ratio) * (ratio_unit * np.float32(beta1)) * root, root


def compress_moments(m: Array, root: Array, noise: Array | np.float32) -> Moments:
    """Takes a row for each group. The bytes come back with their padding."""
    finite = root < np.inf
    m, root = np.where(finite, m, np.float32(0)), np.where(finite, root, np.float32(0))
    high = np.maximum(root.max(axis=1, keepdims=True), _LEAST_HIGH)
    low = np.maximum(root.min(axis=1, keepdims=True), high * _WIDEST_RANGE)
    root = np.maximum(root, low)
    root_unit = np.rint(_places(low, high) * np.float32(1 / 255)) + 1
    ratio = m / root
    ratio_unit = np.abs(ratio).max(axis=1, keepdims=True) * np.float32(1 / 127)
    return Moments(
        _to_bytes(ratio * (1 / ratio_unit) + noise, np.int8).ravel(),
        _to_bytes(_places(low, root) * (1 / root_unit) + noise, np.uint8).ravel(),
        ratio_unit.ravel(),
        low.ravel(),
        root_unit.astype(np.int32).ravel(),
    )


def expand_master(weight: Array, residual: Array) -> Array:
    unit, _ = _RESIDUALS[weight.dtype.name]
    wide = widen(weight)
    master = (wide.view(np.int32) + residual.astype(np.int32) * unit).view(np.float32)
    # A residual can lead from a zero or an infinity that somebody else wrote to bits that are no number.
    return np.where(master > -np.inf, master, wide)


def compress_master(master: Array, dtype: Any, noise: Array | np.float32) -> tuple[Array, Array]:
    """Returns the weight and its residual."""
    weight = narrow(master, dtype)
    unit, most = _RESIDUALS[weight.dtype.name]
    counts = np.clip(_places(widen(weight), master) * np.float32(1 / unit) + noise, -most, most)
    return weight, _to_bytes(np.where(np.isnan(master), 0, counts), np.int8)


def _places(start: Array, end: Array) -> Array:
    """Counts the float32 numbers from one to the other, away from zero. That is nearly a logarithm of their ratio."""
    places: Array = (end.view(np.int32) - start.view(np.int32)).astype(np.float32)
    return places


def _to_bytes(values: Array, dtype: type[np.integer[Any]]) -> Array:
    limits = np.iinfo(dtype)
    return np.clip(np.rint(np.where(np.isnan(values), 0, values)), limits.min, limits.max).astype(dtype)
