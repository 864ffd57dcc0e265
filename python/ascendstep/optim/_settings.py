"""Shampoo's options, as both of its optimizers take them."""

from __future__ import annotations

import operator
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.optim._options import fraction, number

Graft = Literal["sgd", "adam"]

_SMALLEST_EPS, _LARGEST_EPS = 1e-30, 1e30
_LARGEST_BLOCK = 2**30
_MOST_STEPS = 2**52
# As in op_api/shampoo_sides.h.
MAX_FULL_SIDE = 8192
LAMP_DEFAULTS = {"eps": 1e-4, "diagonal_threshold": 256}
# The kernels take a decay of 1 for a plain sum, so a smaller one must not round to it.
_LARGEST_DECAY = 1 - 2**-24


def _whole(name: str, value: Any, lowest: int) -> int:
    if isinstance(value, bool) or not hasattr(value, "__index__") or operator.index(value) < lowest:
        raise ArgumentError(f"{name} is {value!r}, but must be a whole number of at least {lowest}", PARAM_INVALID)
    return operator.index(value)


def defaults_for(graft: Graft | None, block_size: int | None) -> dict[str, Any]:
    """Returns the defaults of the options that depend on these two.

    Without grafting, `eps` bounds the step, so a rate that suits one `eps` can diverge under a smaller one. With
    grafting it only blurs the direction, and must lie below the statistics of real gradients.
    """
    defaults = dict(LAMP_DEFAULTS)
    if graft is not None:
        defaults["eps"] = 1e-12
    if block_size is not None:
        side = min(_whole("block_size", block_size, 1), MAX_FULL_SIDE)
        defaults["diagonal_threshold"] = max(side, defaults["diagonal_threshold"])
    return defaults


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
        self.eps = number("eps", self.eps, _SMALLEST_EPS, _LARGEST_EPS)
        self.diagonal_threshold = _whole("diagonal_threshold", self.diagonal_threshold, 0)
        self.update_preconditioner_every = min(
            _whole("update_preconditioner_every", self.update_preconditioner_every, 1), _MOST_STEPS
        )
        self.initial_refreshes = min(_whole("initial_refreshes", self.initial_refreshes, 0), _MOST_STEPS)
        if self.block_size is not None:
            self.block_size = min(_whole("block_size", self.block_size, 1), _LARGEST_BLOCK)
        self.statistics_decay = number("statistics_decay", self.statistics_decay, highest=1)
        if self.statistics_decay < 1:
            self.statistics_decay = min(self.statistics_decay, _LARGEST_DECAY)
        if self.graft not in (None, "sgd", "adam"):
            raise ArgumentError(f'graft is {self.graft!r}, but must be "sgd", "adam" or None', PARAM_INVALID)
        self.graft_beta2 = fraction("graft_beta2", self.graft_beta2)
        self.graft_eps = number("graft_eps", self.graft_eps, _SMALLEST_EPS, 1)

    def next_refresh(self, steps: int) -> int:
        """Returns the first step after `steps` on which the roots are due. They always are on step 1."""
        every = self.update_preconditioner_every
        return steps + 1 if steps < max(self.initial_refreshes, 1) else (steps // every + 1) * every


_options_of = operator.itemgetter(*(field.name for field in fields(Settings)))


def settings_in(options: Mapping[str, Any]) -> Settings:
    return Settings(*_options_of(options))
