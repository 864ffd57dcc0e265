"""A call that is planned once and launched again and again, while its attributes change and its tensors move."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

from ascendstep.launch.arguments import Arguments
from ascendstep.launch.pair import Executor, our_pair
from ascendstep.runtime.binding import Library
from ascendstep.runtime.device import Device
from ascendstep.spec import Spec


class StandingCall:
    """`tensors` go by the Python names of the spec's tensor parameters. Call `plan` before each `launch`."""

    def __init__(self, device: Device, spec: Spec, tensors: Mapping[str, Any]) -> None:
        self._pair, self._spec = our_pair(device, spec), spec
        self._inputs = [parameter.python for parameter in spec.tensors if parameter.access != "write"]
        self._arguments = Arguments(device)
        # A list of at most one, so that the finalizer can free the executor before its descriptors.
        self._executor: list[Executor] = []
        weakref.finalize(self, _free, self._executor, self._arguments).atexit = False
        self._descriptors = {
            p.python: self._arguments.convert(f"aclTensor{'List' * (p.type == 'tensors')} *", p.name, tensors[p.python])
            for p in spec.tensors
        }
        self._attributes: Mapping[str, Any] | None = None

    def plan(self, attributes: Mapping[str, Any]) -> None:
        """Runs phase one again if these numbers are not the last ones. The tensors keep their descriptors."""
        if attributes != self._attributes:
            values = {**attributes, **self._descriptors}
            described = [values[parameter.python] for parameter in self._spec.parameters]
            self._executor[:] = [self._pair.plan(described).set_repeatable()]
            self._attributes = attributes

    def move(self, name: str, old: Sequence[int], new: Sequence[int]) -> None:
        """Gives the tensors of an input list other addresses. Each must have started at offset 0 of its memory."""
        library = self._pair.device.library
        rebind, handle = _rebinder(library), self._executor[0].handle
        position, descriptor = self._inputs.index(name), self._descriptors[name]
        for index, (before, address) in enumerate(zip(old, new, strict=True)):
            if address != before and (status := rebind(handle, position, index, descriptor, address)):
                library.check(status, "aclSetDynamicInputTensorAddr")

    def launch(self) -> None:
        """On the device's default stream. The caller keeps the tensors' memory alive."""
        self._executor[0].launch()


def _free(executor: list[Executor], arguments: Arguments) -> None:
    executor.clear()
    arguments.destroy()


@functools.cache
def _rebinder(library: Library) -> Any:
    # The address is declared as an integer, which saves a cast for each tensor.
    parameters = ["aclOpExecutor*", "size_t", "size_t", "aclTensorList*", "uintptr_t"]
    return library.function("aclSetDynamicInputTensorAddr", parameters)
