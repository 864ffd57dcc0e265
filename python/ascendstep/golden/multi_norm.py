"""Golden model of aclnnMultiNorm."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ascendstep.golden._calling import model
from ascendstep.golden._numerics import Array, narrow
from ascendstep.runtime.tensor import host_array

_PLAIN_LIMIT = 2.0**100
_SECOND_UNIT = 2.0**168


@model
def multi_norm(
    tensors: Sequence[Array], sums: Array | None = None, accumulate: bool = False, *, device: object = None
) -> Array:
    """The sum of the squares of all elements, plus what `sums` holds under `accumulate`, as two float32 numbers:

        (total, 0)            if total < 2^100
        (0, total / 2^168)    otherwise

    So the result is finite exactly when every element is. The additions are in float64.
    """
    with np.errstate(all="ignore"):
        total = sum(float(np.square(tensor.astype(np.float64)).sum()) for tensor in tensors)
    if accumulate and sums is not None:
        total += _total(sums)
    parts = narrow([total, 0] if total < _PLAIN_LIMIT else [0, total / _SECOND_UNIT], np.float32)
    return parts if sums is None else parts.reshape(sums.shape)


def norm_of(sums: Any) -> float:
    """The L2 norm that a result of `multi_norm` stands for."""
    return math.sqrt(_total(host_array("sums", sums)))


def _total(sums: ArrayLike) -> float:
    first, second = map(float, np.ravel(sums))
    return first + second * _SECOND_UNIT
