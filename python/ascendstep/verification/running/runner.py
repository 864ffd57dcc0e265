"""Runs cases on pairs of targets."""

from __future__ import annotations

import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ascendstep.errors import Error, KernelError
from ascendstep.verification.cases.case import Case
from ascendstep.verification.cases.plan import options
from ascendstep.verification.comparison.result import Finding
from ascendstep.verification.notation import Array, is_float
from ascendstep.verification.reports.report import Result
from ascendstep.verification.running.inputs import Arguments, filled, make_arguments, tensors_of
from ascendstep.verification.running.judge import judge
from ascendstep.verification.running.replay import save_case, save_tensors
from ascendstep.verification.running.shrink import shrink
from ascendstep.verification.running.targets import Golden, Outcome, Target

# Per operator and target. One fault usually fails many cases.
SHRUNK_FAILURES = 3


@dataclass(frozen=True)
class Pairing:
    target: Target
    reference: Target
    replay_options: Sequence[str] = ()
    """What selects this pairing on the command line."""

    def blank_result(self, case: Case, refusal: str | None = None) -> Result:
        names = (case.name, case.operator.name, case.dtype, self.target.label, self.reference.label)
        return Result(*names, case.describe(), special=case.special, refusal=refusal)


@dataclass
class _Trial:
    """One case. It makes the inputs once, and runs each reference once."""

    case: Case
    arguments: Arguments = field(default_factory=dict)
    outcomes: dict[Target, Outcome] = field(default_factory=dict)

    def run(self, pairing: Pairing) -> Result:
        case, started = self.case, time.perf_counter()
        result = pairing.blank_result(case)
        try:
            self.arguments = self.arguments or make_arguments(case)
            expected, actual = self._outcome(pairing.reference), self._outcome(pairing.target)
            vendor = pairing.target.is_vendor or pairing.reference.is_vendor
            result.comparisons = judge(case, self.arguments, expected, actual, vendor)
            result.faults = expected.faults + actual.faults
        except KernelError as error:
            result.faults = [Finding("kernel", str(error))]
        except (Error, MemoryError) as error:
            result.refusal = str(error).replace('implementation="vendor"', "--implementation vendor") or "out of memory"
        result.seconds = time.perf_counter() - started
        return result

    def _outcome(self, target: Target) -> Outcome:
        if target not in self.outcomes:
            self.outcomes[target] = target.run(self.case, self.arguments)
            if isinstance(target, Golden) and self.case.operator.bound is not None:
                self._shape_outputs_like(self.outcomes[target])
        return self.outcomes[target]

    def _shape_outputs_like(self, golden: Outcome) -> None:
        """A prototype says nothing of an output's shape and dtype, so the golden model does, unless the case has."""
        for name, tensors in golden.outputs.items():
            parameter, stated = self.case.operator.parameters[name], options(self.case.samples.get(name))
            if parameter.access == "write":
                pairs = zip(tensors_of(self.arguments[name]), tensors, strict=True)
                outputs = [_output_like(expected, planned, stated) for planned, expected in pairs]
                self.arguments[name] = outputs if parameter.type == "tensors" else outputs[0]


def _output_like(expected: Array, planned: Array, stated: Mapping[str, Any]) -> Array:
    more_precise = is_float(expected.dtype) and is_float(planned.dtype) and expected.itemsize > planned.itemsize
    dtype = planned.dtype if "dtype" in stated or more_precise else expected.dtype
    return filled(planned.shape if "shape" in stated else expected.shape, dtype)


class Runner:
    def __init__(self, pairings: Sequence[Pairing], failures: Path) -> None:
        self._pairings = pairings
        self._failures = failures
        self._shrunk: Counter[tuple[str, str]] = Counter()

    def run(self, case: Case) -> Iterator[Result]:
        trial = _Trial(case)
        for pairing in self._pairings:
            result = trial.run(pairing)
            if result.status == "failed":
                try:
                    self._preserve(trial, pairing, result)
                except OSError as error:
                    result.faults.append(Finding("unsaved", f"the case could not be saved: {error}"))
                except KeyboardInterrupt:
                    # Shrinking takes a while, and the failure that started it must still be reported.
                    yield result
                    raise
            yield result

    def _preserve(self, trial: _Trial, pairing: Pairing, result: Result) -> None:
        self._shrunk[result.operator, result.target] += 1
        if self._shrunk[result.operator, result.target] > SHRUNK_FAILURES:
            _, result.replay = save_case(trial.case, self._failures, pairing.replay_options)
            return
        smallest = shrink(trial.case, lambda case: _Trial(case).run(pairing).status == "failed")
        if smallest is not trial.case:
            trial, result.shrunk = _Trial(smallest), smallest.describe()
            trial.run(pairing)
        folder, result.replay = save_case(smallest, self._failures, pairing.replay_options)
        sides = {"expected": trial.outcomes.get(pairing.reference), "actual": trial.outcomes.get(pairing.target)}
        save_tensors(folder, smallest, trial.arguments, {side: outcome for side, outcome in sides.items() if outcome})
