"""Any aclnn operator, from its C prototype."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import Any

from ascendstep import paths
from ascendstep.aclnn.prototypes import Argument, Prototype, find_prototype, parse_prototype
from ascendstep.aclnn.raw import phase_one, phase_two
from ascendstep.errors import ArgumentError, DeviceError, error_context
from ascendstep.launch.arguments import as_list, is_convertible
from ascendstep.launch.call import place
from ascendstep.launch.operands import Operand, as_operand
from ascendstep.launch.pair import Pair
from ascendstep.runtime.binding import Library
from ascendstep.runtime.cann.toolkit import find_toolkit
from ascendstep.runtime.device import Device
from ascendstep.runtime.streams import Stream
from ascendstep.runtime.tensor import Tensor
from ascendstep.spec import specs


def bind(operator: str, *, library: str | os.PathLike[str] | None = None) -> Operator:
    """An operator by its name, such as "aclnnAdd", or by the C prototype of its GetWorkspaceSize function.

    On `npu` it is CANN's own, unless only we have one. On `sim` and `cpu` it is ours. `library` names another shared
    library to take it from.
    """
    if not isinstance(operator, str):
        raise ArgumentError(f"bind takes a name or a prototype, but was given a {type(operator).__name__}")
    file = None if library is None else Path(library).absolute()
    if re.fullmatch(r"\w+", operator):
        return Operator(_published_prototype(operator.removesuffix("GetWorkspaceSize"), file), file)
    return Operator(parse_prototype(operator), file)


def _published_prototype(name: str, library: Path | None) -> Prototype:
    # A custom operator package keeps include/ beside lib/.
    headers = sorted(library.parent.parent.glob("include/**/*.h")) if library else []
    try:
        toolkit = find_toolkit()
    except DeviceError as error:
        reason = f"no header declares it, and {error}"
    else:
        headers += toolkit.operator_headers
        reason = f"no header in {toolkit.home} declares it. If a library has it, give its prototype as text."
    prototype = find_prototype(name, [*headers, *sorted(paths.INCLUDE.glob("aclnnop/*.h"))])
    if prototype is None:
        raise ArgumentError(f"cannot bind {name}: {reason}")
    return prototype


class Operator:
    """Call it to run both phases, or use the raw pair, `get_workspace_size` and `launch`. `bind` makes one."""

    def __init__(self, prototype: Prototype, library: Path | None) -> None:
        for argument in prototype.arguments:
            if not is_convertible(argument.type):
                raise ArgumentError(f"cannot bind {prototype.name}: no Python value stands for {argument}")
        self.name = prototype.name
        self.arguments = prototype.arguments
        self.get_workspace_size = phase_one(self.name, self._pair)
        self.launch = phase_two(self.name)
        self._library = library
        self._pairs: dict[Device, Pair] = {}

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.arguments))})"

    def __call__(self, *values: Any, device: Device | str | None = None, stream: Stream | None = None) -> None:
        """Takes the C arguments, outputs included. Tensors may be NumPy arrays, torch tensors or device tensors."""
        with error_context(self.name):
            if len(values) != len(self.arguments):
                names = ", ".join(argument.name for argument in self.arguments)
                raise ArgumentError(f"given {len(values)} arguments, but takes {len(self.arguments)}: {names}")
            tensors = _Tensors()
            taken = list(map(tensors.take, self.arguments, values))
            device, stream = place(list(tensors.operands.values()), device, stream)
        pair = self._pair(device)
        tensors.stage(device)
        pair.plan(list(map(tensors.on_device, taken))).launch(stream)
        tensors.deliver()

    def _pair(self, device: Device) -> Pair:
        if device not in self._pairs:
            names = [argument.name for argument in self.arguments]
            types = [argument.type for argument in self.arguments]
            self._pairs[device] = Pair(device, self._library_on(device), self.name, names, types, foreign=True)
        return self._pairs[device]

    def _library_on(self, device: Device) -> Library:
        if self._library:
            return Library([self._library, *device.library.files])
        for spec in specs().values():
            if spec.aclnn == self.name and not spec.vendor:
                return device.operator_library(spec)
        return device.vendor_library() if device.kind == "npu" else device.library


class _Tensors:
    """The tensors of one call. One that is passed twice goes to the device once."""

    def __init__(self) -> None:
        self.operands: dict[int, Operand] = {}
        self._outputs: set[Operand] = set()
        self._staged: dict[Operand, Tensor] = {}
        self._copied: list[Operand] = []

    def take(self, argument: Argument, value: Any) -> Any:
        if value is None or argument.kind not in ("tensor", "tensors"):
            return value
        if argument.kind == "tensor":
            return self._operand(argument, argument.name, value)
        items = enumerate(as_list(argument.name, value))
        return _OperandList(self._operand(argument, f"{argument.name}[{index}]", item) for index, item in items)

    def _operand(self, argument: Argument, name: str, value: Any) -> Operand:
        operand = self.operands.setdefault(id(value), as_operand(name, value))
        if argument.is_output:
            if not operand.footprint().flags.writeable:
                raise ArgumentError(f"{name} is read-only, but is an output")
            self._outputs.add(operand)
        return operand

    def stage(self, device: Device) -> None:
        for operand in self.operands.values():
            # A device tensor goes as it is, strides and all: what the operator accepts is its own business.
            tensor = operand.in_place(device, "read")
            if tensor is None:
                tensor = operand.copy_to(device)
                self._copied.append(operand)
            self._staged[operand] = tensor

    def on_device(self, value: Any) -> Any:
        if isinstance(value, _OperandList):
            return [self._staged[operand] for operand in value]
        return self._staged[value] if isinstance(value, Operand) else value

    def deliver(self) -> None:
        # Some prototypes declare an output const and name it like an input, so every copy is looked at.
        changed = [operand for operand in self._copied if operand in self._outputs or self._differs(operand)]
        for operand in changed:
            operand.copy_back(self._staged[operand])
        for operand in self._outputs.union(changed):
            operand.mark_written()

    def _differs(self, operand: Operand) -> bool:
        original = operand.footprint().astype(operand.dtype, copy=False)
        return self._staged[operand].numpy().tobytes() != original.tobytes()


class _OperandList(list[Operand]):
    """Tells a list of tensors from the caller's lists of numbers."""
