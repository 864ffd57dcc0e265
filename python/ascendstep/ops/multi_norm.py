from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ascendstep.errors import PARAM_INVALID, PARAM_NULLPTR, ArgumentError, error_context
from ascendstep.launch.arguments import as_list
from ascendstep.launch.call import run
from ascendstep.launch.operands import as_operand
from ascendstep.runtime.device import Device
from ascendstep.runtime.streams import Stream
from ascendstep.runtime.tensor import Tensor
from ascendstep.spec import specs

# The second of the two sums is in this unit.
SECOND_SUM_UNIT = 2.0**168


def multi_norm(
    tensors: Sequence[Any],
    sums: Any = None,
    accumulate: bool = False,
    *,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> Any:
    """The sum of the squares of all elements, as two float32 numbers that are finite exactly when every element is.

    Returns `sums`, or a new tensor. With `accumulate` it adds to `sums`. Give the result to `multi_adam_w` or
    `multi_sgd`, which read it on the device, or to `norm_of`.
    """
    with error_context("multi_norm"):
        items = as_list("tensors", tensors)
        if sums is None:
            if accumulate:
                raise ArgumentError("sums is None, but is required with accumulate", PARAM_NULLPTR)
            new = as_operand("tensors[0]", items[0]).new if items else np.empty
            sums = new((2,), np.dtype(np.float32))
        # The sum of nothing still has to be written.
        values = {"tensors": items or [np.empty(0, np.float32)], "sums": sums, "accumulate": accumulate}
        run(specs()["multi_norm"], values, device, stream, later={"accumulate": True})
    return sums


def norm_of(sums: Any) -> float:
    """The L2 norm that a result of `multi_norm` stands for, after waiting for it. Not finite if an element was not."""
    with error_context("norm_of"):
        operand = as_operand("sums", sums)
        if operand.dtype != np.float32 or math.prod(operand.shape) != 2:
            raise ArgumentError(
                f"sums is {operand.dtype} of shape {operand.shape}, but must be two float32 numbers", PARAM_INVALID
            )
    first, second = (sums.numpy() if isinstance(sums, Tensor) else sums).reshape(2).tolist()
    return math.sqrt(first + second * SECOND_SUM_UNIT)
