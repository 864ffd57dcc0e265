"""Calls any operator's raw pair, with arguments made from its spec."""

import math
from dataclasses import replace

import numpy as np

import ascendstep
from ascendstep import aclnn
from ascendstep.verification.cases.case import Case, Operator, standard_cases
from ascendstep.verification.running.inputs import make_arguments, tensors_of


def operator_of(spec):
    """The function of the spec that takes the most parameters."""
    return Operator(min(spec.functions, key=lambda name: len(spec.functions[name].without)), spec)


def main_dtype(spec):
    return "float16" if "float16" in spec.dtypes else spec.dtypes[0]


def arguments_for(spec, dtype, shapes, **samples):
    return make_arguments(Case("test", operator_of(spec), dtype, tuple(shapes), samples))


def small_arguments(spec, dtype):
    """Those of the first standard case whose last tensor has a handful of elements."""
    cases = standard_cases(operator_of(spec))
    case = next(c for c in cases if c.dtype == dtype and 4 < math.prod(c.shapes[-1]) < 20_000)
    # With these flags set, every optional tensor is made.
    flags = {spec.parameter(p.required_with).python: True for p in spec.parameters if p.required_with}
    return make_arguments(replace(case, samples={**case.samples, **flags}))


def upload(arguments, device):
    def moved(value):
        if isinstance(value, list):
            return [moved(item) for item in value]
        return ascendstep.to_device(value, device) if isinstance(value, np.ndarray) else value

    return {name: moved(value) for name, value in arguments.items()}


def contents(arguments):
    tensors = [item for value in arguments.values() for item in tensors_of(value)]
    return [tensor.numpy().tobytes() for tensor in tensors if isinstance(tensor, ascendstep.Tensor)]


def phase_one(spec, arguments, device):
    values = [arguments[parameter.python] for parameter in spec.parameters]
    return getattr(aclnn, f"{spec.aclnn}GetWorkspaceSize")(*values, device=device)


def run_pair(spec, arguments, device):
    size, executor = phase_one(spec, arguments, device)
    getattr(aclnn, spec.aclnn)(ascendstep.empty(size, "uint8", device), size, executor)
