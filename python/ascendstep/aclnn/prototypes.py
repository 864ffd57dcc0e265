"""Reads the C prototype of an aclnn operator's first phase."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cffi

from ascendstep.errors import ArgumentError
from ascendstep.runtime.binding import ffi

MAX_PROTOTYPE_LENGTH = 20_000

_SUFFIX = "GetWorkspaceSize"
_KINDS = {
    "aclTensor *": "tensor",
    "aclTensorList *": "tensors",
    "aclScalar *": "scalar",
    "aclScalarList *": "scalars",
    "aclIntArray *": "ints",
    "aclFloatArray *": "floats",
    "aclBoolArray *": "bools",
    "char *": "string",
    "aclDataType": "dtype",
    "_Bool": "bool",
    "double": "double",
    "float": "double",
}
_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|//[^\n]*", re.DOTALL)
_FIRST_PHASE = re.compile(rf"\baclnnStatus\s+(\w+){_SUFFIX}\s*\(([^(){{}};]*)\)")


@dataclass(frozen=True)
class Argument:
    name: str
    type: str
    """The C type as cffi spells it: `aclTensor *`, `int64_t`, `_Bool`."""
    const: bool

    def __str__(self) -> str:
        return f"{'const ' if self.const else ''}{self.type.replace(' *', '*').replace('_Bool', 'bool')} {self.name}"

    @property
    def kind(self) -> str:
        """One of tensor, tensors, scalar, scalars, ints, floats, bools, string, dtype, bool, double, int."""
        return _KINDS.get(self.type, "int")

    @property
    def is_output(self) -> bool:
        """True for a tensor that is written, going by `const` and by CANN's naming of in-place ones, xRef."""
        named = re.search(r"Ref$", self.name)
        return self.kind in ("tensor", "tensors") and (not self.const or bool(named))


@dataclass(frozen=True)
class Prototype:
    name: str
    """The second phase's name, such as aclnnAdd."""
    arguments: Sequence[Argument]
    """The parameters of phase one, without the workspace size and the executor."""


def declarations(text: str) -> Iterator[tuple[str, str]]:
    """Finds each operator that `text` declares, with the parameter list of its first phase."""
    # cffi's parser takes no carriage return.
    return ((found[1], " ".join(found[2].split())) for found in _FIRST_PHASE.finditer(_COMMENT.sub(" ", text)))


def parse_prototype(text: str) -> Prototype:
    """The operator of a text that declares exactly one."""
    if len(text) > MAX_PROTOTYPE_LENGTH:
        raise ArgumentError(f"a prototype has at most {MAX_PROTOTYPE_LENGTH} characters, but this has {len(text)}")
    found = list(declarations(text))
    if len(found) != 1:
        raise ArgumentError(
            f"expected one `aclnnStatus aclnnXxx{_SUFFIX}(...)`, but found {len(found)} in {text!r:.200}"
        )
    return parse_declaration(*found[0])


def find_prototype(name: str, headers: Iterable[Path]) -> Prototype | None:
    for header in headers:
        content = header.read_bytes()
        if (name + _SUFFIX).encode() in content:
            parameters = dict(declarations(content.decode(errors="replace"))).get(name)
            if parameters is not None:
                return parse_declaration(name, parameters)
    return None


def parse_declaration(name: str, parameters: str) -> Prototype:
    try:
        types = [argument.cname for argument in ffi.typeof(f"int(*)({parameters})").args]
    except (cffi.CDefError, cffi.FFIError, RecursionError) as error:
        raise ArgumentError(f"cannot read the prototype of {name}{_SUFFIX}: {error}") from error
    if types[-2:] != ["uint64_t *", "aclOpExecutor * *"] or "..." in parameters:
        raise ArgumentError(f"{name}{_SUFFIX} must end in `uint64_t* workspaceSize, aclOpExecutor** executor`")
    # cffi keeps neither names nor `const`.
    pieces = parameters.split(",")[:-2]
    return Prototype(name, [_argument(*numbered) for numbered in zip(range(len(pieces)), pieces, types, strict=False)])


def _argument(position: int, text: str, type_name: str) -> Argument:
    words = re.findall(r"\w+", text)
    names = [word for word in words if word != "const"][1:]
    return Argument(names[-1] if names else f"argument{position}", type_name, "const" in words)
