"""Golden model of aclnnShampooSmooth. It changes nothing if `skip` is not 0."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascendstep.golden._calling import model
from ascendstep.golden._numerics import Array, widen
from ascendstep.golden._step import Scalar, copies, is_set, scalar


@model
def shampoo_smooth(
    grads: Sequence[Array],
    smoothed: Sequence[Array],
    momenta: Sequence[Scalar],
    scale: Scalar = 1.0,
    squares: Sequence[Array] | None = None,
    square_rates: Sequence[Scalar] | None = None,
    *,
    skip: Scalar | None = None,
    device: object = None,
) -> tuple[list[Array], list[Array] | None]:
    """With g = scale * grad, in float32:

    smoothed = momentum * smoothed + (1 - momentum) * g
    squares  = (1 - square_rate) * squares + square_rate * g^2
    """
    if is_set(skip):
        return copies(smoothed), None if squares is None else copies(squares)
    one = np.float32(1)
    with np.errstate(all="ignore"):
        scaled = [widen(grad) * scalar(scale) for grad in grads]
        averages = [
            widen(m * old + (one - m) * g) for old, g, m in zip(smoothed, scaled, map(scalar, momenta), strict=True)
        ]
        if squares is None or square_rates is None:
            return averages, None
        triples = zip(squares, scaled, map(scalar, square_rates), strict=True)
        return averages, [widen((one - rate) * old + rate * (g * g)) for old, g, rate in triples]
