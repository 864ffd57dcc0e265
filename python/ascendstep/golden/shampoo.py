"""Golden models of Shampoo's operators. All but the elementwise one compute in float64.

Each changes nothing if `skip` is not 0.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ascendstep.golden._calling import model
from ascendstep.golden._numerics import Array, narrow, widen
from ascendstep.golden._step import Scalar, copies, copies_of_masters, scalar

_RIDGES = np.array([0, 1e-6, 1e-5, 1e-4, 1e-3, 1e-2, 1e-1], np.float32)
_ROOT_KEPT = -1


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
    if _is_set(skip):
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
    if _is_set(skip):
        return copies(lefts), copies(rights)
    new_lefts, new_rights = [_exact(left) for left in lefts], [_exact(right) for right in rights]
    for grad, left, right in zip(grads, new_lefts, new_rights, strict=True):
        matrix = _as_matrix(grad)
        for block, block_left, block_right in _blocks(matrix, left, right, block_size):
            for side, g in ((block_left, matrix[block]), (block_right, matrix[block].T)):
                side[...] = scalar(decay) * side + (g @ g.T if side.ndim == 2 else np.square(g).sum(axis=1))
    return [narrow(left, np.float32) for left in new_lefts], [narrow(right, np.float32) for right in new_rights]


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
    if _is_set(skip):
        return copies(roots), copies(ridges)
    new_roots, new_ridges = [_exact(root) for root in roots], [np.array(ridge, order="C") for ridge in ridges]
    q = eps**0.25
    for i, (statistic, root, ridge) in enumerate(zip(statistics, new_roots, new_ridges, strict=True)):
        scaled, used = scalar(1 if scales is None else scales[i]) * _exact(statistic), ridge.reshape(-1)
        is_due = due is None or _is_set(due[i])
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
    if _is_set(skip):
        return copies(weights), copies_of_masters(masters)
    new_weights: list[Array] = []
    new_masters: list[Array | None] = []
    for index, weight in enumerate(weights):
        master = None if masters is None or weight.dtype == np.float32 else masters[index]
        start = weight if master is None else np.where(narrow(master, weight.dtype) == weight, master, widen(weight))
        w, g = _as_matrix(start), _as_matrix(grads[index])
        grafted = g if squares is None else g / (np.sqrt(_as_matrix(squares[index])) + graft_eps)
        lr, decay = float(scalar(lrs[index])), float(scalar(0 if decays is None else decays[index]))
        for block, left, right in _blocks(g, _exact(left_roots[index]), _exact(right_roots[index]), block_size):
            direction = left @ g[block] if left.ndim == 2 else left[:, None] * g[block]
            direction = direction @ right if right.ndim == 2 else direction * right
            if graft and direction.any():
                direction *= np.linalg.norm(grafted[block]) / np.linalg.norm(direction)
            w[block] = (1 - decay) * w[block] - lr * direction
        updated = narrow(w.reshape(weight.shape), np.float32)
        new_weights.append(narrow(updated, weight.dtype))
        new_masters.append(None if master is None else updated)
    return new_weights, None if masters is None else new_masters


def _is_set(flag: Scalar | None) -> bool:
    return flag is not None and bool(scalar(flag) != 0)


def _exact(tensor: Array) -> Array:
    return np.array(tensor, np.float64, order="C")


def _as_matrix(tensor: Array) -> Array:
    return _exact(tensor).reshape(tensor.shape[0] if tensor.ndim else 1, math.prod(tensor.shape[1:]))


def _matrices(side: Array) -> list[Array]:
    """Views of the square matrices of a full side."""
    if not side.size:
        return []
    length, width = side.shape[-2:]
    stacks = side.reshape(-1, length, width)
    return [stack[row : row + width, : length - row] for stack in stacks for row in range(0, length, width)]


def _blocks(
    matrix: Array, left: Array, right: Array, block_size: int
) -> Iterator[tuple[tuple[slice, slice], Array, Array]]:
    """Where each block lies, and views of its two sides."""
    rows, columns = matrix.shape
    size = block_size or max(rows, columns, 1)

    def part(side: Array, stack: int, length: int, start: int) -> Array:
        if side.ndim == 1:
            return side.reshape(-1, length)[stack, start : start + size]
        return side.reshape(-1, length, min(length, size))[stack, start : start + size, : length - start]

    for row in range(0, rows, size):
        for column in range(0, columns, size):
            block = slice(row, row + size), slice(column, column + size)
            yield block, part(left, column // size, rows, row), part(right, row // size, columns, column)
