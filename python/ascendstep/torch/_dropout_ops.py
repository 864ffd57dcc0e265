"""Dropout's two kernels as registered operators, which torch's tracers and transforms can see through.

Neither is random: the seed is an input, so a compiler may merge or repeat them freely.
"""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from ascendstep import ops
from ascendstep.runtime.huge_pages import prefer_huge_pages
from ascendstep.spec import mask_bytes
from ascendstep.torch.placement import device_for

# Multiples of this odd number lie far apart, so shards get different seeds even where ranks use `seed + rank`.
_SEED_STEP = 0x9E3779B97F4A7C15


@torch.library.custom_op(
    "ascendstep::dropout_gen_mask",
    mutates_args=(),
    schema="(Tensor like, float p, Tensor seed, int offset, int shard, str? kernel_device) -> Tensor",
)
def gen_mask(like: Tensor, p: float, seed: Tensor, offset: int, shard: int, kernel_device: str | None) -> Tensor:
    """Returns a bit for each element of `like`."""
    mask, key = _empty_mask(like), (int(seed) + shard * _SEED_STEP) % 2**64
    ops.dropout_gen_mask_v2([like.numel()], p, key, offset, out=mask, device=device_for(like, kernel_device))
    return mask


@torch.library.custom_op(
    "ascendstep::dropout_do_mask",
    mutates_args=(),
    schema="(Tensor x, Tensor mask, float p, str? kernel_device) -> Tensor",
)
def _do_mask(x: Tensor, mask: Tensor, p: float, kernel_device: str | None) -> Tensor:
    result = _empty_result(x)
    if x.is_cpu:
        prefer_huge_pages(result.data_ptr(), result.nbytes)
    else:
        from ascendstep.torch_npu._formats import in_plain_format

        x = in_plain_format(x)
    # The kernel is elementwise, so torch's ranks above 8 need only another view.
    ops.dropout_do_mask(x.contiguous().view(-1), mask, p, out=result.view(-1), device=device_for(x, kernel_device))
    return result


def do_mask(x: Tensor, mask: Tensor, p: float, kernel_device: str | None) -> Tensor:
    """Returns `x / (1 - p)` where the mask keeps, and 0 elsewhere. It is differentiable any number of times."""
    # A registered operator's own derivative serves neither forward mode nor `torch.func.grad`.
    transformed = torch.autograd.forward_ad._current_level >= 0 or (
        not torch.compiler.is_compiling() and torch._C._are_functorch_transforms_active()
    )
    function: Any = _TransformedDoMask.apply if transformed else _do_mask
    result: Tensor = function(x, mask, p, kernel_device)
    return result


def _empty_mask(like: Tensor, *_: object) -> Tensor:
    return torch.empty(mask_bytes(like.numel()), dtype=torch.uint8, device=like.device)


def _empty_result(x: Tensor, *_: object) -> Tensor:
    return torch.empty(x.shape, dtype=x.dtype, device=x.device)


def _save_mask(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    _, mask, ctx.p, ctx.kernel_device = inputs
    ctx.save_for_backward(mask)


def _backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    # The map is its own adjoint.
    return do_mask(gradient, ctx.saved_tensors[0], ctx.p, ctx.kernel_device), None, None, None


class _TransformedDoMask(torch.autograd.Function):
    generate_vmap_rule = True
    backward = staticmethod(_backward)

    @staticmethod
    def forward(x: Tensor, mask: Tensor, p: float, kernel_device: str | None) -> Any:
        return _do_mask(x, mask, p, kernel_device)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        _save_mask(ctx, inputs, output)
        ctx.save_for_forward(inputs[1])

    @staticmethod
    def jvp(ctx: Any, *tangents: Tensor) -> Tensor:
        return do_mask(tangents[0], ctx.saved_tensors[0], ctx.p, ctx.kernel_device)


def _batch_first(tensor: Tensor, dim: int | None, size: int) -> Tensor:
    return tensor.expand(size, *tensor.shape) if dim is None else tensor.movedim(dim, 0)


def _gen_masks(info: Any, dims: Any, like: Tensor, p: float, seed: Tensor, *rest: Any) -> tuple[Tensor, int | None]:
    """vmap's `randomness` has already decided whether there is one seed, or one for each sample."""
    sample = like.new_empty(()).expand(_batch_first(like, dims[0], info.batch_size).shape[1:])
    if dims[2] is None:
        return gen_mask(sample, p, seed, *rest), None
    return torch.stack([gen_mask(sample, p, one, *rest) for one in seed.unbind(dims[2])]), 0


def _do_masks(info: Any, dims: Any, x: Tensor, mask: Tensor, *rest: Any) -> tuple[Tensor, int]:
    """Pads each sample to its mask's length, so that one launch serves the whole batch."""
    x, mask = _batch_first(x, dims[0], info.batch_size), _batch_first(mask, dims[1], info.batch_size)
    rows = x.unsqueeze(-1).flatten(1)
    padded = torch.nn.functional.pad(rows, (0, 8 * mask.shape[1] - rows.shape[1]))
    return _do_mask(padded, mask.reshape(-1), *rest)[:, : rows.shape[1]].reshape(x.shape), 0


gen_mask.register_fake(_empty_mask)
gen_mask.register_vmap(_gen_masks)
_do_mask.register_fake(_empty_result)
_do_mask.register_vmap(_do_masks)
_do_mask.register_autograd(_backward, setup_context=_save_mask)
