"""Replaces torch_npu's kernels with Python functions, for the rest of the process."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable
from typing import Any

import torch

from ascendstep.runtime.torch_versions import replace_kernel


def override(name: str, kernel: Callable[..., Any], key: str = "PrivateUse1") -> None:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Warning only once for all operators")
        replace_kernel(_library(name.partition("::")[0]), name, kernel, key)


@functools.cache
def _library(namespace: str) -> Any:
    return torch.library.Library(namespace, "IMPL")  # type: ignore[no-untyped-call]
