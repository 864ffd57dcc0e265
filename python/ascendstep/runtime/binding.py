"""The one cffi binding behind every device. cffi releases the GIL around each call."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import cffi

from ascendstep import paths
from ascendstep.errors import (
    PARAM_INVALID,
    PARAM_NULLPTR,
    ArgumentError,
    DeviceError,
    Error,
    KernelError,
    OutOfMemoryError,
)

ffi: Any = cffi.FFI()
ffi.cdef(Path(__file__).with_name("acl.h").read_text(encoding="utf-8"))
ffi.cdef((paths.SHARE / "operators.h").read_text(encoding="utf-8"))

_ERRORS: dict[int, type[Error]] = {
    PARAM_NULLPTR: ArgumentError,
    PARAM_INVALID: ArgumentError,
    200000: OutOfMemoryError,  # ACL_ERROR_BAD_ALLOC
    207001: OutOfMemoryError,  # ACL_ERROR_RT_MEMORY_ALLOCATION
    507014: KernelError,  # ACL_ERROR_RT_AICORE_TIMEOUT
    507015: KernelError,  # ACL_ERROR_RT_AICORE_EXCEPTION
    507034: KernelError,  # ACL_ERROR_RT_VECTOR_CORE_TIMEOUT
    507035: KernelError,  # ACL_ERROR_RT_VECTOR_CORE_EXCEPTION
}


class Library:
    """The C functions of some shared libraries, as attributes. The first library that has a name provides it."""

    def __init__(self, files: Sequence[Path], lazy: bool = False, advice: str = "") -> None:
        """`lazy` leaves what the libraries import unresolved until it is called. `advice` is added to each error."""
        self.files = list(files)
        self._advice = advice
        # Opened locally, so that the same names in another runtime never meet these.
        self._flags = ffi.RTLD_LOCAL | (ffi.RTLD_LAZY if lazy else ffi.RTLD_NOW)
        try:
            self._handles = [ffi.dlopen(str(file), self._flags) for file in files]
        except OSError as error:
            raise DeviceError(str(error)) from error
        # Looking a name up takes cffi's lock, so a finalizer that interrupted cffi to do so would wait for ever.
        for handle in reversed(self._handles):
            for name in dir(handle):
                if (function := getattr(handle, name, None)) is not None:
                    setattr(self, name, function)
        if hasattr(self, "ascendstepSetBlasPath") and (blas := paths.find_blas()):
            self.ascendstepSetBlasPath(os.fsencode(blas))

    def __getattr__(self, name: str) -> Any:
        raise AttributeError(f"{name} is in none of {', '.join(map(str, self.files))}")

    def function(self, name: str, parameters: Sequence[str]) -> Any:
        """A function that returns a status, whether or not the binding declares it."""
        # A declaration is for ever, so this one goes to a throwaway FFI and serves only to find the address.
        finder = cffi.FFI()
        finder.cdef(f"void {name}(void);")
        for file in self.files:
            if (found := getattr(finder.dlopen(str(file), self._flags), name, None)) is not None:
                return ffi.cast(f"aclnnStatus(*)({', '.join(parameters)})", found)
        raise DeviceError(f"{name} is in none of {', '.join(map(str, self.files))}")

    def check(self, status: int, action: str) -> None:
        """Raises the exception that goes with a status other than success."""
        if status != 0:
            message = self._recent_message() or f"{action} failed"
            raise _ERRORS.get(status, DeviceError)(f"{message} (status {status}) {self._advice}".rstrip(), status)

    def _recent_message(self) -> str | None:
        for name in ("ascendstepGetRecentErrMsg", "aclGetRecentErrMsg"):
            if hasattr(self, name) and (text := getattr(self, name)()):
                return str(ffi.string(text).decode(errors="replace").strip())
        return None
