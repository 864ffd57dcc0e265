"""Turns the operators, files and filters of a command line into cases."""

from __future__ import annotations

import fnmatch
import itertools
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ascendstep.errors import ArgumentError
from ascendstep.verification.cases.case import Case, Operator, Skipped, our_operators, standard_cases
from ascendstep.verification.cases.case_file import SUFFIXES, read_case_file
from ascendstep.verification.cases.foreign import Binding
from ascendstep.verification.cases.plan import MAX_ELEMENTS
from ascendstep.verification.cases.random_cases import random_case
from ascendstep.verification.notation import fold, quote, unknown

MAX_RANDOM_CASES = 100_000


@dataclass(frozen=True)
class Draws:
    count: int
    seed: int
    max_elements: int

    def __post_init__(self) -> None:
        limits = (("--random", self.count, MAX_RANDOM_CASES), ("--max-elements", self.max_elements, MAX_ELEMENTS))
        for option, value, limit in limits:
            if not 1 <= value <= limit:
                raise ArgumentError(f"{option} is {value}, but must be from 1 to {limit:,}")


class Catalogue:
    """Finds our operators by their Python or C names, and binds any other aclnn operator."""

    def __init__(self, binding: Binding) -> None:
        self.ours = {} if binding.project else our_operators()
        self._binding = binding
        self._known = {fold(name): operator for name, operator in self.ours.items()}
        # The user's own library may well have an operator of the same C name as one of ours.
        for operator in () if binding.given else self.ours.values():
            self._known.setdefault(fold(operator.spec.aclnn), operator)

    def everything(self) -> list[Operator]:
        """Returns the project's operators if there is one, and otherwise ours."""
        project = self._binding.project
        return [self.find(pair.name) for pair in project.build().pairs] if project else list(self.ours.values())

    def find(self, name: str) -> Operator:
        if self._binding.project and fold(name) not in self._known:
            name = self._binding.project.pair(name)[0].name
        if fold(name) not in self._known:
            if not re.fullmatch(r"aclnn\w+", name):
                raise ArgumentError(unknown("operator", name, self.ours))
            self._known[fold(name)] = self._binding.operator(name)
        return self._known[fold(name)]


def select_cases(
    subjects: Sequence[str],
    catalogue: Catalogue,
    draws: Draws | None,
    dtypes: Sequence[str],
    patterns: Sequence[str],
    vendor: bool,
) -> list[Case | Skipped]:
    """Files and draws take the place of the standard cases. With `vendor`, the default is what CANN also has."""
    files = [Path(word) for word in subjects if Path(word).suffix]
    named = list(dict.fromkeys(catalogue.find(word) for word in subjects if not Path(word).suffix))
    read = [case for path in files for case in _read(path, catalogue, named)]
    cases = [case for case in read if isinstance(case, Case) and (case.operator in named or not named)]
    skipped = [case for case in read if isinstance(case, Skipped)]
    operators = named or list(dict.fromkeys(case.operator for case in cases))
    if not operators and not files:
        operators = [operator for operator in catalogue.everything() if operator.spec.vendor or not vendor]

    if draws is not None:
        cases += [case for operator in operators for case in _draw(operator, draws, dtypes, cases)]
    elif not files:
        cases = [case for operator in operators for case in standard_cases(operator)]
    selected = _filter([*cases, *skipped], dtypes, patterns)
    for case in (case for case in selected if isinstance(case, Case)):
        if vendor and case.operator.bound is not None:
            raise ArgumentError(f"{case.operator.name} is not ours, so it has one implementation; leave out `vendor`")
        case.check_values()
        if vendor and not case.operator.spec.vendor:
            raise ArgumentError(f"CANN has no {case.operator.spec.aclnn}, so there is no vendor's implementation")
    return selected + _without_cases(selected, named, dtypes)


def _without_cases(cases: Sequence[Case | Skipped], named: Sequence[Operator], dtypes: Sequence[str]) -> list[Skipped]:
    """Returns the operators and dtypes that the command line names, and that no selected case has."""
    operators = {case.operator for case in cases}
    covered = {case.dtype for case in cases if isinstance(case, Case)}
    names = [operator.name for operator in named if operator not in operators]
    names += [dtype for dtype in dict.fromkeys(dtypes) if dtype not in covered]
    return [Skipped(name, "the command line names it, but no selected case has it") for name in names]


def _filter(cases: Sequence[Case | Skipped], dtypes: Sequence[str], patterns: Sequence[str]) -> list[Case | Skipped]:
    """Each pattern must select something, or a misspelt one would pass for a case that ran."""
    selected = [case for case in cases if isinstance(case, Skipped) or case.dtype in dtypes or not dtypes]
    names = {case.name for case in selected}
    chosen = {each: {name for name in names if name == each or fnmatch.fnmatchcase(name, each)} for each in patterns}
    idle = [each for each in patterns if not chosen[each]]
    if idle or not selected:
        known = ", ".join(map(quote, list(dict.fromkeys(case.name for case in cases))[:12]))
        by = f" by --only {quote(idle[0])}" if idle else ""
        raise ArgumentError(
            f"no case is selected{by}" + (f"; before --only and --dtype there were {known}" if cases else "")
        )
    wanted = set().union(*chosen.values()) if patterns else names
    return [case for case in selected if case.name in wanted]


def _read(path: Path, catalogue: Catalogue, named: Sequence[Operator]) -> Sequence[Case | Skipped]:
    def find(name: str | None) -> Operator:
        if name is None and len(named) != 1:
            raise ArgumentError("the case has no op: give it one, or name one operator on the command line")
        return named[0] if name is None else catalogue.find(name)

    def find_vendor_s(name: str, is_only: bool) -> Operator | None:
        # A kernel is named like my_op, and an ATK list leaves the prefix out.
        stem = "".join(word[:1].upper() + word[1:] for word in name.removeprefix("aclnn").split("_"))
        for operator in named:
            if fold(operator.spec.aclnn) == fold(f"aclnn{stem}"):
                return operator
        if len(named) == 1 and is_only and (named[0].bound is not None or not name):
            return named[0]
        if not name:
            raise ArgumentError("the case names no operator")
        if named:
            return None
        if not re.fullmatch(r"\w+", stem):
            raise ArgumentError(f"{quote(name)} is no aclnn operator; name the one to run on the command line")
        return catalogue.find(f"aclnn{stem}")

    if path.suffix.lower() not in SUFFIXES:
        raise ArgumentError(f"{path}: the name of a case file must end in one of {', '.join(SUFFIXES)}")
    return read_case_file(path, find, find_vendor_s)


def _draw(operator: Operator, draws: Draws, dtypes: Sequence[str], written: Sequence[Case]) -> list[Case]:
    def draw(index: int, among: Sequence[str]) -> Case:
        return random_case(operator, index, draws.seed, among, draws.max_elements)

    if operator.bound is None:
        allowed = [dtype for dtype in operator.spec.dtypes if dtype in dtypes or not dtypes]
        cases = [draw(index, allowed) for index in range(draws.count if allowed else 0)]
        return sorted(cases, key=lambda case: allowed.index(case.dtype))
    # A prototype does not say what an operator accepts, so each draw is one of its cases with other shapes and values.
    models = [case for case in written if case.operator is operator] or standard_cases(operator)
    models = [model for model in models if model.dtype in dtypes or not dtypes]
    turns = zip(range(draws.count), itertools.cycle(models))
    return [_reshaped(model, draw(index, [model.dtype])) for index, model in turns]


def _reshaped(model: Case, drawn: Case) -> Case:
    parameters = model.operator.parameters
    samples = {
        name: _for_any_shape(sample) if parameters[name].is_tensor else sample for name, sample in model.samples.items()
    }
    return replace(model, name=drawn.name, shapes=drawn.shapes, seed=drawn.seed, samples=samples)


def _for_any_shape(sample: object) -> object:
    """Without what ties a tensor to its case's shape. A tensor of one element stays as it is."""
    if isinstance(sample, list):
        return {}
    if not isinstance(sample, dict) or math.prod(sample.get("shape", [0])) == 1:
        return sample
    tied = {"shape", "file", "value"} if isinstance(sample.get("value"), list) else {"shape", "file"}
    return {key: value for key, value in sample.items() if key not in tied}
