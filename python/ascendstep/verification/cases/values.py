"""Reads the text of a case file as the type that each parameter has."""

from __future__ import annotations

import math
import re
from pathlib import Path
from typing import Any

import numpy as np

from ascendstep.errors import ArgumentError
from ascendstep.spec import Parameter
from ascendstep.verification.cases.records import Node, at_line
from ascendstep.verification.cases.yaml_records import parse_yaml
from ascendstep.verification.notation import Shape, parse_dtype, parse_shape, quote, unknown
from ascendstep.verification.tensor_files.formats import SUFFIXES, split_reference

_BOOLS = dict.fromkeys(("true", "yes", "on", "y", "1"), True) | dict.fromkeys(("false", "no", "off", "n", "0"), False)
_NULLS = ("null", "none", "~", "")
_SOURCES = ("value", "normal", "uniform", "one_of", "copy_of", "positive_definite", "file")
_MODIFIERS = ("decades", "mean", "including", "lowest", "shape", "dtype")
_NAMED_SIDES = ("rows", "columns", "count")
_TENSOR_ONLY = ("mean", "including", "lowest", "copy_of", "positive_definite", "file", "shape", "dtype")


def read_bool(text: str) -> bool:
    if text.lower() not in _BOOLS:
        raise ArgumentError(f"{quote(text)} is neither true nor false")
    return _BOOLS[text.lower()]


def read_number(text: str) -> int | float:
    """A decimal comma is read, unless it could as well separate thousands."""
    word = re.sub(r"^([+-]?)\.(inf|nan)$", r"\1\2", text.replace("\u2212", "-").lower())
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", word):
        raise ArgumentError(f"{quote(text)} is ambiguous: write {word.replace(',', '')} or {word.replace(',', '.')}")
    try:
        number = float(word.replace(",", "."))
    except ValueError:
        raise ArgumentError(f"{quote(text)} is not a number") from None
    return int(word) if re.fullmatch(r"[+-]?\d{1,20}", word) and -(2**63) <= int(word) < 2**64 else number


def read_integer(text: str) -> int:
    if re.fullmatch(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", text):
        raise ArgumentError(f"{quote(text)} is ambiguous: write a whole number with no separator")
    number = read_number(text)
    # A larger float has lost its last digits, as when a spreadsheet shows a seed as 1.23457E+17.
    exact = isinstance(number, int) or (number.is_integer() and abs(number) < 1e11)
    if not exact:
        raise ArgumentError(f"{quote(text)} is not a whole number of 64 bits, written in full")
    return int(number)


def read_shapes(node: Node) -> tuple[Shape, ...]:
    """One shape, or several as `[[3, 4], [5]]`, `[3x4, 5x1]` or `3x4 | 5`."""
    if isinstance(node.value, str):
        if not re.match(r"[\[(]\s*[\[(]", node.value):
            return tuple(parse_shape(part) for part in node.value.split("|"))
        node = parse_yaml(node.value.replace("(", "[").replace(")", "]"), node.line)
    if all(isinstance(item.value, str) and item.value.lstrip("-").isdigit() for item in node.items):
        return (read_shape(node),)
    return tuple(read_shape(item) for item in node.items)


def read_shape(node: Node) -> Shape:
    text = node.text if not isinstance(node.value, list) else f"[{', '.join(item.text for item in node.value)}]"
    return parse_shape(text)


def read_sample(parameter: Parameter, node: Node, folder: Path) -> Any:
    """A sample as in specs/schema.yaml, where a tensor may also come from a file, relative to `folder`."""
    if isinstance(node.value, str) and parameter.type != "string" and node.value.startswith(("[", "{")):
        node = parse_yaml(node.value, node.line)
    with at_line(node.line, parameter.python):
        if isinstance(node.value, dict):
            return _read_mapping(parameter, node.value, folder)
        if isinstance(node.value, list):
            if parameter.type == "tensors":
                return [_read_item(parameter, item, folder) for item in node.value]
            return _read_elements(parameter, node)
        if node.value.lower() in _NULLS and (parameter.type != "string" or parameter.nullable):
            if not parameter.nullable:
                raise ArgumentError("needs a value")
            return None
        if parameter.is_tensor and split_reference(node.value)[0].suffix.lower() in SUFFIXES:
            return {"file": _resolve(node.value, folder)}
        return _read_scalar(parameter, node.value)


def _read_item(parameter: Parameter, node: Node, folder: Path) -> Any:
    sample = _read_elements(parameter, node) if isinstance(node.value, list) else read_sample(parameter, node, folder)
    if sample is None:
        raise ArgumentError("an item of a list cannot be null")
    return sample


def _read_scalar(parameter: Parameter, text: str) -> Any:
    if parameter.type in ("bool", "bools"):
        return read_bool(text)
    if parameter.type == "string":
        return text
    if parameter.type == "dtype":
        return text if text == "T" else parse_dtype(text).name
    whole = parameter.type in ("int", "ints") or "int" in (parameter.dtype or "")
    number = read_integer(text) if whole else read_number(text)
    if whole and parameter.dtype and not np.iinfo(parameter.dtype).min <= number <= np.iinfo(parameter.dtype).max:
        raise ArgumentError(f"{number} does not fit {parameter.dtype}")
    if parameter.range and not parameter.range[0] <= number <= parameter.range[1]:
        raise ArgumentError(f"{number} is not in {list(parameter.range)}")
    return number


def _read_elements(parameter: Parameter, node: Node) -> Any:
    if not (parameter.is_tensor or parameter.type in ("ints", "floats", "bools", "scalars")):
        raise ArgumentError("takes one value, not a list")
    values = [
        _read_elements(parameter, item) if isinstance(item.value, list) else _read_scalar(parameter, item.text)
        for item in node.items
    ]
    if len({np.shape(value) for value in values}) > 1:
        raise ArgumentError("its rows differ in length")
    return values


def _read_mapping(parameter: Parameter, fields: dict[str, Node], folder: Path) -> dict[str, Any]:
    if parameter.type in ("bool", "dtype", "string"):
        raise ArgumentError("takes one value, not a mapping")
    allowed = [key for key in (*_SOURCES, *_MODIFIERS) if parameter.is_tensor or key not in _TENSOR_ONLY]
    for key in fields:
        if key not in allowed:
            raise ArgumentError(unknown("key", key, allowed))
    if len(sources := [key for key in fields if key in _SOURCES]) > 1:
        raise ArgumentError(f"give only one of {' and '.join(sources)}")
    if "decades" in fields and sources not in (["normal"], ["uniform"]):
        raise ArgumentError("decades needs normal or uniform")
    for key, source in (("mean", "normal"), ("including", "uniform"), ("lowest", "positive_definite")):
        if key in fields and source not in fields:
            raise ArgumentError(f"{key} goes with {source}")
    return {key: _read_field(parameter, key, node, folder) for key, node in fields.items()}


def _read_field(parameter: Parameter, key: str, node: Node, folder: Path) -> Any:
    match key:
        case "shape" if any(item.value in _NAMED_SIDES for item in node.items):
            sides = [item.text for item in node.items]
            return [side if side in _NAMED_SIDES else parse_shape(str(read_integer(side)))[0] for side in sides]
        case "shape":
            return list(read_shape(node))
        case "dtype":
            return parse_dtype(node.text).name
        case "file":
            return _resolve(node.text, folder)
        case "mean" | "lowest":
            return read_number(node.text)
        case "including":
            return [_read_scalar(parameter, item.text) for item in node.items]
        case "copy_of":
            return node.text
        case "value":
            return (
                _read_elements(parameter, node) if isinstance(node.value, list) else _read_scalar(parameter, node.text)
            )
        case "one_of" if node.items:
            return [_read_choice(parameter, item, folder) for item in node.items]
    numbers = [read_number(item.text) for item in node.items]
    if all(abs(number) < 1e300 and math.isfinite(number) for number in numbers):
        if key == "uniform" and len(numbers) == 2 and numbers[0] <= numbers[1]:
            return numbers
        if key != "uniform" and len(numbers) == 1 and numbers[0] >= (1 if key == "positive_definite" else 0):
            return numbers[0]
    wanted = {"uniform": "[low, high]", "normal": "a standard deviation", "positive_definite": "a condition number"}
    wanted["decades"] = "a number, 0 or more"
    raise ArgumentError(f"{key} takes {wanted.get(key, 'a list of choices')}")


def _read_choice(parameter: Parameter, node: Node, folder: Path) -> Any:
    if not isinstance(node.value, dict):
        return _read_scalar(parameter, node.text)
    if set(node.value) not in ({"normal"}, {"uniform"}):
        raise ArgumentError("one_of chooses among numbers, normal and uniform")
    return _read_mapping(parameter, node.value, folder)


def _resolve(reference: str, folder: Path) -> str:
    return str(folder.absolute() / reference.replace("\\", "/"))
