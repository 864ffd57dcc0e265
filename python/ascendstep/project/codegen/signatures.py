"""How a spec's parameters are spelled in C and in an OpDef."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ascendstep.project.aclnn_pair import PairSignature
from ascendstep.project.definition import Definition, Slot
from ascendstep.spec import Parameter, Spec, snake_case

ACL_DTYPES = {
    "float32": "FLOAT",
    "float16": "FLOAT16",
    "bfloat16": "BF16",
    "int8": "INT8",
    "uint8": "UINT8",
    "int32": "INT32",
    "int64": "INT64",
}

# CANN's name for each attribute type, as in the methods Float and GetFloat.
ATTRIBUTE_TYPES = {"bool": "Bool", "int": "Int", "double": "Float", "ints": "ListInt", "floats": "ListFloat"}

C_TYPES = {
    "tensor": "const aclTensor*",
    "tensors": "const aclTensorList*",
    "shape": "const aclIntArray*",
    "ints": "const aclIntArray*",
    "floats": "const aclFloatArray*",
    "bool": "bool",
    "int": "int64_t",
    "double": "double",
    "dtype": "aclDataType",
}

PHASE_ONE_RESULTS = ["uint64_t* workspaceSize", "aclOpExecutor** executor"]
PHASE_TWO = "void* workspace, uint64_t workspaceSize, aclOpExecutor* executor, aclrtStream stream"


def c_type(parameter: Parameter) -> str:
    """The type in the public pair. As in CANN's own, a list is const even when its tensors are written."""
    return "aclTensor*" if parameter.type == "tensor" and parameter.is_output else C_TYPES[parameter.type]


def public_parameters(spec: Spec) -> list[str]:
    return [f"{c_type(parameter)} {parameter.name}" for parameter in spec.parameters] + PHASE_ONE_RESULTS


def inner_pair(spec: Spec) -> PairSignature:
    """The pair that CANN generates from the OpDef, as for the operators of any project."""

    def slots(parameters: Sequence[Parameter]) -> list[Slot]:
        return [Slot(each.python, each.type, each.nullable and each.type == "tensor") for each in parameters]

    attributes = [Slot(snake_case(attribute.name), attribute.type) for attribute in spec.attributes]
    return PairSignature(Definition(spec.op_type, slots(spec.inputs), slots(spec.outputs), attributes))


def inner_arguments(spec: Spec) -> list[str]:
    """What the wrapper passes to that pair."""

    def tensor(parameter: Parameter, in_place: bool) -> str:
        value = parameter.name
        if parameter.type == "tensors" and parameter.nullable:
            dtype = "dtype" if parameter.dtype == "T" else f"ACL_{ACL_DTYPES[str(parameter.dtype)]}"
            value = f"OrPlaceholder({value}, {dtype})"
        return f"const_cast<aclTensorList*>({value})" if in_place and parameter.type == "tensors" else value

    return [
        *(tensor(parameter, parameter.is_output) for parameter in spec.inputs),
        *(attribute.value for attribute in spec.attributes),
        *(tensor(parameter, False) for parameter in spec.outputs if parameter not in spec.inputs),
    ]


def dtype_column(spec: Spec, parameter: Parameter) -> list[str]:
    """The parameter's dtype in each combination that the OpDef supports."""
    choices = spec.dtypes if spec.leader else spec.dtypes[:1]
    column = [choice if parameter.dtype == "T" else str(parameter.dtype) for choice in choices]
    if any(other.or_float32 for other in spec.tensors):
        narrow = [dtype for dtype, choice in zip(column, choices, strict=True) if choice != "float32"]
        column += ["float32"] * len(narrow) if parameter.or_float32 else narrow
    return [ACL_DTYPES[dtype] for dtype in column]


def c_number(value: float) -> str:
    return repr(float(value)) if math.isfinite(value) else "-INFINITY" if value < 0 else "INFINITY"
