"""Divides Shampoo's roots among ranks that all have the same statistics."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from typing import Any

import torch.distributed as dist

from ascendstep.optim._stages import Side


class RootSharing:
    """Serves one step. Every rank sees the same sides in the same order, and so deals them out alike."""

    def __init__(self, group: dist.ProcessGroup) -> None:
        self._group = group
        self._loads = [0] * dist.get_world_size(group)
        self._dealt: list[tuple[Side, int]] = []

    def deal(self, sides: Sequence[Side], never_due: Any) -> list[Side]:
        """Returns the sides, with those of other ranks never due. The dearest goes first, to the least loaded rank."""
        result = []
        for side in sorted(sides, key=_cost, reverse=True):
            # A diagonal's root is quicker to compute than to send.
            owner = rank = dist.get_rank(self._group)
            if _cost(side):
                owner = self._loads.index(min(self._loads))
                self._loads[owner] += _cost(side)
                self._dealt.append((side, owner))
            result.append(side if owner == rank else dataclasses.replace(side, due=never_due))
        return result

    def exchange(self, due: Sequence[Any]) -> None:
        """Broadcasts the roots of the sides that have one of these flags, once each rank has computed its own."""
        flags = set(map(id, due))
        transfers = [
            dist.broadcast(tensor, dist.get_global_rank(self._group, owner), self._group, async_op=True)
            for side, owner in self._dealt
            if id(side.due) in flags
            for tensor in (side.root, side.ridge)
        ]
        for transfer in filter(None, transfers):
            transfer.wait()


def _cost(side: Side) -> int:
    return int(side.root.numel() * side.root.shape[-1]) if side.root.dim() > 1 else 0
