from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from typing import Any

import ml_dtypes
import numpy as np

from ascendstep.dtypes import as_dtype
from ascendstep.errors import PARAM_INVALID, ArgumentError, error_context
from ascendstep.launch.arguments import as_float, is_number
from ascendstep.launch.call import Implementation, run
from ascendstep.launch.operands import as_operand
from ascendstep.runtime.device import Device
from ascendstep.runtime.streams import Stream
from ascendstep.spec import specs

# The betas come first, so that a message names a beta rather than its power.
_DECAYS = ("beta1", "beta2", "beta1_power", "beta2_power")


def apply_adam_w(
    var: Any,
    m: Any,
    v: Any,
    beta1_power: Any,
    beta2_power: Any,
    lr: Any,
    weight_decay: Any,
    beta1: Any,
    beta2: Any,
    eps: Any,
    grad: Any,
    max_grad_norm: Any = None,
    amsgrad: bool = False,
    maximize: bool = False,
    *,
    device: Device | str | None = None,
    stream: Stream | None = None,
    implementation: Implementation = "ascendstep",
) -> tuple[Any, Any, Any]:
    """One AdamW step, in place. Returns (var, m, v). `golden.apply_adam_w` has the equations.

    At step t the powers are beta^(t-1). The seven scalars are numbers, or tensors of one element and `var`'s dtype. A
    number is refused if rounding to that dtype changes it (for a beta, its distance from 1) by more than a quarter.
    """
    values = {
        "var": var,
        "m": m,
        "v": v,
        "beta1_power": beta1_power,
        "beta2_power": beta2_power,
        "lr": lr,
        "weight_decay": weight_decay,
        "beta1": beta1,
        "beta2": beta2,
        "eps": eps,
        "grad": grad,
        "max_grad_norm": max_grad_norm,
        "amsgrad": amsgrad,
        "maximize": maximize,
    }
    with error_context("apply_adam_w"):
        _check_numbers(values)
        run(specs()["apply_adam_w"], values, device, stream, implementation)
    return var, m, v


def _check_numbers(values: Mapping[str, Any]) -> None:
    """Raises `ArgumentError` if a scalar that is given as a number rounds to a very different value."""
    var = values["var"]
    dtype, ranges = _safe_ranges(var.dtype if hasattr(var, "dtype") else as_operand("var", var).dtype)
    for name, lowest, highest in ranges:
        value = values[name]
        if not (type(value) in (float, int) and (lowest <= value <= highest or value == 0)) and is_number(value):
            _check_number(name, as_float(name, value), dtype)


@functools.cache
def _safe_ranges(given: Any) -> tuple[np.dtype[Any], list[tuple[str, float, float]]]:
    """The dtype, and for each scalar a range of values that need no closer look."""
    dtype = as_dtype(given, "var")
    if dtype.name not in specs()["apply_adam_w"].dtypes:
        raise ArgumentError(f"var is {dtype}, but must be float32, float16 or bfloat16", PARAM_INVALID)
    limits = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
    # Rounding is off by at most half a spacing, which is a quarter of two spacings.
    return dtype, [
        *((name, 0, 1 - 2 * float(limits.epsneg)) for name in _DECAYS),
        *((name, 2 * float(limits.smallest_subnormal), float(limits.max)) for name in ("lr", "weight_decay", "eps")),
    ]


def _check_number(name: str, number: float, dtype: np.dtype[Any]) -> None:
    if not math.isfinite(number):
        raise ArgumentError(f"{name} is {number}, but must be finite", PARAM_INVALID)
    if name in ("beta1", "beta2") and not 0 <= number < 1:
        raise ArgumentError(f"{name} is {number}, but must be in [0, 1)", PARAM_INVALID)
    with np.errstate(over="ignore"):
        stored = float(np.array(number).astype(dtype))
    # A beta and its powers act through their distance from 1.
    if abs(stored - number) > abs(1 - number if name in _DECAYS else number) / 4:
        raise ArgumentError(
            f"{name} is {number}, which becomes {stored:g} in the tensors' dtype, {dtype}. Use the mixed-precision "
            "operator, ops.multi_adam_w, or ascendstep.torch.AdamW: they keep hyperparameters in float32",
            PARAM_INVALID,
        )
