"""Compares two tensors, given whole or piece by piece."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from ascendstep.errors import ArgumentError
from ascendstep.verification.comparison import patterns
from ascendstep.verification.comparison.element_errors import ElementErrors, Leeway, judged_dtype, measure
from ascendstep.verification.comparison.mismatches import Mismatches
from ascendstep.verification.comparison.result import HISTOGRAM_CLASSES, POSITION_BINS, Comparison, Element
from ascendstep.verification.comparison.tolerance import CEILING_ULPS, Criteria, Tolerance
from ascendstep.verification.comparison.update import UpdateJudge
from ascendstep.verification.notation import Array, DType, Shape, bits_of, is_float, is_supported

# Small enough for the float64 temporaries to stay in cache.
CHUNK = 1 << 15
WORST_ELEMENTS = 5
# The vendor's MERE and MARE divide by |expected| + this.
_VENDOR_FLOOR = 1e-7

Form = tuple[Shape, DType]
Piece = tuple[Array, Array, Array | None]


@dataclass(frozen=True)
class Rules:
    criteria: Criteria
    default: Tolerance | None = None
    mask: bool = False
    """The tensors are packed bits, lowest first."""
    in_place: bool = False
    """What the tensor held before was an input, not filler."""
    update_share: float | None = None
    """How wrong the change from that input may be. None leaves it unjudged."""
    leeway: Leeway | None = None
    """What the epsilons of `default` allow each element."""
    from_model: bool = False
    """A golden model gave the expected values. So a wider dtype only means more precision, and NaN may be right."""


def compare_arrays(name: str, expected: Array, actual: Array, rules: Rules, before: Array | None = None) -> Comparison:
    piece = (expected.reshape(-1), actual.reshape(-1), None if before is None else before.reshape(-1))
    return compare_pieces(name, (expected.shape, expected.dtype), (actual.shape, actual.dtype), [piece], rules)


def compare_pieces(name: str, expected: Form, actual: Form, pieces: Iterable[Piece], rules: Rules) -> Comparison:
    """`pieces` are flat, in row-major order: the expected values, the actual ones, and what was there before."""
    (expected_shape, expected_dtype), (shape, actual_dtype) = expected, actual
    for given in (expected_dtype, actual_dtype):
        if not is_supported(given) or (rules.mask and given != np.uint8):
            raise ArgumentError(f"{name}: cannot compare {given.name}" + (" as a mask" if rules.mask else ""))
    comparison = Comparison(name, actual_dtype.name, shape)
    exact = rules.criteria.standard == "exact" and not rules.from_model
    dtype = judged_dtype(np.dtype(expected_dtype.name), np.dtype(actual_dtype.name), exact)
    if shape != expected_shape:
        return comparison.fail("shape", f"the shape is {list(shape)}, but {list(expected_shape)} was expected")
    if dtype is None:
        return comparison.fail("dtype", f"the dtype is {actual_dtype.name}, but {expected_dtype.name} was expected")
    if expected_dtype.name != actual_dtype.name:
        comparison.notes.append(f"{actual_dtype.name} against an expected {expected_dtype.name}, judged as {dtype}")

    comparator = _Comparator(comparison, dtype, rules)
    with np.errstate(all="ignore"):
        for chunk in _chunks(pieces, math.prod(shape)):
            comparator.add(*chunk)
        comparator.finish()
    return comparison


def _chunks(pieces: Iterable[Piece], size: int) -> Iterator[Piece]:
    """The default atol depends on an element's chunk. So chunks ignore how the pieces are cut, and none is short."""
    parts: list[list[Array]] = []
    held = 0
    for piece in pieces:
        arrays = [array for array in piece if array is not None]
        while arrays[0].size:
            length = size if size < 2 * CHUNK else CHUNK
            parts.append([array[: length - held] for array in arrays])
            arrays = [array[length - held :] for array in arrays]
            held += parts[-1][0].size
            if held == length:
                expected, actual, *before = map(np.concatenate, zip(*parts, strict=True))
                yield expected, actual, before[0] if before else None
                parts, held, size = [], 0, size - length
            else:
                # A reader may reuse its buffer for the next piece.
                parts[-1] = [array.copy() for array in parts[-1]]


def _count_by_class(ulp: Array) -> Array:
    classes = np.minimum(np.ceil(np.log2(np.maximum(ulp[ulp > 0], 1))) + 1, HISTOGRAM_CLASSES - 1)
    counts = np.bincount(classes.astype(np.intp), minlength=HISTOGRAM_CLASSES)
    counts[0] = ulp.size - classes.size
    return counts


class _Comparator:
    def __init__(self, comparison: Comparison, dtype: DType, rules: Rules) -> None:
        self._result, self._dtype, self._rules = comparison, dtype, rules
        self._tolerance = Tolerance(bitwise=True) if rules.mask else rules.criteria.tolerance(dtype, rules.default)
        self._shape = (8 * math.prod(comparison.shape),) if rules.mask else comparison.shape
        size = math.prod(self._shape)
        bins = min(size, POSITION_BINS)
        self._bin_starts = np.array([index * size // bins for index in range(bins)], np.int64)
        self._ulp_by_bin, self._mismatched_by_bin = np.zeros(bins), np.zeros(bins, np.int64)
        self._histogram, self._mismatched_histogram = np.zeros((2, HISTOGRAM_CLASSES), np.int64)
        self._finite = self._above_ceiling = 0
        self._all_nan = is_float(dtype)
        self._relative_sum = 0.0
        self._worst: list[tuple[float, Element]] = []
        self._mismatches = Mismatches()
        share = rules.update_share if is_float(dtype) else None
        self._update = None if share is None else UpdateJudge(dtype, share)

    def add(self, expected: Array, actual: Array, before: Array | None) -> None:
        expected, actual = self._decode(expected), self._decode(actual)
        before = None if before is None else self._decode(before)
        start = self._result.compared
        leeway = None if self._rules.leeway is None else self._rules.leeway[start : start + expected.size]
        self._all_nan = self._all_nan and bool(np.isnan(expected).all())
        if self._update is not None and before is not None:
            self._update.add(expected, actual, before, 0.0 if leeway is None else leeway.change)
        if expected.dtype == actual.dtype and np.array_equal(bits_of(expected), bits_of(actual)):
            self._histogram[0] += expected.size
            self._finite += int(np.count_nonzero(np.isfinite(expected)))
        else:
            old = before if self._rules.in_place else None
            errors = measure(expected, actual, old, self._dtype, self._tolerance, leeway)
            self._add_totals(errors)
            self._add_charts(errors)
            if errors.mismatched.any():
                self._add_mismatches(errors, expected, actual, before)
        self._result.compared += expected.size

    def _decode(self, chunk: Array) -> Array:
        if self._rules.mask:
            return np.unpackbits(chunk, bitorder="little")
        return chunk if chunk.dtype.isnative else chunk.astype(chunk.dtype.name)

    def _add_totals(self, errors: ElementErrors) -> None:
        result = self._result
        vendor_relative = errors.absolute / (errors.magnitude + _VENDOR_FLOOR)
        result.tolerance_used = max(result.tolerance_used, float(errors.used.max()))
        result.max_absolute = max(result.max_absolute, float(errors.absolute.max()))
        result.max_relative = max(result.max_relative, float(errors.relative.max()))
        result.max_ulp = max(result.max_ulp, float(errors.ulp.max()))
        result.mare = max(result.mare, float(vendor_relative.max()))
        result.misplaced_nonfinite += int(np.count_nonzero(errors.misplaced))
        self._relative_sum += float(vendor_relative.sum())
        self._finite += int(np.count_nonzero(errors.finite))
        self._above_ceiling += int(np.count_nonzero(errors.above_ceiling))

    def _add_charts(self, errors: ElementErrors) -> None:
        ulp = np.where(errors.misplaced, np.inf, errors.ulp)
        self._histogram += _count_by_class(ulp)
        self._mismatched_histogram += _count_by_class(ulp[errors.mismatched])

        offset = self._result.compared
        first, last = np.searchsorted(self._bin_starts, [offset, offset + ulp.size - 1], side="right") - 1
        bins = slice(first, last + 1)
        starts = np.maximum(self._bin_starts[bins] - offset, 0)
        self._ulp_by_bin[bins] = np.maximum(self._ulp_by_bin[bins], np.maximum.reduceat(ulp, starts))
        self._mismatched_by_bin[bins] += np.add.reduceat(errors.mismatched, starts, dtype=np.int64)

    def _add_mismatches(self, errors: ElementErrors, expected: Array, actual: Array, before: Array | None) -> None:
        where, offset = np.flatnonzero(errors.mismatched), self._result.compared
        self._mismatches.add(where + offset, expected[where], actual[where], None if before is None else before[where])
        if len(self._worst) == WORST_ELEMENTS:
            where = where[errors.severity[where] > self._worst[-1][0]]
        for i in where[np.argsort(-errors.severity[where], kind="stable")[:WORST_ELEMENTS]]:
            index = tuple(int(side) for side in np.unravel_index(offset + i, self._shape))
            sizes = (math.inf, math.inf) if errors.misplaced[i] else (float(errors.absolute[i]), float(errors.ulp[i]))
            self._worst.append((errors.severity[i], Element(index, expected[i].item(), actual[i].item(), *sizes)))
        self._worst = sorted(self._worst, key=lambda entry: -entry[0])[:WORST_ELEMENTS]

    def finish(self) -> None:
        result, tolerance, mismatches = self._result, self._tolerance, self._mismatches
        result.tolerance = str(tolerance)
        result.unit = "bits" if self._rules.mask else "elements"
        result.mismatched = mismatches.count
        result.mismatch_span = (mismatches.first, mismatches.last) if mismatches.count else None
        result.mere = float(self._relative_sum / max(self._finite, 1))
        result.worst = [element for _, element in self._worst]
        result.histogram = self._histogram.tolist()
        result.mismatched_histogram = self._mismatched_histogram.tolist()
        result.ulp_by_position = self._ulp_by_bin.tolist()
        result.mismatched_by_position = self._mismatched_by_bin.tolist()

        too_many = 100 * (result.compared - mismatches.count) < tolerance.percent * result.compared
        failed = too_many or result.misplaced_nonfinite or self._above_ceiling
        if mismatches.count and not failed:
            # The standard lets some elements miss, so what counts is how many of those it took.
            result.tolerance_used = 100 * mismatches.count / ((100 - tolerance.percent) * result.compared)
        if self._update is not None:
            self._update.judge(result)
        if failed:
            result.passed = False
            if not any(finding.kind == "unchanged" for finding in result.findings):
                element_bits = 1 if self._rules.mask else 8 * np.dtype(result.dtype).itemsize
                result.findings[:0] = patterns.explain(mismatches, result, element_bits)
            if self._above_ceiling:
                ceiling = f"both {tolerance.ceiling:g} and {CEILING_ULPS} ULP"
                result.fail("ceiling", f"the error exceeds {ceiling} in {self._above_ceiling:,} of the elements")
        elif result.compared and self._all_nan and not (tolerance.bitwise or self._rules.from_model):
            result.fail("all_nan", "every value is NaN on both sides; only the standard `exact` accepts that")
        elif result.compared > 1 and not self._finite:
            result.notes.append("every value is NaN or infinite on both sides, so this shows little")
