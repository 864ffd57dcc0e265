"""Bar charts of a comparison, as SVG paths on a canvas that is one unit wide per bar."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ascendstep.verification.comparison.result import HISTOGRAM_CLASSES, Comparison
from ascendstep.verification.reports.text import number

HEIGHT = 100
_LOWEST_BAR = 4


@dataclass(frozen=True)
class Chart:
    title: str
    top: str
    bars: int
    plain: str
    wrong: str
    ticks: Sequence[tuple[float, str]]
    """How far along the axis, in percent, and the label."""


def charts(comparison: Comparison) -> list[Chart]:
    return [_histogram(comparison), _by_position(comparison)] if comparison.ulp_by_position else []


def _histogram(comparison: Comparison) -> Chart:
    counts = comparison.histogram
    labels = {0: "0", 1: "1", 5: "16", 9: "256", 13: "4K", 17: "64K", 21: "1M", HISTOGRAM_CLASSES - 1: "more"}
    ticks = [(100 * (index + 0.5) / len(counts), label) for index, label in labels.items()]
    title = f"{comparison.unit.capitalize()} by error in ULP"
    heights = _heights([*counts, *comparison.mismatched_histogram])
    plain, wrong = _path(heights[: len(counts)], 0.8), _path(heights[len(counts) :], 0.8)
    return Chart(title, f"{max(counts):,}", len(counts), plain, wrong, ticks)


def _by_position(comparison: Comparison) -> Chart:
    errors = comparison.ulp_by_position
    bars = list(zip(_heights(errors), comparison.mismatched_by_position, strict=True))
    plain = _path([0 if wrong else height for height, wrong in bars], 1)
    wrong = _path([max(height, _LOWEST_BAR) if wrong else 0 for height, wrong in bars], 1)
    last = comparison.compared - 1
    ticks = [(100 * quarter / 4, f"{last * quarter // 4:,}") for quarter in (range(5) if last > 100 else (0, 4))]
    return Chart("Largest error by position", f"{number(max(errors))} ULP", len(errors), plain, wrong, ticks)


def _heights(values: Sequence[float]) -> list[int]:
    """On a logarithmic scale, where anything above 0 shows."""
    top = math.log1p(max((value for value in values if 0 < value < math.inf), default=1))
    return [max(_LOWEST_BAR, round(HEIGHT * min(1, math.log1p(value) / top))) if value else 0 for value in values]


def _path(heights: Sequence[int], width: float) -> str:
    inset = (1 - width) / 2
    return "".join(f"M{x + inset:g} {HEIGHT}v-{h}h{width:g}v{h}z" for x, h in enumerate(heights) if h)
