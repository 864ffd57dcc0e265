"""Shampoo's options, as both of its optimizers take them."""

from __future__ import annotations

import operator
from dataclasses import dataclass
from typing import Any, Literal

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.arguments import as_float

Graft = Literal["sgd", "adam"]

_LARGEST = 1e30
_SMALLEST_EPS = 1e-30
_LARGEST_BLOCK = 2**30


def number(name: str, value: Any, lowest: float = 0.0, highest: float = _LARGEST, reaches: bool = True) -> float:
    """`value` as a float, if it lies within the bounds. `reaches` says whether `highest` itself does."""
    result = as_float(name, value)
    if not (lowest <= result < highest or (reaches and result == highest)):
        bounds = f"[{lowest:g}, {highest:g}{']' if reaches else ')'}"
        raise ArgumentError(f"{name} is {result}, but must be in {bounds}", PARAM_INVALID)
    return result


def fraction(name: str, value: Any) -> float:
    return number(name, value, highest=1, reaches=False)


def _whole(name: str, value: Any, lowest: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or operator.index(value) < lowest:
        raise ArgumentError(f"{name} is {value!r}, but must be a whole number of at least {lowest}", PARAM_INVALID)
    return operator.index(value)


@dataclass
class Settings:
    """What the parameters of one launch have in common. Making one checks it."""

    eps: float
    diagonal_threshold: int
    update_preconditioner_every: int
    initial_refreshes: int
    block_size: int | None
    statistics_decay: float
    graft: Graft | None
    graft_beta2: float
    graft_eps: float

    def __post_init__(self) -> None:
        self.eps = number("eps", self.eps, _SMALLEST_EPS)
        self.diagonal_threshold = _whole("diagonal_threshold", self.diagonal_threshold, 0)
        self.update_preconditioner_every = _whole("update_preconditioner_every", self.update_preconditioner_every, 1)
        self.initial_refreshes = _whole("initial_refreshes", self.initial_refreshes, 0)
        if self.block_size is not None:
            self.block_size = min(_whole("block_size", self.block_size, 1), _LARGEST_BLOCK)
        self.statistics_decay = number("statistics_decay", self.statistics_decay, highest=1)
        if self.graft not in (None, "sgd", "adam"):
            raise ArgumentError(f'graft is {self.graft!r}, but must be "sgd", "adam" or None', PARAM_INVALID)
        self.graft_beta2 = fraction("graft_beta2", self.graft_beta2)
        self.graft_eps = number("graft_eps", self.graft_eps, _SMALLEST_EPS, 1)

    def refreshes_at(self, step: int) -> bool:
        """Steps count from 1. The first always refreshes, since there are no roots before it."""
        return step <= max(self.initial_refreshes, 1) or step % self.update_preconditioner_every == 0
