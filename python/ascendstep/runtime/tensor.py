"""Tensors in a device's memory."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ascendstep.dtypes import as_dtype
from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.runtime.memory import Memory
from ascendstep.runtime.torch_arrays import from_torch, is_torch

if TYPE_CHECKING:
    from ascendstep.runtime.device import Device

Shape = tuple[int, ...]


def resolve_device(device: Device | str | None) -> Device:
    # A device makes streams, and streams make tensors, so this cannot be imported sooner.
    from ascendstep.runtime.devices import get_device

    return get_device(device)


def as_shape(value: int | Sequence[int], name: str = "shape") -> Shape:
    try:
        shape = tuple(map(operator.index, value if np.iterable(value) else (value,)))
    except TypeError:
        shape = None
    if shape is None or any(length < 0 for length in shape):
        raise ArgumentError(f"{name} is {value!r}, but must be integers that are not negative", PARAM_INVALID)
    return shape


def dense_strides(shape: Shape) -> Shape:
    strides, step = [], 1
    for length in reversed(shape):
        strides.append(step)
        step *= length or 1
    return tuple(reversed(strides))


class Tensor:
    """A view of device memory, which is freed when nothing uses it any more. Strides and offset count elements.

    Make one with `to_device` or `empty`.
    """

    __slots__ = ("__weakref__", "dtype", "memory", "offset", "shape", "strides")

    def __init__(
        self, memory: Memory, shape: Shape, dtype: np.dtype[Any], strides: Shape | None = None, offset: int = 0
    ) -> None:
        self.memory = memory
        self.shape = shape
        self.dtype = dtype
        self.strides = dense_strides(shape) if strides is None else strides
        self.offset = offset

    def __repr__(self) -> str:
        return f"Tensor(shape={self.shape}, dtype={self.dtype}, device={self.device.name!r})"

    @property
    def device(self) -> Device:
        return self.memory.device

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return self.size * self.dtype.itemsize

    @property
    def address(self) -> int:
        """The address of the first element."""
        return self.memory.address + self.offset * self.dtype.itemsize

    @property
    def is_contiguous(self) -> bool:
        dense = zip(self.shape, self.strides, dense_strides(self.shape), strict=True)
        return self.size == 0 or all(length == 1 or stride == expected for length, stride, expected in dense)

    def as_strided(self, shape: Sequence[int], strides: Sequence[int] | None = None, offset: int = 0) -> Tensor:
        """Another view of the same memory. `offset` counts from this tensor's first element."""
        lengths = as_shape(shape)
        steps = dense_strides(lengths) if strides is None else as_shape(strides, "strides")
        if len(steps) != len(lengths):
            raise ArgumentError(f"strides {steps} do not go with shape {lengths}", PARAM_INVALID)
        view = Tensor(self.memory, lengths, self.dtype, steps, self.offset + operator.index(offset))
        capacity = self.memory.nbytes // self.dtype.itemsize
        if view.offset < 0 or view.offset + view._span() > capacity:
            raise ArgumentError(
                f"shape {lengths}, strides {steps} and offset {offset} reach outside a memory of {capacity} elements",
                PARAM_INVALID,
            )
        return view

    def numpy(self) -> NDArray[Any]:
        """A copy on the host, after waiting for the device."""
        self.device.synchronize()
        if self.strides == dense_strides(self.shape):
            array = np.empty(self.shape, self.dtype)
            self.memory.read(self.offset * self.dtype.itemsize, array)
            return array
        return np.asarray(self._view_of(self._read_span()), order="C")

    def copy_from(self, values: ArrayLike | Tensor) -> None:
        """Overwrites the elements with those of a tensor of the same shape, after waiting for the device."""
        array = np.asarray(host_array("values", values), dtype=self.dtype, order="C")
        if array.shape != self.shape:
            raise ArgumentError(f"values have shape {array.shape}, but must have shape {self.shape}", PARAM_INVALID)
        self.device.synchronize()
        if not self.is_contiguous:
            span = self._read_span()
            self._view_of(span)[...] = array
            array = span
        self.memory.write(self.offset * self.dtype.itemsize, array)

    def _span(self) -> int:
        """The number of elements from the first to the last, gaps included."""
        reach = sum((length - 1) * stride for length, stride in zip(self.shape, self.strides, strict=True))
        return reach + 1 if self.size else 0

    def _read_span(self) -> NDArray[Any]:
        span = np.empty(self._span(), self.dtype)
        self.memory.read(self.offset * self.dtype.itemsize, span)
        return span

    def _view_of(self, span: NDArray[Any]) -> NDArray[Any]:
        strides = [stride * self.dtype.itemsize for stride in self.strides]
        return np.ndarray(self.shape, self.dtype, span.view(np.uint8), 0, strides)


def empty(shape: int | Sequence[int], dtype: Any = "float32", device: Device | str | None = None) -> Tensor:
    """A tensor whose elements are not set."""
    lengths, element = as_shape(shape), as_dtype(dtype)
    return Tensor(Memory.allocate(resolve_device(device), math.prod(lengths) * element.itemsize), lengths, element)


def host_array(name: str, values: Any) -> NDArray[Any]:
    """A NumPy array, a torch tensor, a device tensor or numbers, as an array to read. `name` is for the error."""
    if isinstance(values, Tensor):
        return values.numpy()
    try:
        return from_torch(name, values) if is_torch(values) else np.asarray(values)
    except ArgumentError:
        raise
    except (TypeError, ValueError) as error:
        message = f"{name} is a {type(values).__name__} that cannot be read as a tensor: {error}"
        raise ArgumentError(message, PARAM_INVALID) from None


def to_device(values: ArrayLike | Tensor, device: Device | str | None = None) -> Tensor:
    """A copy of any kind of tensor on a device."""
    array = host_array("values", values)
    tensor = empty(array.shape, array.dtype, device)
    tensor.memory.write(0, np.asarray(array, dtype=tensor.dtype, order="C"))
    return tensor
