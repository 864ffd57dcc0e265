"""Small float32 tensors that stay at one address on the device, so that the plans that read them stay valid."""

from __future__ import annotations

import copy
import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ascendstep.launch.layouts import ReadList, read_list
from ascendstep.runtime.device import Device
from ascendstep.runtime.tensor import Tensor
from ascendstep.spec import Spec


class Buffer:
    """It starts as zeros."""

    def __init__(self, device: Device, size: int) -> None:
        self.tensor = device.default_stream.upload(np.zeros(size, np.float32))

    @functools.cached_property
    def elements(self) -> ReadList:
        return elements_of(self.tensor)

    def with_elements(self, indices: Sequence[int]) -> Buffer:
        """Returns the same memory, of which `elements` shows only these."""
        chosen = copy.copy(self)
        chosen.elements = read_list([self.elements[index] for index in indices])
        return chosen


class StageNumbers:
    """The numbers of one stage that its kernel reads on the device. They are sent together, and only after a change."""

    def __init__(self, device: Device, spec: Spec, parameters: int) -> None:
        self._device, self._spec, self._parameters = device, spec, parameters
        self._names = [p.python for p in spec.tensors if p.elements and not p.is_output]
        self._lengths: dict[str, int] = {}
        self._tensors: dict[str, Any] = {}
        self._sent: list[float] | None = []

    def tensors_for(self, values: Mapping[str, Any]) -> Mapping[str, Any]:
        """Returns a tensor or a list for each float and each tuple of floats that `values` give for one."""
        numbers = {
            name: value if isinstance(value, tuple) else (value,)
            for name in self._names
            if isinstance(value := values[name], (float, tuple))
        }
        if (lengths := {name: len(items) for name, items in numbers.items()}) != self._lengths:
            self._lay_out(lengths)
        if (flat := [number for items in numbers.values() for number in items]) != self._sent:
            self._sent = None
            if flat:
                self._device.default_stream.write(self._buffer, flat)
            self._sent = flat
        return self._tensors

    def _lay_out(self, lengths: dict[str, int]) -> None:
        self._buffer = Buffer(self._device, sum(lengths.values()) or 1).tensor
        lists = {parameter.python for parameter in self._spec.tensors if parameter.type == "tensors"}
        tensors: dict[str, Any] = {}
        start = 0
        for name, length in lengths.items():
            tensors[name] = part = Tensor(self._buffer.memory, (length,), self._buffer.dtype, (1,), start)
            if name in lists:
                tensors[name] = read_list([part] * self._parameters) if length == 1 else elements_of(part)
            start += length
        self._lengths, self._tensors, self._sent = lengths, tensors, None


def elements_of(tensor: Tensor) -> ReadList:
    """Returns a view of each element of a contiguous tensor."""
    offsets = range(tensor.offset, tensor.offset + tensor.size)
    return read_list([Tensor(tensor.memory, (1,), tensor.dtype, (1,), offset) for offset in offsets])
