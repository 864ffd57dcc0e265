from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from typing import Any

import ml_dtypes
import numpy as np

from ascendstep.errors import PARAM_INVALID, ArgumentError, error_context
from ascendstep.launch.arguments import as_float
from ascendstep.launch.call import Implementation, is_number, run
from ascendstep.launch.kept_plans import KeptPlans, key_of
from ascendstep.launch.operands import as_operand
from ascendstep.runtime.device import Device
from ascendstep.runtime.streams import Stream
from ascendstep.spec import specs

_plans = KeptPlans()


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
    number that this dtype would ruin is refused.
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
    key = key_of(values, device) if stream is None and implementation == "ascendstep" else None
    plan = _plans.find(key)
    if plan and not _doubtful(values, plan.dtype):
        plan.launch(values)
        return var, m, v

    spec = specs()["apply_adam_w"]
    with error_context("apply_adam_w"):
        weights = as_operand("var", var)
        if weights.dtype.name not in spec.dtypes:
            raise ArgumentError(f"var is {weights.dtype}, but must be float32, float16 or bfloat16", PARAM_INVALID)
        for name in _doubtful(values, weights.dtype):
            _refuse_if_ruined(name, as_float(name, values[name]), weights.dtype)
        run(spec, {**values, "var": weights}, device, stream, implementation)
        if not plan:
            _plans.note(key, spec, values, device)
    return var, m, v


def _doubtful(values: Mapping[str, Any], dtype: np.dtype[Any]) -> list[str]:
    """The scalars that are given as numbers, and need a closer look."""
    return [
        name
        for name, lowest, highest in _safe_ranges(dtype)
        if not (type(value := values[name]) in (float, int) and lowest <= value <= highest) and is_number(value)
    ]


@functools.cache
def _safe_ranges(dtype: np.dtype[Any]) -> list[tuple[str, float, float]]:
    limits = ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]
    largest, smallest, below_one = float(limits.max), float(limits.smallest_subnormal), 1 - float(limits.epsneg)
    return [
        *((name, 0, largest) for name in ("beta1_power", "beta2_power", "weight_decay")),
        *((name, 0, below_one) for name in ("beta1", "beta2")),
        *((name, smallest, largest) for name in ("lr", "eps")),
    ]


def _refuse_if_ruined(name: str, number: float, dtype: np.dtype[Any]) -> None:
    if not math.isfinite(number):
        raise ArgumentError(f"{name} is {number}, but must be finite", PARAM_INVALID)
    if name in ("beta1", "beta2") and not 0 <= number < 1:
        raise ArgumentError(f"{name} is {number}, but must be in [0, 1)", PARAM_INVALID)
    with np.errstate(over="ignore"):
        stored = float(np.array(number).astype(dtype))
    stalls = name in ("beta1", "beta2") and stored == 1
    vanishes = name in ("lr", "eps") and stored == 0 and number != 0
    if stalls or vanishes or math.isinf(stored):
        raise ArgumentError(
            f"{name} is {number}, which becomes {stored:g} in the tensors' dtype, {dtype}. Use the mixed-precision "
            "operator, ops.multi_adam_w, or ascendstep.torch.AdamW: they keep hyperparameters in float32",
            PARAM_INVALID,
        )
