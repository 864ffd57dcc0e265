"""Between torch tensors and NumPy arrays, bfloat16 included, without importing torch."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendstep.dtypes import as_dtype, bfloat16


def is_torch(value: object) -> bool:
    # Only someone who has imported torch can hold one of its tensors.
    return "torch" in sys.modules and isinstance(value, sys.modules["torch"].Tensor)


def from_torch(name: str, tensor: Any) -> NDArray[Any]:
    """The same memory where NumPy can show it, and else a copy. `name` is for the error."""
    tensor = tensor.detach().cpu().resolve_conj().resolve_neg()
    # NumPy takes no bfloat16 from torch, so those bits go by way of int16.
    if as_dtype(tensor.dtype, name) == bfloat16:
        return np.asarray(tensor.view(sys.modules["torch"].int16).numpy().view(bfloat16))
    return np.asarray(tensor.numpy())


def to_torch(array: NDArray[Any]) -> Any:
    torch = sys.modules["torch"]
    if array.dtype == bfloat16:
        return torch.from_numpy(array.view(np.int16)).view(torch.bfloat16)
    return torch.from_numpy(array)
