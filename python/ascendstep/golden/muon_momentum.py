"""Golden model of aclnnMuonMomentum."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ascendstep.golden import _step
from ascendstep.golden._calling import model
from ascendstep.golden._numerics import Array, widen


@model
def muon_momentum(
    grads: Sequence[Array],
    momenta: Sequence[Array],
    steps: Sequence[Array],
    rate: _step.Scalar,
    *,
    sums: Array | None = None,
    grad_scale: _step.Scalar | None = None,
    found_inf: _step.Scalar | None = None,
    maximize: bool = False,
    max_grad_norm: float = math.inf,
    device: object = None,
) -> tuple[list[Array], list[Array]]:
    """Returns the momenta and the steps after `m = (1 - rate) * m + rate * g`, with g as in `multi_adam_w`."""
    m, new_steps = map(_step.copies, (momenta, steps))
    share = _step.scalar(rate)
    with np.errstate(all="ignore"):
        factor = _step.gradient_factor(sums, max_grad_norm, grad_scale, found_inf, maximize)
        if factor is not None:
            for i, grad in enumerate(grads):
                m[i][...] = (1 - share) * m[i] + share * factor * widen(grad)
                new_steps[i] += 1
    return m, new_steps
