"""Reads the values of a call that are not tensors."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ascendstep.dtypes import as_dtype
from ascendstep.launch.arguments import as_bool, as_float, as_int64, as_list
from ascendstep.launch.slots import check_length
from ascendstep.spec import Signature, Spec


def _items(convert: Callable[[str, Any], Any], kind: type) -> Callable[[str, Any], Any]:
    def read(name: str, value: Any) -> Any:
        if value is None:
            return None
        items = value if type(value) in (list, tuple) else as_list(name, value)
        return [item if type(item) is kind else convert(f"{name}[{i}]", item) for i, item in enumerate(items)]

    return read


# For each type of attribute, the Python type that needs no conversion, and the conversion of the others.
_ATTRIBUTES: dict[str, tuple[type | None, Callable[[str, Any], Any]]] = {
    "double": (float, as_float),
    "int": (int, as_int64),
    "bool": (bool, as_bool),
    "dtype": (str, lambda name, value: as_dtype(value, name)),
    "floats": (None, _items(as_float, float)),
    "ints": (None, _items(as_int64, int)),
    "shape": (None, _items(as_int64, int)),
}


def attribute_reader(
    signature: Signature, indices: Mapping[str, range]
) -> Callable[[Mapping[str, Any]], dict[str, Any]]:
    """Its results are plain values, which can be compared and which the caller cannot change behind a plan's back."""
    parameters = [parameter for parameter in signature.parameters if not parameter.is_tensor]
    if not isinstance(signature, Spec):
        return lambda values: {parameter.python: values[parameter.python] for parameter in parameters}
    readers = [(parameter.python, *_ATTRIBUTES[parameter.type]) for parameter in parameters]
    lists = [(p.python, signature.parameter(p.one_per).python) for p in parameters if p.one_per]

    def read(values: Mapping[str, Any]) -> dict[str, Any]:
        found: dict[str, Any]
        found = {name: x if type(x := values[name]) is kind else convert(name, x) for name, kind, convert in readers}
        for name, model in lists:
            if found[name] is not None:
                check_length(name, len(found[name]), model, len(indices[model]))
        return found

    return read
