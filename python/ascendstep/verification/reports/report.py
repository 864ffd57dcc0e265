"""What a run of `verify` or `compare` found."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass, field

from ascendstep.verification.comparison.result import Comparison, Finding

INTERRUPTED = "the run was interrupted"
_WORDS = {"passed": "passed", "failed": "failed", "refused": "not checked"}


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
    """Why it was not checked."""
    shrunk: str | None = None
    replay: str | None = None
    seconds: float = 0.0

    @classmethod
    def unchecked(cls, name: str, reason: str, operator: str = "") -> Result:
        return cls(name, operator, "", "", "", "", refusal=reason)

    @property
    def status(self) -> str:
        if self.refusal is not None:
            return "refused"
        return "passed" if not self.faults and all(item.passed for item in self.comparisons) else "failed"

    @property
    def title(self) -> str:
        if not self.operator:
            return self.name
        return f"{self.operator} {self.name}" + (f", {self.dtype} on {self.target}" if self.target else "")

    @property
    def verdict(self) -> str:
        return _WORDS[self.status]


@dataclass
class Report:
    command: str
    results: list[Result] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What was left out on purpose."""
    remarks: list[Finding] = field(default_factory=list)
    """The simulator's distinct reports of the kinds "tolerated" and "waived"."""
    interrupted: bool = False

    @property
    def counts(self) -> dict[str, int]:
        found = Counter(result.status for result in self.results)
        return {status: found[status] for status in ("passed", "failed", "refused")}

    @property
    def passed(self) -> bool:
        return self.counts["passed"] == len(self.results) > 0

    @property
    def summary(self) -> str:
        counts = ", ".join(f"{count:,} {_WORDS[status]}" for status, count in self.counts.items() if count)
        if kinds := Counter(remark.kind for remark in self.remarks):
            counts += "; reports: " + ", ".join(f"{count:,} {kind}" for kind, count in sorted(kinds.items()))
        return f"{counts} (interrupted)" if self.interrupted else counts
