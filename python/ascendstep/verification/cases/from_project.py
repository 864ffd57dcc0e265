"""The operators of a project, as their OpDefs declare them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ascendstep.aclnn.binder import ProjectOperator
from ascendstep.dtypes import ACL_DTYPES
from ascendstep.errors import ArgumentError
from ascendstep.project.aclnn_pair import PairParameter
from ascendstep.project.definition import Slot
from ascendstep.spec import Function, Parameter, Spec, snake_case
from ascendstep.verification.cases.case import Operator

_TENSORS = ("tensor", "tensors")


def declared_operator(bound: ProjectOperator, cases: Sequence[Mapping[str, Any]]) -> Operator:
    """A case's dtype is that of the first tensor, and the first combination with it gives those of the others."""
    declared = bound.pair_signature.parameters
    tensors = [each.slot for each in declared if each.slot.kind in _TENSORS]
    rows = _one_combination_per_dtype(tensors)
    if not rows:
        raise ArgumentError(f"{bound.name} takes no tensor of a dtype that NumPy has, so there is nothing to compare")
    # CANN's pair takes no strided output, and a strided input only if the OpDef says so.
    dense = [case for case in cases if "layout" not in case]
    spec = Spec(
        name=bound.name,
        parameters=[_parameter(each, tensors[0], rows) for each in declared],
        aclnn=bound.name,
        header="",
        summary="",
        description="",
        dtypes=[tensors[0].dtypes[row] for row in rows],
        attributes=(),
        functions={bound.name: Function()},
        tolerance={},
        cases=dense,
    )
    return Operator(bound.name, spec, bound)


def _one_combination_per_dtype(tensors: Sequence[Slot]) -> list[int]:
    known = {dtype.name for dtype in ACL_DTYPES if dtype.kind != "c"}
    rows: list[int] = []
    for row in range(len(tensors[0].dtypes) if tensors else 0):
        is_new = all(tensors[0].dtypes[row] != tensors[0].dtypes[other] for other in rows)
        if is_new and all(slot.dtypes[row] in known for slot in tensors):
            rows.append(row)
    return rows


def _dtype(slot: Slot, leader: Slot, rows: Sequence[int]) -> str | None:
    """Returns T, or the one dtype that the slot has in these combinations, or else None."""
    if all(slot.dtypes[row] == leader.dtypes[row] for row in rows):
        return "T"
    return slot.dtypes[rows[0]] if len({slot.dtypes[row] for row in rows}) == 1 else None


def _parameter(declared: PairParameter, leader: Slot, rows: Sequence[int]) -> Parameter:
    slot = declared.slot
    python = snake_case(declared.name.removesuffix("Optional").removesuffix("Ref"))
    if slot.kind not in _TENSORS:
        is_nullable = slot.optional and declared.c_type.endswith("*")
        sample = slot.default if slot.optional else None
        return Parameter(declared.name, python, slot.kind, "", optional=is_nullable, sample=sample)
    return Parameter(
        declared.name,
        python,
        slot.kind,
        doc="",
        access=declared.access,
        dtype=_dtype(slot, leader, rows),
        dtype_for={leader.dtypes[row]: slot.dtypes[row] for row in rows},
        optional=True,
        sample=None if slot.optional else {"normal": 1},
    )
