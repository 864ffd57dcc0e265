"""Plans calls of operators on lists, and keeps each plan for as long as its tensors stay where they are."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

import numpy as np

from ascendstep.dtypes import as_dtype
from ascendstep.launch.call import run
from ascendstep.launch.standing import StandingCall
from ascendstep.runtime.device import Device
from ascendstep.runtime.memory import Memory, address_of
from ascendstep.runtime.tensor import Tensor
from ascendstep.spec import MAX_LIST_LENGTH, Spec, specs

Launch = Callable[[], None]
# An address, a shape and a dtype.
_Place = tuple[int, Any, Any]


class Launcher:
    """The caller has checked that the tensors are on `device` or on the host. Plans hold addresses, and no tensor."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self._calls: dict[Hashable, tuple[object, StandingCall]] = {}

    def prepare(self, operator: str, values: Mapping[str, Any], later: Mapping[str, Any] | None = None) -> list[Launch]:
        """As `ops.call.run`, but returns the launches. Every list in `values` has an item for each of the first's."""
        spec = specs()[operator]
        by_dtype: dict[Any, list[int]] = {}
        for position, leader in enumerate(values[spec.tensors[0].python]):
            by_dtype.setdefault(leader.dtype, []).append(position)
        launches: list[Launch] = []
        for positions in by_dtype.values():
            for start in range(0, len(positions), MAX_LIST_LENGTH):
                chosen = positions[start : start + MAX_LIST_LENGTH]
                part = {name: _items(value, chosen) for name, value in values.items()}
                launches.append(self._prepare_one(spec, len(launches), part | dict(later or {}) if launches else part))
        return launches

    def forget(self) -> None:
        """Frees the plans and their workspaces."""
        self._calls.clear()

    def _prepare_one(self, spec: Spec, index: int, values: Mapping[str, Any]) -> Launch:
        tensors = {p.python: _as_list(values[p.python]) for p in spec.tensors}
        places = {name: list(map(self._place, items)) for name, items in tensors.items()}
        if any(None in items for items in places.values()):
            return functools.partial(run, spec, values, self.device, None)
        known, call = self._calls.get((spec, index), (None, None))
        if call is None or known != places:
            views = {p.python: self._views(places[p.python], p.type == "tensors") for p in spec.tensors}
            call = StandingCall(self.device, spec, views)
            self._calls[spec, index] = places, call
        call.plan({name: value for name, value in values.items() if name not in tensors})
        return functools.partial(self._launch, call, tensors)

    def _launch(self, call: StandingCall, tensors: Mapping[str, Sequence[Any]]) -> None:
        call.launch()
        if not self.device.shares_host_memory:
            # torch's allocator waits for the stream by itself.
            ours = [item.memory for items in tensors.values() for item in items if isinstance(item, Tensor)]
            self.device.default_stream.keep_memory(ours)

    def _place(self, tensor: Any) -> _Place | None:
        """None if a kernel needs a copy."""
        if isinstance(tensor, Tensor):
            return (tensor.address, tensor.shape, tensor.dtype) if tensor.is_contiguous else None
        if isinstance(tensor, np.ndarray):
            is_plain = tensor.flags.c_contiguous and tensor.flags.aligned and tensor.dtype.isnative
            usable = self.device.shares_host_memory and is_plain
            return (address_of(tensor), tensor.shape, tensor.dtype) if usable else None
        is_plain = tensor.is_contiguous() and tensor.data_ptr() % tensor.itemsize == 0
        usable = tensor.is_cpu == self.device.shares_host_memory and is_plain
        return (tensor.data_ptr(), tensor.shape, tensor.dtype) if usable else None

    def _views(self, places: Sequence[Any], is_list: bool) -> Any:
        views = []
        for address, shape, dtype in places:
            element = as_dtype(dtype)
            views.append(
                Tensor(Memory(self.device, address, math.prod(shape) * element.itemsize), tuple(shape), element)
            )
        return None if not views else views if is_list else views[0]


def _items(value: Any, positions: Sequence[int]) -> Any:
    """A list of masters holds None for float32 weights."""
    if not isinstance(value, list):
        return value
    return None if value[positions[0]] is None else [value[position] for position in positions]


def _as_list(value: Any) -> list[Any]:
    return [] if value is None else value if isinstance(value, list) else [value]
