"""What a run of `verify` or `compare` found."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from ascendstep.verification.comparison.result import Comparison, Finding


@dataclass
class Result:
    """One case on one target, or one tensor of a file."""

    name: str
    operator: str
    dtype: str
    target: str
    reference: str
    description: str
    comparisons: list[Comparison] = field(default_factory=list)
    faults: list[Finding] = field(default_factory=list)
    """What went wrong apart from the outputs' values."""
    special: bool = False
    """The inputs held special values."""
    refusal: str | None = None
    """Why the case could not run."""
    shrunk: str | None = None
    replay: str | None = None
    seconds: float = 0.0

    @property
    def status(self) -> str:
        if self.refusal is not None:
            return "refused"
        return "passed" if not self.faults and all(item.passed for item in self.comparisons) else "failed"

    @property
    def title(self) -> str:
        return f"{self.operator} {self.name}, {self.dtype} on {self.target}" if self.operator else self.name


@dataclass
class Report:
    command: str
    results: list[Result]

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(result.status for result in self.results)
        return {status: found[status] for status in ("passed", "failed", "refused")}

    @property
    def passed(self) -> bool:
        return self.counts["passed"] == len(self.results)

    @property
    def summary(self) -> str:
        return ", ".join(f"{count:,} {status}" for status, count in self.counts.items() if count)
