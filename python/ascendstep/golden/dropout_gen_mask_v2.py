"""Golden model of aclnnDropoutGenMaskV2."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ascendstep.dtypes import as_dtype
from ascendstep.errors import ArgumentError
from ascendstep.golden._calling import model
from ascendstep.golden._numerics import Array, narrow, snap_probability
from ascendstep.runtime.tensor import as_shape

_FRACTION_BITS = {"float32": 23, "float16": 10, "bfloat16": 7}
_WORD = 0xFFFFFFFF


def philox4x32_10(counter: Sequence[Array], key: Sequence[int]) -> list[Array]:
    """Philox4x32-10 (Salmon et al., SC 2011) on four arrays of counter words, each word held in a uint64."""
    c0, c1, c2, c3 = counter
    k0, k1 = key
    for _ in range(10):
        p0, p1 = c0 * 0xD2511F53, c2 * 0xCD9E8D57
        c0, c1, c2, c3 = (p1 >> 32) ^ c1 ^ k0, p1 & _WORD, (p0 >> 32) ^ c3 ^ k1, p0 & _WORD
        k0, k1 = (k0 + 0x9E3779B9) & _WORD, (k1 + 0xBB67AE85) & _WORD
    return [c0, c1, c2, c3]


@model
def dropout_gen_mask_v2(
    shape: int | Sequence[int],
    prob: float,
    seed: int,
    offset: int,
    prob_dtype: object = "float32",
    out: Array | None = None,
    *,
    device: object = None,
) -> Array:
    """The packed keep-mask for a tensor of `shape`, where `prob` is the chance of dropping an element.

        x[j]    = word (j mod 4) of Philox4x32-10(counter = offset * 2^64 + j div 4, key = seed)
        keep[j] = (x[j] mod 2^k) / 2^k >= prob

    `seed` and `offset` are taken modulo 2^64, low word first. `prob` is rounded to float32 and then to `prob_dtype`,
    and k is that dtype's number of fraction bits: 23, 10 or 7. So with bfloat16 the rate moves in steps of 1/128.

    keep[j] is bit (j mod 8) of byte (j div 8), lowest first. The mask is padded to a multiple of 128 bits, and the
    padding continues the stream. A `prob` within 2^-52 of 0 gives all ones, and within 2^-52 of 1 all zeros.
    """
    dtype = as_dtype(prob_dtype, "prob_dtype")
    if dtype.name not in _FRACTION_BITS:
        raise ArgumentError(f"prob_dtype is {dtype}, not one of {', '.join(_FRACTION_BITS)}")
    threshold = float(narrow(np.float32(snap_probability(prob)), dtype))
    bits = -(-math.prod(as_shape(shape)) // 128) * 128
    seed, offset = int(seed) % 2**64, int(offset) % 2**64

    block = np.arange(bits // 4, dtype=np.uint64)
    counter = [block & _WORD, block >> 32, np.full_like(block, offset & _WORD), np.full_like(block, offset >> 32)]
    x = np.stack(philox4x32_10(counter, key=(seed & _WORD, seed >> 32)), axis=1).reshape(-1)
    levels = 2 ** _FRACTION_BITS[dtype.name]
    keep = (x % levels) / levels >= threshold
    return np.packbits(keep, bitorder="little")
