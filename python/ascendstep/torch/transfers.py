"""Moves many tensors of one dtype to and from their owner ranks, packed so that they share their collectives."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
import torch.distributed as dist


class Lent(NamedTuple):
    """A tensor as this rank holds it, and as its owner does."""

    owner: int
    local: torch.Tensor
    whole: Any
    """Only the owner has it."""
    dim: int | None = None
    """The dimension along which it is sharded, if it is."""


def gather(items: Sequence[Lent], group: dist.ProcessGroup) -> None:
    shards, places = _shards_and_places(items, group)
    _exchange(shards, places, items[0].local, group)


def scatter(items: Sequence[Lent], group: dist.ProcessGroup) -> None:
    shards, places = _shards_and_places(items, group)
    _exchange(places, shards, items[0].local, group)


def broadcast(items: Sequence[Lent], group: dist.ProcessGroup) -> None:
    """Each owner in turn overwrites the other ranks' replicas."""
    for owner in sorted({item.owner for item in items}):
        tensors, is_ours = [item.local for item in items if item.owner == owner], owner == dist.get_rank(group)
        flat = _packed(tensors, tensors[0]) if is_ours else tensors[0].new_empty(_elements(tensors))
        dist.broadcast(flat, dist.get_global_rank(group, owner), group)
        if not is_ours:
            _unpack(flat, tensors)


_ByRank = list[list[torch.Tensor]]


def _shards_and_places(items: Sequence[Lent], group: dist.ProcessGroup) -> tuple[_ByRank, _ByRank]:
    """Returns for each rank our shards of what it owns, and the places of its shards in what we own."""
    ranks = dist.get_world_size(group)
    ours = [item for item in items if item.whole is not None]
    shards = [[item.local for item in items if item.owner == rank] for rank in range(ranks)]
    return shards, [[_place_of_shard(item, rank, ranks) for item in ours] for rank in range(ranks)]


def _place_of_shard(item: Lent, rank: int, ranks: int) -> torch.Tensor:
    """A DTensor is cut as by torch.chunk, so the last ranks may have less or nothing."""
    length = item.whole.shape[item.dim]
    start, stop = (min(index * math.ceil(length / ranks), length) for index in (rank, rank + 1))
    place: torch.Tensor = item.whole.narrow(item.dim, start, stop - start)
    return place


def _exchange(sources: _ByRank, targets: _ByRank, like: torch.Tensor, group: dist.ProcessGroup) -> None:
    sent, received = (list(map(_elements, tensors)) for tensors in (sources, targets))
    flat = like.new_empty(sum(received))
    dist.all_to_all_single(flat, _packed([t for tensors in sources for t in tensors], like), received, sent, group)
    _unpack(flat, [tensor for tensors in targets for tensor in tensors])


def _elements(tensors: Sequence[torch.Tensor]) -> int:
    return sum(tensor.numel() for tensor in tensors)


def _packed(tensors: Sequence[torch.Tensor], like: torch.Tensor) -> torch.Tensor:
    return torch.cat([tensor.reshape(-1) for tensor in tensors]) if tensors else like.new_empty(0)


def _unpack(flat: torch.Tensor, tensors: Sequence[torch.Tensor]) -> None:
    start = 0
    for tensor in tensors:
        tensor.copy_(flat[start : start + tensor.numel()].view(tensor.shape))
        start += tensor.numel()
