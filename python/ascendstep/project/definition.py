"""An operator as its OpDef declares it, and tiling data as the TilingData macros do."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Slot:
    """An input, an output or an attribute."""

    name: str
    kind: str
    """How the caller passes it: tensor, tensors, scalar, scalars, ints, floats, bools, string, bool, double or int."""
    optional: bool = False
    version: int = 0
    dtypes: Sequence[str] = ()
    """One for each combination, as are the formats."""
    formats: Sequence[int] = ()
    shape_is_computed: bool = False
    default: Any = None


@dataclass(frozen=True)
class Field:
    type: str
    name: str
    offset: int
    count: int
    """0 unless it is an array."""
    is_struct: bool
    struct: Struct | None
    """None for a struct of the Ascend C library."""


@dataclass(frozen=True)
class Struct:
    name: str
    size: int
    fields: Sequence[Field]


@dataclass(frozen=True)
class Definition:
    type: str
    inputs: Sequence[Slot]
    outputs: Sequence[Slot]
    attributes: Sequence[Slot]
    chips: Sequence[str] = ()
    kernel_file: str = ""
    kernel_function: str = ""
    has_tiling: bool = True
    problem: str = ""
    tiling_data: Sequence[tuple[int | None, Struct]] = ()
    """Each struct, with the tiling key that it is for. The default one has no key."""

    @property
    def combinations(self) -> range:
        return range(len((self.outputs or self.inputs)[0].dtypes))

    @property
    def is_for_atlas(self) -> bool:
        return "ascend910b" in self.chips or "ascend910_93" in self.chips

    @property
    def file_stem(self) -> str:
        """Returns the type in snake case, as CANN names the operator's files."""
        return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", self.type).lower()


def parse_definitions(description: str) -> dict[str, Definition]:
    """Returns the operators by type, from the JSON that host/aclnn/describe.cpp writes."""
    document = json.loads(description, strict=False)
    return {item["type"]: _definition(item, document["tiling_data"]) for item in document["operators"]}


def _definition(item: Mapping[str, Any], tiling_data: Sequence[tuple[str, Any]]) -> Definition:
    fields: dict[str, Any] = {
        side: [Slot(**slot) for slot in item[side]] for side in ("inputs", "outputs", "attributes")
    }
    fields["tiling_data"] = [
        (int(found[1]) if found[1] else None, _struct(struct))
        for name, struct in tiling_data
        if (found := re.fullmatch(rf"{re.escape(item['type'])}(?:_(\d+))?", name))
    ]
    return Definition(**{**item, **fields})


def _struct(item: Mapping[str, Any]) -> Struct:
    fields = [Field(**{**field, "struct": field["struct"] and _struct(field["struct"])}) for field in item["fields"]]
    return Struct(item["name"], item["size"], fields)
