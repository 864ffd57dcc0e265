"""Works out the shape, dtype and source of each tensor of a case, and checks them, without making any."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import numpy as np

from ascendstep.errors import ArgumentError
from ascendstep.spec import MAX_DIMENSIONS, Parameter, group_count, mask_bytes
from ascendstep.verification.cases.case import Case
from ascendstep.verification.notation import DType, Shape, is_float, parse_dtype
from ascendstep.verification.tensor_files.formats import RawFile, open_file, reinterpret
from ascendstep.verification.tensor_files.stored import StoredTensor, Unreadable
from ascendstep.verification.tensor_files.text_files import TextFile

# The golden models hold a dozen copies of a tensor at once.
MAX_ELEMENTS = 2**26
MAX_TENSORS = 1024
MAX_DRAWN_MATRIX_SIDE = 4096


@dataclass(frozen=True)
class TensorPlan:
    shape: Shape
    dtype: DType
    sample: Any
    stored: StoredTensor | None = None


def options(sample: Any) -> Mapping[str, Any]:
    return sample if isinstance(sample, Mapping) else {}


def open_input(reference: str, name: str, stack: ExitStack) -> StoredTensor | RawFile | TextFile:
    """A file's only tensor, or the one that is named after the parameter."""
    entries = open_file(reference, stack)
    if name not in entries and len(entries) != 1:
        raise ArgumentError(f"{reference}: holds {len(entries)} tensors and none is {name!r}; write {reference}:KEY")
    entry = entries[name] if name in entries else next(iter(entries.values()))
    if isinstance(entry, Unreadable):
        raise ArgumentError(entry.reason)
    return entry


def plan_tensors(case: Case, stack: ExitStack, max_elements: int = MAX_ELEMENTS) -> dict[str, list[TensorPlan]]:
    """By Python name, without the tensors that are null. Files stay readable until `stack` closes."""
    _check_limits("the case", case.shapes, max_elements)
    # The tensors of every call are kept until the case has been judged.
    if (total := case.calls * sum(map(math.prod, case.shapes))) > max_elements:
        raise ArgumentError(f"the case's {case.calls} calls have {total:,} elements, and the limit is {max_elements:,}")
    plans: dict[str, list[TensorPlan]] = {}
    tensors = [p for p in case.operator.parameters.values() if p.is_tensor and _is_given(case, p)]
    for parameter in sorted(tensors, key=lambda p: bool(p.like or p.mask_of or p.per_group_of)):
        shapes, sample = _ruled_shapes(case, parameter, plans), case.sample(parameter)
        samples = sample if parameter.type == "tensors" and isinstance(sample, list) else [sample] * len(shapes)
        if len(samples) != len(shapes):
            raise ArgumentError(f"{parameter.python} has {len(samples)} items, but the case has {len(shapes)} shapes")
        plans[parameter.python] = [
            _plan(case, parameter, samples[item], shapes[item], case.shapes[item], stack) for item in range(len(shapes))
        ]
        _check_limits(parameter.python, [plan.shape for plan in plans[parameter.python]], max_elements)
    for name, items in plans.items():
        _check_copies(name, items, plans)
    return plans


def _is_given(case: Case, parameter: Parameter) -> bool:
    if parameter.python in case.samples:
        return case.samples[parameter.python] is not None
    if parameter.master:
        return case.dtype != "float32"
    if parameter.required_with:
        return bool(case.sample(case.operator.spec.parameter(parameter.required_with)))
    return not parameter.optional or parameter.sample is not None


def _ruled_shapes(case: Case, parameter: Parameter, plans: Mapping[str, list[TensorPlan]]) -> list[Shape]:
    shapes = list(case.shapes)
    if other := parameter.like or parameter.mask_of or parameter.per_group_of:
        shapes = [plan.shape for plan in plans.get(case.operator.spec.parameter(other).python, [])] or shapes
    if parameter.mask_of:
        shapes = [(mask_bytes(math.prod(shape)),) for shape in shapes]
    if parameter.per_group_of:
        shapes = [(group_count(math.prod(shape)),) for shape in shapes]
    if parameter.elements:
        shapes = [(parameter.elements,)] * len(shapes)
    if parameter.type == "tensors":
        return shapes
    return [(len(case.shapes),)] if parameter.one_per else shapes[:1]


def _plan(case: Case, parameter: Parameter, sample: Any, ruled: Shape, item: Shape, stack: ExitStack) -> TensorPlan:
    name, given = parameter.python, options(sample)
    dtype = parse_dtype(given.get("dtype", parameter.dtype_at(case.dtype)))
    sides = {"rows": item[0] if item else 1, "columns": math.prod(item[1:]), "count": len(case.shapes)}
    # The spec's shape outlives a sample that a case replaces.
    written = given.get("shape", options(parameter.sample).get("shape", ruled))
    shape = tuple(sides.get(side, side) for side in written)

    stored = None
    if "file" in given:
        entry = open_input(given["file"], name, stack)
        stored = reinterpret(entry, dtype) if isinstance(entry, StoredTensor) else entry.read_as(dtype, shape)
        if is_float(stored.dtype) != is_float(dtype) or not (is_float(dtype) or np.can_cast(stored.dtype, dtype)):
            raise ArgumentError(f"{stored.label}: holds {stored.dtype.name}, but {name} is {dtype.name}")
        if stored.shape != shape and ("shape" in given or _has_the_case_s_shape(case, parameter)):
            raise ArgumentError(f"{stored.label}: has the shape {list(stored.shape)}, but the case says {list(shape)}")
        shape = stored.shape
    elif isinstance(values := given.get("value", sample), list) and np.size(values) != math.prod(shape):
        raise ArgumentError(f"{name} has {np.size(values)} values, but its shape is {list(shape)}")
    elif "positive_definite" in given and not (len(shape) == 1 or _is_drawable_square(shape)):
        raise ArgumentError(f"{name} is {list(shape)}, but positive_definite needs a square of up to 4096 x 4096")

    if (parameter.like and shape != ruled) or parameter.elements not in (None, math.prod(shape)):
        raise ArgumentError(f"{name} has the shape {list(shape)}, but must have {list(ruled)}")
    return TensorPlan(shape, dtype, sample, stored)


def _has_the_case_s_shape(case: Case, parameter: Parameter) -> bool:
    """Of an operator that is not ours, any input may have a shape of its own."""
    operator = case.operator
    return operator.bound is None and parameter is operator.spec.leader and "shape" not in options(parameter.sample)


def _is_drawable_square(shape: Shape) -> bool:
    return len(shape) == 2 and shape[0] == shape[1] <= MAX_DRAWN_MATRIX_SIDE


def _check_limits(name: str, shapes: list[Shape] | tuple[Shape, ...], max_elements: int) -> None:
    for what, count, limit in (
        ("tensors", len(shapes), MAX_TENSORS),
        ("dimensions", max(map(len, shapes), default=0), MAX_DIMENSIONS),
        ("elements", sum(math.prod(side or 1 for side in shape[:64]) for shape in shapes), max_elements),
    ):
        if count > limit:
            raise ArgumentError(f"{name} has {count:,} {what}, and the limit is {limit:,}")


def _check_copies(name: str, items: list[TensorPlan], plans: Mapping[str, list[TensorPlan]]) -> None:
    for index, plan in enumerate(items):
        if source := options(plan.sample).get("copy_of"):
            original = plans.get(source, [])[index : index + 1]
            if not original or original[0].shape != plan.shape or "copy_of" in options(original[0].sample):
                raise ArgumentError(f"{name} is a copy of {source}, which must be a tensor of its shape and no copy")
