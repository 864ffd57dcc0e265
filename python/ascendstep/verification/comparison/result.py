"""What a comparison found."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from ascendstep.verification.notation import Shape

# Histogram class 0 counts no error, class k errors of up to 2^(k-1) ULP, and the last class all the rest.
HISTOGRAM_CLASSES = 26
POSITION_BINS = 128


@dataclass(frozen=True)
class Element:
    index: Shape
    expected: float
    actual: float
    absolute: float
    ulp: float


@dataclass(frozen=True)
class Finding:
    """One sentence of an explanation, and a name for programs to match."""

    kind: str
    text: str


@dataclass
class Comparison:
    """One tensor against another. The errors are over the positions where both are finite."""

    name: str
    dtype: str
    shape: Shape
    tolerance: str = ""
    passed: bool = True
    tolerance_used: float = 0.0
    """The share of the tolerance that the worst element or the update used. Above 1 if the comparison failed."""
    unit: str = "elements"
    compared: int = 0
    mismatched: int = 0
    misplaced_nonfinite: int = 0
    max_absolute: float = 0.0
    max_relative: float = 0.0
    max_ulp: float = 0.0
    mere: float = 0.0
    mare: float = 0.0
    update_error: float | None = None
    """|actual - expected| / |expected - old| in the Euclidean norm, where the change is judged."""
    mismatch_span: tuple[int, int] | None = None
    """The first and the last mismatch, as row-major positions."""
    worst: list[Element] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    """Why it failed."""
    notes: list[str] = field(default_factory=list)
    """What is worth knowing even if it passed."""
    histogram: list[int] = field(default_factory=list)
    mismatched_histogram: list[int] = field(default_factory=list)
    ulp_by_position: list[float] = field(default_factory=list)
    mismatched_by_position: list[int] = field(default_factory=list)

    def fail(self, kind: str, text: str) -> Comparison:
        self.passed = False
        if self.tolerance_used <= 1:
            self.tolerance_used = math.inf
        self.findings.append(Finding(kind, text))
        return self
