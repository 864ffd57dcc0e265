"""Checks of a parameter group's options."""

from __future__ import annotations

import math
from typing import Any

import torch

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.arguments import as_float

_FLOAT32_MAX = torch.finfo(torch.float32).max


def check_number(name: str, value: Any, lowest: float = 0.0, below: float = math.inf) -> None:
    """`value` is a number, or a tensor of one."""
    number = as_float(name, value)
    if not (lowest <= number < below and abs(number) <= _FLOAT32_MAX):
        bounds = f"in [{lowest:g}, {below:g})" if math.isfinite(lowest) else "finite"
        raise ArgumentError(f"{name} is {number}, but must be {bounds}", PARAM_INVALID)


def check_rate(lr: Any, lowest: float) -> None:
    if isinstance(lr, torch.Tensor) and lr.numel() != 1:
        raise ArgumentError(f"lr has {lr.numel()} elements, but must have one", PARAM_INVALID)
    # Reading one from an NPU would make the host wait.
    if not isinstance(lr, torch.Tensor) or lr.is_cpu:
        check_number("lr", lr.detach() if isinstance(lr, torch.Tensor) else lr, lowest)


def check_max_grad_norm(value: Any) -> None:
    # Elsewhere 0 often means no clipping. Here it would zero every gradient.
    if value is not None and not as_float("max_grad_norm", value) > 0:
        raise ArgumentError(f"max_grad_norm is {value}, but must be positive, or None for no clipping", PARAM_INVALID)
