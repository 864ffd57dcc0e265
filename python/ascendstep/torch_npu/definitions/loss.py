"""The fused cross entropy."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from ascendstep.torch_npu.definitions.table import (
    defines,
    require,
    require_one_of,
    require_range,
    require_shape,
    require_tensor,
)


@defines("npu::npu_cross_entropy_loss")
def cross_entropy_loss(
    logits: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    reduction: str = "mean",
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    lse_square_scale_for_zloss: float = 0.0,
    return_zloss: bool = False,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    require_tensor("input", logits, dims=(2, 2))
    rows, classes = logits.shape
    require_range("the number of rows of input", rows, 1, 200_000)
    require_tensor("target", target, [torch.int64])
    require_shape("target", target, [rows])
    in_range = (target == ignore_index) | ((target >= 0) & (target < classes))
    require(in_range.all(), f"target has a label that is neither ignore_index nor from 0 to {classes - 1}")
    if weight is not None:
        require_tensor("weight", weight, [torch.float32])
        require_shape("weight", weight, [classes])
    require_one_of("reduction", reduction, ("mean", "sum", "none"))
    require(ignore_index < classes, f"ignore_index is {ignore_index}, but must be below {classes}")
    require(0 <= label_smoothing < 1, f"label_smoothing is {label_smoothing}, but must be at least 0 and below 1")
    require(not (lse_square_scale_for_zloss or return_zloss), "the z-loss is not supported")
    loss = functional.cross_entropy(
        logits.float(), target, weight, ignore_index=ignore_index, reduction=reduction, label_smoothing=label_smoothing
    )
    log_prob = logits.float().log_softmax(1)
    return loss.reshape(-1).to(logits.dtype), log_prob.to(logits.dtype), logits.new_empty(0), logits.new_empty(0)


@defines("npu::npu_cross_entropy_loss_backward")
def cross_entropy_loss_backward(
    grad: Tensor,
    log_prob: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    grad_zloss: Tensor | None = None,
    lse_for_zloss: Tensor | None = None,
    reduction: str = "mean",
    ignore_index: int = -100,
    label_smoothing: float = 0.0,
    lse_square_scale_for_zloss: float = 0.0,
) -> Tensor:
    require(label_smoothing == 0, "there is no gradient with label_smoothing")
    require(
        reduction != "mean" or (weight is None and ignore_index == -100),
        'with reduction "mean", there is a gradient only for the default weight and ignore_index',
    )
    counted = target != ignore_index
    labels = target * counted
    factor = counted.float() if weight is None else counted * weight[labels]
    if reduction == "mean":
        factor = factor / factor.sum().clamp(min=1)
    slope = log_prob.float().exp()
    slope[torch.arange(len(labels)), labels] -= 1
    return (slope * (grad * factor)[:, None]).to(log_prob.dtype)
