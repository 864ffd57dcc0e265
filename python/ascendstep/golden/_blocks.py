"""How the golden models of matrix operators see a tensor: in float64, as a matrix, and cut into blocks."""

from __future__ import annotations

import math
from collections.abc import Iterator

import numpy as np

from ascendstep.golden._numerics import Array


def exact(tensor: Array) -> Array:
    return np.array(tensor, np.float64, order="C")


def as_matrix(tensor: Array) -> Array:
    return exact(tensor).reshape(tensor.shape[0] if tensor.ndim else 1, math.prod(tensor.shape[1:]))


def blocks(
    matrix: Array, left: Array, right: Array, block_size: int
) -> Iterator[tuple[tuple[slice, slice], Array, Array]]:
    """Yields each block's place in the matrix, and views of its two sides."""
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
