"""A block of a device's memory."""

from __future__ import annotations

import weakref
from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from ascendstep.errors import OutOfMemoryError
from ascendstep.runtime.binding import ffi

if TYPE_CHECKING:
    from ascendstep.runtime.device import Device

_HUGE_FIRST = 0
_HOST_TO_DEVICE, _DEVICE_TO_HOST = 1, 2


def address_of(array: NDArray[Any]) -> int:
    return int(array.__array_interface__["data"][0])


def _free(device: Device, pointer: Any) -> None:
    with device as library:
        library.aclrtFree(pointer)


class Memory:
    """`allocate` gives memory that frees itself. The constructor borrows some, which `owner` keeps alive."""

    __slots__ = ("__weakref__", "address", "device", "is_borrowed", "nbytes", "owner")

    def __init__(self, device: Device, address: int, nbytes: int, owner: object = None) -> None:
        self.device = device
        self.address = address
        self.nbytes = nbytes
        self.owner = owner
        self.is_borrowed = True

    @classmethod
    def allocate(cls, device: Device, nbytes: int) -> Memory:
        # aclrtMalloc refuses a size of 0.
        if nbytes == 0:
            return cls(device, 0, 0)
        if nbytes >= 1 << 63:
            raise OutOfMemoryError(f"{device} has no room for {nbytes} bytes")
        pointer = ffi.new("void**")
        with device as library:
            if library.aclrtMalloc(pointer, nbytes, _HUGE_FIRST) != 0:
                # Finished work may be all that still holds some memory.
                device.synchronize()
                library.check(
                    library.aclrtMalloc(pointer, nbytes, _HUGE_FIRST), f"allocating {nbytes} bytes on {device}"
                )
        memory = cls(device, int(ffi.cast("uintptr_t", pointer[0])), nbytes)
        memory.is_borrowed = False
        device.bytes_allocated += nbytes
        weakref.finalize(memory, _free, device, pointer[0]).atexit = False
        return memory

    def write(self, offset: int, dense: NDArray[Any]) -> None:
        """Copies from the host at once, whatever the streams are doing."""
        self._copy(self.address + offset, address_of(dense), dense.nbytes, _HOST_TO_DEVICE)

    def read(self, offset: int, dense: NDArray[Any]) -> None:
        """Copies to the host at once, whatever the streams are doing."""
        self._copy(address_of(dense), self.address + offset, dense.nbytes, _DEVICE_TO_HOST)

    def _copy(self, destination: int, source: int, nbytes: int, direction: int) -> None:
        if nbytes:
            with self.device as library:
                status = library.aclrtMemcpy(
                    ffi.cast("void*", destination), nbytes, ffi.cast("void*", source), nbytes, direction
                )
                library.check(status, "aclrtMemcpy")
