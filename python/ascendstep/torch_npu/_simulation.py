"""Puts the simulator in CANN's place, for this process and its children."""

from __future__ import annotations

import functools
import importlib
import os
import sys
from importlib import metadata
from pathlib import Path

from ascendstep import paths
from ascendstep.errors import DeviceError
from ascendstep.runtime.cann.package import SEARCH_PATH, read_package
from ascendstep.runtime.torch_versions import require_loadable_build, require_pair
from ascendstep.torch_npu import _libraries, _placements, _registry

_STARTUP = Path(__file__).parent / "startup"
_ACL_SETTINGS = "TORCH_ACL_INIT_CONFIG_PATH"


def simulate() -> None:
    """Gives torch a simulated device `npu`. Call it before anything imports torch; calling it again does nothing.

    Python processes started later inherit the simulation.
    """
    if "torch" in sys.modules and not _libraries.loaded():
        raise DeviceError(
            "torch was imported before simulate(), which is too early. Call simulate() first (in a notebook, restart "
            "the kernel), or start the program with `ascendstep run`."
        )
    os.environ.update(environment())
    before_torch_npu()
    importlib.import_module("torch_npu")
    after_torch_npu()


def environment() -> dict[str, str]:
    """The variables under which any Python process simulates. Raises if this one could not."""
    check_versions()
    require_loadable_build()
    _libraries.load()
    package = read_package(paths.SIMULATED_PACKAGE)
    assert package
    search_path = [entry for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
    # torch_npu looks for its own file beside torch, and so misses it in an environment that borrows torch.
    acl_settings = metadata.distribution("torch_npu").locate_file("torch_npu/acl_default.json")
    return {
        _ACL_SETTINGS: os.environ.get(_ACL_SETTINGS, str(acl_settings)),
        "ASCEND_HOME_PATH": str(paths.TOOLKIT),
        "ASCEND_OPP_PATH": str(paths.TOOLKIT / "opp"),
        "ASCENDSTEP_PACKAGE": str(package.prefix),
        SEARCH_PATH: ":".join(package.vendor_folders),
        "PYTHONPATH": os.pathsep.join(dict.fromkeys([str(_STARTUP), *search_path])),
        "TORCH_DEVICE_BACKEND_AUTOLOAD": "1",
    }


def before_torch_npu() -> None:
    _libraries.load()


@functools.cache
def after_torch_npu() -> None:
    from ascendstep.torch_npu import _compile, _fallback, _hccl, _routing, _saving

    _fallback.install()
    # torch_npu's aclnn calls reach our kernels by themselves, through libopapi.so.
    _routing.route_legacy_calls()
    _hccl.install()
    _compile.install()
    _saving.install()
    _registry.start()
    _placements.print_at_exit_if_asked()


def check_versions() -> None:
    try:
        torch_npu, torch = metadata.version("torch_npu"), metadata.version("torch")
    except metadata.PackageNotFoundError as error:
        raise DeviceError(f"{error.name} is not installed. docs/torch-npu.md says how to install torch_npu.") from error
    require_pair(torch, torch_npu)
