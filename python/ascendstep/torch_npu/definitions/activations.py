"""SiLU, the GELUs, their gated forms and the masked softmax."""

from __future__ import annotations

import torch
from torch import Tensor
from torch.nn import functional

from ascendstep.torch_npu.definitions.table import defines, require, require_one_of, require_range, require_tensor

_FAST_GELU_SLOPE = 1.702
# npu_geglu takes the position in this tuple, and the others take the name.
_APPROXIMATIONS = ("none", "tanh")


@defines("npu::npu_silu")
def silu(x: Tensor) -> Tensor:
    require_tensor("input", x, (torch.float16, torch.float32))
    return functional.silu(x)


@defines("npu::npu_silu_")
def silu_in_place(x: Tensor) -> Tensor:
    return x.copy_(silu(x))


@defines("npu::npu_silu_backward")
def silu_backward(grad: Tensor, x: Tensor, result: Tensor) -> Tensor:
    return (grad * _silu_slope(x.float())).to(x.dtype)


@defines("npu::npu_swiglu")
def swiglu(x: Tensor, dim: int = -1) -> Tensor:
    gate, value = _halves(x, dim)
    return (functional.silu(gate) * value).to(x.dtype)


@defines("npu::npu_swiglu_backward")
def swiglu_backward(grad: Tensor, x: Tensor, dim: int = -1) -> Tensor:
    gate, value = _halves(x, dim)
    return torch.cat([grad * value * _silu_slope(gate), grad * functional.silu(gate)], dim).to(x.dtype)


@defines("npu::npu_fast_gelu", "npu::fast_gelu")
def fast_gelu(x: Tensor) -> Tensor:
    require_tensor("input", x)
    return (x * torch.sigmoid(_FAST_GELU_SLOPE * x.float())).to(x.dtype)


@defines("npu::npu_fast_gelu_backward")
def fast_gelu_backward(grad: Tensor, x: Tensor) -> Tensor:
    return (grad * _silu_slope(_FAST_GELU_SLOPE * x.float())).to(x.dtype)


@defines("npu::npu_gelu")
def gelu(x: Tensor, *, approximate: str = "none") -> Tensor:
    require_tensor("input", x)
    require_one_of("approximate", approximate, _APPROXIMATIONS)
    return functional.gelu(x.float(), approximate=approximate).to(x.dtype)


@defines("npu::npu_gelu_backward")
def gelu_backward(grad: Tensor, x: Tensor, *, approximate: str = "none") -> Tensor:
    require_one_of("approximate", approximate, _APPROXIMATIONS)
    result: Tensor = torch.ops.aten.gelu_backward(grad.float(), x.float(), approximate=approximate)
    return result.to(x.dtype)


@defines("npu::npu_gelu_mul")
def gelu_mul(x: Tensor, *, approximate: str = "none") -> Tensor:
    require_tensor("input", x, dims=(2, 8))
    require_range("the last dimension of input", x.shape[-1], 2, 1024)
    require_range("the number of rows of input", x.shape[:-1].numel(), 1, 200_000)
    gate, value = _halves(x, -1)
    return (gelu(gate, approximate=approximate) * value).to(x.dtype)


@defines("npu::npu_geglu")
def geglu(x: Tensor, dim: int = -1, approximate: int = 1, activate_left: bool = False) -> tuple[Tensor, Tensor]:
    require_one_of("approximate", approximate, (0, 1))
    gate, value = _halves(x, dim)[:: 1 if activate_left else -1]
    activated = gelu(gate, approximate=_APPROXIMATIONS[approximate])
    return (activated * value).to(x.dtype), activated.to(x.dtype)


@defines("npu::npu_geglu_grad")
def geglu_backward(
    grad: Tensor, x: Tensor, activated: Tensor, dim: int = -1, approximate: int = 1, activate_left: bool = False
) -> Tensor:
    order = 1 if activate_left else -1
    gate, value = _halves(x, dim)[::order]
    halves = [gelu_backward(grad * value, gate, approximate=_APPROXIMATIONS[approximate]), grad.float() * activated]
    return torch.cat(halves[::order], dim).to(x.dtype)


@defines("npu::npu_scaled_masked_softmax")
def scaled_masked_softmax(x: Tensor, mask: Tensor, scale: float = 1, fixed_triu_mask: bool = False) -> Tensor:
    require_tensor("x", x, dims=(4, 4))
    require_tensor("mask", mask, [torch.bool])
    require_one_of("fixed_triu_mask", fixed_triu_mask, [False])
    require(
        all(size % 32 == 0 and 32 <= size <= 4096 for size in x.shape[2:]),
        f"x has shape {list(x.shape)}, but its last two sizes must be multiples of 32, up to 4096",
    )
    return (x.float() * scale).masked_fill_(mask, -10_000).softmax(-1).to(x.dtype)


@defines("npu::npu_scaled_masked_softmax_backward")
def scaled_masked_softmax_backward(
    grad: Tensor, y: Tensor, mask: Tensor, scale: float, fixed_triu_mask: bool
) -> Tensor:
    product = grad.float() * y
    return (scale * (product - y * product.sum(-1, keepdim=True))).masked_fill_(mask, 0).to(y.dtype)


def _halves(x: Tensor, dim: int) -> tuple[Tensor, ...]:
    require_tensor("input", x, dims=(1, 8))
    require_range("dim", dim, -x.dim(), x.dim() - 1)
    require(x.numel(), "input is empty")
    require(x.shape[dim] % 2 == 0, f"input has {x.shape[dim]} elements along dim {dim}, but must have an even number")
    return x.float().chunk(2, dim)


def _silu_slope(x: Tensor) -> Tensor:
    sigmoid = x.sigmoid()
    return sigmoid * (1 + x * (1 - sigmoid))
