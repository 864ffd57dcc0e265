"""A device: a runtime's libraries, and a context in that runtime."""

from __future__ import annotations

import os
import threading
import weakref
from typing import Any

from ascendstep.errors import DeviceError
from ascendstep.runtime.binding import Library, ffi
from ascendstep.runtime.streams import Stream
from ascendstep.spec import Spec

_REPEAT_INITIALIZE = 100002
_CONTEXT = ffi.typeof("aclrtContext*")

# This guards the open devices and their sets of streams. A fork waits for it, so that no child inherits it held.
LOCK = threading.RLock()
os.register_at_fork(before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release)


class _Outer(threading.local):
    def __init__(self) -> None:
        self.contexts: list[Any] = []


class Device:
    """Get one from `get_device`. Runtime calls need its context, which `with device:` gives to the calling thread."""

    def __init__(self, kind: str, library: Library, index: int) -> None:
        self.kind = kind
        self.name = kind
        self.library = library
        self.index = index
        self.shares_host_memory = kind == "cpu"
        self.streams: weakref.WeakSet[Stream] = weakref.WeakSet()
        self.streams_lock = LOCK
        # This counts every allocation so far, freed or not.
        self.bytes_allocated = 0
        self._outer = _Outer()

        if (status := library.aclInit(ffi.NULL)) != _REPEAT_INITIALIZE:
            library.check(status, "aclInit")
        outer = self._current_context()
        library.check(library.aclrtSetDevice(index), "aclrtSetDevice")
        self._context = self._current_context()
        self.soc: str = ffi.string(library.aclrtGetSocName()).decode()
        self._restore(outer)
        self._own_stream = Stream(self)

    def __repr__(self) -> str:
        return f"Device({self.name!r})"

    def __str__(self) -> str:
        return self.name

    # The thread's context comes back afterwards: it may be torch_npu's, or that of a call that a finalizer interrupted.
    def __enter__(self) -> Library:
        outer = self._current_context()
        if outer != self._context:
            self.library.check(self.library.aclrtSetCurrentContext(self._context), "aclrtSetCurrentContext")
        self._outer.contexts.append(outer)
        return self.library

    def __exit__(self, *_: object) -> None:
        self._restore(self._outer.contexts.pop())

    @property
    def default_stream(self) -> Stream:
        """The stream that work goes to unless a call names another."""
        return self._own_stream

    def synchronize(self) -> None:
        """Waits for all the work that ascendstep has enqueued on this device."""
        # There, work has finished when it is enqueued.
        if self.shares_host_memory:
            return
        with self.streams_lock:
            streams = list(self.streams)
        for stream in streams:
            if stream.busy:
                stream.synchronize()

    def operator_library(self, spec: Spec) -> Library:
        """The library that has our pair for `spec`."""
        return self.library

    def vendor_library(self) -> Library:
        """The library that has CANN's own operators."""
        raise DeviceError(f"CANN's own operators run only on device npu, and this is {self}")

    def _current_context(self) -> Any:
        context = ffi.new(_CONTEXT)
        # This fails on a thread that has none yet, and leaves the result null.
        self.library.aclrtGetCurrentContext(context)
        return context[0]

    def _restore(self, outer: Any) -> None:
        if outer and outer != self._context:
            self.library.aclrtSetCurrentContext(outer)
