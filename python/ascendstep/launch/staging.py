"""Brings the values that a kernel cannot use in place to the device, and its results back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ascendstep.launch.arguments import as_float
from ascendstep.launch.operands import Operand
from ascendstep.launch.slots import Slot
from ascendstep.runtime.device import Device
from ascendstep.runtime.memory import Memory, address_of
from ascendstep.runtime.streams import Stream
from ascendstep.runtime.tensor import Tensor


class Numbers:
    """The numbers of one dtype that stand for tensors of one element. They share one block of memory."""

    def __init__(self, slots: Sequence[Slot], device: Device) -> None:
        self.slots = slots
        self._names = [slot.name for slot in slots]
        self._array = np.empty(len(slots), slots[0].dtype)
        self.in_place = self._tensors(Memory(device, address_of(self._array), self._array.nbytes))
        """The memory that a kernel reads, on a device that shares the host's memory."""

    def write(self, values: Mapping[str, Any]) -> None:
        self._array[:] = [x if type(x := values[name]) is float else as_float(name, x) for name in self._names]

    def upload(self, stream: Stream) -> dict[Slot, Tensor]:
        """Every launch gets new memory, since an earlier one may still be waiting in a stream."""
        return self._tensors(stream.upload(self._array).memory)

    def _tensors(self, memory: Memory) -> dict[Slot, Tensor]:
        return {slot: Tensor(memory, (1,), slot.dtype, (1,), index) for index, slot in enumerate(self.slots)}


class Copies:
    """The dense copies of one launch. They are made anew each time, so that a prepared call holds no memory."""

    def __init__(self, slots: Iterable[Slot], values: Mapping[str, Any], device: Device, trusts_access: bool) -> None:
        """Without `trusts_access`, any tensor may be written, and one that is passed twice is copied once."""
        self.tensors: dict[Slot, Tensor] = {}
        self._trusts_access = trusts_access
        self._operands: dict[Slot, Operand] = {}
        made: dict[int, Tensor] = {}
        for slot in slots:
            source, out = slot.operands(values)
            key = id(slot if trusts_access else out.value)
            if key not in made:
                made[key] = out.blank_on(device) if slot.parameter.access == "write" else source.copy_to(device)
            self.tensors[slot], self._operands[slot] = made[key], out

    def copy_back(self) -> None:
        for slot, operand in self._operands.items():
            tensor = self.tensors[slot]
            if slot.parameter.is_output:
                operand.copy_back(tensor)
            # Some prototypes declare an output const and name it like an input.
            elif not self._trusts_access and _differs(operand, tensor):
                operand.copy_back(tensor)
                operand.mark_written()


def _differs(operand: Operand, copy: Tensor) -> bool:
    return copy.numpy().tobytes() != operand.footprint().astype(operand.dtype, copy=False).tobytes()
