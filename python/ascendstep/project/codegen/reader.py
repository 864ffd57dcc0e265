"""Reads the specs, and refuses one that the schema or its own cross-references do not allow."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from ascendstep.errors import ArgumentError
from ascendstep.spec import Spec, parse_spec

SCHEMA = "schema.yaml"


def read_documents(folder: Path) -> dict[str, Any]:
    """Every spec in `folder`, checked, by operator name."""
    validator = jsonschema.Draft202012Validator(yaml.safe_load((folder / SCHEMA).read_bytes()))
    documents = {}
    for path in sorted(folder.glob("*.yaml")):
        if path.name == SCHEMA:
            continue
        try:
            document = yaml.safe_load(path.read_bytes())
        except yaml.YAMLError as error:
            raise ArgumentError(f"{path}: {error}") from error
        if fault := jsonschema.exceptions.best_match(validator.iter_errors(document)):
            raise ArgumentError(f"{path}: at {fault.json_path}: {fault.message}")
        if problem := next(_problems(parse_spec(path.stem, document)), None):
            raise ArgumentError(f"{path}: {problem}")
        documents[path.stem] = document
    return documents


def _problems(spec: Spec) -> Iterator[str]:
    names = [parameter.name for parameter in spec.parameters]
    mentioned = [name for p in spec.parameters for name in (p.like, p.one_per, p.mask_of, p.required_with) if name]
    for function in spec.functions.values():
        mentioned += [*function.without, *(name for group in function.interleave.values() for name in group)]
    for name in mentioned:
        if name not in names:
            yield f"there is no parameter {name}"
    for parameter in spec.parameters:
        if names.count(parameter.name) > 1:
            yield f"there are two parameters {parameter.name}"
        if parameter.access == "write" and not (
            parameter.like or parameter.mask_of or parameter.elements or parameter.one_per
        ):
            yield f"the shape of the output {parameter.name} cannot be inferred"
        if parameter.type == "tensor" and parameter.is_output and parameter.nullable:
            yield f"CANN cannot generate an optional output such as {parameter.name}"
    if not any(parameter.is_output for parameter in spec.tensors):
        yield "the operator has no output"
