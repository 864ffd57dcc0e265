"""Runs cases on one mutant at a time. Each mutant gets a process of its own, since it may crash or never end."""

from __future__ import annotations

import contextlib
import hashlib
import itertools
import multiprocessing
import signal
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cffi
import numpy as np

from ascendstep import paths
from ascendstep.errors import ArgumentError, Error
from ascendstep.verification.cases.case import Case
from ascendstep.verification.running.inputs import Arguments, make_arguments
from ascendstep.verification.running.judge import judge
from ascendstep.verification.running.targets import Device, Golden, Outcome

_NO_MUTANT = -1
# A deadlock uses no CPU time, so only the clock ends it.
_DEADLOCK_SECONDS = 120


@dataclass
class Trial:
    """A case, and what the unchanged kernel does with it."""

    case: Case
    arguments: Arguments
    digest: bytes
    seconds: float
    exercised: frozenset[int]

    def __str__(self) -> str:
        return f"{self.case.operator.name} {self.case.name} {self.case.dtype}"


@dataclass
class Evidence:
    """What some cases showed of one mutant."""

    runs: int = 0
    changed_bits: bool = False
    failed: Trial | None = None
    failure: str = ""


class Bench:
    def __init__(self, library: Path, count: int) -> None:
        paths.LIB = library.parent
        self._ffi = cffi.FFI()
        self._ffi.cdef(f"extern int mutation_chosen; extern unsigned char mutation_exercised[{count}];")
        self._switches: Any = self._ffi.dlopen(str(library))

    def prepare(self, cases: Sequence[Case], must_pass: bool) -> list[Trial]:
        """Leaves out the cases that are refused, unless they must pass."""
        inputs = []
        for case in cases:
            with contextlib.suppress(*(() if must_pass else (ArgumentError,))):
                inputs.append((case, make_arguments(case)))

        def run_unchanged() -> Iterator[tuple[bytes, float, frozenset[int]] | str]:
            exercised = np.frombuffer(self._ffi.buffer(self._switches.mutation_exercised), np.uint8)
            for case, arguments in inputs:
                exercised[:], started = 0, time.process_time()
                try:
                    outcome = Device("sim").run(case, arguments)
                except Error as error:
                    yield str(error)
                    continue
                found = _digest(outcome), time.process_time() - started, frozenset(np.flatnonzero(exercised).tolist())
                yield (must_pass and _wrong_output(case, arguments, outcome)) or found

        trials = []
        for (case, arguments), found in zip(inputs, _in_process(run_unchanged)[0], strict=True):
            if not isinstance(found, str):
                trials.append(Trial(case, arguments, *found))
            elif must_pass:
                raise Error(f"{case.operator.name} fails {case.name} in {case.dtype} with no mutant: {found}")
        return trials

    def examine(self, mutant: int, trials: Sequence[Trial]) -> Evidence:
        """Stops at the first trial that the mutant fails and the unchanged kernel passes."""

        def run_mutant() -> Iterator[tuple[bool, str]]:
            for trial in trials:
                self._switches.mutation_chosen = mutant
                signal.alarm(_DEADLOCK_SECONDS)
                signal.setitimer(signal.ITIMER_PROF, 0.5 + 20 * trial.seconds)
                try:
                    outcome = Device("sim").run(trial.case, trial.arguments)
                except Error:
                    yield True, "the simulator's report"
                    return
                signal.setitimer(signal.ITIMER_PROF, 0)
                changed = _digest(outcome) != trial.digest
                if changed and _wrong_output(trial.case, trial.arguments, outcome) and self._passes_unchanged(trial):
                    yield True, "a wrong output"
                    return
                yield changed, ""

        results, survived = _in_process(run_mutant) if trials else ([], True)
        results += [] if survived else [(True, "a crash or an endless loop")]
        failure = results[-1][1] if results else ""
        changed = any(changed for changed, _ in results)
        return Evidence(len(results), changed, trials[len(results) - 1] if failure else None, failure)

    def _passes_unchanged(self, trial: Trial) -> bool:
        self._switches.mutation_chosen = _NO_MUTANT
        return not _wrong_output(trial.case, trial.arguments, Device("sim").run(trial.case, trial.arguments))


def _wrong_output(case: Case, arguments: Arguments, outcome: Outcome) -> str:
    """Judges as `ascendstep verify` does, and returns nothing if the case passes."""
    comparisons = judge(case, arguments, Golden().run(case, arguments), outcome, vendor=False)
    return ", ".join([*(fault.text for fault in outcome.faults), *(c.name for c in comparisons if not c.passed)])


def _digest(outcome: Outcome) -> bytes:
    digest = hashlib.sha1(repr(outcome.faults).encode())
    for call in (outcome, *(later for _, later in outcome.later)):
        for tensor in itertools.chain.from_iterable(call.outputs.values()):
            digest.update(tensor.tobytes())
    return digest.digest()


def _in_process(work: Callable[[], Iterator[Any]]) -> tuple[list[Any], bool]:
    """Returns what `work` yielded, and False if a signal ended it."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=lambda: [sender.send(item) for item in work()], daemon=True)
    process.start()
    sender.close()
    items = []
    with receiver, contextlib.suppress(EOFError):
        while True:
            items.append(receiver.recv())
    process.join()
    # An exception in this script must not count as a mutant that was caught.
    if process.exitcode and process.exitcode > 0:
        raise Error("a trial raised the exception above")
    return items, process.exitcode == 0
