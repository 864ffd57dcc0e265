"""Streams and events. Both free themselves."""

from __future__ import annotations

import itertools
import math
import weakref
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ascendstep.dtypes import as_dtype
from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.runtime.binding import ffi
from ascendstep.runtime.memory import Memory
from ascendstep.runtime.tensor import Tensor, as_shape, host_array, resolve_device, to_device

if TYPE_CHECKING:
    from ascendstep.runtime.device import Device

# Enqueued work holds on to its memory, so a stream that nobody waits for must not grow without end. The bytes are
# those allocated since its oldest work was enqueued. A loop that reuses its tensors therefore never waits for them.
_MAX_BACKLOG = 256
_MAX_BACKLOG_BYTES = 256 << 20
_DEVICE_TO_DEVICE = 3


def _create(device: Device, kind: str) -> Any:
    handle = ffi.new("void**")
    with device as library:
        library.check(getattr(library, f"aclrtCreate{kind}")(handle), f"aclrtCreate{kind}")
    return handle[0]


def _destroy_stream(device: Device, handle: Any, in_use: dict[int, object]) -> None:
    with device as library:
        library.aclrtSynchronizeStream(handle)
        library.aclrtDestroyStream(handle)
    in_use.clear()


def _destroy_event(device: Device, handle: Any) -> None:
    with device as library:
        library.aclrtDestroyEvent(handle)


class Stream:
    """A queue of work on a device, which runs in order and, except on `cpu`, after the call has returned."""

    def __init__(self, device: Device | str | None = None) -> None:
        self._attach(resolve_device(device))
        self._handle = _create(self.device, "Stream")
        weakref.finalize(self, _destroy_stream, self.device, self._handle, self._in_use).atexit = False

    def _attach(self, device: Device) -> None:
        self.device = device
        self._in_use: dict[int, object] = {}
        self._tickets = itertools.count()
        self._allocated_when_idle = 0
        with device.streams_lock:
            device.streams.add(self)

    @property
    def handle(self) -> Any:
        """The `aclrtStream`. Read it just before each use, but outside `with device:`, as it may switch contexts."""
        return self._handle

    @property
    def busy(self) -> bool:
        """True if there is work that nobody has waited for."""
        return bool(self._in_use)

    def synchronize(self) -> None:
        """Waits for the work enqueued so far. Raises KernelError if a kernel failed."""
        finished, handle = self._in_use.copy(), self.handle
        try:
            with self.device as library:
                library.check(library.aclrtSynchronizeStream(handle), "aclrtSynchronizeStream")
        finally:
            for ticket in finished:
                self._in_use.pop(ticket, None)

    def record(self) -> Event:
        """An event that completes when the work enqueued so far has."""
        return Event(self)

    def wait(self, event: Event) -> None:
        """Makes later work on this stream wait for `event`."""
        handle = self.handle
        with self.device as library:
            library.check(library.aclrtStreamWaitEvent(handle, event.handle), "aclrtStreamWaitEvent")
        self.keep(event)

    def allocate(self, nbytes: int) -> Memory:
        """Memory for work on this stream."""
        return Memory.allocate(self.device, nbytes)

    def empty(self, shape: int | Sequence[int], dtype: Any = "float32") -> Tensor:
        """An unset tensor for work on this stream."""
        lengths, element = as_shape(shape), as_dtype(dtype)
        return Tensor(self.allocate(math.prod(lengths) * element.itemsize), lengths, element)

    def upload(self, values: ArrayLike) -> Tensor:
        """A new tensor with these values, for work on this stream. It does not wait for earlier work."""
        return to_device(values, self.device)

    def write(self, tensor: Tensor, values: ArrayLike) -> None:
        """Enqueues overwriting a contiguous tensor. Earlier work sees the old values, and the host does not wait."""
        array = np.asarray(host_array("values", values), dtype=tensor.dtype, order="C")
        if self.device.shares_host_memory:
            tensor.copy_from(array)
        else:
            self.copy(tensor, self.upload(array))

    def copy(self, destination: Tensor, source: Tensor) -> None:
        """Enqueues a copy between two contiguous tensors of one shape and dtype."""
        for name, tensor in (("destination", destination), ("source", source)):
            if tensor.device is not self.device or not tensor.is_contiguous:
                raise ArgumentError(f"{name} must be contiguous and on {self.device}", PARAM_INVALID)
        if (destination.shape, destination.dtype) != (source.shape, source.dtype):
            raise ArgumentError(f"cannot copy {source} into {destination}", PARAM_INVALID)
        if nbytes := source.nbytes:
            to, start = ffi.cast("void*", destination.address), ffi.cast("void*", source.address)
            handle = self.handle
            with self.device as library:
                status = library.aclrtMemcpyAsync(to, nbytes, start, nbytes, _DEVICE_TO_DEVICE, handle)
                library.check(status, "aclrtMemcpyAsync")
            self.keep_memory((destination.memory, source.memory))

    def keep_memory(self, blocks: Iterable[Memory], user: object = None) -> None:
        """Keeps `blocks` from being freed or reused until the work enqueued so far has run."""
        self.keep((blocks, user))

    def keep(self, resources: object) -> None:
        """Keeps `resources` alive until the work enqueued so far has run."""
        if not self.device.shares_host_memory:
            allocated = self.device.bytes_allocated
            if not self._in_use:
                self._allocated_when_idle = allocated
            self._in_use[next(self._tickets)] = resources
            if len(self._in_use) > _MAX_BACKLOG or allocated - self._allocated_when_idle > _MAX_BACKLOG_BYTES:
                self.synchronize()


class Event:
    """A point in a stream's work. `Stream.record` makes one."""

    def __init__(self, stream: Stream) -> None:
        self.device = stream.device
        self.handle = _create(self.device, "Event")
        weakref.finalize(self, _destroy_event, self.device, self.handle).atexit = False
        stream_handle = stream.handle
        with self.device as library:
            library.check(library.aclrtRecordEvent(self.handle, stream_handle), "aclrtRecordEvent")
        stream.keep(self)

    def synchronize(self) -> None:
        with self.device as library:
            library.check(library.aclrtSynchronizeEvent(self.handle), "aclrtSynchronizeEvent")
