"""The error of each element of a chunk."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascendstep.verification.comparison.tolerance import ATOL_SHARE, CEILING_ULPS, Tolerance
from ascendstep.verification.notation import Array, DType, bits_of, float_info, is_float


@dataclass(frozen=True)
class Leeway:
    """How far each element may lie from `center`. The arrays are flat."""

    center: Array
    """The expected value, before it was rounded to 16 bits if that is known."""
    rounding: Array
    """The error that rounding `center` correctly may cause. It uses none of the tolerance."""
    allowed: Array
    """The error beyond that. Infinite where the inputs do not even decide whether the result is finite."""
    change: Array
    """How far the element itself moves when the inputs are nudged."""

    def __getitem__(self, part: slice) -> Leeway:
        return Leeway(self.center[part], self.rounding[part], self.allowed[part], self.change[part])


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
    used: Array
    """The share of its tolerance that each element uses."""
    severity: Array
    above_ceiling: Array


def judged_dtype(expected: DType, actual: DType, exact: bool) -> DType | None:
    """The narrower of two floats, or the wider if they must be equal. None if the two cannot be compared."""
    if is_float(expected) != is_float(actual):
        return None
    narrow, wide = sorted((actual, expected), key=lambda dtype: dtype.itemsize)
    if narrow != wide and (narrow.itemsize == wide.itemsize or not np.can_cast(narrow, wide)):
        return None
    return narrow if is_float(narrow) and not exact else wide


def ulp_size(scale: Array, dtype: DType) -> Array:
    """The gap between neighbouring values of `dtype` at these float64 magnitudes."""
    info = float_info(dtype)
    exponent_only = bits_of(np.maximum(scale, float(info.tiny))) & np.uint64(0x7FF << 52)
    return exponent_only.view(np.float64) * float(info.eps)


def measure(
    expected: Array, actual: Array, old: Array | None, dtype: DType, tolerance: Tolerance, leeway: Leeway | None
) -> ElementErrors:
    if is_float(dtype):
        return _measure_floats(expected, actual, old, dtype, tolerance, leeway)
    # In unsigned arithmetic, since float64 cannot tell large neighbouring integers apart.
    distance = np.maximum(expected, actual).astype(np.uint64) - np.minimum(expected, actual).astype(np.uint64)
    absolute, magnitude = distance.astype(np.float64), np.abs(expected.astype(np.float64))
    used = _share(absolute, tolerance.atol + tolerance.rtol * magnitude)
    none = np.zeros(absolute.shape, bool)
    relative = _ratio(absolute, magnitude)
    return ElementErrors(absolute, magnitude, relative, absolute, ~none, none, used > 1, used, absolute, none)


def _measure_floats(
    expected: Array, actual: Array, old: Array | None, dtype: DType, tolerance: Tolerance, leeway: Leeway | None
) -> ElementErrors:
    e, a = _widen(expected, dtype), _widen(actual, dtype)
    finite = np.isfinite(e) & np.isfinite(a)
    both_nan = np.isnan(e) & np.isnan(a)
    misplaced = ~(finite | both_nan | (e == a))
    absolute, magnitude = np.where(finite, np.abs(a - e), 0.0), np.where(finite, np.abs(e), 0.0)

    scale = magnitude
    if old is not None:
        scale = np.maximum(scale, np.where(np.isfinite(old), np.abs(old.astype(np.float64)), 0.0))
    relative = _ratio(absolute, scale)
    ulp = absolute / ulp_size(scale, dtype)
    if tolerance.bitwise:
        used = np.where((bits_of(expected.astype(dtype)) != bits_of(actual.astype(dtype))) & ~both_nan, np.inf, 0.0)
    elif tolerance.epsilons and leeway is not None:
        misplaced &= np.isfinite(leeway.allowed)
        used = _share(np.where(absolute > 0, np.abs(a - leeway.center) - leeway.rounding, 0.0), leeway.allowed)
    else:
        used = _share(absolute, _atol(tolerance, magnitude, dtype) + tolerance.rtol * magnitude)
    used[misplaced] = np.inf
    severity = np.where(np.isinf(used) & ~misplaced, ulp, used)
    above_ceiling = (absolute > tolerance.ceiling) & (ulp > CEILING_ULPS)
    return ElementErrors(absolute, magnitude, relative, ulp, finite, misplaced, used > 1, used, severity, above_ceiling)


def _atol(tolerance: Tolerance, magnitude: Array, dtype: DType) -> Array | float:
    if not tolerance.atol_shrinks:
        return tolerance.atol
    # An element near 0 is usually a sum of terms as large as its neighbours. The median ignores outliers among them.
    nonzero = magnitude[magnitude > 0]
    typical = np.median(nonzero) if nonzero.size else 0.0
    smallest = float(float_info(dtype).smallest_subnormal)
    return np.minimum(ATOL_SHARE * np.maximum(magnitude, typical) + smallest, tolerance.atol)


def _share(error: Array, allowed: Array) -> Array:
    return np.where(error > 0, error / allowed, 0.0)


def _ratio(error: Array, scale: Array) -> Array:
    return np.where(scale > 0, error / scale, 0.0)


def _widen(values: Array, dtype: DType) -> Array:
    """As float64. A value of a wider dtype that overflows `dtype` counts as what it overflows to."""
    wide = values.astype(np.float64)
    if values.dtype == dtype:
        return wide
    rounded = values.astype(dtype).astype(np.float64)
    return np.where(np.isfinite(rounded), wide, rounded)
