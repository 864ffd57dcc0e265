"""PyTorch's operators, for the arguments that CANN accepts and the CPU does not."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from ascendstep.torch_npu.definitions.table import defines, require_one_of

aten = torch.ops.aten

# The position of the labels or indices, which CANN also takes as int32.
_INDEX_POSITIONS = {
    "nll_loss_forward": 1,
    "nll_loss_backward": 2,
    "nll_loss2d_forward": 1,
    "nll_loss2d_backward": 2,
    "gather": 2,
    "scatter": 2,
    "scatter_": 2,
    "scatter_add": 2,
    "scatter_add_": 2,
    "index_copy": 2,
    "index_copy_": 2,
    "index_fill": 2,
    "index_fill_": 2,
}
# CANN also takes the mask of these, which is their second argument, as uint8.
_WITH_MASKS = ("masked_select", "masked_scatter", "masked_scatter_")


def _also_take(name: str, position: int, given: torch.dtype, needed: torch.dtype) -> None:
    def definition(operator: Any, /, *arguments: Any, **keywords: Any) -> Any:
        converted = list(arguments)
        if converted[position].dtype == given:
            converted[position] = converted[position].to(needed)
        return operator(*converted, **keywords)

    for overload in getattr(aten, name).overloads():
        operator = getattr(getattr(aten, name), overload)
        defines(operator.name())(functools.partial(definition, operator))


def _with_out_dtype(product: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def definition(*arguments: Any, out: Tensor | None = None, **factors: Any) -> Tensor:
        *matrices, dtype = arguments
        require_one_of("the dtype of the second matrix", matrices[-1].dtype, [matrices[-2].dtype])
        require_one_of("out_dtype", dtype, (matrices[-1].dtype, torch.float32))
        return _into(out, product(*(matrix.float() for matrix in matrices), **factors).to(dtype))

    return definition


@defines("aten::histc", "aten::histc.out")
def histc(x: Tensor, *bins_and_range: Any, out: Tensor | None = None) -> Tensor:
    counted = x if x.dtype == torch.float32 else x.double()
    return _into(out, torch.histc(counted, *bins_and_range).to(x.dtype))


@defines("aten::_amp_foreach_non_finite_check")
def non_finite_check(tensors: list[Tensor]) -> bool:
    return not all(tensor.isfinite().all() for tensor in tensors)


def _into(out: Tensor | None, result: Tensor) -> Tensor:
    return result if out is None else out.resize_(result.shape).copy_(result)


for _name, _position in _INDEX_POSITIONS.items():
    _also_take(_name, _position, torch.int32, torch.int64)
for _name in _WITH_MASKS:
    _also_take(_name, 1, torch.uint8, torch.bool)
for _name in ("mm", "bmm", "addmm", "baddbmm"):
    defines(f"aten::{_name}.dtype", f"aten::{_name}.dtype_out")(_with_out_dtype(getattr(torch, _name)))
