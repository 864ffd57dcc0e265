"""The things that can run a case: a golden model, or an implementation on a device."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from ascendstep import golden, ops
from ascendstep.errors import ArgumentError
from ascendstep.runtime.devices import get_device
from ascendstep.verification.cases.case import Case, Operator
from ascendstep.verification.comparison.element_errors import Leeway
from ascendstep.verification.comparison.result import Finding
from ascendstep.verification.notation import Array, as_array, bits_of
from ascendstep.verification.running.inputs import Arguments, tensors_of
from ascendstep.verification.running.placement import Placed


@dataclass
class Outcome:
    outputs: dict[str, list[Array]]
    """By Python name, without those that are null."""
    faults: list[Finding] = field(default_factory=list)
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
        copies = _map_tensors(operator, arguments, lambda _, tensor: tensor.copy())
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
        operator = case.operator
        placed: dict[str, list[Placed]] = {name: [] for name in arguments}
        # Host arrays reach a device as dense copies. That would hide strides from a bound operator, and stray writes
        # from us, unless the simulator is there to report them. Only host arrays can be reversed.
        uploads = case.layout != "reversed" and (operator.bound is not None or get_device(self.device).kind == "npu")

        def place(name: str, tensor: Array) -> object:
            placed[name].append(item := Placed(tensor, case.layout))
            return item.upload(self.device) if uploads else item.view

        self._call(operator, _map_tensors(operator, arguments, place))
        for item in itertools.chain.from_iterable(placed.values()):
            item.download()

        outcome = Outcome({}, source=self)
        for name, items in placed.items():
            if stray := sum(item.stray_writes() for item in items):
                outcome.faults.append(Finding("outside", f"{self.label} wrote to {stray:,} elements outside {name}"))
            if items and operator.parameters[name].is_output:
                outcome.outputs[name] = [item.view for item in items]
            elif items and not all(map(_same_bits, items, tensors_of(arguments[name]))):
                outcome.faults.append(Finding("input_changed", f"{self.label} changed the input {name}"))
        return outcome

    def _call(self, operator: Operator, arguments: Arguments) -> None:
        if operator.bound is not None:
            operator.bound(*arguments.values(), device=self.device)
            return
        function = getattr(ops, operator.name)
        choice = {"implementation": "vendor"} if self.is_vendor else {}
        function(**as_keywords(operator, arguments), device=self.device, **choice)


def _same_bits(placed: Placed, original: Array) -> bool:
    return np.array_equal(bits_of(placed.view), bits_of(original))


def _map_tensors(operator: Operator, arguments: Arguments, convert: Callable[[str, Array], object]) -> Arguments:
    converted = dict(arguments)
    for name, parameter in operator.parameters.items():
        if parameter.is_tensor and arguments[name] is not None:
            items = [convert(name, tensor) for tensor in tensors_of(arguments[name])]
            converted[name] = items if parameter.type == "tensors" else items[0]
    return converted


def as_keywords(operator: Operator, arguments: Arguments) -> Arguments:
    keywords = dict(arguments)
    for keyword, members in operator.spec.functions[operator.name].interleave.items():
        lists = [keywords.pop(operator.spec.parameter(member).python) for member in members]
        keywords[keyword] = [items and items[index] for index in range(len(lists[0])) for items in lists]
    return keywords
