"""Refuses outputs that cannot safely be written. It runs before any copy, since a copy would hide an overlap."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.operands import Operand
from ascendstep.runtime.memory import address_of

# Deciding whether strided views share an element is NP-complete. This bounds the search.
_MAX_WORK = 100_000


@dataclass
class _Use:
    operand: Operand
    written: bool
    position: int
    array: NDArray[Any]
    begin: int
    end: int


def check_aliasing(uses: Sequence[tuple[Operand, bool, int]]) -> None:
    """Each use is an operand, whether it is written, and its position in its list."""
    spans = []
    for operand, written, position in uses:
        array = operand.footprint()
        if written and not array.flags.writeable:
            raise ArgumentError(f"{operand.name} is read-only, but is an output", PARAM_INVALID)
        if array.size:
            if written and not array.flags.forc and _overlaps_itself(array):
                raise ArgumentError(
                    f"{operand.name} has byte strides {array.strides} that repeat elements, but is an output",
                    PARAM_INVALID,
                )
            spans.append(_Use(operand, written, position, array, *bounds_of(array)))
    spans.sort(key=lambda use: use.begin)
    reaching: list[_Use] = []
    for use in spans:
        reaching = [earlier for earlier in reaching if earlier.end > use.begin]
        for earlier in reaching:
            if _clash(earlier, use):
                raise ArgumentError(
                    f"{earlier.operand.name} and {use.operand.name} overlap, but an output must have memory of its own",
                    PARAM_INVALID,
                )
        reaching.append(use)


def bounds_of(array: NDArray[Any]) -> tuple[int, int]:
    """The lowest address that the array covers, and the one after the highest."""
    first = address_of(array)
    if array.flags.forc:
        return first, first + array.nbytes
    reaches = [(length - 1) * stride for length, stride in zip(array.shape, array.strides, strict=True)]
    return first + sum(min(r, 0) for r in reaches), first + sum(max(r, 0) for r in reaches) + array.itemsize


def _share(a: NDArray[Any], b: NDArray[Any]) -> bool:
    try:
        return bool(np.shares_memory(a, b, max_work=_MAX_WORK))  # type: ignore[arg-type]
    except np.exceptions.TooHardError:
        return True


def _overlaps_itself(array: NDArray[Any]) -> bool:
    # Two indices of one address first differ on some axis. Shift both until one is 0 there and on all axes before.
    for axis in range(array.ndim):
        rest = array[(0,) * axis]
        if _share(rest[:1], rest[1:]):
            return True
    return False


def _clash(a: _Use, b: _Use) -> bool:
    if not (a.written or b.written):
        return False
    # An input that is the very same tensor as an output is safe: each tile is read before it is written.
    same = (address_of(a.array), a.array.shape, a.array.strides) == (
        address_of(b.array),
        b.array.shape,
        b.array.strides,
    )
    if same and a.written != b.written and a.position == b.position:
        return False
    return _share(a.array, b.array)
