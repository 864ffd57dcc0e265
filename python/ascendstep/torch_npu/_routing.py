"""Sends torch_npu's own AdamW and dropout calls to our kernels."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from ascendstep import ops
from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.spec import mask_bytes
from ascendstep.torch_npu._formats import in_plain_format
from ascendstep.torch_npu._overrides import override
from ascendstep.torch_npu._random import next_philox_position


@functools.cache
def route_legacy_calls() -> None:
    """On Atlas A2 and A3, torch_npu makes these through the interface that came before aclnn."""
    override("npu::npu_apply_adam_w.out", _apply_adam_w)
    override("npu::npu_dropout_do_mask", _do_mask)


@functools.cache
def route_aclnn_calls() -> None:
    override("npu::_npu_dropout_gen_mask.Tensor", _gen_mask)
    override("npu::_npu_dropout", _dropout)
    override("npu::npu_dropout_backward", _dropout_backward)
    # torch_npu's versions of these two call the others directly, not through the dispatcher.
    override("aten::native_dropout", _native_dropout)
    override("aten::native_dropout_backward", _native_dropout_backward)


def _apply_adam_w(*arguments: Any, out: Sequence[Tensor]) -> tuple[Tensor, Tensor, Tensor]:
    if len(out) != 3:
        raise ArgumentError(f"npu_apply_adam_w: out has {len(out)} tensors, but must be (var, m, v)", PARAM_INVALID)
    var, m, v = out
    *scalars_and_tensors, amsgrad, maximize = arguments
    return ops.apply_adam_w(var, m, v, *(*scalars_and_tensors, bool(amsgrad), bool(maximize)))


def _gen_mask(like: Tensor, size: Sequence[int], prob: float, seed: int, offset: int, **_: object) -> Any:
    """The keywords choose a stream. The current one orders the mask at least as well."""
    mask = torch.empty(mask_bytes(math.prod(size)), dtype=torch.uint8, device=like.device)
    return ops.dropout_gen_mask_v2(size, prob, seed, offset, like.dtype, mask)


def _do_mask(x: Tensor, mask: Tensor, prob: float) -> tuple[Tensor, Tensor]:
    return ops.dropout_do_mask(in_plain_format(x), mask, prob), mask


def _dropout_backward(gradient: Tensor, mask: Tensor, prob: float) -> Tensor:
    return _do_mask(gradient, mask, prob)[0]


def _dropout(x: Tensor, prob: float) -> tuple[Tensor, Tensor]:
    return _do_mask(x, _gen_mask(x, x.shape, prob, *next_philox_position(x.device)), prob)


def _native_dropout(x: Tensor, prob: float, train: bool | None) -> tuple[Tensor, Tensor]:
    if prob == 0 or train is False:
        return x.clone(), torch.ones_like(x, dtype=torch.bool)
    if prob == 1:
        return torch.zeros_like(x), torch.zeros_like(x, dtype=torch.bool)
    return _dropout(x, prob)


def _native_dropout_backward(gradient: Tensor, mask: Tensor, scale: float) -> Any:
    if scale == 1:
        return gradient.clone()
    return torch.zeros_like(gradient) if scale == 0 else _dropout_backward(gradient, mask, 1 - 1 / scale)
