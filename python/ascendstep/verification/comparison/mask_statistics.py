"""Compares two dropout masks that come from different generators."""

from __future__ import annotations

import math

import numpy as np

from ascendstep.verification.comparison.result import Comparison
from ascendstep.verification.notation import Array

# Two honest masks are this many standard deviations apart less than once in a million tries.
_DEVIATIONS = 6


def compare_statistics(name: str, expected: Array, actual: Array, elements: int) -> Comparison:
    """Judges the first `elements` bits by how many are kept, and by how many are kept next to another."""
    tolerance = f"rates within {_DEVIATIONS} standard deviations"
    comparison = Comparison(name, "uint8", actual.shape, tolerance, unit="bits", compared=elements)
    comparison.notes.append("the bits differ, so the masks are judged by their statistics")
    masks = [np.unpackbits(mask, count=elements, bitorder="little") for mask in (expected, actual)]
    pairs = [bits[0:-1:2] & bits[1::2] for bits in masks]
    for subject, (wanted, found) in (("elements", masks), ("neighbouring pairs", pairs)):
        if wanted.size == 0:
            continue
        wanted_rate, found_rate = float(wanted.mean()), float(found.mean())
        pooled = (wanted_rate + found_rate) / 2
        distance = abs(found_rate - wanted_rate)
        used = distance and distance / (_DEVIATIONS * math.sqrt(2 * pooled * (1 - pooled) / wanted.size))
        comparison.tolerance_used = max(comparison.tolerance_used, used)
        if used > 1:
            comparison.fail("statistics", f"keeps {found_rate:.2%} of the {subject}, not about {wanted_rate:.2%}")
    return comparison
