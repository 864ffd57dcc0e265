"""The aclnn pair that CANN generates from an OpDef: its names, its order and its types."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass

from ascendstep.project.definition import Definition, Slot

_C_TYPES = {
    "tensor": "const aclTensor*",
    "tensors": "const aclTensorList*",
    "scalar": "const aclScalar*",
    "scalars": "const aclScalarList*",
    "ints": "const aclIntArray*",
    "floats": "const aclFloatArray*",
    "bools": "const aclBoolArray*",
    "string": "char*",
    "bool": "bool",
    "int": "int64_t",
    "double": "double",
}
_PHASE_TWO = "void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream"


@dataclass(frozen=True)
class PairParameter:
    name: str
    c_type: str
    access: str
    """One of read, write and update."""
    slot: Slot


@dataclass(frozen=True)
class PairSignature:
    """Each version of an operator has a pair, without the parameters that later versions added."""

    definition: Definition
    version: int = 0

    @property
    def name(self) -> str:
        return f"aclnn{self.definition.type}" + (f"V{self.version}" if self.version else "")

    @property
    def header_name(self) -> str:
        return f"aclnn_{self.definition.file_stem}" + (f"_v{self.version}.h" if self.version else ".h")

    @property
    def parameters(self) -> list[PairParameter]:
        return [parameter for parameter in _parameters(self.definition) if parameter.slot.version <= self.version]

    @property
    def prototype(self) -> str:
        declared = [f"{parameter.c_type} {parameter.name}" for parameter in self.parameters]
        listed = ",\n    ".join([*declared, "uint64_t* workspaceSize", "aclOpExecutor** executor"])
        return f"aclnnStatus {self.name}GetWorkspaceSize(\n    {listed})"

    def __str__(self) -> str:
        return f"{self.name}({', '.join(f'{each.c_type} {each.name}' for each in self.parameters)})"

    def header(self) -> str:
        return (
            "// On an Atlas machine, CANN generates this header and its pair from the OpDef.\n"
            '#pragma once\n\n#include "aclnn/acl_meta.h"\n\n#ifdef __cplusplus\nextern "C" {\n#endif\n\n'
            f"ACL_FUNC_VISIBILITY {self.prototype};\n\n"
            f"ACL_FUNC_VISIBILITY aclnnStatus {self.name}({_PHASE_TWO});\n\n"
            "#ifdef __cplusplus\n}\n#endif\n"
        )

    def source(self, folder: str = "") -> str:
        """Returns both phases, on the generic executor. `folder` holds the operator, unless that is linked in."""
        op_type = json.dumps(f"{folder}/" * bool(folder) + self.definition.type, ensure_ascii=False)
        arguments = ", ".join(
            parameter.name if parameter.slot.version <= self.version else "ascendstep::Omitted{}"
            for parameter in _parameters(self.definition)
        )
        return (
            f'#include "{self.header_name}"\n\n#include "ascendstep/executor.h"\n\n'
            f"{self.prototype} {{\n"
            f"    return ascendstep::PlanOperator({op_type}, {{{arguments}}}, workspaceSize, executor);\n}}\n\n"
            f"aclnnStatus {self.name}({_PHASE_TWO}) {{\n"
            f"    return ascendstep::LaunchOperator({op_type}, workspace, workspaceSize, executor, stream);\n}}\n"
        )


def signatures(definition: Definition) -> list[PairSignature]:
    versions = {0, *(slot.version for slot in (*definition.inputs, *definition.attributes))}
    return [PairSignature(definition, version) for version in sorted(versions)]


def _parameters(definition: Definition) -> list[PairParameter]:
    """An output that has an input's name is passed once, in the input's place."""
    in_place = {slot.name for slot in definition.inputs} & {slot.name for slot in definition.outputs}
    computes_shapes = any(slot.shape_is_computed for slot in definition.outputs)

    def parameter(slot: Slot, name: str, access: str) -> PairParameter:
        c_type = _C_TYPES[slot.kind]
        name += "Optional" if slot.optional and c_type.endswith("*") else ""
        if (name.endswith("Ref") and slot.kind in ("tensor", "tensors")) or (computes_shapes and slot.kind == "tensor"):
            c_type = c_type.removeprefix("const ")
        return PairParameter(name, c_type, access, slot)

    return [
        *(
            parameter(slot, f"{_camel_case(slot)}Ref", "update")
            if slot.name in in_place
            else parameter(slot, _camel_case(slot), "read")
            for slot in definition.inputs
        ),
        *(parameter(slot, _camel_case(slot), "read") for slot in definition.attributes),
        *(
            parameter(slot, "out" if len(definition.outputs) == 1 else f"{_camel_case(slot)}Out", "write")
            for slot in definition.outputs
            if slot.name not in in_place
        ),
    ]


def _camel_case(slot: Slot) -> str:
    return slot.name[:1].lower() + re.sub(r"_(.)", lambda found: found[1].upper(), slot.name[1:])
