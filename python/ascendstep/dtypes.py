"""Dtypes are NumPy's, with bfloat16 from ml_dtypes."""

from __future__ import annotations

from typing import Any

import ml_dtypes
import numpy as np

from ascendstep.errors import PARAM_INVALID, ArgumentError

bfloat16 = np.dtype(ml_dtypes.bfloat16)

_ACL_NUMBERS = {
    "float32": 0,
    "float16": 1,
    "int8": 2,
    "int32": 3,
    "uint8": 4,
    "int16": 6,
    "uint16": 7,
    "uint32": 8,
    "int64": 9,
    "uint64": 10,
    "float64": 11,
    "bool": 12,
    "complex64": 16,
    "complex128": 17,
    "bfloat16": 27,
}
ACL_DTYPES: dict[np.dtype[Any], int] = {np.dtype(name): number for name, number in _ACL_NUMBERS.items()}


def as_dtype(value: Any, name: str = "dtype") -> np.dtype[Any]:
    """The dtype that `value` stands for: a name, or a NumPy or torch dtype. `name` is for the error."""
    described = str(value).removeprefix("torch.") if type(value).__module__ == "torch" else value
    try:
        dtype = None if described is None else np.dtype(described).newbyteorder("=")
    except (TypeError, ValueError):
        dtype = None
    if dtype is None or dtype not in ACL_DTYPES:
        raise ArgumentError(
            f"{name} is {value}, but must be a dtype that CANN has, such as float32, float16 or bfloat16", PARAM_INVALID
        )
    return dtype
