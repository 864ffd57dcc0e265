"""The things that can run a case: a golden model, or an implementation on a device."""

from __future__ import annotations

import copy
import functools
import itertools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from ascendstep import golden, ops
from ascendstep.aclnn.binder import ProjectOperator
from ascendstep.errors import ArgumentError
from ascendstep.runtime.devices import get_device
from ascendstep.verification.cases.case import Case, Operator
from ascendstep.verification.comparison.element_errors import Leeway
from ascendstep.verification.comparison.result import Finding
from ascendstep.verification.notation import Array, as_array, bits_of
from ascendstep.verification.running.inputs import Arguments, make_arguments, tensors_of
from ascendstep.verification.running.optimizer_stage import OptimizerStage, is_stage
from ascendstep.verification.running.placement import Placed

Placements = dict[str, list[Placed]]
Caller = Callable[[Arguments, Arguments], None]
"""It takes a call's arguments, and its tensors as they were laid out in memory."""


@dataclass
class Outcome:
    outputs: dict[str, list[Array]]
    """By Python name, without those that are null."""
    faults: list[Finding] = field(default_factory=list)
    later: list[tuple[Arguments, Outcome]] = field(default_factory=list)
    """The arguments and the outcome of each call after the first."""
    source: Target | None = None
    """What gave these outputs."""
    leeways: dict[bool, dict[str, list[Leeway | None]]] = field(default_factory=dict)
    """For the judge, which works them out once for our operator and once for the vendor's."""


class Target(Protocol):
    @property
    def label(self) -> str: ...

    @property
    def is_vendor(self) -> bool: ...

    def run(self, case: Case, arguments: Arguments) -> Outcome:
        """Leaves `arguments` as they are."""


def _our_model(name: str) -> Callable[..., Any]:
    if not hasattr(golden, name):
        raise ArgumentError(f"there is no golden model of {name}: give yours with --golden FILE.py")
    return getattr(golden, name)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Golden:
    find: Callable[[str], Callable[..., Any]] = _our_model
    """The model of an operator, by its name."""
    label: str = "golden"
    is_vendor: bool = False

    def run(self, case: Case, arguments: Arguments) -> Outcome:
        operator, model = case.operator, self.find(case.operator.name)
        copies = copy.deepcopy(arguments)
        if operator.bound is None:
            given = as_keywords(operator, copies)
        else:
            given = {name: copies[name] for name, p in operator.parameters.items() if p.access != "write"}
        try:
            # Special values are meant to overflow.
            with np.errstate(all="ignore"):
                returned = model(**given) if operator.bound is None else model(*given.values())
        except ArgumentError:
            raise
        except Exception as error:
            call = f"the golden model, given {', '.join(given)},"
            raise ArgumentError(f"{call} raised {type(error).__name__}: {error}") from error

        values = [returned] if len(operator.outputs) == 1 and not isinstance(returned, tuple) else returned
        if not isinstance(values, tuple | list) or len(values) != len(operator.outputs):
            names = ", ".join(parameter.python for parameter in operator.outputs)
            raise ArgumentError(f"the golden model must return {len(operator.outputs)} values: {names}")
        outputs = {}
        for parameter, value in zip(operator.outputs, values, strict=True):
            if count := len(tensors_of(arguments[parameter.python])):
                items = list(value) if parameter.type == "tensors" and isinstance(value, tuple | list) else [value]
                if parameter.master and case.dtype == "float32":
                    # A float32 weight is its own master, so those that the case gives stay as they are.
                    items = tensors_of(arguments[parameter.python])
                if len(items) != count or any(item is None for item in items):
                    raise ArgumentError(f"the golden model must return {count} tensor(s) for {parameter.python}")
                outputs[parameter.python] = [as_array(f"the golden model's {parameter.python}", item) for item in items]
        return Outcome(outputs, source=self)


@dataclass(frozen=True)
class Device:
    device: str
    is_vendor: bool = False

    @property
    def label(self) -> str:
        return f"{self.device} (vendor)" if self.is_vendor else self.device

    def run(self, case: Case, arguments: Arguments) -> Outcome:
        """In later calls the updated tensors stay where they are, and all others have new values at new addresses."""
        caller: Caller = functools.partial(self._call, case.operator)
        if case.calls > 1 and is_stage(case.operator) and not self.is_vendor:
            caller = OptimizerStage(case, self.device).call
        # Earlier tensors stay alive, so that no address comes twice, and a stale one gives stale values.
        placements = [self._place(case, arguments, {})]
        last = first = self._run_once(case, caller, arguments, placements[0])
        updated = [name for name in first.outputs if case.operator.parameters[name].access == "update"]
        for call in range(1, case.calls):
            arguments = make_arguments(replace(case, seed=case.seed + call))
            for name in updated:
                arguments[name] = _as_argument(case.operator, name, last.outputs[name])
            placements.append(self._place(case, arguments, {name: placements[0][name] for name in updated}))
            last = self._run_once(case, caller, arguments, placements[-1])
            first.later.append((arguments, last))
            first.faults += last.faults
        return first

    def _place(self, case: Case, arguments: Arguments, kept: Placements) -> Placements:
        # Host arrays reach a device as dense copies. That would hide strides from a bound operator, moves from a
        # prepared call, and stray writes from us, unless the simulator is there to report them. Only host arrays can
        # be reversed.
        runtime = get_device(self.device)
        moves = case.calls > 1 and not runtime.shares_host_memory
        uploads = case.operator.bound is not None or moves or runtime.kind == "npu"
        device = self.device if uploads and case.layout != "reversed" else None
        return {
            name: kept.get(name) or [Placed(tensor, case.layout, device) for tensor in tensors_of(arguments[name])]
            for name, parameter in case.operator.parameters.items()
            if parameter.is_tensor and arguments[name] is not None
        }

    def _run_once(self, case: Case, caller: Caller, arguments: Arguments, placed: Placements) -> Outcome:
        operator = case.operator
        tensors = {name: _as_argument(operator, name, [item.tensor for item in placed[name]]) for name in placed}
        caller(arguments, tensors)
        for item in itertools.chain.from_iterable(placed.values()):
            item.download()

        outcome = Outcome({}, source=self)
        # The simulator itself reports a write into padding by a project's kernel, and names the line.
        allows_padding = isinstance(operator.bound, ProjectOperator)
        for name, items in placed.items():
            if stray := sum(item.stray_writes(allows_padding) for item in items):
                outcome.faults.append(Finding("outside", f"{self.label} wrote to {stray:,} elements outside {name}"))
            if items and operator.parameters[name].is_output:
                outcome.outputs[name] = [item.view.copy() for item in items]
            elif items and not all(map(_same_bits, items, tensors_of(arguments[name]))):
                outcome.faults.append(Finding("input_changed", f"{self.label} changed the input {name}"))
        return outcome

    def _call(self, operator: Operator, arguments: Arguments, tensors: Arguments) -> None:
        arguments = arguments | tensors
        if operator.bound is not None:
            operator.bound(*arguments.values(), device=self.device)
            return
        function = getattr(ops, operator.name)
        choice = {"implementation": "vendor"} if self.is_vendor else {}
        function(**as_keywords(operator, arguments), device=self.device, **choice)


def _same_bits(placed: Placed, original: Array) -> bool:
    return np.array_equal(bits_of(placed.view), bits_of(original))


def _as_argument(operator: Operator, name: str, tensors: list[Any]) -> Any:
    return tensors if operator.parameters[name].type == "tensors" else tensors[0]


def as_keywords(operator: Operator, arguments: Arguments) -> Arguments:
    keywords = dict(arguments)
    for keyword, members in operator.spec.functions[operator.name].interleave.items():
        lists = [keywords.pop(operator.spec.parameter(member).python) for member in members]
        keywords[keyword] = [items and items[index] for index in range(len(lists[0])) for items in lists]
    return keywords
