"""Makes the arguments of a case."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

import numpy as np

from ascendstep.spec import Parameter
from ascendstep.verification.cases.case import Case
from ascendstep.verification.cases.draws import draw, generator, scatter_special_values, settle
from ascendstep.verification.cases.plan import TensorPlan, options, plan_tensors
from ascendstep.verification.notation import Array, DType, Shape

# Fills outputs before the call, and the memory around every tensor. As a float it is finite and far from any input.
FILLER = 0xDB
# These were attributes when version 1 of case files was released, and a saved seed must keep giving the same values.
_DRAWN_AS_ATTRIBUTES = {
    "inverse_fourth_root": ("scales",),
    "shampoo_smooth": ("momenta", "square_rates", "scale"),
    "shampoo_statistics": ("decay",),
    "shampoo_update": ("lrs", "decays"),
}

Arguments = dict[str, Any]
"""By Python name. A tensor is an array, a list of tensors a list of arrays, and a null one None."""


def filled(shape: Shape, dtype: DType) -> Array:
    array = np.empty(shape, dtype)
    array.reshape(-1).view(np.uint8)[:] = 1 if dtype == np.bool_ else FILLER
    return array


def tensors_of(argument: Any) -> list[Array]:
    return [] if argument is None else argument if isinstance(argument, list) else [argument]


def make_arguments(case: Case) -> Arguments:
    parameters = case.operator.parameters
    with ExitStack() as stack, np.errstate(all="ignore"):
        plans = plan_tensors(case, stack)
        tensors = {
            name: [make_tensor(case, parameters[name], plan, item) for item, plan in enumerate(items)]
            for name, items in plans.items()
        }
        for name, items in plans.items():
            for item, plan in enumerate(items):
                if source := options(plan.sample).get("copy_of"):
                    tensors[name][item] = tensors[source][item].astype(plan.dtype)

    arguments: Arguments = {}
    for name, parameter in parameters.items():
        if name in tensors:
            arguments[name] = tensors[name] if parameter.type == "tensors" else tensors[name][0]
        else:
            arguments[name] = None if parameter.is_tensor else make_attribute(case, parameter)
    return arguments


def make_tensor(case: Case, parameter: Parameter, plan: TensorPlan, item: int) -> Array:
    if parameter.access == "write" or "copy_of" in options(plan.sample):
        return filled(plan.shape, plan.dtype)
    if plan.stored is not None:
        return plan.stored.load().astype(plan.dtype, copy=False)
    random = generator(case.seed, f"{parameter.python}/{item}")
    sample = plan.sample
    if sample is None or (isinstance(sample, dict) and set(sample) <= {"shape", "dtype"}):
        sample = {"normal": 1} if parameter.sample is None else parameter.sample
    if parameter.python in _DRAWN_AS_ATTRIBUTES.get(case.operator.name, ()) and isinstance(sample, dict):
        random = generator(case.seed, parameter.python)
        if isinstance(sample := settle(sample, random), dict):
            sample = draw(sample, (len(case.shapes),), plan.dtype, random)[item]
    sample = settle(sample, random)
    values = draw(sample, plan.shape, plan.dtype, random)
    if case.special and not (parameter.elements or parameter.one_per or parameter.per_group_of):
        scatter_special_values(values, sample, random)
    return values


def make_attribute(case: Case, parameter: Parameter) -> Any:
    if parameter.type == "shape":
        return list(case.shapes[0])
    random = generator(case.seed, parameter.python)
    sample = settle(case.sample(parameter), random)
    if sample is None or parameter.type in ("bool", "string") or isinstance(sample, list):
        return sample
    if parameter.type == "dtype":
        return case.dtype if sample == "T" else sample
    if parameter.type == "scalar" and not isinstance(sample, dict):
        return sample
    shape = (len(case.shapes),) if parameter.type in ("ints", "floats", "bools", "scalars") else ()
    dtype = {"int": "int64", "ints": "int64", "bools": "bool"}.get(parameter.type, "float64")
    return draw(sample, shape, np.dtype(dtype), random).tolist()
