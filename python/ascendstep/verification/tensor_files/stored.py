"""A tensor in a file, read a slab at a time in row-major order whatever its order there."""

from __future__ import annotations

import contextlib
import math
import mmap
import shutil
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import numpy as np

from ascendstep.errors import ArgumentError
from ascendstep.verification.notation import Array, DType, Shape

SLAB_ELEMENTS = 1 << 22
# How much of a column-major file is mapped at a time.
WINDOW_BYTES = 1 << 25


@contextlib.contextmanager
def reading(label: str) -> Iterator[None]:
    """Turns what a damaged archive raises into one line. zipfile raises RuntimeError for an encrypted one."""
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise ArgumentError(f"{label}: the archive is truncated or damaged ({error})") from None


@dataclass(frozen=True)
class Unreadable:
    """A file, or a value in one, that is no tensor or is damaged."""

    reason: str


@dataclass(frozen=True, eq=False)
class StoredTensor:
    label: str
    source: Path | Callable[[], IO[bytes]] | Array
    """A file, a function that opens a member of an archive, or the elements as another library read or mapped them."""
    offset: int
    shape: Shape
    dtype: DType
    column_major: bool = False

    @classmethod
    def in_memory(cls, label: str, array: Array) -> StoredTensor:
        return cls(label, array, 0, array.shape, array.dtype)

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def load(self) -> Array:
        """The whole tensor, in the machine's byte order."""
        pieces = [np.empty(0, self.dtype), *self.slabs()]
        return np.concatenate(pieces).astype(self.dtype.name, copy=False).reshape(self.shape)

    def slabs(self) -> Iterator[Array]:
        """Flat pieces, whose sizes depend on the shape alone."""
        if self.nbytes == 0:
            return
        if isinstance(self.source, np.ndarray):
            yield from (np.ascontiguousarray(slab).reshape(-1).view(self.dtype) for slab in _slabs_of(self.source))
            return
        with reading(self.label), self.source.open("rb") if isinstance(self.source, Path) else self.source() as file:
            if not self.column_major or len(self.shape) < 2:
                yield from self._read_in_order(file)
            elif isinstance(self.source, Path):
                yield from self._gather(file)
            else:
                with tempfile.TemporaryFile() as unpacked:
                    shutil.copyfileobj(file, unpacked)
                    unpacked.flush()
                    yield from self._gather(unpacked)

    def _read_in_order(self, file: IO[bytes]) -> Iterator[Array]:
        file.seek(self.offset)
        for slab in _slabs_of(np.broadcast_to(False, self.shape)):
            data = file.read(slab.size * self.dtype.itemsize)
            if len(data) < slab.size * self.dtype.itemsize:
                raise ArgumentError(f"{self.label}: the file is truncated")
            yield np.frombuffer(data, self.dtype)

    def _gather(self, file: IO[bytes]) -> Iterator[Array]:
        mapping = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if len(mapping) < self.offset + self.nbytes:
            raise ArgumentError(f"{self.label}: the file is truncated")
        whole = np.frombuffer(mapping, self.dtype, math.prod(self.shape), self.offset).reshape(self.shape, order="F")
        for slab in _slabs_of(whole):
            gathered = np.empty(slab.shape, self.dtype)
            _copy_by_windows(slab, gathered, mapping)
            yield gathered.reshape(-1)


def _slabs_of(view: Array) -> Iterator[Array]:
    if view.size <= SLAB_ELEMENTS:
        yield view
    elif (rows := SLAB_ELEMENTS // (view.size // len(view))) > 0:
        for start in range(0, len(view), rows):
            yield view[start : start + rows]
    else:
        for row in view:
            yield from _slabs_of(row)


def _copy_by_windows(source: Array, target: Array, mapping: mmap.mmap) -> None:
    """A row-major slab is spread over all of a column-major file, and pages that stay mapped count as our memory."""
    spans = [(side - 1) * stride for side, stride in zip(source.shape, source.strides, strict=True)]
    if sum(spans) <= WINDOW_BYTES:
        target[...] = source
        mapping.madvise(mmap.MADV_DONTNEED)
        return
    axis = spans.index(max(spans))
    for part, place in zip(np.array_split(source, 2, axis), np.array_split(target, 2, axis), strict=True):
        _copy_by_windows(part, place, mapping)
