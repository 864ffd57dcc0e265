"""The dtypes that verify and profile take from an OpDef."""

from contextlib import ExitStack
from types import SimpleNamespace

from ascendstep.project.aclnn_pair import PairParameter
from ascendstep.project.definition import Slot
from ascendstep.verification.cases.case import Case
from ascendstep.verification.cases.from_project import declared_operator
from ascendstep.verification.cases.plan import plan_tensors


# The vendor's foreach operators take a float32 scalar with bfloat16 tensors, and otherwise one of their own dtype.
def test_a_tensor_may_have_a_dtype_that_is_neither_the_case_s_nor_fixed():
    slots = [
        Slot("x", "tensor", dtypes=["float16", "float32", "bfloat16"]),
        Slot("scalar", "tensor", dtypes=["float16", "float32", "float32"]),
    ]
    parameters = [PairParameter(slot.name, "const aclTensor*", "read", slot) for slot in slots]
    operator = declared_operator(
        SimpleNamespace(name="aclnnMine", pair_signature=SimpleNamespace(parameters=parameters)), []
    )
    with ExitStack() as stack:
        plans = [plan_tensors(Case("one", operator, dtype, ((4,),), {}), stack) for dtype in operator.spec.dtypes]
    assert [[plan[slot.name][0].dtype.name for plan in plans] for slot in slots] == [slot.dtypes for slot in slots]
