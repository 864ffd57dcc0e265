"""The training step for Ascend NPUs: optimizers, dropout and schedules, on a chip, a simulator or a CPU."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from ascendstep.errors import ArgumentError, BuildError, DeviceError, Error, KernelError, OutOfMemoryError

if TYPE_CHECKING:
    from ascendstep.runtime.device import Device
    from ascendstep.runtime.devices import get_device
    from ascendstep.runtime.streams import Event, Stream
    from ascendstep.runtime.tensor import Tensor, empty, to_device

__all__ = [
    "ArgumentError",
    "BuildError",
    "Device",
    "DeviceError",
    "Error",
    "Event",
    "KernelError",
    "OutOfMemoryError",
    "Stream",
    "Tensor",
    "empty",
    "get_device",
    "to_device",
]

# These load on first use: the build imports this package, for its generator, before there is anything to load.
_HOMES = {
    "Device": "device",
    "get_device": "devices",
    "Event": "streams",
    "Stream": "streams",
    "Tensor": "tensor",
    "empty": "tensor",
    "to_device": "tensor",
}
_MODULES = ("aclnn", "golden", "ops", "optim", "schedules", "testing")


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(importlib.import_module(f"{__name__}.runtime.{_HOMES[name]}"), name)
    if name in _MODULES:
        return importlib.import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
