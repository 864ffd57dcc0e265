"""Runs an operator for its generated function."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ascendstep.errors import PARAM_INVALID, ArgumentError, error_context
from ascendstep.launch.arguments import as_float, as_list, is_number
from ascendstep.launch.call import run
from ascendstep.runtime.device import Device
from ascendstep.runtime.streams import Stream
from ascendstep.spec import Parameter, Spec, specs

_LARGEST_FLOAT32 = float(np.finfo(np.float32).max)


def call(name: str, values: dict[str, Any], device: Device | str | None, stream: Stream | None) -> None:
    """Checks the numbers that stand for tensors, and runs the operator. `values` is changed."""
    spec = specs()[name]
    with error_context(name):
        for parameter in _checked_here(spec):
            value = values[parameter.python]
            if parameter.type == "tensor" and value is not None:
                values[parameter.python] = _checked(parameter, parameter.python, value)
            elif value is not None:
                values[parameter.python] = _tensors(parameter, as_list(parameter.python, value))
            elif parameter.default is not None and parameter.one_per:
                model = spec.parameter(parameter.one_per).python
                values[model] = as_list(model, values[model])
                values[parameter.python] = _tensors(parameter, [parameter.default] * len(values[model]))
        run(spec, values, device, stream)


@functools.cache
def _checked_here(spec: Spec) -> list[Parameter]:
    """The C pair sees only a tensor's address, so it cannot check a number that became one."""
    return [p for p in spec.tensors if p.takes_numbers and (p.type == "tensors" or p.range or p.finite)]


def _tensors(parameter: Parameter, items: Sequence[Any]) -> list[Any]:
    items = [_checked(parameter, f"{parameter.python}[{index}]", item) for index, item in enumerate(items)]
    return [np.array([item], np.float32) if is_number(item) else item for item in items]


def _checked(parameter: Parameter, name: str, value: Any) -> Any:
    """Passes a float32 tensor on unread, since reading it would wait for its device."""
    dtype = getattr(value, "dtype", None)
    # NumPy is slow to name a dtype, so only torch's are compared by name.
    if dtype is not None and (dtype == np.float32 or str(dtype) == "torch.float32") and not is_number(value):
        return value
    number = as_float(name, value)
    if parameter.range and not parameter.range[0] <= number <= parameter.range[1]:
        raise ArgumentError(f"{name} is {number}, but must be in {list(parameter.range)}", PARAM_INVALID)
    if not abs(number) <= _LARGEST_FLOAT32:
        raise ArgumentError(f"{name} is {number}, but must be finite in float32", PARAM_INVALID)
    return number
