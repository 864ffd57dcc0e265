"""Huge pages for large results on the host. NumPy asks for them, and torch does not."""

from __future__ import annotations

import mmap

import cffi

_LEAST_BYTES = 4 << 20

_ffi = cffi.FFI()
_ffi.cdef("int madvise(uintptr_t address, size_t length, int advice);")
_libc = _ffi.dlopen(None)


def prefer_huge_pages(address: int, nbytes: int) -> None:
    """Asks for huge pages for untouched memory. Faulting it in by 4 KiB takes several times as long as a kernel."""
    if nbytes >= _LEAST_BYTES:
        skipped = -address % mmap.PAGESIZE
        _libc.madvise(address + skipped, nbytes - skipped, mmap.MADV_HUGEPAGE)  # type: ignore[attr-defined]
