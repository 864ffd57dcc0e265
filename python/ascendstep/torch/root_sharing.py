"""Divides Shampoo's roots among ranks that all have the same statistics."""

from __future__ import annotations

import gc
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

from ascendstep.optim._stages import Side


def groups_under_ddp() -> dict[int, Any]:
    """The process group of each parameter that a DistributedDataParallel keeps in step, by the parameter's id.

    It leaves no mark on its parameters, and an optimizer is given nothing else. So only the heap can tell.
    """
    if not (dist.is_available() and dist.is_initialized()):
        return {}
    return {
        id(param): wrapper.process_group
        for wrapper in gc.get_objects()
        if issubclass(type(wrapper), DistributedDataParallel) and hasattr(wrapper, "reducer")
        for name, param in wrapper.module.named_parameters()
        if name not in wrapper.parameters_to_ignore
    }


class RootSharing:
    """For one step. Every rank sees the same sides in the same order, and so deals them out alike."""

    def __init__(self, group_of: Callable[[torch.Tensor], Any]) -> None:
        self._group_of = group_of
        self._loads: dict[Any, list[int]] = {}
        self._dealt: list[tuple[Side, Any, int]] = []

    def own(self, sides: Sequence[Side]) -> list[Side]:
        """Those that this rank computes. The dearest goes first, each to the rank with the least so far."""
        mine = []
        for side in sorted(sides, key=_cost, reverse=True):
            # A diagonal's root is quicker to compute than to send.
            group = self._group_of(side.weight) if side.root.dim() > 1 else None
            if group is not None:
                loads = self._loads.setdefault(group, [0] * dist.get_world_size(group))
                owner = loads.index(min(loads))
                loads[owner] += _cost(side)
                self._dealt.append((side, group, owner))
            if group is None or owner == dist.get_rank(group):
                mine.append(side)
        return mine

    def exchange(self) -> None:
        """Once each rank has computed its own."""
        transfers = [
            dist.broadcast(tensor, dist.get_global_rank(group, owner), group, async_op=True)
            for side, group, owner in self._dealt
            for tensor in (side.root, side.ridge)
        ]
        for transfer in filter(None, transfers):
            transfer.wait()


def _cost(side: Side) -> int:
    return int(side.root.numel() * side.root.shape[-1]) if side.root.dim() > 1 else 0
