"""A call that is checked and planned once, and launched again and again while its tensors move."""

from __future__ import annotations

import sys
import weakref
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.aliasing import bounds_of, check_aliasing
from ascendstep.launch.attributes import attribute_reader
from ascendstep.launch.grouping import groups
from ascendstep.launch.layouts import ListLayout, ReadList, UnknownLayoutError
from ascendstep.launch.pair import Pair, our_pair
from ascendstep.launch.placement import choose_stream, place
from ascendstep.launch.plan import Plan
from ascendstep.launch.slots import Slot, Taken, flatten, take
from ascendstep.launch.staging import Copies, Numbers
from ascendstep.runtime.binding import ffi
from ascendstep.runtime.device import Device
from ascendstep.runtime.memory import address_of
from ascendstep.runtime.streams import Stream
from ascendstep.runtime.tensor import Tensor
from ascendstep.runtime.torch_arrays import is_torch
from ascendstep.spec import Parameter, Signature, Spec


class PreparedCall:
    """One call of an operator, on any device and any kinds of tensor, as one launch or several.

    Making one checks everything and changes nothing. It keeps layouts and addresses, and never a tensor, so `launch`
    takes the values again. `values` go by the parameters' Python names, with a list or tuple for a list of tensors. A
    number may stand for an input tensor of one element, and may change without a new plan.

    later: Replaces attributes in every launch after the first.
    elementwise: The leading list and the lists like it are treated alike element by element. They are then passed with
        one dimension, and a torch tensor that is dense in another order, such as channels_last, needs no copy.
    pair_on: Gives the C functions on a device, if they are not ours. Those are planned anew for every launch, since
        not all of CANN's executors can be repeated.
    """

    _given: list[int]

    def __init__(
        self,
        signature: Signature,
        values: Mapping[str, Any],
        device: Device | str | None = None,
        stream: Stream | None = None,
        *,
        later: Mapping[str, Any] | None = None,
        elementwise: bool = False,
        pair_on: Callable[[Device], Pair] | None = None,
    ) -> None:
        self._signature, self._later, self._has_spec = signature, later or {}, isinstance(signature, Spec)
        self._indices, taken, numbers = take(signature, values)
        self._read_attributes = attribute_reader(signature, self._indices)
        self._attributes = self._read_attributes(values)
        self._check_outputs(taken)
        operands = [operand for pair in taken.values() for operand in pair]
        self.device, _ = place(operands, device, stream)
        self._pair = pair_on(self.device) if pair_on else our_pair(self.device, signature)
        self._needs_default_stream = any(operand.needs_default_stream for operand in operands)
        if elementwise:
            flatten(signature, taken)
        self._choose_copies(taken)
        self._slots = list(taken)
        self._copied = [slot for slot in taken if slot.copied]
        # The stream must keep our own tensors alive. torch's allocator waits for it by itself.
        self._kept = [slot for slot, (_, out) in taken.items() if isinstance(out.value, Tensor) and not slot.copied]
        self._marked = [slot for slot, (_, out) in taken.items() if slot.parameter.is_output and is_torch(out.value)]
        dtypes = dict.fromkeys(slot.dtype for slot in numbers)
        self._numbers = [Numbers([slot for slot in numbers if slot.dtype == dtype], self.device) for dtype in dtypes]
        self._plans = self._group([*taken, *numbers], values)
        self.size = sum(map(len, self._indices.values()))
        """How many tensors and numbers it takes."""
        if not self._pair.foreign:
            self._describe(taken, values)
            self._plan(self._attributes)

    def rebind(self, values: Mapping[str, Any]) -> bool:
        """Takes any of the values anew. A tensor that has only moved costs no new plan, and a new attribute does.

        Returns False unless each tensor has the layout that it had, and is clear of the outputs. This call can then
        not be launched any more: prepare another, which will say what is wrong, if anything is.
        """
        moved = False
        for name, value in values.items():
            if (indices := self._indices.get(name)) and not (value is None and name in self._absent):
                # A device tensor never moves, so one that was seen last time need not be read.
                if type(value) is Tensor and (seen := self._last_tensors.get(name)) and seen() is value:
                    continue
                layout = self._layouts[name]
                found = layout.addresses_if_alike(_as_items(value)) if layout else None
                if found is None:
                    self._usable = False
                    return False
                self._last_tensors[name] = weakref.ref(value) if type(value) is Tensor else None
                # A `ReadList` that has not moved gives the very same list again, which saves comparing.
                if found is not self._last_found.get(name):
                    self._last_found[name], span = found, slice(indices.start, indices.stop)
                    if found != self._given[span]:
                        self._addresses[span] = self._given[span] = found
                        moved = True
        return self._follow(moved, {**self._attributes, **values})

    def update(self, addresses: list[int], values: Mapping[str, Any]) -> bool:
        """`rebind` for a caller who has compared all the layouts, and gives an address for every item in order."""
        if moved := addresses != self._given:
            self._addresses[0 : self.size] = self._given = addresses
            self._last_found.clear()
            self._last_tensors.clear()
        return self._follow(moved, values)

    def _follow(self, moved: bool, values: Mapping[str, Any]) -> bool:
        if moved:
            self._moved = True
            self._usable &= self._pair.library.ascendstepCheckAddresses(*self._extents, self._addresses)
        if self._usable and (attributes := self._read_attributes(values)) != self._planned:
            self._plan(attributes)
        return self._usable

    def launch(self, values: Mapping[str, Any], stream: Stream | None = None) -> None:
        """Enqueues the kernels. `values` hold all the tensors that it was last given, and the numbers of today."""
        stream = choose_stream(self.device, stream, self._needs_default_stream)
        for numbers in self._numbers:
            numbers.write(values)
        if self._pair.foreign or self._copied or not self.device.shares_host_memory:
            self._launch_staged(values, stream)
        else:
            self._launch_plans(stream)

    def mark_written(self, values: Mapping[str, Any]) -> None:
        """Tells autograd which of torch's tensors a launch has changed."""
        if self._marked:
            sys.modules["torch"].autograd.graph.increment_version([slot.out(values) for slot in self._marked])

    def _check_outputs(self, taken: Taken) -> None:
        uses = [(out, slot.parameter.is_output, slot.position) for slot, (_, out) in taken.items()]
        if self._has_spec:
            check_aliasing(uses)
            return
        # Which tensors may overlap is the operator's own business.
        for operand, written, _ in uses:
            if written and not operand.footprint().flags.writeable:
                raise ArgumentError(f"{operand.name} is read-only, but is an output", PARAM_INVALID)

    def _choose_copies(self, taken: Taken) -> None:
        for slot, (source, out) in taken.items():
            # Without a spec a device tensor goes as it is, strides and all.
            tensor = out.in_place(self.device, slot.parameter.access if self._has_spec else "read")
            if tensor is None or source is not out:
                slot.copied = True
            elif not tensor.is_contiguous:
                if tensor.shape == slot.shape:
                    slot.strides = tensor.strides
                else:
                    slot.copied = True

    def _group(self, slots: Sequence[Slot], values: Mapping[str, Any]) -> list[Plan]:
        signature, leader = self._signature, self._signature.leader
        table: dict[Parameter, dict[int, Slot]] = {}
        for slot in slots:
            table.setdefault(slot.parameter, {})[slot.position] = slot
        if leader is None or leader.type != "tensors" or values[leader.python] is None:
            given = [parameter for parameter in signature.tensors if values[parameter.python] is not None]
            return [Plan(signature, self._pair, {p: list(table.get(p, {}).values()) for p in given}, [0])]
        plans = []
        for positions in groups(signature, slots):
            # All launches share a single tensor. A launch of float32 weights has no masters.
            chosen = {
                parameter: [items[i] for i in (positions if parameter.type == "tensors" else [0]) if i in items]
                for parameter, items in table.items()
            }
            plans.append(Plan(signature, self._pair, {p: items for p, items in chosen.items() if items}, positions))
        return plans

    def _describe(self, taken: Taken, values: Mapping[str, Any]) -> None:
        # The first half holds the caller's addresses, and the second those of the copies and the numbers.
        self._addresses = ffi.new("uint64_t[]", 2 * self.size)
        self._given = [0] * self.size
        self._absent = {name for name in self._indices if values[name] is None}
        self._last_found: dict[str, list[int]] = {}
        self._last_tensors: dict[str, weakref.ref[Tensor] | None] = {}
        self._usable, self._moved = True, False
        extents: tuple[list[Any], list[Any]] = [], []
        twins: dict[Hashable, int] = {}
        for slot, (_, out) in taken.items():
            array = out.footprint()
            if array.size:
                address = self._addresses[slot.index] = self._given[slot.index] = address_of(array)
                begin, end = bounds_of(array)
                twin = twins.setdefault((slot.position, array.shape, array.strides, array.itemsize), len(twins))
                alignment = 1 if slot.copied else array.itemsize
                extents[slot.parameter.is_output].append((slot.index, begin - address, end - address, alignment, twin))
        self._extents: list[Any]
        self._extents = [item for side in extents for item in (ffi.new("AscendstepExtent[]", side), len(side))]
        self._layouts: dict[str, ListLayout | None] = {name: _layout_of(values[name]) for name in self._indices}
        if self.device.shares_host_memory:
            for numbers in self._numbers:
                self._bind(numbers.in_place)
        in_place = {slot for slot in taken if not slot.copied}
        for plan in self._plans:
            plan.describe(self._addresses, lambda slot: slot.index if slot in in_place else self.size + slot.index)

    def _plan(self, attributes: dict[str, Any]) -> None:
        # A refusal must not leave half the launches with other attributes than the rest.
        self._planned: dict[str, Any] | None = None
        for index, plan in enumerate(self._plans):
            plan.plan({**attributes, **self._later} if index else attributes)
        self._planned = self._attributes = attributes

    def _bind(self, tensors: Mapping[Slot, Tensor]) -> None:
        for slot, tensor in tensors.items():
            self._addresses[self.size + slot.index] = tensor.address
        self._moved |= bool(tensors)

    def _launch_plans(self, stream: Stream) -> None:
        assert self._usable and self._planned is not None, "this call was refused"
        if self._moved:
            for plan in self._plans:
                plan.rebind()
            self._moved = False
        for plan in self._plans:
            plan.executor[0].launch(stream)

    def _launch_staged(self, values: Mapping[str, Any], stream: Stream) -> None:
        copies = Copies(self._copied, values, self.device, trusts_access=self._has_spec)
        staged = dict(copies.tensors)
        for numbers in self._numbers:
            if not self.device.shares_host_memory:
                staged |= numbers.upload(stream)
            elif self._pair.foreign:
                staged |= numbers.in_place
        if self._pair.foreign:
            in_place = [slot for slot in self._slots if not slot.copied]
            tensors: dict[Slot, Any]
            tensors = {slot: slot.operands(values)[1].in_place(self.device, "read") for slot in in_place} | staged
            for executor in [plan.plan_once(tensors, self._attributes) for plan in self._plans]:
                executor.launch(stream)
        else:
            try:
                self._bind(staged)
                self._launch_plans(stream)
            finally:
                # The next plan must not be checked against memory that has been freed.
                for slot in staged:
                    self._addresses[self.size + slot.index] = 0
                kept = [slot.out(values) for slot in self._kept]
                stream.keep_memory([tensor.memory for tensor in (*kept, *staged.values())])
        copies.copy_back()


def _as_items(value: Any) -> Sequence[Any]:
    return value if type(value) in (list, tuple, ReadList) else [value]


def _layout_of(value: Any) -> ListLayout | None:
    try:
        return ListLayout(_as_items(value))
    except UnknownLayoutError:
        return None
