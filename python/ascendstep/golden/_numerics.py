"""The conventions that the golden models share."""

from __future__ import annotations

from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy the name "bfloat16")
import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ascendstep.errors import ArgumentError

Array = NDArray[Any]

_SHORTCUT_DISTANCE = 2.0**-52


def widen(tensor: ArrayLike) -> Array:
    """A float32 copy, in which the arithmetic is done."""
    return np.array(tensor, dtype=np.float32)


def narrow(values: ArrayLike, dtype: DTypeLike) -> Array:
    """Round to nearest even, overflowing to infinity."""
    with np.errstate(all="ignore"):
        return np.array(values).astype(dtype)


def snap_probability(prob: float) -> float:
    """`prob`, or exactly 0 or 1 if it is within 2^-52 of either."""
    if not 0 <= prob <= 1:
        raise ArgumentError(f"prob is {prob}, but must be in [0, 1]")
    if prob <= _SHORTCUT_DISTANCE:
        return 0.0
    return 1.0 if 1 - prob <= _SHORTCUT_DISTANCE else float(prob)
