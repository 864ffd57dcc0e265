"""The shapes of a parameter's state, and what its ridges say."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.optim._settings import MAX_FULL_SIDE, Settings
from ascendstep.runtime.tensor import Shape

SideName = Literal["left", "right"]
SIDES: tuple[SideName, ...] = ("left", "right")


@dataclass(frozen=True)
class Fallback:
    """A matrix whose last refresh did not give its plain root."""

    parameter: int
    """Its position among the optimizer's parameters."""
    side: SideName
    matrix: int
    """Its position among that side's blocks. 0 without blocks."""
    ridge: float | None
    """The share of its norm that was added to its diagonal. None if none was enough, and the old root was kept."""


def state_shapes(name: str, shape: Sequence[int], settings: Settings) -> dict[str, Shape]:
    """The float32 state of a parameter, its master aside. All of it starts as zeros."""
    rows, columns = (shape[0] if shape else 1), math.prod(shape[1:])
    shapes = {"smoothed": tuple(shape)}
    if settings.graft == "adam":
        shapes["squares"] = tuple(shape)
    size = settings.block_size or max(rows, columns, 1)
    for side, length, across in (("left", rows, columns), ("right", columns, rows)):
        count, width = -(-across // size), min(length, size)
        statistic: Shape = (count * length,)
        matrices = 1
        if count and 1 < width <= settings.diagonal_threshold:
            if width > MAX_FULL_SIDE:
                raise ArgumentError(
                    f"{name} would have a full side of {width}, and the limit is {MAX_FULL_SIDE}. "
                    "Lower diagonal_threshold, or set block_size",
                    PARAM_INVALID,
                )
            matrices = count * -(-length // width)
            statistic = (length, width) if matrices == 1 else (count, length, width)
        shapes |= {side: statistic, f"{side}_root": statistic, f"{side}_ridge": (matrices,)}
    return shapes


def fallbacks_in(parameter: int, side: SideName, ridges: Sequence[float]) -> Iterator[Fallback]:
    for matrix, ridge in enumerate(ridges):
        if ridge:
            yield Fallback(parameter, side, matrix, None if ridge < 0 else float(f"{ridge:.6g}"))
