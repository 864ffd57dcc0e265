"""One launch of a prepared call: its descriptors, its executor, and the table that rebinds them."""

from __future__ import annotations

import re
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from ascendstep.errors import ArgumentError
from ascendstep.launch.arguments import Arguments
from ascendstep.launch.pair import Executor, Pair
from ascendstep.launch.slots import Slot
from ascendstep.runtime.binding import ffi
from ascendstep.runtime.tensor import Tensor
from ascendstep.spec import Parameter, Signature


class Plan:
    """`slots` are the tensors of this launch, and `positions` their places in the caller's lists."""

    def __init__(
        self, signature: Signature, pair: Pair, slots: Mapping[Parameter, Sequence[Slot]], positions: Sequence[int]
    ) -> None:
        self._signature, self._pair, self._slots, self._positions = signature, pair, slots, positions
        # This list holds at most one, so that the finalizer can free the executor before its descriptors.
        self.executor: list[Executor] = []

    def plan_once(self, tensors: Mapping[Slot, Tensor], attributes: Mapping[str, Any]) -> Executor:
        """Makes an executor for one launch."""
        return self._phase_one(self._tensors(tensors.__getitem__), attributes)

    def describe(self, addresses: Any, bound: Callable[[Slot], int]) -> None:
        """Makes descriptors that last. `bound` gives the index in `addresses` of what the kernel sees."""
        device = self._pair.device
        arguments = Arguments(device)
        weakref.finalize(self, _free, self.executor, arguments).atexit = False
        self._descriptors = {
            p: arguments.convert("aclTensorList *" if p.type == "tensors" else "aclTensor *", p.name, value)
            for p, value in self._tensors(lambda slot: slot.view(device, addresses[bound(slot)])).items()
        }
        arguments.tensors.clear()
        bindings = []
        for is_output, side in enumerate((self._signature.inputs, self._signature.outputs)):
            # A list is found by its place among the parameters, and a single tensor by its place among all tensors.
            count = 0
            for place, parameter in enumerate(side):
                slots = self._slots.get(parameter, ())
                # CANN passes the new address of an updated tensor on to its output.
                for item, slot in enumerate(() if is_output and parameter in self._signature.inputs else slots):
                    where = (place, item) if parameter.type == "tensors" else (count, -1)
                    if 0 not in slot.shape:
                        index = bound(slot)
                        bindings.append((index, addresses[index], self._descriptors[parameter], *where, is_output))
                count += len(slots) or 1
        self._addresses, self._bindings = addresses, ffi.new("AscendstepBinding[]", bindings)

    def plan(self, attributes: Mapping[str, Any]) -> None:
        """Makes a repeatable executor on the lasting descriptors."""
        if self.executor:
            # Phase one checks the descriptors' addresses, so they must be the current ones.
            self.rebind()
        self.executor[:] = [self._phase_one(self._descriptors, attributes).set_repeatable()]

    def rebind(self) -> None:
        """Brings the executor up to date with the call's array of addresses."""
        library, bindings = self._pair.library, self._bindings
        if status := library.ascendstepRebind(self.executor[0].handle, bindings, len(bindings), self._addresses):
            library.check(status, "rebinding an executor")

    def _tensors(self, tensor_of: Callable[[Slot], Tensor]) -> dict[Parameter, Any]:
        return {
            parameter: list(map(tensor_of, slots)) if parameter.type == "tensors" else tensor_of(slots[0])
            for parameter, slots in self._slots.items()
        }

    def _phase_one(self, tensors: Mapping[Parameter, Any], attributes: Mapping[str, Any]) -> Executor:
        arguments = []
        for parameter in self._signature.parameters:
            value = tensors.get(parameter) if parameter.is_tensor else attributes[parameter.python]
            if parameter.one_per and not parameter.is_tensor and value is not None:
                value = [value[position] for position in self._positions]
            arguments.append(value)
        try:
            return self._pair.plan(arguments)
        except ArgumentError as error:
            if type(self._signature) is Signature:
                raise
            raise ArgumentError(self._in_python_terms(str(error)), error.status) from None

    def _in_python_terms(self, message: str) -> str:
        """The C pair uses its own names for the arguments, and counts the items of a list within this launch."""
        parameters = {parameter.name: parameter for parameter in self._signature.parameters}

        def rename(match: re.Match[str]) -> str:
            parameter = parameters[match["name"]]
            if match["index"] is None:
                return parameter.python
            index = int(match["index"])
            if parameter.type == "tensors":
                return self._slots[parameter][index].name
            return f"{parameter.python}[{self._positions[index] if parameter.one_per else index}]"

        renamed = re.sub(rf"\b(?P<name>{'|'.join(parameters)})\b(\[(?P<index>\d+)\])?", rename, message)
        return renamed.replace(" is null", " is None")


def _free(executor: list[Executor], arguments: Arguments) -> None:
    executor.clear()
    arguments.destroy()
