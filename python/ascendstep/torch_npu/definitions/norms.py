"""RMSNorm and its variants."""

from __future__ import annotations

import torch
from torch import Tensor

from ascendstep.torch_npu.definitions.table import defines, require, require_shape, require_tensor


@defines("npu::npu_rms_norm")
def rms_norm(x: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    require_tensor("input", x, dims=(1, 8))
    require_tensor("gamma", gamma, {x.dtype, torch.float32}, (1, x.dim()))
    require_shape("gamma", gamma, x.shape[-gamma.dim() :])
    rstd = (_mean(x.float().square(), gamma) + epsilon).rsqrt()
    return (x * rstd * gamma).to(x.dtype), rstd


@defines("npu::npu_rms_norm_backward")
def rms_norm_backward(dy: Tensor, x: Tensor, gamma: Tensor, rstd: Tensor) -> tuple[Tensor, Tensor]:
    normalized, scaled = x * rstd, dy.float() * gamma
    dx = rstd * (scaled - normalized * _mean(scaled * normalized, gamma))
    return dx.to(x.dtype), (dy * normalized).sum_to_size(gamma.shape)


@defines("npu::npu_add_rms_norm")
def add_rms_norm(x1: Tensor, x2: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor, Tensor]:
    require(x1.numel(), "x1 is empty")
    require_tensor("x2", x2, [x1.dtype])
    require_shape("x2", x2, x1.shape)
    require_tensor("gamma", gamma, [x1.dtype])
    total = x1 + x2
    return *rms_norm(total, gamma, epsilon), total


@defines("npu::npu_gemma_rms_norm")
def gemma_rms_norm(x: Tensor, gamma: Tensor, epsilon: float = 1e-6) -> tuple[Tensor, Tensor]:
    require_tensor("gamma", gamma, [x.dtype])
    return rms_norm(x, 1 + gamma.float(), epsilon)


def _mean(values: Tensor, gamma: Tensor) -> Tensor:
    return values.mean(tuple(range(-gamma.dim(), 0)), keepdim=True)
