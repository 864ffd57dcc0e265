"""Shampoo's rule.

`shampoo_prepare` decides everything on the device, and leaves its numbers in small tensors that the other stages read.
So a step is always the same launches with the same attributes.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ascendstep.launch.layouts import ReadList
from ascendstep.optim._batch import MASTER, Batch, Launch
from ascendstep.optim._loan import WEIGHTS, Lend, Needs, keep_all
from ascendstep.optim._options import fraction, number
from ascendstep.optim._rule import Options, Rule, Slot
from ascendstep.optim._settings import Settings, settings_in
from ascendstep.optim._sides import SIDES, state_shapes
from ascendstep.runtime.tensor import Shape, Tensor

# The statistics sum squares in float32, and have room for 65,536 gradients of this norm.
_LARGEST_NORM = 2.0**56
# What `shampoo_prepare` writes for each parameter.
_PREPARED = ("step_sizes", "decays", "square_rates", "statistic_scales", "due")
_NEEDS = Needs(
    reads=("smoothed", "squares"),
    updates=(WEIGHTS, MASTER, *(side + suffix for side in SIDES for suffix in ("", "_root", "_ridge"))),
    cost=lambda _, shape: math.prod(shape),
)

# For each batch, it says which of `sides_of(batch)` this process inverts. It also returns the stage that gets the rest.
DealRoots = Callable[[Sequence[Batch]], tuple[Sequence[Sequence[bool]], Launch]]


@dataclass(frozen=True)
class ShampooRule(Rule):
    """`momentum` and `weight_decay` may be tuples, with a number for each parameter of a batch."""

    needs_whole_parameters = True
    always_takes_norm = True
    required_options = ("diagonal_threshold", "update_preconditioner_every")

    norm_eps: float = 0.0
    """Is added to the norm for clipping."""
    loosest_clip: float = math.inf
    """The largest `max_grad_norm` of any group. All batches and ranks must agree on whether a norm is too large."""
    deal_roots: DealRoots | None = None
    lend: Lend = keep_all

    def check(self, options: Options) -> None:
        fraction("momentum", options["momentum"])
        number("weight_decay", options["weight_decay"])
        settings_in(options)

    def slots(self, options: Options, shape: Shape) -> Mapping[str, Slot]:
        shapes = state_shapes(f"a parameter of shape {shape}", shape, settings_in(options))
        # Every rank has the ridges, so that each can list the fallbacks.
        slots = {name: Slot(lengths, sharded=not name.endswith("_ridge")) for name, lengths in shapes.items()}
        return {"step": Slot((), "int64"), **slots}

    def stages(self, batches: Sequence[Batch]) -> Iterator[Launch]:
        for batch in batches:
            yield self.decide(batch, settings_in(batch.options))
            yield _smooth(batch)
        loan = self.lend(batches, _NEEDS)
        owned, exchange = self.deal_roots(loan.kept) if self.deal_roots else ((), None)
        whole = [*loan.kept, *loan.borrowed]
        settings = [settings_in(batch.options) for batch in whole]
        yield from loan.before
        for index, batch in enumerate(whole):
            yield _statistics(batch, settings[index])
            yield _roots(batch, settings[index], owned[index] if index < len(owned) else None)
        if exchange:
            yield exchange
        yield from map(_update, whole, settings)
        yield from loan.after

    def decide(self, batch: Batch, settings: Settings) -> Launch:
        """Returns the stage that counts the step, unless it must be skipped."""
        return batch.call(
            "shampoo_prepare",
            **{name: batch.buffer(name).elements for name in _PREPARED},
            scale=batch.buffer("scale", 1).tensor,
            skip=skip_flag(batch),
            lrs=batch.lr if isinstance(batch.lr, float | tuple) else [batch.lr] * len(batch.weights),
            momenta=_numbers(batch, "momentum"),
            weight_decays=_numbers(batch, "weight_decay"),
            graft_beta2=settings.graft_beta2,
            statistics_decay=settings.statistics_decay,
            adam=settings.graft == "adam",
            initial_refreshes=settings.initial_refreshes,
            refresh_every=settings.update_preconditioner_every,
            norm_eps=self.norm_eps,
            largest_norm=_LARGEST_NORM if self.loosest_clip > _LARGEST_NORM else math.inf,
        )


def skip_flag(batch: Batch) -> Tensor:
    return batch.buffer("skip", 1).tensor


def due_flags(batch: Batch) -> Tensor:
    """Says for each parameter whether its roots were due in the last step that was not skipped."""
    return batch.buffer("due").tensor


def sides_of(batch: Batch, suffix: str = "") -> list[Any]:
    """Returns each parameter's left and right statistic in turn, or with a suffix their roots or ridges."""
    return _in_turn(*(batch.state[side + suffix] for side in SIDES))


def _in_turn(lefts: Sequence[Any], rights: Sequence[Any]) -> list[Any]:
    items = [item for pair in zip(lefts, rights, strict=True) for item in pair]
    if isinstance(lefts, ReadList) and isinstance(rights, ReadList):
        return ReadList(items, _in_turn(lefts.layouts, rights.layouts), _in_turn(lefts.addresses, rights.addresses))
    return items


def _numbers(batch: Batch, option: str) -> float | tuple[float, ...]:
    value = batch.options[option]
    return value if isinstance(value, tuple) else float(value)


def _smooth(batch: Batch) -> Launch:
    return batch.call(
        "shampoo_smooth",
        smoothed=batch.state["smoothed"],
        squares=batch.state.get("squares"),
        momenta=_numbers(batch, "momentum"),
        square_rates=batch.buffer("square_rates").elements,
        scale=batch.buffer("scale", 1).tensor,
        skip=skip_flag(batch),
    )


def _statistics(batch: Batch, settings: Settings) -> Launch:
    return batch.call(
        "shampoo_statistics",
        grads=batch.state["smoothed"],
        lefts=batch.state["left"],
        rights=batch.state["right"],
        decay=settings.statistics_decay,
        skip=skip_flag(batch),
        block_size=settings.block_size or 0,
    )


def _roots(batch: Batch, settings: Settings, owned: Sequence[bool] | None) -> Launch:
    # A decayed statistic is kept as a weighted sum. Its scale makes that the weighted mean.
    scales, flags = batch.buffer("statistic_scales").elements, batch.buffer("due").elements
    due = _in_turn(flags, flags)
    if owned:
        never = batch.buffer("never due", 1).tensor
        due = [flag if is_ours else never for flag, is_ours in zip(due, owned, strict=True)]
    return batch.call(
        "inverse_fourth_root",
        statistics=sides_of(batch),
        roots=sides_of(batch, "_root"),
        ridges=sides_of(batch, "_ridge"),
        scales=_in_turn(scales, scales),
        due=due,
        skip=skip_flag(batch),
        eps=settings.eps,
    )


def _update(batch: Batch, settings: Settings) -> Launch:
    return batch.call(
        "shampoo_update",
        grads=batch.state["smoothed"],
        left_roots=batch.state["left_root"],
        right_roots=batch.state["right_root"],
        squares=batch.state.get("squares"),
        lrs=batch.buffer("step_sizes").elements,
        decays=batch.buffer("decays").elements,
        skip=skip_flag(batch),
        graft=settings.graft is not None,
        graft_eps=settings.graft_eps,
        block_size=settings.block_size or 0,
    )
