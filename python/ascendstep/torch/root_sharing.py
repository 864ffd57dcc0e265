"""Divides Shampoo's roots among ranks that all have the same statistics."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Sequence

import torch
import torch.distributed as dist

from ascendstep.optim._batch import Batch, BatchCache, Launch
from ascendstep.optim._settings import settings_in
from ascendstep.optim._stages import due_flags, sides_of, skip_flag
from ascendstep.torch.owners import deal
from ascendstep.torch.transfers import Lent, broadcast


class RootSharing:
    """Every rank sees the same sides in the same order, and so deals them out alike."""

    def __init__(self, group: dist.ProcessGroup) -> None:
        self._group = group
        self._calls = 0
        # No roots of a batch are due before this call, as long as its options and its counts' tensors are these.
        self._first_call_due: weakref.WeakKeyDictionary[BatchCache, tuple[int, object]] = weakref.WeakKeyDictionary()

    def deal(self, batches: Sequence[Batch]) -> tuple[list[list[bool]], Launch]:
        """Says which sides are this rank's, and returns the stage that exchanges the roots.

        A diagonal's root is quicker to compute than to send.
        """
        costs = [list(map(_cost, sides_of(batch, "_root"))) for batch in batches]
        dealt = iter(deal([cost for sides in costs for cost in sides if cost], dist.get_world_size(self._group)))
        owners = [{side: next(dealt) for side, cost in enumerate(sides) if cost} for sides in costs]
        rank = dist.get_rank(self._group)
        owned = [
            [owner_of.get(side, rank) == rank for side in range(len(sides))]
            for owner_of, sides in zip(owners, costs, strict=True)
        ]
        return owned, functools.partial(self._exchange, batches, owners)

    def _exchange(self, batches: Sequence[Batch], owners: Sequence[dict[int, int]]) -> None:
        self._calls += 1
        lent = []
        for batch, owner_of in zip(batches, owners, strict=True):
            if due := self._due(batch):
                roots, ridges = sides_of(batch, "_root"), sides_of(batch, "_ridge")
                lent += [
                    Lent(owner, tensor, tensor)
                    for side, owner in owner_of.items()
                    if due[side // 2]
                    for tensor in (roots[side], ridges[side])
                ]
        broadcast(lent, self._group)

    def _due(self, batch: Batch) -> list[float]:
        """The host waits only if a refresh may have come. It can tell, as a count grows by at most one in a call."""
        settings, steps = settings_in(batch.options), batch.state["step"]
        basis = settings, [count.data_ptr() for count in steps]
        first_call, known_basis = self._first_call_due.get(batch.cache, (0, None))
        if self._calls < first_call and basis == known_basis:
            return []
        soonest = min(settings.next_refresh(count) - count for count in torch.stack(steps).tolist())
        self._first_call_due[batch.cache] = self._calls + soonest, basis
        return [] if skip_flag(batch).numpy().item() else list(due_flags(batch).numpy())


def _cost(root: torch.Tensor) -> int:
    return root.numel() * root.shape[-1] if root.dim() > 1 else 0
