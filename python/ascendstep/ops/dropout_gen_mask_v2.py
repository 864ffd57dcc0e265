from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ascendstep.errors import PARAM_INVALID, ArgumentError, OutOfMemoryError, error_context
from ascendstep.launch.call import Implementation, run
from ascendstep.runtime.device import Device
from ascendstep.runtime.streams import Stream
from ascendstep.runtime.tensor import as_shape
from ascendstep.spec import mask_bytes, specs


def dropout_gen_mask_v2(
    shape: int | Sequence[int],
    prob: float,
    seed: int,
    offset: int,
    prob_dtype: Any = "float32",
    out: Any = None,
    *,
    device: Device | str | None = None,
    stream: Stream | None = None,
    implementation: Implementation = "ascendstep",
) -> Any:
    """A uint8 mask with a bit for each element of `shape`: 1 keeps it, and `prob` is the chance of a 0.

    `seed` and `offset` are 64-bit, signed or not. `golden.dropout_gen_mask_v2` defines the bits.
    """
    with error_context("dropout_gen_mask_v2"):
        lengths = as_shape(shape)
        if out is None:
            out = _new_mask(lengths)
        attributes = {"prob": prob, "seed": _signed(seed), "offset": _signed(offset), "prob_dtype": prob_dtype}
        run(
            specs()["dropout_gen_mask_v2"], {"shape": lengths, **attributes, "out": out}, device, stream, implementation
        )
    return out


def _new_mask(shape: Sequence[int]) -> Any:
    if (elements := math.prod(shape)) > 1 << 56:
        raise ArgumentError(f"shape has {elements} elements, but may have at most 2^56", PARAM_INVALID)
    try:
        return np.empty(mask_bytes(elements), np.uint8)
    except MemoryError as error:
        raise OutOfMemoryError(f"the host has no room for a mask of {elements} elements") from error


def _signed(value: Any) -> Any:
    """The C pair takes int64 and reads it as unsigned, and torch's seeds are unsigned."""
    return int(value) - (1 << 64) if isinstance(value, int | np.integer) and 1 << 63 <= int(value) < 1 << 64 else value
