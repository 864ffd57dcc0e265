"""Sorts the values of a call into slots, one for each tensor, and decides which of them need a copy."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.arguments import as_list, is_number
from ascendstep.launch.operands import Operand, Redirected, as_operand
from ascendstep.runtime.device import Device
from ascendstep.runtime.memory import Memory
from ascendstep.runtime.tensor import Shape, Tensor
from ascendstep.runtime.torch_arrays import is_torch
from ascendstep.spec import Parameter, Signature

FLOAT32 = np.dtype(np.float32)


@dataclass(eq=False, slots=True)
class Slot:
    """What stays true of one tensor of a call while its address changes. It holds no tensor."""

    parameter: Parameter
    position: int
    """In its list, and 0 for a single tensor."""
    index: int
    """In the call's array of addresses."""
    name: str
    shape: Shape
    dtype: np.dtype[Any]
    strides: Shape | None = None
    """None if the kernel sees a contiguous tensor."""
    axes: Shape | None = None
    """The order in which the kernel walks the caller's axes, if that is not the usual one."""
    copied: bool = False

    def view(self, device: Device, address: int) -> Tensor:
        """The tensor that the kernel sees, on memory that it does not keep alive."""
        elements = math.prod(self.shape)
        if elements and self.strides:
            elements = 1 + sum((length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True))
        return Tensor(Memory(device, address, elements * self.dtype.itemsize), self.shape, self.dtype, self.strides)

    def _value(self, values: Mapping[str, Any]) -> Any:
        value = values[self.parameter.python]
        return value[self.position] if self.parameter.type == "tensors" else value

    def out(self, values: Mapping[str, Any]) -> Any:
        """The caller's tensor: for a `Redirected`, the one that is written."""
        value = self._value(values)
        return value.out if type(value) is Redirected else value

    def operands(self, values: Mapping[str, Any]) -> tuple[Operand, Operand]:
        """The tensor that a copy starts from, and the one that is written. They differ only for a `Redirected`."""
        return _permuted(_operands(self.name, self._value(values)), self.axes)


Taken = dict[Slot, tuple[Operand, Operand]]


def with_lists(signature: Signature, values: Mapping[str, Any]) -> dict[str, Any]:
    """`values`, with a list for each sequence of tensors, since an iterator could be read only once."""
    names = [parameter.python for parameter in signature.tensors if parameter.type == "tensors"]
    return {**values, **{name: as_list(name, values[name]) for name in names if values[name] is not None}}


def take(signature: Signature, values: Mapping[str, Any]) -> tuple[dict[str, range], Taken, list[Slot]]:
    """Returns the indices of each tensor parameter, the tensors with their operands, and the numbers.

    Every item has an index. None has no slot, and neither has the master of a float32 weight.
    """
    indices: dict[str, range] = {}
    taken: Taken = {}
    dtypes: list[np.dtype[Any]] = []
    numbers, start = [], 0
    for parameter in signature.tensors:
        name, value = parameter.python, values[parameter.python]
        is_list = parameter.type == "tensors" and value is not None
        items = value if is_list else [value]
        if is_list and (model := parameter.like or parameter.one_per or parameter.per_group_of):
            listed = signature.parameter(model).python
            check_length(name, len(items), listed, len(values[listed] or ()))
        indices[name] = range(start, start + len(items))
        if not is_list and parameter.elements == 1 and not parameter.is_output and is_number(value):
            dtype = np.dtype(parameter.dtype) if parameter.dtype != "T" else dtypes[0] if dtypes else FLOAT32
            numbers.append(Slot(parameter, 0, start, name, (1,), dtype))
        elif value is not None:
            for position, item in enumerate(items):
                if parameter.master and dtypes[position : position + 1] == [FLOAT32]:
                    continue
                label = f"{name}[{position}]" if is_list else name
                source, out = _operands(label, item)
                taken[Slot(parameter, position, start + position, out.name, out.shape, out.dtype)] = source, out
                if parameter is signature.leader:
                    dtypes.append(out.dtype)
        start += len(items)
    return indices, taken, numbers


def check_length(name: str, length: int, model: str, expected: int) -> None:
    if length != expected:
        raise ArgumentError(
            f"{name} has {length} items, but must have {expected}, one for each of {model}", PARAM_INVALID
        )


def _operands(name: str, value: Any) -> tuple[Operand, Operand]:
    if not isinstance(value, Redirected):
        operand = as_operand(name, value)
        return operand, operand
    source, out = as_operand(name, value.source), as_operand(f"out{name[name.index('[') :]}", value.out)
    if (out.shape, out.dtype) != (source.shape, source.dtype):
        raise ArgumentError(
            f"{out.name} is {out.dtype} of shape {out.shape}, "
            f"but must be {source.dtype} of shape {source.shape} like {source.name}",
            PARAM_INVALID,
        )
    # A 16-bit weight is not read: its master is.
    return (source if source.dtype == FLOAT32 and value.source is not value.out else out), out


def flatten(signature: Signature, taken: Taken) -> None:
    """Gives one dimension to the leading list and to the lists like it, in the order of the leader's memory."""
    leaders: dict[int, tuple[Operand, Shape | None]] = {}
    for slot, (_, out) in taken.items():
        if slot.parameter is signature.leader:
            leaders[slot.position] = out, _memory_order(out)
        elif not signature.leader or slot.parameter.like != signature.leader.name:
            continue
        leader, slot.axes = leaders[slot.position]
        if out.shape != leader.shape:
            raise ArgumentError(
                f"{out.name} has shape {list(out.shape)}, but must have shape {list(leader.shape)} like {leader.name}",
                PARAM_INVALID,
            )
        taken[slot] = _permuted(taken[slot], slot.axes)
        slot.shape = (math.prod(out.shape),)


def _memory_order(operand: Operand) -> Shape | None:
    """The order of the axes that makes a torch tensor contiguous, such as one in channels_last."""
    value = operand.value
    if not is_torch(value) or value.is_contiguous():
        return None
    axes = tuple(sorted(range(value.dim()), key=value.stride, reverse=True))
    return axes if value.permute(axes).is_contiguous() else None


def _permuted(operands: tuple[Operand, Operand], axes: Shape | None) -> tuple[Operand, Operand]:
    if axes is None:
        return operands
    operand = as_operand(operands[1].name, operands[1].value.detach().permute(axes))
    return operand, operand
