"""The parameters that share their launches, and the prepared calls that last from one step to the next."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ascendstep.errors import ArgumentError
from ascendstep.launch.prepared import PreparedCall
from ascendstep.optim._buffers import Buffer, StageNumbers
from ascendstep.runtime.device import Device
from ascendstep.spec import Spec, specs

Launch = Callable[[], object]

MASTER = "master"
_LIST_ITEM = re.compile(r"\b(\w+)\[(\d+)\]")


class BatchCache:
    """What lasts while the same parameters step together. It holds none of their tensors, and none of their state."""

    def __init__(self, device: Device, names: Sequence[str], elementwise: bool) -> None:
        self.device, self.names, self.elementwise = device, names, elementwise
        self.calls: dict[Hashable, PreparedCall] = {}
        self.numbers: dict[Hashable, StageNumbers] = {}
        self.buffers: dict[str, Buffer] = {}


@functools.cache
def _defaults(spec: Spec) -> dict[str, Any]:
    return {parameter.python: parameter.default for parameter in spec.parameters}


@dataclass
class Batch:
    """Parameters that have gradients, and share their options and their device. It lasts for one step.

    `weights`, `grads` and each list in `state` have an item for each parameter.
    """

    cache: BatchCache
    options: Mapping[str, Any]
    lr: Any
    """A number, a tuple with one for each parameter, or a tensor on the device."""
    weights: list[Any]
    grads: list[Any]
    state: Mapping[str, list[Any]]
    controls: dict[str, Any] = field(default_factory=dict)
    """`sums`, `grad_scale`, `found_inf` and `max_grad_norm`, as the operators take them."""
    norm_sums: Any = None
    """The tensor to which these gradients add their squares, if the step takes a norm."""
    first_element: int = 0
    """Where the tensors begin in their parameters, if they are only pieces."""
    _calls_so_far: dict[Hashable, int] = field(default_factory=dict)

    def call(self, operator: str, **given: Any) -> Launch:
        """Checks a call of one of our operators, and returns what launches it. In a steady step it makes no plan.

        The batch fills in `weights`, `grads`, `masters`, `steps`, `lr`, `maximize` and the controls. A float or a tuple
        of floats may stand for a tensor, and for a list of one-element tensors. It is then read on the device.
        """
        spec = specs()[operator]
        known = {
            "weights": self.weights,
            "grads": self.grads,
            "masters": self.state.get(MASTER),
            "steps": self.state.get("step"),
            "lr": self.lr,
            "first_element": self.first_element,
            "maximize": bool(self.options.get("maximize")),
            **self.controls,
        }
        defaults = _defaults(spec)
        values = defaults | {name: value for name, value in known.items() if name in defaults} | given
        if unknown := list(values)[len(defaults) :]:
            raise TypeError(f"{operator} has no parameter {', '.join(unknown)}")
        return self._prepare(operator, spec, values, elementwise=self.cache.elementwise)

    def add_to_norm(self, accumulate: bool) -> Launch:
        values = {"tensors": self.grads, "sums": self.norm_sums, "accumulate": accumulate}
        spec = specs()["multi_norm"]
        return self._prepare(("norm", accumulate), spec, values, elementwise=True, later={"accumulate": True})

    def buffer(self, name: str, size: int | None = None) -> Buffer:
        """Returns float32 numbers on the device that one stage leaves for another. By default, one a parameter."""
        buffers = self.cache.buffers
        if name not in buffers:
            buffers[name] = Buffer(self.cache.device, size or len(self.cache.names))
        return buffers[name]

    def _prepare(self, name: Hashable, spec: Spec, values: dict[str, Any], **how: Any) -> Launch:
        cache, key = self.cache, (name, self._calls_so_far.get(name, 0))
        self._calls_so_far[name] = key[1] + 1
        if key not in cache.numbers:
            cache.numbers[key] = StageNumbers(cache.device, spec, len(cache.names))
        values |= cache.numbers[key].tensors_for(values)
        try:
            # The call is out of the cache until all has gone well, so that an error cannot leave it half rebound.
            call = cache.calls.pop(key, None)
            if call is None or not call.rebind(values):
                call = PreparedCall(spec, values, cache.device, **how)
        except ArgumentError as error:
            raise ArgumentError(self._naming_parameters(str(error), values), error.status) from None
        cache.calls[key] = call
        return functools.partial(call.launch, values)

    def _naming_parameters(self, message: str, values: Mapping[str, Any]) -> str:
        """An operator knows a parameter only as an item of its lists, which may have several items for each."""
        names = self.cache.names

        def reword(item: re.Match[str]) -> str:
            if not isinstance(items := values.get(item[1]), list):
                return item[0]
            name = names[int(item[2]) * len(names) // len(items)]
            if items is self.weights:
                return name
            return f"the gradient of {name}" if items is self.grads else f"{item[1]} of {name}"

        return _LIST_ITEM.sub(reword, message)
