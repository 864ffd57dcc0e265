"""Turns Python values into the C arguments of phase one."""

from __future__ import annotations

import numbers
import operator
from collections.abc import Callable
from typing import Any

import numpy as np

from ascendstep.dtypes import ACL_DTYPES, as_dtype
from ascendstep.errors import PARAM_INVALID, PARAM_NULLPTR, ArgumentError
from ascendstep.runtime.binding import ffi
from ascendstep.runtime.device import Device
from ascendstep.runtime.tensor import Tensor

_FORMAT_ND = 2
# NCL, NCHW and NCDHW. These are torch_npu's labels, and CANN's convolutions and poolings refuse ND.
_FORMATS_BY_RANK = {3: 47, 4: 0, 5: 30}
_NUMBERS = (float, numbers.Number, np.generic)
_SCALAR_DTYPES = {bool: np.bool_, int: np.int64, float: np.float64, complex: np.complex128}


def _refuse(name: str, value: object, expected: str) -> ArgumentError:
    given = repr(value) if isinstance(value, numbers.Number | str | None) else f"a {type(value).__name__}"
    return ArgumentError(f"{name} is {given}, but must be {expected}", PARAM_INVALID)


def is_number(value: object) -> bool:
    return isinstance(value, _NUMBERS)


def as_int64(name: str, value: Any) -> int:
    return _as_integer(name, value, 64, signed=True)


def _as_integer(name: str, value: Any, bits: int, signed: bool) -> int:
    lowest = -(1 << bits - 1) if signed else 0
    if not isinstance(value, numbers.Integral) or not lowest <= int(value) < lowest + (1 << bits):
        raise _refuse(name, value, f"a {bits}-bit integer" if signed else f"an unsigned {bits}-bit integer")
    return operator.index(value)


def as_float(name: str, value: Any) -> float:
    if type(value) is float:
        return value
    # float() would also take a string.
    if hasattr(type(value), "__float__") and not isinstance(value, str | bytes | np.complexfloating):
        try:
            return float(value)
        except (TypeError, ValueError, OverflowError, RuntimeError):
            pass
    raise _refuse(name, value, "a number")


def as_bool(name: str, value: Any) -> bool:
    if not isinstance(value, (bool, np.bool_, numbers.Integral)) or value not in (0, 1):
        raise _refuse(name, value, "True or False")
    return bool(value)


def as_list(name: str, value: Any) -> list[Any]:
    if type(value) not in (list, tuple) and (isinstance(value, str | bytes) or not np.iterable(value)):
        raise _refuse(name, value, "a sequence")
    return list(value)


class Arguments:
    """The descriptors of one call. It owns them until `destroy`, and holds on to the tensors that they describe."""

    def __init__(self, device: Device, formats_by_rank: bool = False) -> None:
        self.device = device
        self._formats = _FORMATS_BY_RANK if formats_by_rank else {}
        self._strings: list[Any] = []
        self.tensors: list[Tensor] = []
        self._library = device.library
        self._owned: list[tuple[Any, Any]] = []

    def convert(self, c_type: str, name: str, value: Any) -> Any:
        if value is None and c_type.endswith("*"):
            return ffi.NULL
        # A descriptor that somebody else owns.
        if isinstance(value, ffi.CData):
            return value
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
            self._formats.get(len(tensor.shape), _FORMAT_ND),
            (tensor.memory.nbytes // tensor.dtype.itemsize,),
            1,
            ffi.cast("void*", tensor.memory.address),
        )
        return self._own(name, descriptor, self._library.aclDestroyTensor)

    def _scalar(self, name: str, value: Any) -> Any:
        """A Python number is as wide as it can be, as in torch. A NumPy scalar keeps its dtype."""
        if isinstance(value, np.generic):
            number = np.array([value], as_dtype(value.dtype, name))
        elif type(value) in _SCALAR_DTYPES:
            number = np.array([as_int64(name, value) if type(value) is int else value], _SCALAR_DTYPES[type(value)])
        else:
            raise _refuse(name, value, "a number")
        descriptor = self._library.aclCreateScalar(ffi.from_buffer(number.view(np.uint8)), ACL_DTYPES[number.dtype])
        return self._own(name, descriptor, self._library.aclDestroyScalar)

    def _string(self, name: str, value: Any) -> Any:
        if not isinstance(value, str) or not value.isprintable():
            raise _refuse(name, value, "a string of printable characters")
        # CANN keeps the address.
        self._strings.append(ffi.new("char[]", value.encode()))
        return self._strings[-1]

    def _list(self, name: str, value: Any, kind: str, describe: Callable[[str, Any], Any]) -> Any:
        before = len(self._owned)
        items = [describe(f"{name}[{index}]", item) for index, item in enumerate(as_list(name, value))]
        descriptor = getattr(self._library, f"aclCreate{kind}List")(items, len(items))
        if descriptor:
            # Destroying a list destroys its items.
            del self._owned[before:]
        return self._own(name, descriptor, getattr(self._library, f"aclDestroy{kind}List"))

    def _array(self, name: str, value: Any, kind: str, convert: Callable[[str, Any], Any]) -> Any:
        items = [convert(f"{name}[{index}]", item) for index, item in enumerate(as_list(name, value))]
        descriptor = getattr(self._library, f"aclCreate{kind}Array")(items, len(items))
        return self._own(name, descriptor, getattr(self._library, f"aclDestroy{kind}Array"))


def _integer_converter(bits: int, signed: bool) -> Callable[[Arguments, str, Any], int]:
    return lambda _, name, value: _as_integer(name, value, bits, signed)


def is_convertible(c_type: str) -> bool:
    return c_type in _CONVERTERS


# By the name that cffi gives to a parameter's type.
_CONVERTERS: dict[str, Callable[[Arguments, str, Any], Any]] = {
    "aclTensor *": Arguments._tensor,
    "aclTensorList *": lambda arguments, name, value: arguments._list(name, value, "Tensor", arguments._tensor),
    "aclScalar *": Arguments._scalar,
    "aclScalarList *": lambda arguments, name, value: arguments._list(name, value, "Scalar", arguments._scalar),
    "char *": Arguments._string,
    "aclBoolArray *": lambda arguments, name, value: arguments._array(name, value, "Bool", as_bool),
    "aclIntArray *": lambda arguments, name, value: arguments._array(name, value, "Int", as_int64),
    "aclFloatArray *": lambda arguments, name, value: arguments._array(name, value, "Float", as_float),
    "aclDataType": lambda _, name, value: ACL_DTYPES[as_dtype(value, name)],
    "_Bool": lambda _, name, value: as_bool(name, value),
    **{f"int{bits}_t": _integer_converter(bits, signed=True) for bits in (8, 16, 32, 64)},
    **{f"uint{bits}_t": _integer_converter(bits, signed=False) for bits in (8, 16, 32, 64)},
    "int": _integer_converter(32, signed=True),
    "aclFormat": _integer_converter(32, signed=True),
    "size_t": _integer_converter(64, signed=False),
    "float": lambda _, name, value: as_float(name, value),
    "double": lambda _, name, value: as_float(name, value),
}
