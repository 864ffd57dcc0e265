"""An operator's spec, as the generator and the library see it. specs/schema.yaml explains the fields."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ascendstep import paths

MAX_DIMENSIONS = 8
# CANN's executor takes no longer tensor list.
MAX_LIST_LENGTH = 256
# As in op_kernel/elementwise/work_split.h.
GROUP_LENGTH = 64


def snake_case(name: str) -> str:
    return re.sub(r"(?<!^)(?=[A-Z])", "_", name).lower()


def mask_bytes(elements: int) -> int:
    """The size of a dropout mask: a bit for each element, padded to 128 bits."""
    return -(-elements // 128) * 16


def group_count(elements: int) -> int:
    return -(-elements // GROUP_LENGTH)


@dataclass(frozen=True, eq=False)
class Parameter:
    name: str
    python: str
    type: str
    doc: str
    access: str = "read"
    dtype: str | None = None
    optional: bool | Mapping[str, str] = False
    or_float32: bool = False
    master: bool = False
    like: str | None = None
    elements: int | None = None
    one_per: str | None = None
    mask_of: str | None = None
    per_group_of: str | None = None
    range: Sequence[float] | None = None
    finite: bool = False
    choices: Sequence[str] = ()
    sample: Any = None
    default: float | bool | None = None
    dtype_for: Mapping[str, str] | None = None
    """An OpDef may give a tensor a dtype that is neither T nor fixed. This has it for each T."""

    def dtype_at(self, leading: str) -> str | None:
        """The dtype where T is `leading`."""
        return (self.dtype_for or {}).get(leading, leading if self.dtype == "T" else self.dtype)

    @property
    def is_tensor(self) -> bool:
        """True for a tensor and for a list of them."""
        return self.type in ("tensor", "tensors")

    @property
    def is_output(self) -> bool:
        return self.access != "read"

    @property
    def takes_numbers(self) -> bool:
        """True if a number may stand for the tensor, or for each tensor of the list."""
        return self.is_tensor and self.elements == 1 and not self.is_output

    @property
    def nullable(self) -> bool:
        return bool(self.optional) or self.master

    @property
    def is_required(self) -> bool:
        """True if a generated `ops` function has no default for it."""
        return self.default is None and not self.nullable

    @property
    def required_with(self) -> str | None:
        """The bool parameter that makes this optional one required."""
        return self.optional["unless"] if isinstance(self.optional, Mapping) else None

    @property
    def stem(self) -> str:
        return _stem(self.name)

    @property
    def capitalized(self) -> str:
        """The Python name in upper camel case, from which generated C++ makes its names."""
        return "".join(map(str.capitalize, self.python.split("_")))


@dataclass(frozen=True)
class Attribute:
    name: str
    type: str
    value: str


@dataclass(frozen=True)
class Function:
    positional: Sequence[str] = ()
    returns: Sequence[str] = ()
    handwritten: bool = False
    helpers: Sequence[str] = ()
    without: Sequence[str] = ()
    interleave: Mapping[str, Sequence[str]] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Signature:
    """An operator's parameters. This is all that is known of one that has only a C prototype."""

    name: str
    parameters: Sequence[Parameter]

    @functools.cached_property
    def tensors(self) -> Sequence[Parameter]:
        return [parameter for parameter in self.parameters if parameter.is_tensor]

    @functools.cached_property
    def inputs(self) -> Sequence[Parameter]:
        """The OpDef's inputs. An operator with none declares its outputs in place, as CANN's own generators do."""
        return [parameter for parameter in self.tensors if parameter.access != "write"] or self.tensors

    @functools.cached_property
    def outputs(self) -> Sequence[Parameter]:
        return [parameter for parameter in self.tensors if parameter.is_output]

    @functools.cached_property
    def leader(self) -> Parameter | None:
        """The parameter that decides the dtype T."""
        return next((parameter for parameter in self.tensors if parameter.dtype == "T"), None)

    def parameter(self, name: str) -> Parameter:
        return next(parameter for parameter in self.parameters if parameter.name == name)


@dataclass(frozen=True, eq=False)
class Spec(Signature):
    aclnn: str
    header: str
    summary: str
    description: str
    dtypes: Sequence[str]
    attributes: Sequence[Attribute]
    functions: Mapping[str, Function]
    tolerance: Mapping[str, Any]
    cases: Sequence[Mapping[str, Any]]
    constraints: Sequence[Mapping[str, str]] = ()
    groups: Sequence[str] = ()
    without: Sequence[str] = ()
    cores: str = "vector"
    tiling: Mapping[str, Any] = field(default_factory=dict)
    vendor: bool = False
    matrix_unit: bool = False
    optimizer: bool = False
    verify: Mapping[str, Any] = field(default_factory=dict)

    @property
    def capitalized(self) -> str:
        """The name of the kernel's handwritten function, with which the names of its generated structs begin."""
        return self.aclnn.removeprefix("aclnn")

    @property
    def op_type(self) -> str:
        """The name that CANN knows. The prefix keeps it apart from the vendor's own op types."""
        return "Ascendstep" + self.capitalized

    @property
    def kernel(self) -> str:
        """The kernel's file and function, which CANN derives from the op type."""
        return snake_case(self.op_type)


def _stem(name: str) -> str:
    return name.removesuffix("Optional").removesuffix("Ref")


def _given_attributes(parameters: Sequence[Parameter]) -> Iterator[Attribute]:
    for parameter in parameters:
        if parameter.type in ("bool", "int", "double", "ints", "floats"):
            yield Attribute(parameter.name, parameter.type, parameter.name)
        # A kernel cannot tell from its arguments whether an optional tensor is there.
        elif parameter.is_tensor and parameter.optional:
            yield Attribute(f"has{parameter.capitalized}", "bool", f"{parameter.name} != nullptr")
        if parameter.or_float32:
            yield Attribute(f"{parameter.stem}InFloat32", "bool", f"DtypeOf({parameter.name}) == ACL_FLOAT")


def parse_spec(name: str, document: Mapping[str, Any]) -> Spec:
    """Builds a spec from a document that the schema has accepted."""
    parameters = [Parameter(**{"python": snake_case(_stem(item["name"])), **item}) for item in document["parameters"]]
    fields = {
        **document,
        "parameters": parameters,
        "attributes": [*_given_attributes(parameters), *(Attribute(**item) for item in document.get("attributes", ()))],
        "functions": {function: Function(**item) for function, item in document["functions"].items()},
    }
    del fields["version"]
    return Spec(name=name, **fields)


@functools.cache
def specs() -> Mapping[str, Spec]:
    """Every operator by name, from the checked copy that the build made of specs/."""
    documents = json.loads((paths.SHARE / "specs.json").read_text(encoding="utf-8"))
    return {name: parse_spec(name, document) for name, document in documents.items()}
