"""Where a parameter's gradient is. Megatron accumulates it in `main_grad`, and leaves `grad` empty or stale."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import torch


def gradient_of(param: torch.Tensor) -> Any:
    main = getattr(param, "main_grad", None)
    return param.grad if main is None else main


def gradients_of(params: Sequence[torch.Tensor]) -> list[Any]:
    if any(map(hasattr, params, itertools.repeat("main_grad"))):
        return list(map(gradient_of, params))
    return [param.grad for param in params]


def with_main_grad(groups: Iterable[Mapping[str, Any]]) -> list[Any]:
    """Returns each parameter that has a `main_grad`, once."""
    params = (param for group in groups for param in group["params"])
    return list(dict.fromkeys(param for param in params if getattr(param, "main_grad", None) is not None))
