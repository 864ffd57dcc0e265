"""Golden model of aclnnShampooUpdate, in float64. It changes nothing if `skip` is not 0."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascendstep.golden._blocks import as_matrix, blocks, exact
from ascendstep.golden._calling import model
from ascendstep.golden._numerics import Array, narrow, widen
from ascendstep.golden._step import Scalar, copies, copies_of_masters, is_set, scalar


@model
def shampoo_update(
    weights: Sequence[Array],
    grads: Sequence[Array],
    left_roots: Sequence[Array],
    right_roots: Sequence[Array],
    lrs: Sequence[Scalar],
    decays: Sequence[Scalar] | None = None,
    masters: Sequence[Array | None] | None = None,
    graft: bool = False,
    squares: Sequence[Array] | None = None,
    graft_eps: float = 1e-8,
    block_size: int = 0,
    *,
    skip: Scalar | None = None,
    device: object = None,
) -> tuple[list[Array], list[Array | None] | None]:
    """For each block G of each gradient, and the same block w of the float32 weight or master:

        D = left_root G right_root
        D = D * |S| / |D|             with graft, where S = G / (sqrt(squares) + graft_eps), or G without squares
        w = (1 - decay) * w - lr * D

    A master that does not round to its weight first takes the weight's value. Returns the weights and the masters.
    """
    if is_set(skip):
        return copies(weights), copies_of_masters(masters)
    new_weights: list[Array] = []
    new_masters: list[Array | None] = []
    for index, weight in enumerate(weights):
        master = None if masters is None or weight.dtype == np.float32 else masters[index]
        start = weight if master is None else np.where(narrow(master, weight.dtype) == weight, master, widen(weight))
        w, g = as_matrix(start), as_matrix(grads[index])
        grafted = g if squares is None else g / (np.sqrt(as_matrix(squares[index])) + graft_eps)
        lr, decay = float(scalar(lrs[index])), float(scalar(0 if decays is None else decays[index]))
        for block, left, right in blocks(g, exact(left_roots[index]), exact(right_roots[index]), block_size):
            direction = left @ g[block] if left.ndim == 2 else left[:, None] * g[block]
            direction = direction @ right if right.ndim == 2 else direction * right
            if graft and direction.any():
                direction *= np.linalg.norm(grafted[block]) / np.linalg.norm(direction)
            w[block] = (1 - decay) * w[block] - lr * direction
        updated = narrow(w.reshape(weight.shape), np.float32)
        new_weights.append(narrow(updated, weight.dtype))
        new_masters.append(None if master is None else updated)
    return new_weights, None if masters is None else new_masters
