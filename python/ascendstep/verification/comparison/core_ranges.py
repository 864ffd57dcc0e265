"""Recognises the stretch of a tensor that one core works on."""

from __future__ import annotations

import math
from collections.abc import Iterator

from ascendstep.verification.comparison.result import Finding

BLOCK_BYTES = 32
REPEAT_BYTES = 256
VECTOR_CORES = (48, 40)
# The rule of op_host's splitter.
GRANULE = 256
MIN_ELEMENTS_PER_CORE = 1024
# Most of our kernels start n cores from this many times n * n elements. Masks and long lists start more.
ELEMENTS_PER_SQUARED_CORE = GRANULE // 2

_FEWEST_MISMATCHES = 16
# How far from the ends of a core's range its first and last mismatch may be, in mean gaps between mismatches.
_SLACK_GAPS = 8


def find_core(first: int, last: int, count: int, size: int, element_bits: int) -> Finding | None:
    """The finding, if `count` mismatches from `first` to `last` fill one core's range under some usual split."""
    if count < _FEWEST_MISMATCHES:
        return None
    gap = (last - first + 1) / count
    for cores, bounds in _splits(size, element_bits, ours_only=gap > 2):
        for core in range(cores):
            start, end = bounds[core], bounds[core + 1]
            slack = min(_SLACK_GAPS * gap, (end - start) / 4)
            if 0 <= first - start < slack and 0 <= end - 1 - last < slack and end - start < size:
                where = f"positions {start:,} to {end - 1:,}"
                return Finding(
                    "core", f"only one core's range: {where} belong to core {core} if {cores} share the work"
                )
    return None


def _splits(size: int, element_bits: int, ours_only: bool) -> Iterator[tuple[int, list[int]]]:
    """Ours first, then the even splits that other kernels use. Sparse mismatches would fit one of those by chance."""
    for available in VECTOR_CORES:
        most = max(1, min(available, size // MIN_ELEMENTS_PER_CORE))
        usual = math.isqrt(-(-size // GRANULE) * GRANULE // ELEMENTS_PER_SQUARED_CORE)
        for cores in (most, max(1, min(most, usual))):
            yield cores, _balanced(size, cores, GRANULE)
    if ours_only:
        return
    for cores in dict.fromkeys((*VECTOR_CORES, *range(2, max(VECTOR_CORES)))):
        if size * element_bits >= cores * REPEAT_BYTES * 8:
            for granule in (BLOCK_BYTES * 8 // element_bits, REPEAT_BYTES * 8 // element_bits, GRANULE, 1):
                yield cores, _balanced(size, cores, granule)
                granules = -(-size // granule)
                for share in (-(-granules // cores), granules // cores):
                    yield cores, [*(min(size, core * share * granule) for core in range(cores)), size]


def _balanced(size: int, cores: int, granule: int) -> list[int]:
    share, extra = divmod(-(-size // granule), cores)
    return [min(size, (core * share + min(core, extra)) * granule) for core in range(cores + 1)]
