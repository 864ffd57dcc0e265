"""One Shampoo step as calls of its operators, for both of its optimizers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ascendstep.optim._launcher import Launch, Launcher
from ascendstep.optim._settings import Settings
from ascendstep.optim._sides import SIDES

# The statistics sum squares in float32, and have room for 65,536 gradients of this norm.
LARGEST_NORM = 2.0**56


@dataclass
class Member:
    """A parameter that takes this step, which is its `step`-th. It is not empty."""

    weight: Any
    grad: Any
    state: Mapping[str, Any]
    step: int
    lr: float
    momentum: float
    weight_decay: float


@dataclass
class Side:
    """One that is due for new roots."""

    weight: Any
    statistic: Any
    root: Any
    ridge: Any
    scale: float


def plan_statistics(launcher: Launcher, settings: Settings, members: Sequence[Member], scale: float) -> list[Launch]:
    """`scale` multiplies the gradients."""
    smoothed = _slots(members, "smoothed")
    smooth = {
        "grads": [member.grad for member in members],
        "smoothed": smoothed,
        "squares": _squares(settings, members),
        "momenta": [member.momentum for member in members],
        "square_rates": [_share(settings.graft_beta2, m.step) if settings.graft == "adam" else 0.0 for m in members],
        "scale": scale,
    }
    statistics = {
        "grads": smoothed,
        "lefts": _slots(members, "left"),
        "rights": _slots(members, "right"),
        "decay": settings.statistics_decay,
        "block_size": settings.block_size or 0,
    }
    return launcher.prepare("shampoo_smooth", smooth) + launcher.prepare("shampoo_statistics", statistics)


def due_sides(settings: Settings, members: Sequence[Member]) -> list[Side]:
    """A decayed statistic is kept as a weighted sum. Its scale makes that the weighted mean."""
    decay = settings.statistics_decay
    return [
        Side(
            member.weight,
            member.state[side],
            member.state[f"{side}_root"],
            member.state[f"{side}_ridge"],
            scale=1.0 if decay == 1 else _share(decay, member.step),
        )
        for member in members
        if settings.refreshes_at(member.step)
        for side in SIDES
    ]


def plan_roots(launcher: Launcher, settings: Settings, sides: Sequence[Side]) -> list[Launch]:
    values = {
        "statistics": [side.statistic for side in sides],
        "roots": [side.root for side in sides],
        "ridges": [side.ridge for side in sides],
        "scales": [side.scale for side in sides],
        "eps": settings.eps,
    }
    return launcher.prepare("inverse_fourth_root", values)


def plan_update(launcher: Launcher, settings: Settings, members: Sequence[Member]) -> list[Launch]:
    values = {
        "weights": [member.weight for member in members],
        "masters": [member.state.get("master") for member in members],
        "grads": _slots(members, "smoothed"),
        "left_roots": _slots(members, "left_root"),
        "right_roots": _slots(members, "right_root"),
        "squares": _squares(settings, members),
        # Adam's step corrects the bias of its first moment too.
        "lrs": [m.lr / (1 - m.momentum**m.step) if settings.graft == "adam" else m.lr for m in members],
        "decays": [member.lr * member.weight_decay for member in members],
        "graft": settings.graft is not None,
        "graft_eps": settings.graft_eps,
        "block_size": settings.block_size or 0,
    }
    return launcher.prepare("shampoo_update", values)


def _slots(members: Sequence[Member], name: str) -> list[Any]:
    return [member.state[name] for member in members]


def _squares(settings: Settings, members: Sequence[Member]) -> list[Any] | None:
    return _slots(members, "squares") if settings.graft == "adam" else None


def _share(decay: float, step: int) -> float:
    """That of the newest value in a mean whose weights fall by `decay` with each step of age."""
    return (1 - decay) / (1 - decay**step)
