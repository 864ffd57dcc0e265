"""The parameters that share a launch, and the plan for them that lasts from step to step."""

from __future__ import annotations

import contextlib
import functools
import operator
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch

from ascendstep.dtypes import as_dtype
from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.aliasing import check_aliasing
from ascendstep.launch.call import place, run
from ascendstep.launch.operands import as_operand
from ascendstep.launch.standing import StandingCall
from ascendstep.runtime.device import Device
from ascendstep.runtime.memory import Memory
from ascendstep.runtime.tensor import Tensor
from ascendstep.spec import Spec
from ascendstep.torch.layout import Layouts, addresses_of, check_storage, is_dense, lies_like
from ascendstep.torch.placement import device_for
from ascendstep.torch.sharding import is_dtensor, local, local_gradient, sharding_of

Launch = Callable[[], None]

_DTYPES = (torch.float32, torch.float16, torch.bfloat16)
_LIST_ITEM = re.compile(r"\b(\w+?)(?:Ref)?(?:Optional)?\[(\d+)\]")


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
    found, expected = (f"{t.dtype} of shape {tuple(t.shape)} on {t.device}" for t in (grad, weight))
    if found != expected:
        raise ArgumentError(f"the gradient of {name} is {found}, but must be {expected}", PARAM_INVALID)
    check_storage(f"the gradient of {name}", grad)
    if not grad.is_cpu:
        as_operand(f"the gradient of {name}", grad.resolve_neg())


@dataclass
class Batch:
    """Up to 256 parameters of one group, dtype, device and sharding that have gradients. It lasts for one step.

    `weights`, `grads` and the lists of `state` are this rank's parts. `controls` are arguments of the operators.
    """

    plan: BatchPlan
    group: dict[str, Any]
    params: list[torch.Tensor]
    weights: list[torch.Tensor]
    grads: list[torch.Tensor]
    grad_addresses: list[int]
    state: dict[str, list[torch.Tensor]]
    lr: torch.Tensor = field(init=False)
    controls: dict[str, Any] = field(init=False)

    @property
    def device(self) -> Device:
        return self.plan.device

    @property
    def sharded(self) -> bool:
        return self.plan.sharded

    def prepare(self, spec: Spec, values: Mapping[str, Any]) -> Launch:
        """Checks and plans a call of an elementwise operator, all of whose lists are this batch's own."""
        if not self.plan.in_place:
            return self.plan.naming_parameters()(functools.partial(run, spec, values, self.device, None))
        with self.plan.naming_parameters():
            return self._prepare_in_place(spec, values)

    def _prepare_in_place(self, spec: Spec, values: Mapping[str, Any]) -> Launch:
        tensors = {parameter.python: values[parameter.python] for parameter in spec.tensors}
        # The plan vouches for the weights and the state. Anything else that moves needs new descriptors.
        others = [value.data_ptr() if isinstance(value, torch.Tensor) else value is None for value in tensors.values()]
        # Out of the plan until all has gone well, so that an error cannot leave it half rebound.
        call, planned_others, addresses = self.plan.calls.pop(spec, (None, None, self.grad_addresses))
        if call is None or others != planned_others:
            call = StandingCall(self.device, spec, {name: self._flat(value) for name, value in tensors.items()})
            addresses = self.grad_addresses
        call.plan({name: value for name, value in values.items() if name not in tensors})
        if addresses != self.grad_addresses:
            call.move(next(name for name in tensors if tensors[name] is self.grads), addresses, self.grad_addresses)
        self.plan.calls[spec] = call, others, self.grad_addresses
        return call.launch

    def _flat(self, value: Any) -> Any:
        """Device tensors of one dimension on the same memory, which they do not keep alive."""
        if value is None:
            return None
        if isinstance(value, torch.Tensor):
            return self._flat([value])[0]
        dtype = as_dtype(value[0].dtype)
        return [Tensor(Memory(self.device, t.data_ptr(), t.nbytes), (t.numel(),), dtype, (1,)) for t in value]


class BatchPlan:
    """What stays true of a batch while its weights and state stay where they are.

    It holds addresses and no tensor, so that what the user drops or offloads is freed.
    """

    def __init__(
        self,
        positions: Sequence[int],
        names: Sequence[str],
        params: Sequence[torch.Tensor],
        states: Sequence[Mapping[str, Any]],
        slots: Sequence[str],
        device: Device | None,
    ) -> None:
        """`positions` are those of `params` in their group, and `slots` the names of the state that is in use."""
        self.positions, self.slots, self._names = positions, slots, names
        self.sharded, self.sharding = is_dtensor(params[0]), sharding_of(params[0])
        weights = list(map(local, params))
        operands = list(map(as_operand, names, weights))
        check_aliasing([(operand, True, position) for position, operand in enumerate(operands)])
        self.place = weights[0].device
        on_host = self.place.type == "cpu"
        self.device, _ = place(operands, device_for(weights[0], device), None)
        self.in_place = on_host == self.device.shares_host_memory and all(map(is_dense, weights))
        self.calls: dict[Spec, tuple[StandingCall, list[Any], list[int]]] = {}
        columns = [weights, *self._state_lists(states).values()]
        self._layouts, self._addresses = list(map(Layouts, columns)), list(map(addresses_of, columns))
        self._grad_layouts: Layouts | None = None
        self._empty_count = sum(weight.numel() == 0 for weight in weights)

    def batch(self, group: dict[str, Any], grads: list[Any], state: Mapping[torch.Tensor, Any]) -> Batch | None:
        """This step's tensors, or None if a weight or its state has changed in anything but its values.

        `grads` are those of the whole group.
        """
        params = list(map(group["params"].__getitem__, self.positions))
        weights = list(map(local, params)) if self.sharded else params
        try:
            lists = self._state_lists(list(map(state.__getitem__, params)))
            columns = [weights, *lists.values()]
            if not all(map(Layouts.match, self._layouts, columns)):
                return None
            if list(map(addresses_of, columns)) != self._addresses:
                return None
        except (KeyError, TypeError, RuntimeError):
            return None
        grads = list(map(local_gradient, params) if self.sharded else map(grads.__getitem__, self.positions))
        grads, addresses = self._usable_gradients(grads, weights)
        return Batch(self, group, params, weights, grads, addresses, lists)

    def _state_lists(self, states: Sequence[Mapping[str, Any]]) -> dict[str, list[torch.Tensor]]:
        lists = {slot: list(map(operator.itemgetter(slot), states)) for slot in self.slots}
        return {slot: list(map(local, tensors)) for slot, tensors in lists.items()} if self.sharded else lists

    def _usable_gradients(self, grads: list[Any], weights: list[torch.Tensor]) -> tuple[list[torch.Tensor], list[int]]:
        """Returns the gradients, with a copy of each that a kernel cannot read as it is, and their addresses."""
        if self._grad_layouts is not None and self._grad_layouts.match(grads):
            addresses = addresses_of(grads)
            aligned = functools.reduce(operator.or_, addresses) % weights[0].itemsize == 0
            if aligned and addresses.count(0) == self._empty_count:
                return grads, addresses
        for index, (name, weight) in enumerate(zip(self._names, weights, strict=True)):
            _check_gradient(name, grads[index], weight)
            if not lies_like(grads[index], weight):
                grads[index] = torch.empty_like(weight).copy_(grads[index])
        self._grad_layouts = Layouts(grads)
        return grads, addresses_of(grads)

    @contextlib.contextmanager
    def naming_parameters(self) -> Iterator[None]:
        """Rewords an operator's error, which knows a parameter only as an item of its lists."""

        def reword(item: re.Match[str]) -> str:
            name = self._names[int(item[2])]
            return name if item[1] == "weights" else f"{item[1]} of {name}"

        try:
            yield
        except ArgumentError as error:
            raise ArgumentError(_LIST_ITEM.sub(reword, str(error)), error.status) from None
