"""Steps NPU parameters whose state is on the host, with any elementwise rule.

The card takes the norm. Weights and gradients then come over a load at a time, into the two halves of a pinned buffer
in turn. While device `cpu` updates one half, the card's stream sends the other back and fills it again.
"""

from __future__ import annotations

import dataclasses
import weakref
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import torch

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.aliasing import check_aliasing
from ascendstep.launch.arguments import as_bool
from ascendstep.launch.operands import as_operand
from ascendstep.optim._batch import Batch, BatchCache, Launch
from ascendstep.optim._rule import Options, Rule, Slot
from ascendstep.runtime.devices import get_device
from ascendstep.spec import GROUP_LENGTH, group_count
from ascendstep.torch.partition import TorchBatch

# The size of each half of a card's buffer. Shorter loads cost more Python, and longer ones overlap less.
LOAD_BYTES = 64 << 20


def check_offload(options: Options, rule: Rule) -> None:
    if "offload" in options and as_bool("offload", options["offload"]) and rule.needs_whole_parameters:
        raise ArgumentError("offload is True, but only an elementwise update can be offloaded", PARAM_INVALID)


def on_host(slots: Mapping[str, Slot]) -> Mapping[str, Slot]:
    return {name: dataclasses.replace(slot, on_host=True) for name, slot in slots.items()}


class Offloader:
    """Holds the pinned buffers and the plans of the loads, and none of the user's tensors."""

    def __init__(self) -> None:
        self._buffers: dict[torch.device, _PinnedBuffer] = {}
        self._caches: weakref.WeakKeyDictionary[BatchCache, dict[Hashable, BatchCache]] = weakref.WeakKeyDictionary()
        self._checked: weakref.WeakKeyDictionary[BatchCache, object] = weakref.WeakKeyDictionary()

    def stages(self, rule: Rule, batches: Sequence[TorchBatch]) -> Iterator[Launch]:
        """`rule.stages`, for batches of which any may be offloaded."""
        yield from rule.stages([batch for batch in batches if not _is_offloaded(batch)])
        for batch in filter(_is_offloaded, batches):
            self._check_weights(batch)
            if batch.place not in self._buffers:
                self._buffers[batch.place] = _PinnedBuffer(batch.place)
            step = _OffloadedStep(rule, batch, self._buffers[batch.place], self._caches.get(batch.cache, {}))
            self._caches[batch.cache] = step.caches
            yield step.run

    def _check_weights(self, batch: TorchBatch) -> None:
        """The kernels see only copies, and so cannot refuse weights that overlap."""
        weights: Any = batch.weights
        if self._checked.get(batch.cache) != (whereabouts := (weights.layouts, weights.addresses)):
            operands = map(as_operand, batch.cache.names, weights)
            check_aliasing([(operand, True, position) for position, operand in enumerate(operands)])
            self._checked[batch.cache] = whereabouts


def _is_offloaded(batch: TorchBatch) -> bool:
    return bool(batch.options.get("offload")) and batch.place.type != "cpu"


class _PinnedBuffer:
    def __init__(self, place: torch.device) -> None:
        self.halves = [torch.empty(LOAD_BYTES, dtype=torch.uint8, device="cpu", pin_memory=True) for _ in range(2)]
        self.free: Any = torch.get_device_module(place).Event()
        """Follows the last copy out of the buffer, for a later step on another stream."""


class _Piece(NamedTuple):
    """Elements of the batch's parameter at `position`, in the order of its memory."""

    position: int
    start: int
    stop: int


class _Load(NamedTuple):
    """`weights` and `grads` are the pieces' places in the pinned buffer."""

    pieces: Sequence[_Piece]
    weights: list[torch.Tensor]
    grads: list[torch.Tensor]
    launches: list[Launch]


class _Flat:
    """A tensor with one dimension, in the order of its weight's memory. One with gaps goes through a copy."""

    def __init__(self, tensor: torch.Tensor, weight: torch.Tensor) -> None:
        self._original = tensor.detach()
        if not weight.is_contiguous():
            self._original = self._original.permute(sorted(range(weight.dim()), key=weight.stride, reverse=True))
        self.elements = self._original.contiguous().view(-1)

    def copy_back(self) -> None:
        if not self._original.is_contiguous():
            self._original.copy_(self.elements.view(self._original.shape))


class _OffloadedStep:
    """One batch's step. Making it checks every call and changes nothing."""

    def __init__(
        self, rule: Rule, batch: TorchBatch, buffer: _PinnedBuffer, caches: Mapping[Hashable, BatchCache]
    ) -> None:
        self._batch, self._buffer = batch, buffer
        self._controls: list[tuple[torch.Tensor, torch.Tensor]] = []
        self._flat_state: list[_Flat] = []
        self.caches: dict[Hashable, BatchCache] = {}
        controls = {name: self._on_host(value) for name, value in batch.controls.items()}
        lr = self._on_host(batch.lr)
        state = {name: list(map(self._flatten, tensors, batch.weights)) for name, tensors in batch.state.items()}
        self._loads = []
        for index, pieces in enumerate(_loads_of(batch)):
            key = index, *pieces
            names = [batch.cache.names[piece.position] for piece in pieces]
            cache = self.caches[key] = caches.get(key) or BatchCache(get_device("cpu"), names, elementwise=True)
            weights, grads = _places_in(buffer.halves[index % 2], pieces, batch)
            parts = {name: [self._part(name, state[name][p.position], p) for p in pieces] for name in state}
            load = Batch(cache, batch.options, lr, weights, grads, parts, controls, first_element=pieces[0].start)
            self._loads.append(_Load(pieces, weights, grads, list(rule.stages([load]))))

    def run(self) -> None:
        batch, loads = self._batch, self._loads
        for on_the_host, on_the_card in self._controls:
            on_the_host.copy_(on_the_card)
        weights, grads = (list(map(_Flat, tensors, batch.weights)) for tensors in (batch.weights, batch.grads))
        stream = torch.get_device_module(batch.place).current_stream(batch.place)

        def fetch(load: _Load) -> Any:
            for (position, start, stop), weight, grad in zip(load.pieces, load.weights, load.grads, strict=True):
                weight.copy_(weights[position].elements[start:stop], non_blocking=True)
                grad.copy_(grads[position].elements[start:stop], non_blocking=True)
            return stream.record_event()

        stream.wait_event(self._buffer.free)
        arrivals = list(map(fetch, loads[:2]))
        for index, load in enumerate(loads):
            arrivals.pop(0).synchronize()
            for launch in load.launches:
                launch()
            for (position, start, stop), weight in zip(load.pieces, load.weights, strict=True):
                weights[position].elements[start:stop].copy_(weight, non_blocking=True)
            # The stream's order keeps this from overwriting the half that is still on its way back.
            arrivals += map(fetch, loads[index + 2 : index + 3])
        stream.record_event(self._buffer.free)
        for flat in (*weights, *self._flat_state):
            flat.copy_back()

    def _on_host(self, value: Any) -> Any:
        """Returns a tensor that `run` fills from one on the card, which is not ready before the norm has been taken."""
        if not isinstance(value, torch.Tensor):
            return value
        self._controls.append((torch.empty(value.shape, dtype=value.dtype, device="cpu"), value))
        return self._controls[-1][0]

    def _flatten(self, tensor: torch.Tensor, weight: torch.Tensor) -> torch.Tensor:
        if tensor.shape != weight.shape:
            return tensor.view(-1)
        self._flat_state.append(_Flat(tensor, weight))
        return self._flat_state[-1].elements

    def _part(self, name: str, flat: torch.Tensor, piece: _Piece) -> torch.Tensor:
        """A slot is the step count, or has a number for each element or for each group of them."""
        elements = self._batch.weights[piece.position].numel()
        if name == "step":
            # Every piece advances its count, so only the last gets the real one.
            return flat if piece.stop == elements else flat.clone()
        if flat.numel() == elements:
            return flat[piece.start : piece.stop]
        return flat[piece.start // GROUP_LENGTH : group_count(piece.stop)]


def _room_for(elements: int, tensor: torch.Tensor) -> int:
    """Whole groups keep every tensor of a load aligned."""
    return group_count(elements) * GROUP_LENGTH * tensor.itemsize


def _loads_of(batch: TorchBatch) -> Iterator[list[_Piece]]:
    """Small parameters share a load. One that fills more is cut between groups, and each piece is a load of its own."""
    shared: list[_Piece] = []
    room = LOAD_BYTES
    for position, (weight, grad) in enumerate(zip(batch.weights, batch.grads, strict=True)):
        elements = weight.numel()
        size = _room_for(elements, weight) + _room_for(elements, grad)
        if size > LOAD_BYTES:
            length = LOAD_BYTES // (weight.itemsize + grad.itemsize) // GROUP_LENGTH * GROUP_LENGTH
            for start in range(0, elements, length):
                yield [_Piece(position, start, min(start + length, elements))]
            continue
        if size > room:
            yield shared
            shared, room = [], LOAD_BYTES
        shared.append(_Piece(position, 0, elements))
        room -= size
    if shared:
        yield shared


def _places_in(
    half: torch.Tensor, pieces: Sequence[_Piece], batch: TorchBatch
) -> tuple[list[torch.Tensor], list[torch.Tensor]]:
    places: tuple[list[torch.Tensor], list[torch.Tensor]] = [], []
    offset = 0
    for position, start, stop in pieces:
        for views, tensor in zip(places, (batch.weights[position], batch.grads[position]), strict=True):
            views.append(half[offset : offset + (stop - start) * tensor.itemsize].view(tensor.dtype))
            offset += _room_for(stop - start, tensor)
    return places
