"""One Shampoo step as calls of its operators, for both of its optimizers.

`shampoo_prepare` decides everything on the device, and leaves its numbers in small tensors that the other stages read.
So a step is always the same launches with the same attributes.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ascendstep.optim._launcher import Launch, Launcher
from ascendstep.optim._settings import Settings
from ascendstep.optim._sides import SIDES

# The statistics sum squares in float32, and have room for 65,536 gradients of this norm.
_LARGEST_NORM = 2.0**56
# What `shampoo_prepare` writes for each parameter.
_PREPARED = ("step_sizes", "decays", "square_rates", "statistic_scales", "due")


@dataclass
class Member:
    """A parameter that takes this step. It is not empty, and its count and numbers are tensors of one element."""

    weight: Any
    grad: Any
    state: Mapping[str, Any]
    steps: Any
    lr: Any
    momentum: Any
    weight_decay: Any


@dataclass
class Side:
    statistic: Any
    root: Any
    ridge: Any
    scale: Any
    due: Any


def largest_norm(loosest_clip: float) -> float:
    """Returns the norm above which a step is skipped, because its clipped gradients would overflow the statistics."""
    return _LARGEST_NORM if loosest_clip > _LARGEST_NORM else math.inf


class Stages:
    """Plans the launches for up to `count` parameters that share their settings.

    `scalars(n)` makes n float32 zeros on the device, each a tensor of one element.
    """

    def __init__(self, launcher: Launcher, count: int, scalars: Callable[[int], Sequence[Any]]) -> None:
        self._launcher = launcher
        self._prepared = {name: list(scalars(count)) for name in _PREPARED}
        self._scale, self.skip, self.never_due = scalars(3)

    def due(self, members: Sequence[Member]) -> list[Any]:
        return self._numbers("due", members)

    def prepare(self, settings: Settings, members: Sequence[Member], controls: Mapping[str, Any]) -> list[Launch]:
        """`controls` are the arguments of `shampoo_prepare` that neither the settings nor the members give."""
        values = {
            **{name: self._numbers(name, members) for name in _PREPARED},
            "steps": [member.steps for member in members],
            "scale": self._scale,
            "skip": self.skip,
            "lrs": [member.lr for member in members],
            "momenta": [member.momentum for member in members],
            "weight_decays": [member.weight_decay for member in members],
            "adam": settings.graft == "adam",
            "initial_refreshes": settings.initial_refreshes,
            "refresh_every": settings.update_preconditioner_every,
            **controls,
        }
        return self._launcher.prepare("shampoo_prepare", values)

    def statistics(self, settings: Settings, members: Sequence[Member], decay: Any) -> list[Launch]:
        smoothed = _slots(members, "smoothed")
        smooth = {
            "grads": [member.grad for member in members],
            "smoothed": smoothed,
            "squares": _squares(settings, members),
            "momenta": [member.momentum for member in members],
            "square_rates": self._numbers("square_rates", members),
            "scale": self._scale,
            "skip": self.skip,
        }
        sums = {
            "grads": smoothed,
            "lefts": _slots(members, "left"),
            "rights": _slots(members, "right"),
            "decay": decay,
            "skip": self.skip,
            "block_size": settings.block_size or 0,
        }
        return self._launcher.prepare("shampoo_smooth", smooth) + self._launcher.prepare("shampoo_statistics", sums)

    def sides(self, members: Sequence[Member]) -> list[Side]:
        """A decayed statistic is kept as a weighted sum. Its scale makes that the weighted mean."""
        scales = self._numbers("statistic_scales", members)
        return [
            Side(member.state[side], member.state[f"{side}_root"], member.state[f"{side}_ridge"], scale, due)
            for member, scale, due in zip(members, scales, self.due(members), strict=True)
            for side in SIDES
        ]

    def roots(self, settings: Settings, sides: Sequence[Side]) -> list[Launch]:
        values = {
            "statistics": [side.statistic for side in sides],
            "roots": [side.root for side in sides],
            "ridges": [side.ridge for side in sides],
            "scales": [side.scale for side in sides],
            "due": [side.due for side in sides],
            "skip": self.skip,
            "eps": settings.eps,
        }
        return self._launcher.prepare("inverse_fourth_root", values)

    def update(self, settings: Settings, members: Sequence[Member]) -> list[Launch]:
        values = {
            "weights": [member.weight for member in members],
            "masters": [member.state.get("master") for member in members],
            "grads": _slots(members, "smoothed"),
            "left_roots": _slots(members, "left_root"),
            "right_roots": _slots(members, "right_root"),
            "squares": _squares(settings, members),
            "lrs": self._numbers("step_sizes", members),
            "decays": self._numbers("decays", members),
            "skip": self.skip,
            "graft": settings.graft is not None,
            "graft_eps": settings.graft_eps,
            "block_size": settings.block_size or 0,
        }
        return self._launcher.prepare("shampoo_update", values)

    def _numbers(self, name: str, members: Sequence[Member]) -> list[Any]:
        return self._prepared[name][: len(members)]


def _slots(members: Sequence[Member], name: str) -> list[Any]:
    return [member.state[name] for member in members]


def _squares(settings: Settings, members: Sequence[Member]) -> list[Any] | None:
    return _slots(members, "squares") if settings.graft == "adam" else None
