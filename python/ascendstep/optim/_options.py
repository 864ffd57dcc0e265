"""Checks of an optimizer's options."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.arguments import as_float, as_list

FLOAT32_MAX = float(np.finfo(np.float32).max)


def number(name: str, value: Any, lowest: float = 0.0, highest: float = math.inf, reaches: bool = True) -> float:
    """Returns `value` as a float, if it is finite in float32 and within the bounds. `reaches` includes `highest`."""
    result = as_float(name, value)
    reaches = reaches and math.isfinite(highest)
    if not (abs(result) <= FLOAT32_MAX and (lowest <= result < highest or (reaches and result == highest))):
        bounds = f"in [{lowest:g}, {highest:g}{']' if reaches else ')'}" if math.isfinite(lowest) else "finite"
        raise ArgumentError(f"{name} is {result}, but must be {bounds}", PARAM_INVALID)
    return result


def fraction(name: str, value: Any) -> float:
    """Returns a float in [0, 1)."""
    return number(name, value, highest=1, reaches=False)


def fractions(name: str, values: Any, count: int) -> list[float]:
    if len(items := as_list(name, values)) != count:
        raise ArgumentError(f"{name} has {len(items)} items, but must have {count}", PARAM_INVALID)
    return [fraction(f"{name}[{index}]", item) for index, item in enumerate(items)]
