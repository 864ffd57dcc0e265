"""Streams and events. Both free themselves."""

from __future__ import annotations

import itertools
import weakref
from typing import TYPE_CHECKING, Any

from ascendstep.binding import ffi
from ascendstep.memory import Memory

if TYPE_CHECKING:
    from ascendstep.device import Device

# Enqueued work holds on to its memory, so a stream that nobody waits for must not grow without end.
_MAX_BACKLOG = 256


def _resolve(device: Device | str | None) -> Device:
    from ascendstep.devices import get_device

    return get_device(device)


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
        self.device = _resolve(device)
        self._handle = _create(self.device, "Stream")
        self._in_use: dict[int, object] = {}
        self._tickets = itertools.count()
        weakref.finalize(self, _destroy_stream, self.device, self._handle, self._in_use).atexit = False
        with self.device.streams_lock:
            self.device.streams.add(self)

    @property
    def handle(self) -> Any:
        """The `aclrtStream`."""
        return self._handle

    @property
    def busy(self) -> bool:
        """Whether there is work that nobody has waited for."""
        return bool(self._in_use)

    def synchronize(self) -> None:
        """Waits for the work enqueued so far. Raises KernelError if a kernel failed."""
        finished = self._in_use.copy()
        try:
            with self.device as library:
                library.check(library.aclrtSynchronizeStream(self.handle), "aclrtSynchronizeStream")
        finally:
            for ticket in finished:
                self._in_use.pop(ticket, None)

    def record(self) -> Event:
        """An event that completes when the work enqueued so far has."""
        return Event(self)

    def wait(self, event: Event) -> None:
        """Makes later work on this stream wait for `event`."""
        with self.device as library:
            library.check(library.aclrtStreamWaitEvent(self.handle, event.handle), "aclrtStreamWaitEvent")
        self.keep(event)

    def allocate(self, nbytes: int) -> Memory:
        """Memory for work on this stream."""
        return Memory.allocate(self.device, nbytes)

    def keep(self, resources: object) -> None:
        """Keeps `resources` alive until the work enqueued so far has run."""
        if not self.device.shares_host_memory:
            self._in_use[next(self._tickets)] = resources
            if len(self._in_use) > _MAX_BACKLOG:
                self.synchronize()


class Event:
    """A point in a stream's work. `Stream.record` makes one."""

    def __init__(self, stream: Stream) -> None:
        self.device = stream.device
        self.handle = _create(self.device, "Event")
        weakref.finalize(self, _destroy_event, self.device, self.handle).atexit = False
        with self.device as library:
            library.check(library.aclrtRecordEvent(self.handle, stream.handle), "aclrtRecordEvent")
        stream.keep(self)

    def synchronize(self) -> None:
        with self.device as library:
            library.check(library.aclrtSynchronizeEvent(self.handle), "aclrtSynchronizeEvent")
