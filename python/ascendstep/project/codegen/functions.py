"""How a spec is spelled in the signatures and docstrings of `ops`."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

from ascendstep.spec import Function, Parameter, Spec

_TYPES = {
    "tensor": "Any",
    "tensors": "Sequence[Any]",
    "shape": "Sequence[int]",
    "ints": "Sequence[int]",
    "floats": "Sequence[float]",
    "bool": "bool",
    "int": "int",
    "double": "float",
    "dtype": "Any",
}


def exported(*specs: Spec) -> list[str]:
    return sorted(name for spec in specs for key, item in spec.functions.items() for name in (key, *item.helpers))


def handwritten(spec: Spec) -> list[str]:
    return [name for name in exported(spec) if name not in spec.functions or spec.functions[name].handwritten]


def parameters(spec: Spec, function: Function) -> tuple[list[Parameter], list[Parameter]]:
    """Returns the parameters that may be given by position, and the keyword-only ones."""
    positional = [p for p in spec.parameters if p.is_required] + [spec.parameter(name) for name in function.positional]
    return positional, [parameter for parameter in spec.parameters if parameter not in positional]


def results(spec: Spec, function: Function) -> list[Parameter]:
    return [spec.parameter(name) for name in function.returns] or [spec.outputs[0]]


def result_type(outputs: Sequence[Parameter]) -> str:
    types = ", ".join(map(_annotation, outputs))
    return f"tuple[{types}]" if len(outputs) > 1 else types


def declaration(parameter: Parameter) -> str:
    declared = f"{parameter.python}: {_annotation(parameter)}"
    if parameter.is_required:
        return declared
    return f"{declared} = {'None' if _defaults_to_none(parameter) else _literal(parameter.default)}"


def description(spec: Spec, parameter: Parameter) -> str:
    """The parameter's entry in a docstring."""
    sentences = [f"{parameter.python}: {parameter.doc}"]
    if parameter.takes_numbers:
        form = "Numbers or {} tensors" if parameter.type == "tensors" else "A number or a {} tensor"
        sentences.append(f"{form.format(parameter.dtype)} of one element.")
    elif parameter.is_tensor and parameter.dtype != "T":
        sentences.append(f"In {parameter.dtype}.")
    if parameter.is_output:
        sentences.append("Updated in place." if parameter.access == "update" else "Written.")
    if parameter.type == "tensors" and parameter.default is not None:
        sentences.append(f"None stands for {parameter.default} each.")
    if parameter.required_with:
        sentences.append(f"Required with `{parameter.required_with}`.")
    if parameter.master:
        sentences.append("That of a float32 weight is not touched, and may be None.")
    names = {other.name: other.python for other in spec.parameters}
    return re.sub(r"(?<=`)\w+(?=`)", lambda word: names.get(word[0], word[0]), " ".join(sentences))


def _defaults_to_none(parameter: Parameter) -> bool:
    return not parameter.is_required and (parameter.default is None or parameter.type == "tensors")


def _annotation(parameter: Parameter) -> str:
    name = _TYPES[parameter.type]
    return f"{name} | None" if name != "Any" and _defaults_to_none(parameter) else name


def _literal(value: object) -> str:
    if isinstance(value, float) and math.isinf(value):
        return "math.inf" if value > 0 else "-math.inf"
    return repr(value)
