"""Follows the parameters that share their launches from one step to the next."""

from __future__ import annotations

import functools
import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.layouts import ListLayout, ReadList, read_list
from ascendstep.launch.operands import as_operand
from ascendstep.optim._batch import Batch, BatchCache
from ascendstep.torch.layout import check_storage, lies_like
from ascendstep.torch.sharding import Sharding, is_dtensor, local, local_gradient, sharding_of

State = Mapping[Any, Mapping[str, Any]]

_DTYPES = (torch.float32, torch.float16, torch.bfloat16)


def check_parameter(name: str, param: torch.Tensor) -> None:
    if param.dtype not in _DTYPES:
        raise ArgumentError(f"{name} is {param.dtype}, but must be float32, float16 or bfloat16", PARAM_INVALID)
    if param.layout != torch.strided:
        raise ArgumentError(f"{name} is sparse ({param.layout}), but must be dense", PARAM_INVALID)
    if param.device.type not in ("cpu", "npu"):
        raise ArgumentError(f"{name} is on {param.device}, but must be on the CPU or an NPU", PARAM_INVALID)
    check_storage(name, local(param))
    _check_gradient(name, local_gradient(param), local(param))


def _check_gradient(name: str, grad: torch.Tensor, weight: torch.Tensor) -> None:
    if grad.layout != torch.strided:
        raise ArgumentError(
            f"the gradient of {name} is sparse, but must be dense. Give an Embedding sparse=False", PARAM_INVALID
        )
    dtypes = dict.fromkeys([weight.dtype, torch.float32])
    if grad.dtype not in dtypes or (grad.shape, grad.device) != (weight.shape, weight.device):
        found, expected = (f"of shape {tuple(t.shape)} on {t.device}" for t in (grad, weight))
        raise ArgumentError(
            f"the gradient of {name} is {grad.dtype} {found}, but must be {' or '.join(map(str, dtypes))} {expected}",
            PARAM_INVALID,
        )
    check_storage(f"the gradient of {name}", grad)
    if not grad.is_cpu:
        as_operand(f"the gradient of {name}", grad.resolve_neg())


@dataclass
class TorchBatch(Batch):
    """`weights`, `grads` and the state are this rank's parts of `params`."""

    params: list[torch.Tensor] = field(kw_only=True)
    place: torch.device = field(kw_only=True)
    sharding: Sharding = field(kw_only=True)


class _Unmoved:
    """The layouts and addresses that the tensors of a list had."""

    def __init__(self, tensors: ReadList) -> None:
        self._layout, self._addresses = ListLayout(tensors), tensors.addresses

    def check(self, tensors: Sequence[Any]) -> ReadList | None:
        if self._layout.addresses_if_alike(tensors) != self._addresses:
            return None
        return ReadList(tensors, self._layout.layouts, self._addresses)


def _states_of(params: Sequence[Any], state: State) -> list[Any]:
    # Hashing a tensor is a Python call, which is spared if the parameters are the keys in their order.
    if len(params) == len(state) and all(map(operator.is_, params, state)):
        return list(state.values())
    return list(map(state.__getitem__, params))


class Partition:
    """Parameters of one group, dtype, device and sharding, which have been checked and have their state.

    It holds layouts and addresses and no tensor, so that what the user drops or offloads is freed.
    """

    def __init__(
        self,
        cache: BatchCache,
        positions: Sequence[int],
        params: Sequence[torch.Tensor],
        states: Sequence[Mapping[str, Any]],
        slots: Sequence[str],
    ) -> None:
        """`positions` are those of `params` in their group, and `slots` the names of the state that is in use."""
        self.cache, self.positions, self.slots = cache, positions, slots
        self._sharded, self._sharding = is_dtensor(params[0]), sharding_of(params[0])
        weights = self._local(params)
        lists = list(map(read_list, [weights, *self._slot_lists(states)]))
        self._weights, *self._state = [_Unmoved(tensors) for tensors in lists]
        self._place = weights[0].device
        self._empty_count = sum(weight.numel() == 0 for weight in weights)
        self._grad_layout: ListLayout | None = None
        self._grad_addresses: list[int] = []
        self._grad_itemsize = 1

    def batch(self, group: dict[str, Any], grads: list[Any], state: State) -> TorchBatch | None:
        """Returns this step's tensors, or None if a weight or its state has changed in anything but its values.

        `grads` are those of the whole group.
        """
        params = group["params"]
        if len(params) != len(self.positions):
            params, grads = (list(map(items.__getitem__, self.positions)) for items in (params, grads))
        weights = self._weights.check(self._local(params))
        if weights is None or (lists := self._state_of(params, state)) is None:
            return None
        return TorchBatch(
            self.cache,
            group,
            self._rate(group["lr"]),
            weights,
            self._usable_gradients(list(map(local_gradient, params)) if self._sharded else grads, weights),
            dict(zip(self.slots, lists, strict=True)),
            params=params,
            place=self._place,
            sharding=self._sharding,
        )

    def _state_of(self, params: Sequence[Any], state: State) -> list[ReadList] | None:
        try:
            found = self._slot_lists(_states_of(params, state))
        except (KeyError, TypeError):
            return None
        lists = [tensors for tensors in map(_Unmoved.check, self._state, found) if tensors is not None]
        return lists if len(lists) == len(found) else None

    def _slot_lists(self, states: Sequence[Mapping[str, Any]]) -> list[Sequence[Any]]:
        return [self._local(list(map(operator.itemgetter(slot), states))) for slot in self.slots]

    def _local(self, tensors: Sequence[Any]) -> Sequence[Any]:
        return list(map(local, tensors)) if self._sharded else tensors

    def _rate(self, lr: Any) -> Any:
        """Reading a rate from an NPU would make the host wait."""
        if isinstance(lr, torch.Tensor) and not lr.is_cpu:
            return lr.to(self._place, torch.float32).reshape(1)
        return float(lr)

    def _usable_gradients(self, grads: list[Any], weights: list[torch.Tensor]) -> ReadList:
        """Returns the gradients, with a copy of each that a kernel cannot read as it is."""
        layout = self._grad_layout
        if layout and (addresses := layout.addresses_if_alike(grads)) and self._can_read(addresses):
            self._grad_addresses = addresses
            return ReadList(grads, layout.layouts, addresses)
        usable = []
        for name, grad, weight in zip(self.cache.names, grads, weights, strict=True):
            _check_gradient(name, grad, weight)
            usable.append(grad if lies_like(grad, weight) else torch.empty_like(weight, dtype=grad.dtype).copy_(grad))
        result = read_list(usable)
        self._grad_layout, self._grad_addresses = ListLayout(result), result.addresses
        self._grad_itemsize = max(grad.itemsize for grad in usable)
        return result

    def _can_read(self, addresses: list[int]) -> bool:
        """Whether gradients at these addresses are aligned, and have not been freed."""
        if addresses == self._grad_addresses:
            return True
        are_aligned = functools.reduce(operator.or_, addresses) % self._grad_itemsize == 0
        return are_aligned and addresses.count(0) <= self._empty_count
