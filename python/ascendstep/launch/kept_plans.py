"""On device `cpu`, a call that comes back with the same tensors at the same addresses runs the executor that it had.

Checking and planning cost ten times as much as a small launch. The other devices plan every call of `ops`: that is how
torch_npu drives CANN, which keeps a cache of its own.
"""

from __future__ import annotations

import os
import sys
import threading
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from ascendstep.launch.call import place
from ascendstep.launch.operands import as_operand
from ascendstep.launch.pair import our_pair
from ascendstep.runtime.binding import ffi
from ascendstep.runtime.device import Device
from ascendstep.runtime.memory import Memory, address_of
from ascendstep.runtime.tensor import Tensor
from ascendstep.runtime.torch_arrays import is_torch
from ascendstep.spec import Spec

_MAX_PLANS = 1024


class KeptPlan:
    """It holds addresses and no tensor, so it keeps nobody's memory alive. Numbers may change from call to call."""

    def __init__(self, spec: Spec, values: Mapping[str, Any], tensors: Mapping[str, Tensor], device: Device) -> None:
        self.dtype = next(iter(tensors.values())).dtype
        self._written = [p.python for p in spec.tensors if p.is_output and is_torch(values[p.python])]
        self._number_names = [p.python for p in spec.tensors if isinstance(values[p.python], float | int)]
        self._numbers = np.empty(len(self._number_names), self.dtype)
        memory = Memory(device, address_of(self._numbers), self._numbers.nbytes)
        numbers = {name: Tensor(memory, (1,), self.dtype, (1,), i) for i, name in enumerate(self._number_names)}
        arguments = {**values, **tensors, **numbers}
        self._executor = our_pair(device, spec).plan([arguments[p.python] for p in spec.parameters]).set_repeatable()

    def launch(self, values: Mapping[str, Any]) -> None:
        self._numbers[:] = [float(values[name]) for name in self._number_names]
        self._executor.launch()
        if self._written:
            sys.modules["torch"].autograd.graph.increment_version([values[name] for name in self._written])


class KeptPlans(threading.local):
    """For one operator without lists, whose attributes are flags and whose tensors have one dtype."""

    def __init__(self) -> None:
        # None stands for a call that was seen once, or that needs copies.
        self._plans: dict[Hashable, KeptPlan | None] = {}

    def find(self, key: Hashable) -> KeptPlan | None:
        return self._plans.get(key)

    def note(self, key: Hashable, spec: Spec, values: Mapping[str, Any], device: Device | str | None) -> None:
        """After a call has passed every check. Only the second such call gets a plan."""
        if key is None:
            return
        if key in self._plans:
            self._plans[key] = _plan(spec, values, device)
            return
        if len(self._plans) >= _MAX_PLANS:
            del self._plans[next(iter(self._plans))]
        self._plans[key] = None


def key_of(values: Mapping[str, Any], device: Device | str | None) -> Hashable:
    """All that the checks and the plan depend on, or None if there is no cheap way to tell."""
    key: list[Hashable] = [os.environ.get("ASCENDSTEP_DEVICE") if device is None else str(device)]
    for value in values.values():
        kind = type(value)
        if kind is float:
            key.append(float)
        elif value is None or kind is bool or kind is int:
            key.append(value)
        elif kind is np.ndarray and (flags := value.flags).c_contiguous:
            key.append((int(ffi.cast("uintptr_t", ffi.from_buffer(value))), value.shape, value.dtype, flags.writeable))
        elif kind is Tensor:
            key.append((value.device, value.address, value.shape, value.dtype, value.strides))
        elif is_torch(value) and value.is_cpu and value.layout is sys.modules["torch"].strided:
            key.append((value.data_ptr(), value.shape, value.dtype, value.is_contiguous() and not value.is_neg()))
        else:
            return None
    return tuple(key)


def _plan(spec: Spec, values: Mapping[str, Any], device: Device | str | None) -> KeptPlan | None:
    given = {p.python: values[p.python] for p in spec.tensors}
    operands = [as_operand(name, value) for name, value in given.items() if not isinstance(value, float | int | None)]
    chosen, _ = place(operands, device, None)
    tensors = {}
    for operand in operands:
        view = operand.in_place(chosen, "update") if chosen.shares_host_memory else None
        if view is None:
            return None
        tensors[operand.name] = Tensor(Memory(chosen, view.address, view.nbytes), view.shape, view.dtype)
    return KeptPlan(spec, values, tensors, chosen)
