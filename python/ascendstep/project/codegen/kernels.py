"""How a spec is spelled in its kernel's entry point, arguments and tiling data."""

from __future__ import annotations

from ascendstep.spec import Parameter, Spec

# SyncAll needs a mixed kernel, even one with no work for the matrix cores.
KERNEL_TYPES = {"vector": "AIV_ONLY", "synchronized": "MIX_AIV_1_0", "matmul": "MIX_AIC_1_2"}

# Each dtype's tiling key, as op_host's KeyByDtype sets it, and its type in Ascend C.
_KEYS = {"float32": (0, "float"), "float16": (1, "half"), "bfloat16": (2, "bfloat16_t")}

# The widest come first, so that no padding lies between the fields.
_FIELDS = {
    "int": "int64_t {}",
    "ints": "int64_t {}[kMaxListLength]",
    "floats": "float {}[kMaxListLength]",
    "double": "float {}",
    "bool": "uint32_t {}",
}


def tiling_keys(spec: Spec) -> list[tuple[int, str]]:
    """The key and the type of each instance of the kernel. One that has only float32 is not a template."""
    return [_KEYS[dtype] for dtype in spec.dtypes] if spec.leader and list(spec.dtypes) != ["float32"] else []


def attribute_fields(spec: Spec) -> list[str]:
    ordered = sorted(spec.attributes, key=lambda attribute: list(_FIELDS).index(attribute.type))
    fields = [_FIELDS[attribute.type].format(attribute.name) for attribute in ordered]
    narrow = sum(attribute.type in ("double", "bool") for attribute in ordered)
    return fields + ["uint32_t reserved"] * (narrow % 2)


def field_name(parameter: Parameter) -> str:
    return parameter.capitalized[0].lower() + parameter.capitalized[1:]


def field_type(parameter: Parameter) -> str:
    if parameter.access != "update":
        return "GM_ADDR"
    return "UpdatedList" if parameter.type == "tensors" else "UpdatedTensor"


def field_value(parameter: Parameter) -> str:
    """The field's initial value, in terms of the entry point's parameters."""
    return {"read": "{0}In", "write": "{0}Out", "update": "{{{0}In, {0}Out}}"}[parameter.access].format(parameter.stem)
