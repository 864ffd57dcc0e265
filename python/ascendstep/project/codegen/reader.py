"""Reads the specs, and refuses one that the schema or its own cross-references do not allow."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from ascendstep.errors import ArgumentError, error_context
from ascendstep.project.codegen.groups import with_groups
from ascendstep.spec import Spec, parse_spec

SCHEMA = "schema.yaml"


def read_documents(folder: Path) -> dict[str, Any]:
    """Every spec in `folder`, checked, by operator name."""
    validator = jsonschema.Draft202012Validator(_load(folder / SCHEMA))
    groups = {path.stem: _load(path) for path in folder.glob("groups/*.yaml")}
    documents = {}
    for path in sorted(folder.glob("*.yaml")):
        if path.name == SCHEMA:
            continue
        written = _load(path)
        with error_context(str(path)):
            document = with_groups(written, groups)
            if fault := jsonschema.exceptions.best_match(validator.iter_errors(document)):
                raise ArgumentError(f"at {fault.json_path}: {fault.message}")
            if problem := next(_problems(parse_spec(path.stem, document)), None):
                raise ArgumentError(problem)
        documents[path.stem] = document
    return documents


def _load(path: Path) -> dict[str, Any]:
    try:
        document = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise ArgumentError(f"{path}: {error}") from error
    if not isinstance(document, dict):
        raise ArgumentError(f"{path}: the file must hold a mapping of fields")
    return document


def _problems(spec: Spec) -> Iterator[str]:
    names = [parameter.name for parameter in spec.parameters]
    references = [(p.like, p.one_per, p.mask_of, p.per_group_of, p.required_with) for p in spec.parameters]
    mentioned = [name for names_of_one in references for name in names_of_one if name]
    for function in spec.functions.values():
        mentioned += [*function.positional, *function.returns, *function.without]
        mentioned += [name for group in function.interleave.values() for name in group]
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
    attributes = [attribute.name for attribute in spec.attributes]
    for name in attributes:
        if attributes.count(name) > 1:
            yield f"there are two attributes {name}"
    if spec.leader not in (None, *spec.inputs[:1]):
        yield "the first input must have dtype T, since it chooses the tiling key"
    if spec.cores == "matmul" and not spec.matrix_unit:
        yield "`cores: matmul` needs `matrix_unit: true`"
    for name, function in spec.functions.items():
        for parameter in spec.parameters:
            if parameter.name in function.positional and parameter.is_required:
                yield f"{parameter.name} is listed as positional, but has no default"
        if (function.without or function.interleave or function.helpers) and not function.handwritten:
            yield f"{name} must be handwritten to leave out or interleave parameters, or to have helpers"
    if not any(parameter.is_output for parameter in spec.tensors):
        yield "the operator has no output"
