"""Where a tensor's elements lie. An elementwise kernel takes any dense order, as long as all its tensors share it."""

from __future__ import annotations

import operator
import sys
from collections.abc import Sequence
from typing import Any

import torch

# These functions read every tensor in every step. A `map` over one attribute is the quickest way that Python has.
_DTYPE, _NBYTES, _DEVICE = map(operator.attrgetter, ("dtype", "nbytes", "device"))


def addresses_of(tensors: Sequence[torch.Tensor]) -> list[int]:
    return list(map(torch.Tensor.data_ptr, tensors))


def strides_of(tensors: Sequence[torch.Tensor]) -> list[Any]:
    return list(map(torch.Tensor.stride, tensors))


def layouts_of(tensors: Sequence[torch.Tensor]) -> list[list[Any]]:
    """Tensors with equal results can stand in for each other."""
    columns = [list(map(_DTYPE, tensors)), list(map(_NBYTES, tensors)), strides_of(tensors)]
    if tensors[0].device.type == "npu":
        columns += [list(map(read, tensors)) for read in (_DEVICE, sys.modules["torch_npu"].get_npu_format)]
    return columns


def is_dense(tensor: torch.Tensor) -> bool:
    """Whether its elements fill one block of memory, with the axes in any order."""
    if tensor.is_contiguous():
        return True
    return tensor.permute(sorted(range(tensor.dim()), key=tensor.stride, reverse=True)).is_contiguous()


def lies_like(tensor: torch.Tensor, weight: torch.Tensor) -> bool:
    """Whether it can share a launch with `weight`, of the same shape. One that is not dense is copied anyway."""
    strides = zip(weight.shape, tensor.stride(), weight.stride(), strict=True)
    return all(length <= 1 or ours == theirs for length, ours, theirs in strides) or not is_dense(weight)
