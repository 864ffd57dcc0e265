"""Checks of the options that every parameter group has."""

from __future__ import annotations

from typing import Any

import torch

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.arguments import as_float
from ascendstep.optim._options import number


def check_rate(lr: Any, lowest: float) -> None:
    if isinstance(lr, torch.Tensor) and lr.numel() != 1:
        raise ArgumentError(f"lr has {lr.numel()} elements, but must have one", PARAM_INVALID)
    # Reading one from an NPU would make the host wait.
    if not isinstance(lr, torch.Tensor) or lr.is_cpu:
        number("lr", lr.detach() if isinstance(lr, torch.Tensor) else lr, lowest)


def check_max_grad_norm(value: Any) -> None:
    # Elsewhere 0 often means no clipping. Here it would zero every gradient.
    if value is not None and not as_float("max_grad_norm", value) > 0:
        raise ArgumentError(f"max_grad_norm is {value}, but must be positive, or None for no clipping", PARAM_INVALID)
