"""The kinds of tensor that `ops` takes, and how each gets to a device and back."""

from __future__ import annotations

import abc
import functools
import sys
import types
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ascendstep.dtypes import ACL_DTYPES, as_dtype
from ascendstep.errors import PARAM_INVALID, PARAM_NULLPTR, ArgumentError
from ascendstep.runtime.device import Device
from ascendstep.runtime.huge_pages import prefer_huge_pages
from ascendstep.runtime.memory import Memory, address_of
from ascendstep.runtime.tensor import Shape, Tensor, empty, to_device
from ascendstep.runtime.torch_arrays import from_torch, is_torch


class Redirected(NamedTuple):
    """Stands for an updated tensor whose result goes to `out`, so that `source` is only read."""

    source: Any
    out: Any


class Operand(abc.ABC):
    """One of the caller's tensors. `device` is None for the host's memory."""

    name: str
    value: Any
    shape: Shape
    dtype: np.dtype[Any]
    device: Device | None = None
    needs_default_stream = False
    """True if the tensor's framework orders its work, and reuses its memory, by the default stream."""

    @abc.abstractmethod
    def footprint(self) -> NDArray[Any]:
        """An array at the same addresses, for finding overlaps. Its elements must not be touched."""

    @abc.abstractmethod
    def in_place(self, device: Device, access: str) -> Tensor | None:
        """The caller's own memory, if a kernel on `device` can use it as it is."""

    @abc.abstractmethod
    def copy_to(self, device: Device) -> Tensor:
        """A dense copy."""

    @abc.abstractmethod
    def copy_back(self, result: Tensor) -> None:
        """Overwrites the caller's elements, once the work on `result` has run."""

    @abc.abstractmethod
    def new(self, shape: Shape, dtype: np.dtype[Any]) -> Any:
        """An unset tensor of the same kind and place."""

    def blank_on(self, device: Device) -> Tensor:
        """A dense, unset stand-in."""
        return empty(self.shape, self.dtype, device)

    def mark_written(self) -> None:  # noqa: B027
        """Tells the tensor's framework that it has changed."""


class ArrayOperand(Operand):
    def __init__(self, name: str, value: Any, array: NDArray[Any]) -> None:
        self.name, self.value, self.array, self.shape = name, value, array, array.shape
        self.dtype = array.dtype if array.dtype in ACL_DTYPES else as_dtype(array.dtype, name)

    def footprint(self) -> NDArray[Any]:
        return self.array

    def in_place(self, device: Device, access: str) -> Tensor | None:
        array = self.array
        if device.shares_host_memory and array.flags.c_contiguous and array.flags.aligned and array.dtype.isnative:
            return Tensor(Memory(device, address_of(array), array.nbytes, array), self.shape, self.dtype)
        return None

    def copy_to(self, device: Device) -> Tensor:
        return to_device(self.array, device)

    def copy_back(self, result: Tensor) -> None:
        self.array[...] = result.numpy()

    def new(self, shape: Shape, dtype: np.dtype[Any]) -> Any:
        return np.empty(shape, dtype)


class TorchHostOperand(ArrayOperand):
    def __init__(self, name: str, value: Any) -> None:
        torch = sys.modules["torch"]
        if value.layout != torch.strided or value.device.type != "cpu":
            raise ArgumentError(
                f"{name} is a {value.layout} tensor on {value.device}, but must be dense and on the CPU or an NPU",
                PARAM_INVALID,
            )
        if value.is_neg() or value.is_conj():
            raise ArgumentError(f"{name} is a lazy negation or conjugate, but must be resolved", PARAM_INVALID)
        super().__init__(name, value, from_torch(name, value))

    def new(self, shape: Shape, dtype: np.dtype[Any]) -> Any:
        torch = sys.modules["torch"]
        tensor = torch.empty(shape, dtype=getattr(torch, dtype.name), device="cpu")
        prefer_huge_pages(tensor.data_ptr(), tensor.nbytes)
        return tensor

    def mark_written(self) -> None:
        sys.modules["torch"].autograd.graph.increment_version(self.value)


class TensorOperand(Operand):
    def __init__(self, name: str, value: Any, tensor: Tensor) -> None:
        self.name, self.value, self.tensor = name, value, tensor
        self.shape, self.dtype, self.device = tensor.shape, tensor.dtype, tensor.device

    def footprint(self) -> NDArray[Any]:
        itemsize = self.dtype.itemsize
        interface = {
            "version": 3,
            # NumPy refuses the null address of an empty tensor.
            "data": (self.tensor.address or 1, False),
            "shape": self.shape,
            "strides": tuple(stride * itemsize for stride in self.tensor.strides),
            "typestr": f"|V{itemsize}",
        }
        return np.asarray(types.SimpleNamespace(__array_interface__=interface))

    def in_place(self, device: Device, access: str) -> Tensor | None:
        # CANN makes inputs dense itself. That it copies in-place results back is confirmed only for 9.x.
        return self.tensor if access == "read" or self.tensor.is_contiguous else None

    def copy_to(self, device: Device) -> Tensor:
        return to_device(self.tensor.numpy(), device)

    def copy_back(self, result: Tensor) -> None:
        self.tensor.copy_from(result.numpy())

    def new(self, shape: Shape, dtype: np.dtype[Any]) -> Any:
        return empty(shape, dtype, self.device)


@functools.cache
def _torch_npu_operand() -> Callable[[str, Any], Operand]:
    from ascendstep.launch.torch_npu_operand import TorchNpuOperand

    return TorchNpuOperand


def as_operand(name: str, value: Any) -> Operand:
    if isinstance(value, Operand):
        return value
    if isinstance(value, np.ndarray):
        return ArrayOperand(name, value, np.asarray(value))
    if isinstance(value, Tensor):
        return TensorOperand(name, value, value)
    if is_torch(value):
        if value.device.type == "npu":
            return _torch_npu_operand()(name, value)
        return TorchHostOperand(name, value)
    if value is None:
        raise ArgumentError(f"{name} is None, but is required", PARAM_NULLPTR)
    raise ArgumentError(
        f"{name} is a {type(value).__name__}, but must be a NumPy array, a torch tensor or a device tensor",
        PARAM_INVALID,
    )
