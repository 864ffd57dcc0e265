"""Opens a file of tensors by its suffix. Of .npy, .npz and .safetensors it reads and checks only the headers."""

from __future__ import annotations

import functools
import io
import json
import math
import tokenize
import zipfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any

import numpy as np

from ascendstep.dtypes import bfloat16
from ascendstep.errors import ArgumentError
from ascendstep.verification.notation import DType, Shape, is_supported, parse_dtype, quote, unknown
from ascendstep.verification.tensor_files.stored import StoredTensor, Unreadable, reading
from ascendstep.verification.tensor_files.text_files import TextFile, read_text_file
from ascendstep.verification.tensor_files.torch_files import read_torch_file

_TORCH = (".pt", ".pth")
_TEXT = (".txt", ".csv", ".tsv")
SUFFIXES = (".npy", ".npz", ".safetensors", *_TORCH, ".bin", *_TEXT)
MAX_HEADER_BYTES = 1 << 24
_MAX_NPY_HEADER_BYTES = 1 << 14
_MAX_RANK = 32


@dataclass(frozen=True)
class RawFile:
    """A .bin file, which holds nothing but the elements."""

    path: Path

    def read_as(self, dtype: DType | None, shape: Shape | None) -> StoredTensor:
        """With no shape, it is one row of as many elements as there are."""
        if dtype is None:
            raise ArgumentError(f"{self.path}: a .bin file does not say what it holds, so give --dtype")
        size = self.path.stat().st_size
        shape = _checked_shape(str(self.path), (size // dtype.itemsize,) if shape is None else shape)
        tensor = StoredTensor(str(self.path), self.path, 0, shape, dtype)
        if size != tensor.nbytes:
            raise ArgumentError(f"{self.path}: has {size} bytes, but {dtype.name} {list(shape)} takes {tensor.nbytes}")
        return tensor


Entry = StoredTensor | RawFile | TextFile | Unreadable


def open_file(reference: str | Path, stack: ExitStack) -> dict[str, Entry]:
    """The tensors of `FILE` or `FILE:KEY` by name, readable until `stack` closes. A lone tensor has the name ""."""
    path, key = split_reference(reference)
    suffix = path.suffix.lower()
    if not path.is_file():
        raise ArgumentError(f"{path}: no such file")
    if suffix not in SUFFIXES:
        raise ArgumentError(f"{path}: the name of a file of tensors must end in one of {', '.join(SUFFIXES)}")
    if suffix == ".bin":
        return {"": RawFile(path)}
    if suffix == ".npy":
        with path.open("rb") as file:
            return {"": _npy(str(path), path, file, path.stat().st_size)}
    if suffix in _TEXT:
        return {"": read_text_file(path)}
    tensors: Mapping[str, Entry]
    if suffix in _TORCH:
        tensors = read_torch_file(path)
    else:
        readers = _npz(path, stack) if suffix == ".npz" else _safetensors(path)
        tensors = {name: _attempt(read) for name, read in readers.items()}
    if key is None:
        return dict(tensors)
    if key in tensors:
        return {"": tensors[key]}
    if branch := {name[len(key) + 1 :]: entry for name, entry in tensors.items() if name.startswith(f"{key}.")}:
        return dict(branch)
    raise ArgumentError(f"{path}: {unknown('tensor', key, list(tensors)[:20], also=tensors)}")


def _attempt(read: Callable[[], StoredTensor]) -> StoredTensor | Unreadable:
    """One bad member leaves the others readable."""
    try:
        return read()
    except ArgumentError as error:
        return Unreadable(str(error))


def split_reference(reference: str | Path) -> tuple[Path, str | None]:
    for suffix in (".npz", ".safetensors", *_TORCH):
        stem, found, key = str(reference).partition(f"{suffix}:")
        if found:
            return Path(stem + suffix), key
    return Path(reference), None


def reinterpret(tensor: StoredTensor, dtype: DType | None) -> StoredTensor:
    """NumPy has no bfloat16, so people store its bits as 16-bit integers, and say so by asking for that dtype."""
    if dtype is None or dtype != bfloat16 or tensor.dtype.name not in ("uint16", "int16"):
        return tensor
    if not tensor.dtype.isnative:
        raise ArgumentError(f"{tensor.label}: cannot read big-endian integers as bfloat16")
    return replace(tensor, dtype=dtype)


def _npy(label: str, source: Path | Callable[[], IO[bytes]], file: IO[bytes], size: int) -> StoredTensor:
    head = io.BytesIO(file.read(_MAX_NPY_HEADER_BYTES))
    try:
        major, _ = np.lib.format.read_magic(head)
        read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
        shape, column_major, dtype = read_header(head)
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError, tokenize.TokenError):
        raise ArgumentError(f"{label}: not a .npy file, or its header is truncated or damaged") from None
    if dtype.hasobject:
        raise ArgumentError(f"{label}: holds pickled objects, which are never loaded; save a numeric array instead")
    # np.save writes ml_dtypes' bfloat16 as two opaque bytes.
    if dtype == np.dtype("V2"):
        dtype = bfloat16
    if not is_supported(dtype):
        raise ArgumentError(f"{label}: holds {quote(str(dtype))}, but only floats, integers and bools can be compared")
    tensor = StoredTensor(label, source, head.tell(), _checked_shape(label, shape), dtype, column_major)
    found = size - tensor.offset
    if found != tensor.nbytes:
        fault = "is truncated" if found < tensor.nbytes else "holds more than one array"
        raise ArgumentError(f"{label}: {fault}: {dtype.name} {list(shape)} takes {tensor.nbytes} bytes, not {found}")
    return tensor


def _npz(path: Path, stack: ExitStack) -> dict[str, Callable[[], StoredTensor]]:
    with reading(str(path)):
        archive = stack.enter_context(zipfile.ZipFile(path))

    def read(name: str, member: zipfile.ZipInfo) -> StoredTensor:
        with reading(f"{path}:{name}"), archive.open(member) as file:
            return _npy(f"{path}:{name}", lambda: archive.open(member), file, member.file_size)

    members = {member.filename.removesuffix(".npy"): member for member in archive.infolist() if not member.is_dir()}
    return {name: functools.partial(read, name, member) for name, member in members.items()}


def _safetensors(path: Path) -> dict[str, Callable[[], StoredTensor]]:
    size = path.stat().st_size
    with path.open("rb") as file:
        length = int.from_bytes(file.read(8), "little")
        if 8 + length > size:
            raise ArgumentError(f"{path}: not a .safetensors file, or its header is truncated")
        if length > MAX_HEADER_BYTES:
            raise ArgumentError(f"{path}: its header has {length} bytes, and the limit is {MAX_HEADER_BYTES}")
        try:
            header = json.loads(file.read(length))
        except (ValueError, RecursionError):
            header = None
    if not isinstance(header, dict):
        raise ArgumentError(f"{path}: not a .safetensors file, or its header is damaged")

    def read(name: str, entry: Any) -> StoredTensor:
        label = f"{path}:{name}"
        match entry:
            case {"dtype": str(dtype), "shape": list(shape), "data_offsets": [int(start), int(end)]} if start >= 0:
                try:
                    parsed = parse_dtype(dtype)
                except ArgumentError:
                    raise ArgumentError(f"{label}: holds {quote(dtype)}, which cannot be compared") from None
                tensor = StoredTensor(label, path, 8 + length + start, _checked_shape(label, tuple(shape)), parsed)
                if tensor.nbytes == end - start:
                    if (missing := tensor.offset + tensor.nbytes - size) > 0:
                        raise ArgumentError(f"{label}: the file is truncated, by at least {missing} bytes")
                    return tensor
        raise ArgumentError(f"{label}: its entry in the header is damaged")

    return {name: functools.partial(read, name, entry) for name, entry in header.items() if name != "__metadata__"}


def _checked_shape(label: str, shape: tuple[Any, ...]) -> Shape:
    plausible = len(shape) <= _MAX_RANK and all(type(side) is int and side >= 0 for side in shape)
    if not plausible or math.prod(side or 1 for side in shape) >= 2**60:
        raise ArgumentError(f"{label}: {quote(list(shape))} is not a possible shape")
    return shape
