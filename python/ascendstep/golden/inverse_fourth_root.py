"""Golden model of aclnnInverseFourthRoot, in float64. It changes nothing if `skip` is not 0."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascendstep.golden._blocks import exact
from ascendstep.golden._calling import model
from ascendstep.golden._numerics import Array, narrow
from ascendstep.golden._step import Scalar, copies, is_set, scalar

_RIDGES = np.array([0, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1], np.float32)
_ROOT_KEPT = -1


@model
def inverse_fourth_root(
    statistics: Sequence[Array],
    roots: Sequence[Array],
    ridges: Sequence[Array],
    eps: float = 0.0,
    scales: Sequence[Scalar] | None = None,
    *,
    due: Sequence[Scalar] | None = None,
    skip: Scalar | None = None,
    device: object = None,
) -> tuple[list[Array], list[Array]]:
    """For each matrix A, with B = scale * A + eps * I:

        root = (B + ridge * |B| * I)^(-1/4)

    The ridge is the first of 0, 1e-6, 1e-5, ..., 0.1 that makes the matrix positive definite, starting from the one
    below the last. If there is none, the root stays and the ridge is -1. In float32 a kernel may need a larger one.

    Where `due` is 0, a root is replaced only if it is blank and its statistic has outgrown eps. With q = eps^(1/4):

        a matrix of n rows:  q * trace(root) > n - 0.16 and trace(scale * A) > 15 * eps
        a diagonal element:  q * root > 0.84 and q * new root < 0.5
    """
    if is_set(skip):
        return copies(roots), copies(ridges)
    new_roots, new_ridges = [exact(root) for root in roots], [np.array(ridge, order="C") for ridge in ridges]
    q = eps**0.25
    for i, (statistic, root, ridge) in enumerate(zip(statistics, new_roots, new_ridges, strict=True)):
        scaled, used = scalar(1 if scales is None else scales[i]) * exact(statistic), ridge.reshape(-1)
        is_due = due is None or is_set(due[i])
        if scaled.ndim > 1:
            for index, (matrix, result) in enumerate(zip(_matrices(scaled), _matrices(root), strict=True)):
                if is_due or (q * result.trace() > len(result) - 0.16 and matrix.trace() > 15 * eps):
                    used[index] = _invert(result, matrix + eps * np.eye(len(matrix)), used[index])
        elif scaled.size:
            fresh = np.maximum(scaled + eps, 2.0**-126) ** -0.25
            np.copyto(root, fresh, where=is_due or (q * root > 0.84) & (q * fresh < 0.5))
            used[0] = 0 if is_due else used[0]
    return [narrow(root, np.float32) for root in new_roots], new_ridges


def _invert(root: Array, matrix: Array, last_ridge: float) -> float:
    if not np.isfinite(matrix).all():
        return _ROOT_KEPT
    eigenvalues, basis = np.linalg.eigh(matrix)
    for ridge in _RIDGES[max(int((last_ridge > _RIDGES).sum()) - 1, 0) :]:
        lifted = eigenvalues + float(ridge) * np.linalg.norm(matrix)
        if lifted.min() > 0:
            root[...] = (basis * lifted**-0.25) @ basis.T
            return float(ridge)
    return _ROOT_KEPT


def _matrices(side: Array) -> list[Array]:
    """Views of the square matrices of a full side."""
    if not side.size:
        return []
    length, width = side.shape[-2:]
    stacks = side.reshape(-1, length, width)
    return [stack[row : row + width, : length - row] for stack in stacks for row in range(0, length, width)]
