"""Recognises the stretch of a tensor that one core works on."""

from __future__ import annotations

from collections.abc import Iterator

from ascendstep.verification.comparison.result import Finding
from ascendstep.verification.comparison.work_split import BLOCK_BYTES, MASK, REPEAT_BYTES, VECTOR_CORES, Work, balanced

_FEWEST_MISMATCHES = 16
# How far from the ends of a core's range its first and last mismatch may be, in mean gaps between mismatches.
_SLACK_GAPS = 8


def find_core(first: int, last: int, count: int, size: int, element_bits: int, tensors: int = 1) -> Finding | None:
    """The finding, if `count` mismatches from `first` to `last` fill one core's range under some usual split."""
    if count < _FEWEST_MISMATCHES:
        return None
    gap = (last - first + 1) / count
    ours = MASK if element_bits == 1 else Work(tensors)
    for bounds in _splits(size, element_bits, ours, ours_only=gap > 2):
        cores = len(bounds) - 1
        for core in range(cores):
            start, end = bounds[core], bounds[core + 1]
            slack = min(_SLACK_GAPS * gap, (end - start) / 4)
            if 0 <= first - start < slack and 0 <= end - 1 - last < slack and end - start < size:
                where = f"positions {start:,} to {end - 1:,}"
                return Finding(
                    "core", f"only one core's range: {where} belong to core {core} if {cores} share the work"
                )
    return None


def _splits(size: int, element_bits: int, ours: Work, ours_only: bool) -> Iterator[list[int]]:
    """Ours first, then the even splits that other kernels use. Sparse mismatches would fit one of those by chance."""
    yield from (ours.bounds(size, available) for available in VECTOR_CORES)
    if ours_only:
        return
    for cores in dict.fromkeys((*VECTOR_CORES, *range(2, max(VECTOR_CORES)))):
        if size * element_bits >= cores * REPEAT_BYTES * 8:
            for granule in (BLOCK_BYTES * 8 // element_bits, REPEAT_BYTES * 8 // element_bits, ours.granule, 1):
                yield balanced(size, cores, granule)
                granules = -(-size // granule)
                for share in (-(-granules // cores), granules // cores):
                    yield [*(min(size, core * share * granule) for core in range(cores)), size]
