"""The slots of AdamW's compact state, and the stage that updates them."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from typing import Any

from ascendstep.optim._batch import Batch, Launch
from ascendstep.optim._rule import Slot
from ascendstep.runtime.tensor import Shape
from ascendstep.spec import GROUP_LENGTH, group_count

# Smaller parameters, such as biases and norms, hold too little of a model to be worth rounding.
FEWEST_ELEMENTS = 4096
MOMENTS = ("ratio", "root", "ratio_unit", "root_low", "root_unit")
RESIDUAL = "residual"


def grouped_axis(shape: Shape) -> int | None:
    """Returns the last axis from which on the elements are a whole number of groups."""
    return next((axis for axis in reversed(range(len(shape))) if math.prod(shape[axis:]) % GROUP_LENGTH == 0), None)


@functools.lru_cache(maxsize=1024)
def compact_slots(shape: Shape) -> Mapping[str, Slot]:
    """The numbers of the groups keep the leading axes of the parameter, so that they can be sharded with it."""
    axis = grouped_axis(shape) or 0
    groups = (*shape[:axis], group_count(math.prod(shape[axis:])))
    return {
        "step": Slot(()),
        "ratio": Slot(dtype="int8"),
        "root": Slot(dtype="uint8"),
        "ratio_unit": Slot(groups, sharded=True),
        "root_low": Slot(groups, sharded=True),
        "root_unit": Slot(groups, "int32", sharded=True),
    }


def compact_stage(batch: Batch, options: tuple[float, ...]) -> Launch:
    lists: dict[str, Any] = {f"{name}s": batch.state.get(name) for name in (*MOMENTS, RESIDUAL)}
    return batch.call("multi_compact_adam_w", **lists, options=options)
