"""Finding devices by name: `cpu`, `sim`, `sim:Ascend910B4`, `npu`."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable

from ascendstep import paths
from ascendstep.errors import ArgumentError, DeviceError
from ascendstep.runtime import npu
from ascendstep.runtime.binding import Library, ffi
from ascendstep.runtime.device import LOCK, Device

INSTRUCTION_SETS = ("portable", "avx2", "avx512")

_devices: dict[str, Device] = {}


def get_device(device: Device | str | None = None) -> Device:
    """The device of that name. Without one: $ASCENDSTEP_DEVICE, else `npu` if there is one, else `cpu`."""
    if isinstance(device, Device):
        return device
    # str() lets a torch.device through.
    name = _default_name() if device is None else str(device)
    if name not in _devices:
        kind, _, variant = name.partition(":")
        if kind not in _OPENERS:
            raise ArgumentError(f"device is {name!r}, but must be cpu, sim, sim:SOC, npu or npu:INDEX")
        with LOCK:
            _devices[name] = _OPENERS[kind](variant)
    return _devices[name]


def supported_instruction_sets() -> tuple[str, ...]:
    """The builds of device `cpu` that this machine can run, the fastest last."""
    best = ffi.string(_library("cpu_portable").ascendstepCpuInstructionSet()).decode()
    return INSTRUCTION_SETS[: INSTRUCTION_SETS.index(best) + 1]


def prefetcher(addresses: list[int]) -> Callable[[], None]:
    """Returns what brings these addresses of the host into its cache. They need not stay valid."""
    array = ffi.new("uintptr_t[]", addresses)
    return functools.partial(_library("cpu_portable").ascendstepPrefetch, array, len(array))


def _default_name() -> str:
    return os.environ.get("ASCENDSTEP_DEVICE") or ("npu" if npu.available() else "cpu")


@functools.cache
def _library(name: str) -> Library:
    return Library([paths.LIB / f"libascendstep_{name}.so"])


@functools.cache
def _device(kind: str, library: Library, index: int) -> Device:
    return Device(kind, library, index)


def _open_cpu(variant: str) -> Device:
    supported = supported_instruction_sets()
    if variant in ("", "0"):
        variant = supported[-1]
    if variant not in supported:
        raise DeviceError(f"there is no device cpu:{variant}: this machine runs {', '.join(supported)}")
    device = _device("cpu", _library(f"cpu_{variant}"), 0)
    device.name = "cpu" if variant == supported[-1] else f"cpu:{variant}"
    return device


def _open_sim(variant: str) -> Device:
    library = _library("sim")
    index = ffi.new("int32_t*")
    if variant and library.ascendstepSimGetDevice(variant.encode(), index) != 0:
        raise DeviceError(f"there is no device sim:{variant}: {ffi.string(library.aclGetRecentErrMsg()).decode()}")
    device = _device("sim", library, index[0])
    device.name = f"sim:{variant}" if index[0] else "sim"
    return device


_OPENERS: dict[str, Callable[[str], Device]] = {"cpu": _open_cpu, "sim": _open_sim, "npu": npu.open_npu}
