"""Judges the change that an optimizer made, which a tolerance on the value can hide altogether."""

from __future__ import annotations

import math

import numpy as np

from ascendstep.verification.comparison.element_errors import ulp_size
from ascendstep.verification.comparison.result import Comparison
from ascendstep.verification.notation import Array, DType

DEFAULT_SHARE = 0.01
# What two correct implementations may differ by in one element, however small the update.
_ROUNDING_ULPS = 2


class UpdateJudge:
    """With step = expected - old and error = actual - expected, two things must hold beyond rounding.

    |error| must be a small share of |step|. So must the part of the error that lies along the step: rounding errors
    cancel in that sum, so it exposes a missing or mis-scaled update even where each step is a single ULP.
    """

    def __init__(self, dtype: DType, allowed_share: float) -> None:
        self._dtype = dtype
        self._allowed_share = allowed_share
        self._step = self._error = self._along = self._rounding = self._rounding_along = 0.0
        self._moved = False

    def add(self, expected: Array, actual: Array, old: Array, allowed: Array | float) -> None:
        """`allowed` is the error that each element's own computation explains."""
        expected, actual, old = (values.astype(np.float64) for values in (expected, actual, old))
        self._moved = self._moved or not np.array_equal(actual, old, equal_nan=True)
        finite = np.isfinite(expected) & np.isfinite(actual) & np.isfinite(old) & np.isfinite(allowed)
        ulp = ulp_size(np.maximum(np.abs(expected), np.abs(old)), self._dtype)
        step, error, rounding = expected - old, actual - expected, np.maximum(_ROUNDING_ULPS * ulp, allowed)
        if not finite.all():
            step, error, rounding = step[finite], error[finite], rounding[finite]
        self._step += float(np.square(step).sum())
        self._error += float(np.square(error).sum())
        self._along += float((step * error).sum())
        self._rounding += float(np.square(rounding).sum())
        self._rounding_along += float(np.square(rounding * step).sum())

    def judge(self, comparison: Comparison) -> None:
        step, error = math.sqrt(self._step), math.sqrt(self._error)
        comparison.update_error = error / step if step else (math.inf if error else 0.0)
        distance = error and error / (self._allowed_share * step + math.sqrt(self._rounding))
        bias = self._along and abs(self._along) / (self._allowed_share * self._step + math.sqrt(self._rounding_along))
        comparison.tolerance_used = max(comparison.tolerance_used, distance, bias)
        if max(distance, bias) <= 1:
            return
        if not self._moved:
            comparison.fail("unchanged", "left unchanged: the update was never applied")
        elif bias > 1 and abs(self._along) > 0.9 * step * error:
            comparison.fail("update_scaled", f"the update is {1 + self._along / self._step:.3g} times the expected one")
        elif step:
            share, allowed = 100 * comparison.update_error, 100 * self._allowed_share
            comparison.fail("update", f"the update is off by {share:.3g}% of its size, where {allowed:g}% is allowed")
        else:
            comparison.fail("update", "changed, though no update was expected")
