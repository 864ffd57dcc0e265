"""Between torch tensors and NumPy arrays, bfloat16 included, without importing torch."""

from __future__ import annotations

import sys
import types
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendstep.dtypes import as_dtype
from ascendstep.errors import PARAM_INVALID, ArgumentError


def is_torch(value: object) -> bool:
    # Only someone who has imported torch can hold one of its tensors.
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def from_torch(name: str, tensor: Any) -> NDArray[Any]:
    """Returns a view of a plain CPU tensor, and a copy of any other. `name` is for the error.

    `Tensor.numpy` would forbid resizing the storage for ever, so this takes the address instead. The view keeps the
    storage alive, but is valid only until someone resizes it.
    """
    dtype = as_dtype(tensor.dtype, name)
    if tensor.layout != sys.modules["torch"].strided or tensor.is_nested:
        raise ArgumentError(f"{name} is sparse or nested, but must be dense", PARAM_INVALID)
    tensor = tensor.detach().cpu().resolve_conj().resolve_neg()
    shape, strides = tuple(tensor.shape), tensor.stride()
    if 0 in shape:
        return np.empty(shape, dtype)
    last = tensor.storage_offset() + sum((length - 1) * stride for length, stride in zip(shape, strides, strict=True))
    # A wrapper such as DTensor has a storage with a size but no memory.
    address = tensor.data_ptr()
    if (
        address == tensor.storage_offset() * dtype.itemsize
        or tensor.untyped_storage().nbytes() <= last * dtype.itemsize
    ):
        raise ArgumentError(
            f"{name} has shape {shape}, but its storage has been freed or shrunk, or it only wraps other tensors",
            PARAM_INVALID,
        )
    interface = {
        "version": 3,
        "data": (address, False),
        "shape": shape,
        "strides": tuple(stride * dtype.itemsize for stride in strides),
        "typestr": f"|V{dtype.itemsize}",
    }
    return np.asarray(types.SimpleNamespace(__array_interface__=interface, owner=tensor)).view(dtype)


def to_torch(array: NDArray[Any]) -> Any:
    """Returns a copy in torch's own memory, which can be resized like any other."""
    torch = sys.modules["torch"]
    tensor = torch.empty(array.shape, dtype=getattr(torch, array.dtype.name), device="cpu")
    from_torch("result", tensor)[...] = array
    return tensor
