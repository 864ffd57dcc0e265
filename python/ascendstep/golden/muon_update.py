"""Golden model of aclnnMuonUpdate, in float64."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from ascendstep.golden import _step
from ascendstep.golden._blocks import as_matrix, exact
from ascendstep.golden._calling import model
from ascendstep.golden._numerics import Array, widen

_LEAST_NORM = 1e-15


@model
def muon_update(
    weights: Sequence[Array],
    grads: Sequence[Array],
    momenta: Sequence[Array],
    lr: _step.Scalar,
    weight_decay: _step.Scalar,
    grad_share: _step.Scalar,
    coefficients: Sequence[float],
    *,
    masters: _step.Masters = None,
    ns_steps: int = 5,
    eps: float = 1e-7,
    match_rms: bool = False,
    stacked: bool = False,
    sums: Array | None = None,
    grad_scale: _step.Scalar | None = None,
    found_inf: _step.Scalar | None = None,
    maximize: bool = False,
    max_grad_norm: float = math.inf,
    device: object = None,
) -> tuple[list[Array], _step.Masters]:
    """For each matrix, laid on its long side, with g and w as in `multi_adam_w`:

        U = (1 - grad_share) * m + grad_share * g
        X = U / max(|U|, eps, 1e-15)
        X = a X + (b A + c A A) X, where A = X X^T      ns_steps times, each with the next three coefficients
        w = (1 - lr * weight_decay) * w - lr * ratio * X

    The ratio is sqrt(max(1, rows / columns)), or with `match_rms` 0.2 * sqrt(max(rows, columns)). A tensor is one
    matrix, of its first dimension by the rest, unless it is `stacked`. Returns the weights and the masters.
    """
    new_weights, new_masters = _step.copies(weights), _step.copies_of_masters(masters)
    rate, decay, share = (float(_step.scalar(value)) for value in (lr, weight_decay, grad_share))
    triples = np.reshape(coefficients, (-1, 3))
    schedule = [triples[min(step, len(triples) - 1)] for step in range(ns_steps)]
    with np.errstate(all="ignore"):
        factor = _step.gradient_factor(sums, max_grad_norm, grad_scale, found_inf, maximize)
        for i, weight in enumerate(weights):
            if factor is None or weight.size == 0:
                continue
            u = (1 - share) * exact(momenta[i]) + share * float(factor) * exact(grads[i])
            stack = u.reshape(-1, *u.shape[-2:]) if stacked and u.ndim > 2 else as_matrix(u)[None]
            _, rows, columns = stack.shape
            ratio = 0.2 * math.sqrt(max(rows, columns)) if match_rms else math.sqrt(max(1, rows / columns))
            x = np.reshape([_orthogonalized(matrix, schedule, eps) for matrix in stack], weight.shape)
            w = (1 - rate * decay) * exact(_step.precise_weight(weights, masters, i)) - rate * ratio * x
            _step.store_weight(new_weights, new_masters, i, widen(w))
    return new_weights, new_masters


def _orthogonalized(u: Array, schedule: Sequence[Array], eps: float) -> Array:
    if u.shape[0] > u.shape[1]:
        return _orthogonalized(u.T, schedule, eps).T
    x: Array = u / max(np.linalg.norm(u), eps, _LEAST_NORM)
    for a, b, c in schedule:
        gram = x @ x.T
        x = a * x + (b * gram + c * gram @ gram) @ x
    return x
