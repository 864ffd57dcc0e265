"""Operators that are not ours: a spec made from the C prototype."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from ascendstep import aclnn
from ascendstep.aclnn.binder import ProjectOperator
from ascendstep.aclnn.prototypes import Argument, find_prototype
from ascendstep.errors import ArgumentError
from ascendstep.project.build import Project
from ascendstep.spec import Function, Parameter, Spec, snake_case
from ascendstep.verification.cases.case import Operator
from ascendstep.verification.cases.from_project import declared_operator
from ascendstep.verification.notation import fold, unknown

_DTYPES = ("float32", "float16", "bfloat16")
_CASES = (
    {"name": "one_element", "shape": [1]},
    {"name": "empty", "shape": [3, 0]},
    {"name": "whole_blocks", "shape": [8, 2048]},
    {"name": "partial_block", "shape": [3, 11]},
    {"name": "every_core", "shape": [701, 1003]},
    {"name": "strided", "shape": [5, 67], "layout": "strided"},
    {"name": "special_values", "shape": [4099], "special": True},
)


@dataclass(frozen=True)
class Binding:
    """What the user has said about where an operator is, and which tensors it writes."""

    header: Path | None = None
    library: Path | None = None
    outputs: Sequence[str] = ()
    updates: Sequence[str] = ()
    project: Project | None = None

    @property
    def given(self) -> bool:
        return self != Binding()

    def operator(self, name: str) -> Operator:
        if self.project is not None:
            if self != Binding(project=self.project):
                raise ArgumentError("a project's OpDef says what --header, --library, --outputs and --updates would")
            return declared_operator(ProjectOperator(self.project, name), _CASES)
        bound = self._bind(name.removesuffix("GetWorkspaceSize"))
        tensors = [argument for argument in bound.arguments if argument.kind in ("tensor", "tensors")]
        access = self._stated_access(tensors) or _guessed_access(bound.name, tensors)
        if not access:
            raise ArgumentError(f"{bound.name} takes no tensor, so there is nothing to compare")
        parameters = [_parameter(argument, access.get(argument.name, "read")) for argument in bound.arguments]
        spec = Spec(bound.name, parameters, bound.name, "", "", "", _DTYPES, (), {bound.name: Function()}, {}, _CASES)
        return Operator(bound.name, spec, bound)

    def _bind(self, name: str) -> aclnn.Operator:
        if self.library is not None and not self.library.is_file():
            raise ArgumentError(f"--library: {self.library}: no such file")
        if self.header is None:
            try:
                return aclnn.bind(name, library=self.library)
            except ArgumentError as error:
                raise ArgumentError(str(error).replace("its prototype as text", "--header and --library")) from None
        if (prototype := find_prototype(name, [self.header])) is None:
            raise ArgumentError(f"--header: {self.header} does not declare {name}GetWorkspaceSize")
        return aclnn.Operator(prototype, self.library and self.library.absolute())

    def _stated_access(self, tensors: Sequence[Argument]) -> Mapping[str, str]:
        names = [tensor.name for tensor in tensors]
        spellings = {fold(word): name for name in names for word in (_stem(name), name)}
        stated = dict.fromkeys(self.outputs, "write") | dict.fromkeys(self.updates, "update")
        for word in stated:
            if fold(word) not in spellings:
                raise ArgumentError(unknown("tensor", word, names))
        return {spellings[fold(word)]: access for word, access in stated.items()}


def _guessed_access(operator: str, tensors: Sequence[Argument]) -> Mapping[str, str]:
    """`const` is not enough: the headers that CANN generates put it on outputs too."""
    names = [tensor.name for tensor in tensors]
    updated = [name for name in names if re.search("Ref(Optional)?$", name)]
    updated = updated or (names[:1] if "Inplace" in operator else [])
    written = [tensor.name for tensor in tensors if not tensor.const]
    if not written:
        # Only those at the end, since a backward operator starts with an input named gradOut.
        while names and re.search("(^out|^output|Out)(Optional)?$", names[-1]):
            written.append(names.pop())
    if not written and not updated:
        written = names[-1:]
    return dict.fromkeys(written, "write") | dict.fromkeys(updated, "update")


def _stem(name: str) -> str:
    return name.removesuffix("Optional").removesuffix("Ref")


def _parameter(argument: Argument, access: str) -> Parameter:
    """Any tensor may be set to null, but only one that is named xOptional is null by default."""
    is_tensor, is_optional = argument.kind in ("tensor", "tensors"), argument.name.endswith("Optional")
    return Parameter(
        argument.name,
        snake_case(_stem(argument.name)),
        argument.kind,
        doc="",
        access=access,
        dtype="T" if is_tensor else None,
        optional=is_tensor or (is_optional and argument.type.endswith("*")),
        sample={"normal": 1} if is_tensor and not is_optional else "T" if argument.kind == "dtype" else None,
    )
