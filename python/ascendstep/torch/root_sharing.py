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


class RootSharing:
    """Every rank sees the same sides in the same order, and so deals them out alike."""

    def __init__(self, group: dist.ProcessGroup) -> None:
        self._group = group
        self._calls = 0
        # No roots of a batch are due before this call, as long as its options and its counts' tensors are these.
        self._first_call_due: weakref.WeakKeyDictionary[BatchCache, tuple[int, object]] = weakref.WeakKeyDictionary()

    def deal(self, batches: Sequence[Batch]) -> tuple[list[list[bool]], Launch]:
        """Says which sides are this rank's, and returns the stage that exchanges the roots.

        The dearest goes first, to the least loaded rank. A diagonal's root is quicker to compute than to send.
        """
        rank, loads = dist.get_rank(self._group), [0] * dist.get_world_size(self._group)
        costs = [list(map(_cost, sides_of(batch, "_root"))) for batch in batches]
        owned = [[True] * len(sides) for sides in costs]
        owners: list[dict[int, int]] = [{} for _ in batches]
        full = [(cost, index, side) for index, sides in enumerate(costs) for side, cost in enumerate(sides) if cost]
        for cost, index, side in sorted(full, key=lambda item: -item[0]):
            owner = owners[index][side] = loads.index(min(loads))
            owned[index][side] = owner == rank
            loads[owner] += cost
        return owned, functools.partial(self._exchange, batches, owners)

    def _exchange(self, batches: Sequence[Batch], owners: Sequence[dict[int, int]]) -> None:
        self._calls += 1
        transfers = []
        for batch, owner_of in zip(batches, owners, strict=True):
            if due := self._due(batch):
                roots, ridges = sides_of(batch, "_root"), sides_of(batch, "_ridge")
                transfers += [
                    dist.broadcast(tensor, dist.get_global_rank(self._group, owner), self._group, async_op=True)
                    for side, owner in owner_of.items()
                    if due[side // 2]
                    for tensor in (roots[side], ridges[side])
                ]
        for transfer in filter(None, transfers):
            transfer.wait()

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
