"""Takes a step of any rule, for any front end."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from ascendstep.optim._batch import Batch, Launch
from ascendstep.optim._signals import signals_deferred

Kept = TypeVar("Kept")
AnyBatch = TypeVar("AnyBatch", bound=Batch)

_PATTERNS_KEPT = 8


def take_step(
    stages: Callable[[Sequence[AnyBatch]], Iterable[Launch]],
    batches: Sequence[AnyBatch],
    after_norm: Sequence[Launch],
    last: Sequence[Launch],
) -> None:
    """Takes the gradients' norm, and runs a rule's stages. The kernels clip, skip and count, so the host never waits.

    Every call is checked before the first is launched, so a refusal changes nothing. Signals wait for the end.
    """
    launches = []
    started = set()
    for batch in batches:
        if batch.norm_sums is not None:
            launches.append(batch.add_to_norm(accumulate=id(batch.norm_sums) in started))
            started.add(id(batch.norm_sums))
    launches += [*after_norm, *stages(batches), *last]
    with signals_deferred():
        for launch in launches:
            launch()


def keep_recent(known: dict[Hashable, Kept], pattern: Hashable, kept: Kept) -> None:
    """Keeps what was planned for a pattern of missing gradients, and drops that of the longest unused one."""
    known.pop(pattern, None)
    known[pattern] = kept
    if len(known) > _PATTERNS_KEPT:
        del known[next(iter(known))]
