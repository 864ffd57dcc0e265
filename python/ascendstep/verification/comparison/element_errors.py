"""The error of each element of a chunk."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascendstep.verification.comparison.tolerance import CEILING_ULPS, Tolerance
from ascendstep.verification.notation import Array, DType, bits_of, float_info, is_float


@dataclass(frozen=True)
class ElementErrors:
    """The numbers are 0 where either side is not finite."""

    absolute: Array
    magnitude: Array
    relative: Array
    ulp: Array
    finite: Array
    misplaced: Array
    """A NaN or an infinity on one side that the other does not have."""
    mismatched: Array
    severity: Array
    above_ceiling: Array


def judged_dtype(expected: DType, actual: DType) -> DType | None:
    """The dtype whose tolerance applies: the narrower of two floats. None if the two cannot be compared."""
    if is_float(expected) != is_float(actual):
        return None
    narrow, wide = sorted((actual, expected), key=lambda dtype: dtype.itemsize)
    if narrow != wide and (narrow.itemsize == wide.itemsize or not np.can_cast(narrow, wide)):
        return None
    return narrow if is_float(narrow) else wide


def ulp_size(scale: Array, dtype: DType) -> Array:
    """The gap between neighbouring values of `dtype` at these float64 magnitudes."""
    info = float_info(dtype)
    exponent_only = bits_of(np.maximum(scale, float(info.tiny))) & np.uint64(0x7FF << 52)
    return exponent_only.view(np.float64) * float(info.eps)


def measure(expected: Array, actual: Array, old: Array | None, dtype: DType, tolerance: Tolerance) -> ElementErrors:
    if is_float(dtype):
        return _measure_floats(expected, actual, old, dtype, tolerance)
    # In unsigned arithmetic, since float64 cannot tell large neighbouring integers apart.
    distance = np.maximum(expected, actual).astype(np.uint64) - np.minimum(expected, actual).astype(np.uint64)
    absolute, magnitude = distance.astype(np.float64), np.abs(expected.astype(np.float64))
    mismatched = absolute > tolerance.atol + tolerance.rtol * magnitude
    none = np.zeros(absolute.shape, bool)
    relative = _ratio(absolute, magnitude)
    return ElementErrors(absolute, magnitude, relative, absolute, ~none, none, mismatched, absolute, none)


def _measure_floats(
    expected: Array, actual: Array, old: Array | None, dtype: DType, tolerance: Tolerance
) -> ElementErrors:
    e, a = _widen(expected, dtype), _widen(actual, dtype)
    finite = np.isfinite(e) & np.isfinite(a)
    both_nan = np.isnan(e) & np.isnan(a)
    misplaced = ~(finite | both_nan | (e == a))
    absolute, magnitude = np.where(finite, np.abs(a - e), 0.0), np.where(finite, np.abs(e), 0.0)

    info = float_info(dtype)
    scale = magnitude
    if old is not None:
        scale = np.maximum(scale, np.where(np.isfinite(old), np.abs(old.astype(np.float64)), 0.0))
    relative = _ratio(absolute, scale)
    scale = np.maximum(scale, float(info.tiny))
    ulp = absolute / ulp_size(scale, dtype)
    allowed = tolerance.atol + tolerance.rtol * magnitude + tolerance.epsilons * float(info.eps) * scale
    if tolerance.bitwise:
        mismatched = (bits_of(expected.astype(dtype)) != bits_of(actual.astype(dtype))) & ~both_nan
    else:
        mismatched = misplaced | (absolute > allowed)
    severity = np.where(misplaced, np.inf, np.where(allowed > 0, absolute / allowed, ulp))
    above_ceiling = (absolute > tolerance.ceiling) & (ulp > CEILING_ULPS)
    return ElementErrors(absolute, magnitude, relative, ulp, finite, misplaced, mismatched, severity, above_ceiling)


def _ratio(error: Array, scale: Array) -> Array:
    return np.where(scale > 0, error / scale, 0.0)


def _widen(values: Array, dtype: DType) -> Array:
    """As float64. A value of a wider dtype that overflows `dtype` counts as what it overflows to."""
    wide = values.astype(np.float64)
    if values.dtype == dtype:
        return wide
    rounded = values.astype(dtype).astype(np.float64)
    return np.where(np.isfinite(rounded), wide, rounded)
