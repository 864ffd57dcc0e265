"""torch's streams and tensors, seen as ours."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np
import torch
import torch_npu
from numpy.typing import ArrayLike

from ascendstep.dtypes import as_dtype
from ascendstep.errors import DeviceError, OutOfMemoryError
from ascendstep.runtime.binding import ffi
from ascendstep.runtime.device import Device
from ascendstep.runtime.memory import Memory
from ascendstep.runtime.streams import Stream
from ascendstep.runtime.tensor import Tensor


class TorchStream(Stream):
    """One of torch's streams. Its memory comes from torch's allocator, so use it only while it is the current one."""

    def __init__(self, device: Device, stream_id: int, device_type: int) -> None:
        self._stream = torch_npu.npu.Stream(stream_id=stream_id, device_index=device.index, device_type=device_type)
        self._place = self._stream.device
        self._attach(device)

    @property
    def handle(self) -> Any:
        # torch_npu queues its calls for another thread to make. Reading this waits until it has, so never keep it.
        # It is the current card's queue that it waits for, whichever card the stream is on.
        with torch_npu.npu.device(self.device.index):
            address = self._stream.npu_stream
        if not address:
            raise DeviceError("torch_npu's task queue has failed, so its stream cannot be used")
        return ffi.cast("void*", address)

    def allocate(self, nbytes: int) -> Memory:
        try:
            return view_of(torch.empty(nbytes, dtype=torch.uint8, device=self._place), self.device).memory
        except torch.OutOfMemoryError as error:
            raise OutOfMemoryError(str(error)) from error

    def upload(self, values: ArrayLike) -> Tensor:
        if torch_npu.npu.is_current_stream_capturing():
            raise DeviceError("this step cannot be captured in an NPU graph: replays would reuse this step's numbers")
        array = np.asarray(values)
        tensor = self.empty(array.shape, array.dtype)
        # From pinned memory the copy is one more task in the stream, and torch knows when that memory is free again.
        pinned = torch.empty(array.nbytes, dtype=torch.uint8, device="cpu", pin_memory=True)
        pinned.numpy().view(tensor.dtype).reshape(array.shape)[...] = array
        block: Any = tensor.memory.owner
        block.copy_(pinned, non_blocking=True)
        return tensor

    def keep_memory(self, blocks: Iterable[Memory], user: object = None) -> None:
        # torch's allocator reuses a block only for later work on its stream. Holding it would keep gradients alive.
        if ours := [block for block in blocks if not block.is_borrowed]:
            self.keep(ours)


# torch draws its streams from a small pool, which lasts as long as the process.
_wrap = functools.cache(TorchStream)


def current_stream(device: Device) -> Stream:
    stream_id, _, device_type = torch_npu._C._npu_getCurrentStream(device.index)
    return _wrap(device, stream_id, device_type)


def view_of(tensor: torch.Tensor, device: Device, name: str = "tensor") -> Tensor:
    storage = tensor.untyped_storage()
    # Detached, so that the owner keeps this storage even if the caller's tensor is given another.
    memory = Memory(device, storage.data_ptr(), storage.nbytes(), tensor.detach())
    dtype = as_dtype(tensor.dtype, name)
    return Tensor(memory, tuple(tensor.shape), dtype, tensor.stride(), int(tensor.storage_offset()))
