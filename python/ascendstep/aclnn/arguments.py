"""Turns Python values into the C arguments of phase one."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ascendstep.binding import ffi
from ascendstep.device import Device
from ascendstep.dtypes import ACL_DTYPES, as_dtype
from ascendstep.errors import PARAM_INVALID, PARAM_NULLPTR, ArgumentError
from ascendstep.tensor import Tensor

_FORMAT_ND = 2


def _refuse(name: str, value: object, expected: str) -> ArgumentError:
    given = repr(value) if isinstance(value, numbers.Number | str | None) else f"a {type(value).__name__}"
    return ArgumentError(f"{name} is {given}, but must be {expected}", PARAM_INVALID)


def as_int64(name: str, value: Any) -> int:
    if not isinstance(value, numbers.Integral) or not -(1 << 63) <= int(value) < 1 << 63:
        raise _refuse(name, value, "a 64-bit integer")
    return operator.index(value)


def as_float(name: str, value: Any) -> float:
    # float() would also take a string.
    if hasattr(type(value), "__float__") and not isinstance(value, str | bytes | np.complexfloating):
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError, RuntimeError):
            pass
    raise _refuse(name, value, "a number")


def as_bool(name: str, value: Any) -> bool:
    if not isinstance(value, bool | np.bool_ | numbers.Integral) or value not in (0, 1):
        raise _refuse(name, value, "True or False")
    return bool(value)


def as_list(name: str, value: Any) -> list[Any]:
    if isinstance(value, str | bytes) or not np.iterable(value):
        raise _refuse(name, value, "a sequence")
    return list(value)


class Arguments:
    """The descriptors of one call. It owns them until `destroy`, and holds on to the tensors that they describe."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.tensors: list[Tensor] = []
        self._library = device.library
        self._owned: list[tuple[Any, Any]] = []

    def convert(self, c_type: str, name: str, value: Any) -> Any:
        if value is None and c_type.endswith("*"):
            return ffi.NULL
        return _CONVERTERS[c_type](self, name, value)

    def destroy(self) -> None:
        while self._owned:
            destroy, descriptor = self._owned.pop()
            destroy(descriptor)

    def _own(self, name: str, descriptor: Any, destroy: Any) -> Any:
        if not descriptor:
            raise ArgumentError(f"{name} is more than the runtime can describe", PARAM_INVALID)
        self._owned.append((destroy, descriptor))
        return descriptor

    def _tensor(self, name: str, tensor: Any) -> Any:
        if tensor is None:
            raise ArgumentError(f"{name} is None, but is required", PARAM_NULLPTR)
        if not isinstance(tensor, Tensor):
            raise _refuse(name, tensor, "a device tensor")
        if tensor.device is not self.device:
            raise ArgumentError(f"{name} is on {tensor.device}, but must be on {self.device}", PARAM_INVALID)
        self.tensors.append(tensor)
        descriptor = self._library.aclCreateTensor(
            tensor.shape,
            len(tensor.shape),
            ACL_DTYPES[tensor.dtype],
            tensor.strides,
            tensor.offset,
            _FORMAT_ND,
            (tensor.memory.nbytes // tensor.dtype.itemsize,),
            1,
            ffi.cast("void*", tensor.memory.address),
        )
        return self._own(name, descriptor, self._library.aclDestroyTensor)

    def _tensor_list(self, name: str, value: Any) -> Any:
        before = len(self._owned)
        items = [self._tensor(f"{name}[{index}]", item) for index, item in enumerate(as_list(name, value))]
        descriptor = self._library.aclCreateTensorList(items, len(items))
        if descriptor:
            # Destroying a list destroys its tensors.
            del self._owned[before:]
        return self._own(name, descriptor, self._library.aclDestroyTensorList)

    def _array(self, name: str, value: Any, kind: str, convert: Callable[[str, Any], Any]) -> Any:
        items = [convert(f"{name}[{index}]", item) for index, item in enumerate(as_list(name, value))]
        descriptor = getattr(self._library, f"aclCreate{kind}Array")(items, len(items))
        return self._own(name, descriptor, getattr(self._library, f"aclDestroy{kind}Array"))


# By the name that cffi gives to a parameter's type.
_CONVERTERS: dict[str, Callable[[Arguments, str, Any], Any]] = {
    "aclTensor *": Arguments._tensor,
    "aclTensorList *": Arguments._tensor_list,
    "aclIntArray *": lambda arguments, name, value: arguments._array(name, value, "Int", as_int64),
    "aclFloatArray *": lambda arguments, name, value: arguments._array(name, value, "Float", as_float),
    "aclDataType": lambda _, name, value: ACL_DTYPES[as_dtype(value, name)],
    "_Bool": lambda _, name, value: as_bool(name, value),
    "int64_t": lambda _, name, value: as_int64(name, value),
    "double": lambda _, name, value: as_float(name, value),
}
