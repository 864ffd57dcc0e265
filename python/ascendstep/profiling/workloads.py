"""Calls an operator on tensors of given shapes, made on the device from the spec's samples."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

import numpy as np

from ascendstep import ops
from ascendstep.errors import ArgumentError
from ascendstep.runtime.device import Device
from ascendstep.runtime.tensor import Tensor, empty, to_device
from ascendstep.spec import Parameter
from ascendstep.verification.cases.case import Case
from ascendstep.verification.cases.plan import TensorPlan, options, plan_tensors
from ascendstep.verification.notation import Shape
from ascendstep.verification.running.inputs import make_attribute, make_tensor
from ascendstep.verification.running.targets import as_keywords

# The simulator really runs the kernel, with its tensors in the host's memory.
MAX_ELEMENTS = 2**31
MAX_BYTES = 8 * 2**30
# A larger tensor repeats this many values, since drawing them all would take longer than the kernel.
_DRAWN_ELEMENTS = 2**16


def _gpt2(width: int, layers: int) -> list[Shape]:
    """The parameters of GPT-2, whose output layer shares the embedding's weight."""
    norm: list[Shape] = [(width,), (width,)]

    def linear(inputs: int, outputs: int) -> list[Shape]:
        return [(inputs * width, outputs * width), (outputs * width,)]

    block = norm + linear(1, 3) + linear(1, 1) + norm + linear(1, 4) + linear(4, 1)
    return [(50257, width), (1024, width), *block * layers, *norm]


PRESETS = {"gpt2-small": _gpt2(768, 12)}


def run_case(case: Case, device: Device) -> None:
    """An operator that takes no lists is called once for each shape."""
    case.check_values()
    calls = [case] if case.operator.takes_lists else [replace(case, shapes=(shape,)) for shape in case.shapes]
    with ExitStack() as stack:
        planned = [plan_tensors(call, stack, MAX_ELEMENTS) for call in calls]
        for plans in planned:
            _check_size([plan for items in plans.values() for plan in items])
        for call, plans in zip(calls, planned, strict=True):
            arguments = {name: _argument(call, p, plans, device) for name, p in case.operator.parameters.items()}
            if case.operator.bound is None:
                getattr(ops, case.operator.name)(**as_keywords(case.operator, arguments), device=device)
            else:
                case.operator.bound(*arguments.values(), device=device)
            device.synchronize()


def _check_size(plans: Sequence[TensorPlan]) -> None:
    if (size := sum(math.prod(plan.shape) * plan.dtype.itemsize for plan in plans)) > MAX_BYTES:
        raise ArgumentError(f"the tensors take {size / 2**30:.1f} GiB, and the limit is {MAX_BYTES >> 30} GiB")


def _argument(case: Case, parameter: Parameter, plans: dict[str, list[TensorPlan]], device: Device) -> Any:
    if not parameter.is_tensor:
        return make_attribute(case, parameter)
    if parameter.python not in plans:
        return None
    tensors = []
    for item, plan in enumerate(plans[parameter.python]):
        source = options(plan.sample).get("copy_of", parameter.python)
        drawn = replace(plans[source][item], dtype=plan.dtype)
        tensors.append(_tensor(case, case.operator.parameters[source], drawn, item, device))
    return tensors if parameter.type == "tensors" else tensors[0]


def _tensor(case: Case, parameter: Parameter, plan: TensorPlan, item: int, device: Device) -> Tensor:
    is_patterned = plan.stored or isinstance(plan.sample, list) or "positive_definite" in options(plan.sample)
    if is_patterned or math.prod(plan.shape) <= _DRAWN_ELEMENTS:
        return to_device(make_tensor(case, parameter, plan, item), device)
    values = np.ascontiguousarray(make_tensor(case, parameter, replace(plan, shape=(_DRAWN_ELEMENTS,)), item))
    tensor = empty(plan.shape, plan.dtype, device)
    for start in range(0, tensor.size, values.size):
        tensor.memory.write(start * values.itemsize, values[: tensor.size - start])
    return tensor
