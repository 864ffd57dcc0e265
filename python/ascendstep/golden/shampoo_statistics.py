"""Golden model of aclnnShampooStatistics, in float64. It changes nothing if `skip` is not 0."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascendstep.golden._blocks import as_matrix, blocks, exact
from ascendstep.golden._calling import model
from ascendstep.golden._numerics import Array, narrow
from ascendstep.golden._step import Scalar, copies, is_set, scalar


@model
def shampoo_statistics(
    grads: Sequence[Array],
    lefts: Sequence[Array],
    rights: Sequence[Array],
    decay: Scalar = 1.0,
    block_size: int = 0,
    *,
    skip: Scalar | None = None,
    device: object = None,
) -> tuple[list[Array], list[Array]]:
    """For each block G of each gradient, seen as first dimension x rest:

        left  = decay * left  + G G^T
        right = decay * right + G^T G

    A side of one dimension holds only the diagonals.
    """
    if is_set(skip):
        return copies(lefts), copies(rights)
    new_lefts, new_rights = [exact(left) for left in lefts], [exact(right) for right in rights]
    for grad, left, right in zip(grads, new_lefts, new_rights, strict=True):
        matrix = as_matrix(grad)
        for block, block_left, block_right in blocks(matrix, left, right, block_size):
            for side, g in ((block_left, matrix[block]), (block_right, matrix[block].T)):
                side[...] = scalar(decay) * side + (g @ g.T if side.ndim == 2 else np.square(g).sum(axis=1))
    return [narrow(left, np.float32) for left in new_lefts], [narrow(right, np.float32) for right in new_rights]
