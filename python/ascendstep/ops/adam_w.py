from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ascendstep.aclnn.arguments import as_float
from ascendstep.device import Device
from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.ops.call import Implementation, blaming, is_number, run
from ascendstep.ops.operands import as_operand
from ascendstep.spec import specs
from ascendstep.streams import Stream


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
    spec = specs()["apply_adam_w"]
    scalars = {
        "beta1_power": beta1_power,
        "beta2_power": beta2_power,
        "lr": lr,
        "weight_decay": weight_decay,
        "beta1": beta1,
        "beta2": beta2,
        "eps": eps,
    }
    with blaming("apply_adam_w"):
        weights = as_operand("var", var)
        if weights.dtype.name not in spec.dtypes:
            raise ArgumentError(f"var is {weights.dtype}, but must be float32, float16 or bfloat16", PARAM_INVALID)
        _refuse_ruined(scalars, weights.dtype)
        tensors = {"var": weights, "m": m, "v": v, "grad": grad, "max_grad_norm": max_grad_norm}
        run(spec, {**tensors, **scalars, "amsgrad": amsgrad, "maximize": maximize}, device, stream, implementation)
    return var, m, v


def _refuse_ruined(scalars: Mapping[str, Any], dtype: np.dtype[Any]) -> None:
    given = {name: as_float(name, value) for name, value in scalars.items() if is_number(value)}
    with np.errstate(over="ignore"):
        rounded = np.array(list(given.values())).astype(dtype).astype(float).tolist()
    for (name, number), stored in zip(given.items(), rounded, strict=True):
        if not math.isfinite(number):
            raise ArgumentError(f"{name} is {number}, but must be finite", PARAM_INVALID)
        if name in ("beta1", "beta2") and not 0 <= number < 1:
            raise ArgumentError(f"{name} is {number}, but must be in [0, 1)", PARAM_INVALID)
        stalls = name in ("beta1", "beta2") and stored == 1
        vanishes = name in ("lr", "eps") and stored == 0 and number != 0
        if stalls or vanishes or math.isinf(stored):
            raise ArgumentError(
                f"{name} is {number}, which becomes {stored:g} in the tensors' dtype, {dtype}. Use the mixed-precision "
                "operator, ops.multi_adam_w, or ascendstep.torch.AdamW: they keep hyperparameters in float32",
                PARAM_INVALID,
            )
