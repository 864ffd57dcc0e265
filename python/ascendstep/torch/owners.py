"""Gives each matrix one owner rank, which borrows its whole tensors for the stages that need them.

All state stays sharded or replicated between steps. So checkpoints know nothing of owners, and owners may change.
"""

from __future__ import annotations

import collections
import functools
import weakref
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, cast

import torch
import torch.distributed as dist

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.optim._batch import Batch, BatchCache, Launch
from ascendstep.optim._buffers import Buffer
from ascendstep.optim._loan import GRADS, WEIGHTS, Lend, Loan, Needs
from ascendstep.torch.partition import TorchBatch
from ascendstep.torch.ranks import Ranks
from ascendstep.torch.sharding import is_dtensor
from ascendstep.torch.transfers import Lent, broadcast, gather, scatter

State = Mapping[torch.Tensor, Mapping[str, Any]]


def sharing_group(name: str, value: object, process_group: dist.ProcessGroup | None) -> dist.ProcessGroup | None:
    """Checks an option that names the ranks that hold the same parameters."""
    if value is False:
        return None
    if not isinstance(value, dist.ProcessGroup):
        raise ArgumentError(
            f"{name} is {value!r}, but must be False or a process group, "
            "such as a DistributedDataParallel's process_group",
            PARAM_INVALID,
        )
    if process_group is not None:
        Ranks(process_group).check_apart(value, name)
    return value


def check_lendable(param: Any, rows_only: bool = False) -> None:
    cuts = _cuts(param)
    if len(cuts) > 1 or any(type(cut).__name__ != "Shard" or (rows_only and cut.dim != 0) for cut in cuts):
        raise ArgumentError(
            f"a parameter has the placements {param.placements}, but may be sharded along only one axis of its mesh"
            + (", and by its first dimension" if rows_only else ""),
            PARAM_INVALID,
        )


def deal(costs: Sequence[int], ranks: int) -> list[int]:
    """Returns the owner of each piece of work. The dearest goes first, to the least loaded rank."""
    loads, owners = [0] * ranks, [0] * len(costs)
    for index in sorted(range(len(costs)), key=lambda index: -costs[index]):
        owners[index] = loads.index(min(loads))
        loads[owners[index]] += costs[index]
    return owners


@dataclass
class _Borrowed(Batch):
    """The parameters at `members` of the `lender`, whose buffers it reads."""

    lender: Batch = field(kw_only=True)
    members: Sequence[int] = field(kw_only=True)

    def buffer(self, name: str, size: int | None = None) -> Buffer:
        if name not in self.cache.buffers:
            whole = self.lender.buffer(name, size)
            self.cache.buffers[name] = whole if size else whole.with_elements(self.members)
        return self.cache.buffers[name]


class Owners:
    """Every rank sees the same parameters in the same order, and so deals them out alike. It keeps only plans."""

    def __init__(self) -> None:
        self._caches: weakref.WeakKeyDictionary[BatchCache, dict[tuple[int, ...], BatchCache]]
        self._caches = weakref.WeakKeyDictionary()

    def lender(self, state: State, replicas: dist.ProcessGroup | None) -> Lend:
        """A sharded parameter goes to one of the ranks that hold its shards, and any other to one of `replicas`."""
        return cast(Lend, functools.partial(self._lend, state, replicas))

    def _lend(
        self, state: State, replicas: dist.ProcessGroup | None, batches: Sequence[TorchBatch], needs: Needs
    ) -> Loan:
        by_group = collections.defaultdict(list)
        for batch in batches:
            by_group[batch.sharding[0] if batch.sharding else replicas].append(batch)
        kept = by_group.pop(None, [])
        borrowed: list[Batch] = []
        before: list[Launch] = []
        after: list[Launch] = []
        for group, shared in by_group.items():
            assert group is not None
            costs = [needs.cost(batch.options, tuple(param.shape)) for batch in shared for param in batch.params]
            dealt, rank = iter(deal(costs, dist.get_world_size(group))), dist.get_rank(group)
            # One transfer carries the like tensors of all batches.
            lists: dict[tuple[str, torch.dtype, bool], list[Lent]] = collections.defaultdict(list)
            for batch in shared:
                owners = [next(dealt) for _ in batch.params]
                lent = dict(_lent_tensors(batch, state, needs, owners, rank))
                for name, items in lent.items():
                    for item in items:
                        lists[name, item.local.dtype, item.dim is not None].append(item)
                if members := tuple(index for index, owner in enumerate(owners) if owner == rank):
                    borrowed.append(self._borrowed(batch, members, lent))
            for (name, _, is_sharded), items in lists.items():
                if is_sharded:
                    before.append(functools.partial(gather, items, group))
                if name in needs.updates:
                    after.append(functools.partial(scatter if is_sharded else broadcast, items, group))
        return Loan(kept, borrowed, before, after)

    def _borrowed(self, batch: TorchBatch, members: tuple[int, ...], lent: Mapping[str, Sequence[Lent]]) -> Batch:
        caches = self._caches.setdefault(batch.cache, {})
        if members not in caches:
            caches[members] = BatchCache(batch.cache.device, [batch.cache.names[i] for i in members], elementwise=False)
        tensors = {name: [items[i].whole for i in members] for name, items in lent.items()}
        weights, grads = tensors.pop(WEIGHTS), tensors.pop(GRADS, [])
        return _Borrowed(
            caches[members],
            batch.options,
            batch.lr,
            weights,
            grads,
            tensors,
            batch.controls,
            lender=batch,
            members=members,
        )


def _lent_tensors(
    batch: TorchBatch, state: State, needs: Needs, owners: Sequence[int], rank: int
) -> Iterator[tuple[str, list[Lent]]]:
    for name, parts in {WEIGHTS: batch.weights, GRADS: batch.grads, **batch.state}.items():
        if name not in needs.reads and name not in needs.updates:
            continue
        items = []
        for param, part, owner in zip(batch.params, parts, owners, strict=True):
            tensor = param if name in (WEIGHTS, GRADS) else state[param][name]
            if cuts := _cuts(tensor):
                whole = part.new_empty(tensor.shape) if owner == rank else None
                items.append(Lent(owner, part, whole, cuts[0].dim))
            else:
                items.append(Lent(owner, part, part))
        yield name, items


def _cuts(tensor: Any) -> list[Any]:
    return [place for place in tensor.placements if not place.is_replicate()] if is_dtensor(tensor) else []
