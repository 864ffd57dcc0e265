"""Builds bare_loop.cpp for this machine."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

import cffi
import torch
from harness import Work

_ffi = cffi.FFI()
_ffi.cdef("uint32_t BareLoop(int64_t count, void* const* data);")


def bare_loop(count: int, read: Sequence[int] = (), update: Sequence[int] = (), write: Sequence[int] = ()) -> Work:
    """One pass over arrays of `count` elements. Each number is one array's bytes an element, 2 or 4."""
    kinds = {"Read": read, "Update": update, "Write": write}
    streams = [(kind, size) for kind, sizes in kinds.items() for size in sizes]
    with tempfile.TemporaryDirectory() as folder:
        built = Path(folder) / "bare_loop.so"
        flags = ["-std=c++17", "-O3", "-march=native", "-fopenmp", "-shared", "-fPIC"]
        flags.append("-DSTREAMS=" + ",".join(f"{kind}<{size}>" for kind, size in streams))
        subprocess.run(
            [os.environ.get("CXX", "c++"), *flags, Path(__file__).with_suffix(".cpp"), "-o", built], check=True
        )
        library = _ffi.dlopen(str(built))
    # From torch's allocator, like the contenders' memory.
    arrays = [torch.ones(count * size, dtype=torch.uint8) for _, size in streams]
    return lambda: library.BareLoop(count, [_ffi.cast("void*", array.data_ptr()) for array in arrays])


def in_turn(*passes: Work) -> Work:
    return lambda: [one_pass() for one_pass in passes]
