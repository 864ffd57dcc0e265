"""Reads the address of a tensor, and its layout: everything else about it that the checks and a plan depend on.

These functions run on every call, so they ask each tensor as little as they can.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendstep.launch.operands import Redirected
from ascendstep.runtime.binding import ffi
from ascendstep.runtime.devices import prefetcher
from ascendstep.runtime.memory import address_of
from ascendstep.runtime.tensor import Tensor

Reading = tuple[Hashable, int]
"""A layout and an address."""

_FEWEST_TO_PREFETCH = 32


class UnknownLayoutError(Exception):
    """A value is not a tensor whose layout can be read."""


_BYTES, _ADDRESS = ffi.typeof("char[]"), ffi.typeof("uintptr_t")


def _read_array(array: NDArray[Any]) -> Reading:
    flags = array.flags
    address = int(ffi.cast(_ADDRESS, ffi.from_buffer(_BYTES, array))) if flags.c_contiguous else address_of(array)
    return (array.shape, array.dtype, array.strides, flags.writeable, flags.aligned), address


def _read_device_tensor(tensor: Tensor) -> Reading:
    return (tensor.memory.device, tensor.shape, tensor.dtype, tensor.strides), tensor.address


def _read_torch(tensor: Any) -> Reading:
    try:
        address, strides = tensor.data_ptr(), tensor.stride()
    except RuntimeError:  # A sparse or nested tensor has no such thing.
        raise UnknownLayoutError from None
    place = tensor.is_cpu or (tensor.device, _npu_format(tensor))
    lazy = tensor.is_neg() or tensor.is_conj()
    return (tensor.shape, tensor.dtype, strides, place, lazy, address % tensor.itemsize), address


def _npu_format(tensor: Any) -> int:
    if tensor.device.type != "npu":
        raise UnknownLayoutError
    return int(sys.modules["torch_npu"].get_npu_format(tensor))


def _read_redirected(pair: Redirected) -> Reading:
    layout, address = read(pair.out)
    return (read(pair.source)[0], layout, pair.source is pair.out), address


def _read_unknown(value: object) -> Reading:
    raise UnknownLayoutError


class _Readers(dict[type, Callable[[Any], Reading]]):
    def __missing__(self, kind: type) -> Callable[[Any], Reading]:
        reader: Callable[[Any], Reading] = _read_unknown
        if issubclass(kind, np.ndarray):
            reader = _read_array
        elif issubclass(kind, float | int | np.generic):
            reader = self[float]
        elif "torch" in sys.modules and issubclass(kind, sys.modules["torch"].Tensor):
            reader = _read_torch
        return self.setdefault(kind, reader)


READERS = _Readers(
    {
        type(None): lambda _: (None, 0),
        float: lambda _: (float, 0),
        Tensor: _read_device_tensor,
        Redirected: _read_redirected,
    }
)
"""By the type of the value. All numbers have one layout."""


def read(value: Any) -> Reading:
    return READERS[type(value)](value)


class ReadList(list[Any]):
    """Tensors with the layouts and addresses that they have now, so that several calls need not each read them."""

    def __init__(self, tensors: Sequence[Any], layouts: list[Hashable], addresses: list[int]) -> None:
        super().__init__(tensors)
        self.layouts, self.addresses = layouts, addresses


def read_list(tensors: Sequence[Any]) -> ReadList:
    if isinstance(tensors, ReadList):
        return tensors
    readings = list(map(read, tensors))
    return ReadList(tensors, [layout for layout, _ in readings], [address for _, address in readings])


class ListLayout:
    """The layouts that the tensors of a list had. It holds no tensor."""

    def __init__(self, tensors: Sequence[Any]) -> None:
        self.layouts = read_list(tensors).layouts
        self._guards: Any = None
        self._formats: list[int] = []
        self._prefetch: Callable[[], None] | None = None

    def addresses_if_alike(self, tensors: Sequence[Any]) -> list[int] | None:
        """The addresses of `tensors`, or None unless they have the same layouts. Alignment may go unchecked."""
        if type(tensors) is ReadList and tensors.layouts is self.layouts:
            return tensors.addresses
        if len(tensors) != len(self.layouts):
            return None
        if type(tensors) is not ReadList and self._guards_pass(tensors):
            return list(map(sys.modules["torch"].Tensor.data_ptr, tensors))
        try:
            # A single tensor is quicker to read than to guard.
            if len(tensors) == 1 and type(tensors) is not ReadList:
                layout, address = read(tensors[0])
                return [address] if layout == self.layouts[0] else None
            found = read_list(tensors)
        except UnknownLayoutError:
            return None
        if found.layouts != self.layouts:
            return None
        # The next comparison may then be one of identity.
        self.layouts = found.layouts
        if found is not tensors:
            self._make_guards(tensors)
        return found.addresses

    def _guards_pass(self, tensors: Sequence[Any]) -> bool:
        if self._prefetch:
            self._prefetch()
        if not (self._guards and self._guards.check(*tensors)):
            return False
        # torch does not know of an NPU tensor's format.
        return not self._formats or list(map(sys.modules["torch_npu"].get_npu_format, tensors)) == self._formats

    def _make_guards(self, tensors: Sequence[Any]) -> None:
        are_torch = tensors and all(READERS[type(tensor)] is _read_torch for tensor in tensors)
        # Guards never pass a list that holds one tensor twice.
        if are_torch and len(set(map(id, tensors))) == len(tensors) and len({t.is_cpu for t in tensors}) == 1:
            self._guards = _guard_class()(*tensors, dynamic_dims_sizes=None, dynamic_dims_strides=None)
            self._formats = [] if tensors[0].is_cpu else list(map(_npu_format, tensors))
            if len(tensors) >= _FEWEST_TO_PREFETCH:
                self._prefetch = prefetcher([line for tensor in tensors for line in _cache_lines(tensor)])


def _cache_lines(tensor: Any) -> tuple[int, ...]:
    """Returns where torch keeps what it knows of a tensor. Waiting for those takes longer than the asking itself."""
    python, impl, storage = id(tensor), tensor._cdata, sys.modules["torch"]._C._storage_address(tensor)
    return python, impl, impl + 64, impl + 128, impl + 176, storage, storage + 64


@functools.cache
def _guard_class() -> Any:
    """torch.compile's check of types, dtypes, devices, sizes, strides and lazy bits, ten times as fast as ours."""
    return sys.modules["torch"]._C._dynamo.guards.TensorGuards
