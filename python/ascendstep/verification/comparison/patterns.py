"""Puts into words where the mismatches are, and what they hold."""

from __future__ import annotations

import math

from ascendstep.verification.comparison.core_ranges import find_core
from ascendstep.verification.comparison.mismatches import Mismatches
from ascendstep.verification.comparison.result import Comparison, Finding
from ascendstep.verification.comparison.work_split import BLOCK_BYTES, REPEAT_BYTES

# A pattern is named only where chance would rarely produce it.
_FEWEST_ALIKE = 3
_FEWEST_ALIKE_BITS = 16
_ODDS = 1e6


def explain(mismatches: Mismatches, comparison: Comparison, element_bits: int) -> list[Finding]:
    findings = [_where(mismatches, comparison, element_bits), _what(mismatches, element_bits)]
    if comparison.misplaced_nonfinite:
        text = f"NaN or infinity does not match in {comparison.misplaced_nonfinite:,} of the positions"
        findings.append(Finding("nonfinite", text))
    return [finding for finding in findings if finding is not None]


def _where(found: Mismatches, comparison: Comparison, element_bits: int) -> Finding:
    size, span = comparison.compared, found.last - found.first + 1
    stretch = f"positions {found.first:,} to {found.last:,}" if span > 1 else f"position {found.first:,}"
    if found.count == size:
        return Finding("everywhere", "every position is wrong")
    if finding := _tail(found, size, element_bits, stretch):
        return finding
    if found.count == 1:
        return Finding("single", f"only {stretch}")
    core = find_core(found.first, found.last, found.count, size, element_bits)
    if finding := core or _periodic(found, comparison):
        return finding
    if 2 * found.count > span and 2 * span <= size:
        return Finding("stretch", f"only one stretch: {stretch}")
    return Finding("scattered", f"spread over {stretch}, with no pattern")


def _tail(found: Mismatches, size: int, element_bits: int, stretch: str) -> Finding | None:
    for name, length in (("block", BLOCK_BYTES), ("vector repeat", REPEAT_BYTES)):
        unit = length * 8 // element_bits
        start = size - size % unit
        if 0 < start <= found.first and (length == BLOCK_BYTES or 4 * found.count > size - start):
            text = f"only the last partial {name} of {length} bytes: {stretch}, so look at how the tail is handled"
            return Finding("tail", text)
    return None


def _periodic(found: Mismatches, comparison: Comparison) -> Finding | None:
    if found.runs < _FEWEST_ALIKE or 2 * found.longest_run > found.period:
        return None
    slots = (found.last - found.first) // found.period + 1
    if found.runs < slots and (found.runs - 1) * math.log(found.period) < math.log(_ODDS):
        return None
    if found.longest_run > 1:
        text = f"only runs of up to {found.longest_run:,} in every {found.period:,} positions, from {found.first:,}"
        return Finding("periodic", text)
    text = f"only every {_ordinal(found.period)} {comparison.unit.removesuffix('s')}, from position {found.first:,}"
    if len(comparison.shape) > 1 and comparison.shape[-1] == found.period:
        text += f", which is index {found.first % found.period} of the last dimension"
    return Finding("periodic", text)


def _what(found: Mismatches, element_bits: int) -> Finding | None:
    if element_bits == 1 and found.count < _FEWEST_ALIKE_BITS:
        return None
    if found.stale == found.count:
        return Finding("never_written", "never written: the wrong positions still hold what was there before the call")
    if found.count < _FEWEST_ALIKE:
        return None
    if found.constant is not None:
        return Finding("never_written", f"probably never written: all wrong positions hold {found.constant.item():.9g}")
    ratio = found.highest_ratio
    if math.isfinite(ratio) and ratio - found.lowest_ratio < 0.02 * min(abs(ratio), abs(ratio - 1)):
        return Finding("scaled", f"each wrong value is {(ratio + found.lowest_ratio) / 2:.4g} times the expected one")
    return None


def _ordinal(number: int) -> str:
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"
