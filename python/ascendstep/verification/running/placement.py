"""Lays a tensor out in memory, with filler around it and in its gaps, so that a stray write shows."""

from __future__ import annotations

import numpy as np

from ascendstep.runtime.memory import Memory
from ascendstep.runtime.tensor import Tensor, to_device
from ascendstep.verification.notation import Array, bits_of
from ascendstep.verification.running.inputs import filled

_GUARD_ELEMENTS = 64
_BLOCK_BYTES = 32


class Placed:
    def __init__(self, values: Array, layout: str, device: str | None = None) -> None:
        step = 2 if layout == "strided" else 1
        start = _GUARD_ELEMENTS + (1 if layout == "offset" else 0)
        self._buffer = filled((start + step * values.size + _GUARD_ELEMENTS,), values.dtype)
        self._inside = slice(start, start + step * values.size, step)
        flat = self._buffer[self._inside][:: -1 if layout == "reversed" else 1]
        self.view: Array = flat.reshape(values.shape, order="F" if layout == "transposed" else "C")
        self.view[...] = values
        self._on_device: Tensor | None = None
        self.tensor = self.view if device is None else self._upload(device)
        """What the operator gets."""

    def _upload(self, device: str) -> Tensor:
        """The same view in a device's memory, with the same filler around it. Its strides must not be negative."""
        self._on_device = whole = to_device(self._buffer, device)
        itemsize = whole.dtype.itemsize
        # The operator is told of no storage beyond the tensor's own.
        inside = whole.nbytes - 2 * _GUARD_ELEMENTS * itemsize
        storage = Memory(whole.device, whole.address + _GUARD_ELEMENTS * itemsize, inside, whole)
        strides = None if self.view.flags.c_contiguous else tuple(step // itemsize for step in self.view.strides)
        return Tensor(storage, self.view.shape, whole.dtype, strides, self._inside.start - _GUARD_ELEMENTS)

    def download(self) -> None:
        if self._on_device is not None:
            self._buffer[...] = self._on_device.numpy()

    def stray_writes(self, allows_padding: bool) -> int:
        """How many elements outside the tensor have changed. Padding is what an allocator would put after it."""
        changed = bits_of(self._buffer) != bits_of(filled((1,), self._buffer.dtype))
        if allows_padding:
            block = _BLOCK_BYTES // self._buffer.itemsize
            changed[self._inside.stop : (-(-self._inside.stop // block) + 1) * block] = False
        return int(np.count_nonzero(changed) - np.count_nonzero(changed[self._inside]))
