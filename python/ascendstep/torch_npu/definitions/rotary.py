"""Rotary position embedding."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from ascendstep.torch_npu.definitions.table import (
    defines,
    require,
    require_one_of,
    require_range,
    require_shape,
    require_tensor,
)

# By mode and number of dimensions: the sets of leading axes along which the cosines and sines may vary.
_VARYING_AXES: dict[tuple[str, int], list[tuple[int, ...]]] = {
    ("half", 4): [(0, 1, 2), (0, 1), (0, 2), (0,), (1,), (2,)],
    ("half", 3): [(0, 1), (0,)],
    ("interleave", 4): [(0,), (1,), (2,)],
    ("interleave", 3): [(0,)],
}


@defines("npu::npu_rotary_mul")
def rotary_mul(x: Tensor, cos: Tensor, sin: Tensor, mode: str = "half", rotate: Tensor | None = None) -> Tensor:
    _check(x, cos, sin, mode)
    rotated = _rotate(x.float(), mode) if rotate is None else x.float() @ rotate.float()
    return (x.float() * cos.to(x.dtype) + rotated * sin.to(x.dtype)).to(x.dtype)


@defines("npu::npu_rotary_mul_backward")
def rotary_mul_backward(grad: Tensor, x: Tensor, cos: Tensor, sin: Tensor, mode: str = "half") -> tuple[Tensor, ...]:
    _check(x, cos, sin, mode)
    grad = grad.float()
    # The transpose of a quarter turn is its negative.
    dx = grad * cos.to(x.dtype) - _rotate(grad * sin.to(x.dtype), mode)
    dcos, dsin = (grad * x).sum_to_size(cos.shape), (grad * _rotate(x, mode)).sum_to_size(sin.shape)
    return dx.to(x.dtype), dcos.to(x.dtype), dsin.to(x.dtype)


def _rotate(x: Tensor, mode: str) -> Tensor:
    if mode == "half":
        first, second = x.chunk(2, -1)
        return torch.cat([-second, first], -1)
    return torch.stack([-x[..., 1::2], x[..., ::2]], -1).flatten(-2)


def _check(x: Tensor, cos: Tensor, sin: Tensor, mode: str) -> None:
    require_one_of("rotary_mode", mode, ("half", "interleave"))
    for name, tensor in {"input": x, "r1": cos, "r2": sin}.items():
        require_tensor(name, tensor, dims=(3, 4))
    *leading, width = x.shape
    require(width % 2 == 0 and width < 896, f"the head size is {width}, but must be even and below 896")
    shapes = [
        (*(size if axis in varying else 1 for axis, size in enumerate(leading)), width)
        for varying in _VARYING_AXES[mode, x.dim()]
    ]
    require_shape("r1", cos, *dict.fromkeys(shapes))
    require_shape("r2", sin, cos.shape)
    shared = [size for size, own in zip(x.shape, cos.shape, strict=True) if own == 1]
    if mode == "half":
        require_range("the batch size or number of heads", max(shared, default=1), 0, 999)
    else:
        require_range("the batch size times the number of heads", math.prod(shared), 0, 999)
