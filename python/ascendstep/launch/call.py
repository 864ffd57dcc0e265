"""Runs an operator once, through the prepared call that an earlier one with the same layouts has left."""

from __future__ import annotations

import functools
import os
import threading
from collections.abc import Hashable, Mapping
from typing import Any, Literal

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.layouts import READERS, UnknownLayoutError
from ascendstep.launch.pair import vendor_pair
from ascendstep.launch.placement import place as place
from ascendstep.launch.prepared import PreparedCall
from ascendstep.launch.slots import with_lists
from ascendstep.runtime.device import Device
from ascendstep.runtime.streams import Stream
from ascendstep.spec import Spec

Implementation = Literal["ascendstep", "vendor"]

# A thread keeps calls on about this many tensors in all. Each tensor costs a kilobyte or two of the host's memory.
_MAX_KEPT_TENSORS = 16_384


class _KeptCalls(threading.local):
    def __init__(self) -> None:
        self.calls: dict[Hashable, PreparedCall] = {}
        self._size = 0

    def add(self, key: Hashable, call: PreparedCall) -> None:
        self.drop(key)
        while self.calls and self._size + _weight(call) > _MAX_KEPT_TENSORS:
            self.drop(next(iter(self.calls)))
        self.calls[key] = call
        self._size += _weight(call)

    def drop(self, key: Hashable) -> None:
        if call := self.calls.pop(key, None):
            self._size -= _weight(call)


def _weight(call: PreparedCall) -> int:
    return call.size + 32


_kept = _KeptCalls()


def forget_calls() -> None:
    """Frees the descriptors and executors that this thread has kept."""
    for key in list(_kept.calls):
        _kept.drop(key)


def run(
    spec: Spec,
    values: Mapping[str, Any],
    device: Device | str | None,
    stream: Stream | None,
    implementation: Implementation = "ascendstep",
    later: Mapping[str, Any] | None = None,
) -> None:
    """`values` and `later` are as for `PreparedCall`, but a list of tensors may be any iterable."""
    if implementation not in ("ascendstep", "vendor"):
        raise ArgumentError(
            f'implementation is {implementation!r}, but must be "ascendstep" or "vendor"', PARAM_INVALID
        )
    key, addresses = _read(spec, values, device, stream) if implementation == "ascendstep" else (None, [])
    call = _kept.calls.get(key)
    if call is None or not call.update(addresses, values):
        values = with_lists(spec, values)
        pair_on = functools.partial(vendor_pair, spec=spec) if implementation == "vendor" else None
        call = PreparedCall(spec, values, device, stream, later=later, pair_on=pair_on)
        if key is not None:
            _kept.add(key, call)
    call.launch(values, stream)
    call.mark_written(values)


def _read(spec: Spec, values: Mapping[str, Any], device: object, stream: object) -> tuple[Hashable, list[int]]:
    """All that a prepared call depends on, or None if there is no cheap way to tell; and the tensors' addresses."""
    if device is None:
        device = (os.environ.get("ASCENDSTEP_DEVICE"), getattr(stream, "device", None))
    key: list[Hashable] = [spec, device if type(device) in (tuple, Device) else str(device)]
    addresses = []
    try:
        for parameter in spec.tensors:
            value = values[parameter.python]
            kind = type(value)
            if kind is float or value is None:
                key.append(value is None)
                addresses.append(0)
            elif parameter.type == "tensor":
                layout, address = READERS[kind](value)
                key.append(layout)
                addresses.append(address)
            elif kind is list or kind is tuple:
                key.append(len(value))
                for item in value:
                    layout, address = READERS[type(item)](item)
                    key.append(layout)
                    addresses.append(address)
            else:
                return None, []
    except UnknownLayoutError:
        return None, []
    return tuple(key), addresses
