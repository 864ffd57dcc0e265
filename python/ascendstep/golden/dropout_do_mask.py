"""Golden model of aclnnDropoutDoMask."""

from __future__ import annotations

import numpy as np

from ascendstep.errors import ArgumentError
from ascendstep.golden._calling import model
from ascendstep.golden._numerics import Array, narrow, snap_probability, widen


@model
def dropout_do_mask(x: Array, mask: Array, prob: float, out: Array | None = None, *, device: object = None) -> Array:
    """Apply a mask from `dropout_gen_mask_v2`, and scale what is kept so that the mean stays the same.

        q      = 1 - prob, rounded to float32 and then to the dtype of x
        out[j] = x[j] * (1 / q) if bit j of mask is set, else +0

    j counts the elements of `x` in row-major order. The reciprocal and the product are float32, rounded once to the
    dtype of `x`. A dropped element is +0 even if it was NaN. A `prob` within 2^-52 of 0 copies `x`, and one within
    2^-52 of 1 gives zeros, whatever the mask holds. The mask may be longer than `x` needs.
    """
    if x.dtype.kind in "biu" or mask.dtype != np.uint8:
        raise ArgumentError(f"x is {x.dtype} and mask {mask.dtype}, but they must be a float and uint8")
    if mask.size * 8 < x.size:
        raise ArgumentError(f"mask has {mask.size * 8} bits, but x has {x.size} elements")
    prob = snap_probability(prob)
    if prob == 0:
        return np.array(x)
    if prob == 1:
        return np.zeros(x.shape, x.dtype)
    keep = np.unpackbits(mask.reshape(-1), count=x.size, bitorder="little").reshape(x.shape)
    q = widen(narrow(np.float32(1 - prob), x.dtype))
    with np.errstate(all="ignore"):
        return narrow(np.where(keep, widen(x) * (np.float32(1) / q), np.float32(0)), x.dtype)
