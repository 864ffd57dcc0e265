"""Which releases of torch and torch_npu we support, and what differs between them. Importing this imports no torch."""

from __future__ import annotations

import re
from collections.abc import Callable
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

from ascendstep.errors import DeviceError

OLDEST = (2, 7, 1)

_Class = TypeVar("_Class", bound=type)
# torch 2.13 calls these methods of a process group by new names.
_NEWER_COLLECTIVE_NAMES = {
    "_allgather_base": "all_gather_single",
    "allgather_into_tensor_coalesced": "all_gather_single_coalesced",
    "_reduce_scatter_base": "reduce_scatter_single",
    "reduce_scatter_tensor_coalesced": "reduce_scatter_single_coalesced",
    "alltoall_base": "all_to_all_single",
}


def release(version: str) -> tuple[int, ...]:
    """Returns the numbers at the start of a version, such as (2, 7, 1) for 2.7.1.post8 or 2.7.1+cpu."""
    return tuple(int(number) for number in re.split(r"[^\d.]", version)[0].split(".") if number)


def require_supported(package: str, version: str) -> None:
    if release(version) < OLDEST:
        raise DeviceError(f"ascendstep needs {package} {_text(OLDEST)} or newer, but {version} is installed")


def require_pair(torch_version: str, torch_npu_version: str) -> None:
    """Raises unless torch_npu is supported and was built for this torch."""
    require_supported("torch_npu", torch_npu_version)
    wanted = release(torch_npu_version)
    if wanted != release(torch_version):
        raise DeviceError(
            f"torch_npu {torch_npu_version} needs torch {_text(wanted)}, but torch {torch_version} is installed. "
            f"Run `pip install torch=={_text(wanted)}`."
        )


def require_loadable_build() -> None:
    """Raises if importing torch_npu would abort, as newer ones do on registering allocator options that CUDA's has."""
    torch, torch_npu = metadata.distribution("torch"), metadata.distribution("torch_npu")
    cuda = Path(str(torch.locate_file("torch/lib/libc10_cuda.so")))
    npu = Path(str(torch_npu.locate_file("torch_npu/lib/libtorch_npu.so")))
    # Version numbers do not tell: 2.10.0.post7 registers them, and 2.12.0 does not.
    if cuda.exists() and b"Duplicated key" in npu.read_bytes():
        raise DeviceError(
            f"torch_npu {torch_npu.version} cannot load beside a CUDA build of torch. Run `pip install "
            f"torch=={_text(release(torch.version))}+cpu --index-url https://download.pytorch.org/whl/cpu`."
        )


def replace_kernel(library: Any, name: str, kernel: Callable[..., Any], key: str) -> None:
    """Registers a kernel, even over one that was registered from Python."""
    import torch

    if release(torch.__version__) >= (2, 8):
        library.impl(name, kernel, key, allow_override=True)
    else:
        torch.library._impls.discard(f"{name.replace('::', '/')}/{key}")
        library.impl(name, kernel, key)


def with_newer_collective_names(process_group: _Class) -> _Class:
    for old, new in _NEWER_COLLECTIVE_NAMES.items():
        setattr(process_group, new, getattr(process_group, old))
    return process_group


def _text(numbers: tuple[int, ...]) -> str:
    return ".".join(map(str, numbers))
