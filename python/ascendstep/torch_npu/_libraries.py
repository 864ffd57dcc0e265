"""The libraries that stand in for CANN's."""

from __future__ import annotations

import functools
import os
from pathlib import Path
from typing import Any

import cffi

from ascendstep import paths
from ascendstep.errors import DeviceError
from ascendstep.torch_npu._cards import only_visible_cards

_FOLDER = paths.TOOLKIT / "lib64"
_SIMULATOR = _FOLDER / "libascendstep_toolkit.so"

_ffi = cffi.FFI()
_ffi.cdef(
    """
    const char* ascendstepLaunchCounts(void);
    const char* aclGetRecentErrMsg(void);
    const char* aclrtGetSocName(void);
    """
)


def loaded() -> bool:
    return _is_loaded(_SIMULATOR.name)


def _check() -> None:
    """Raises if the libraries are missing, or would hide a real CANN."""
    if not _SIMULATOR.is_file():
        raise DeviceError(f"this build of ascendstep cannot simulate torch_npu: there is no {_SIMULATOR}")
    home = os.environ.get("ASCEND_HOME_PATH")
    if home and Path(home).resolve() != paths.TOOLKIT.resolve():
        raise DeviceError(
            f"this shell is set up for the CANN in {home}, which the simulator would hide. To use that CANN, run the "
            "program with plain `python`. To simulate, use a shell that has not sourced its set_env.sh."
        )
    if _is_loaded("libascendcl.so") and not loaded():
        raise DeviceError("this process has already loaded a real CANN, so it cannot simulate one")


@functools.cache
def load() -> Any:
    """Opens each library by path, so that torch_npu finds it by name. Returns the simulator behind them."""
    _check()
    flags = os.RTLD_NOW | os.RTLD_LOCAL | os.RTLD_NODELETE
    for library in sorted(_FOLDER.glob("*.so")):
        _ffi.dlopen(str(library), flags)
    simulator: Any = _ffi.dlopen(str(_SIMULATOR), flags)
    # Given a bad ASCENDSTEP_SIM_* variable, torch_npu would only say that there is no device.
    with only_visible_cards() as count:
        if not simulator.aclrtGetSocName() and count != 0:
            raise DeviceError(_text(simulator.aclGetRecentErrMsg()).partition(": ")[2])
    return simulator


def launch_counts() -> dict[str, int]:
    """How often each operator of the simulator was launched, by its type."""
    lines = _text(load().ascendstepLaunchCounts()).splitlines() if loaded() else []
    return {name: int(count) for name, count in map(str.split, lines)}


def _text(pointer: Any) -> str:
    return os.fsdecode(_ffi.string(pointer))


def _is_loaded(library: str) -> bool:
    # RTLD_NOLOAD would say too, but it fails with no message, and cffi crashes on that.
    return os.fsencode(f"/{library}") in Path("/proc/self/maps").read_bytes()
