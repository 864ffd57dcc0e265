"""Dropout that keeps one bit an element for the backward pass."""

from __future__ import annotations

import numbers
from typing import Any

import torch

from ascendstep import ops
from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.operands import as_operand
from ascendstep.runtime.device import Device
from ascendstep.spec import mask_bytes
from ascendstep.torch.placement import device_for

_DTYPES = (torch.float32, torch.float16, torch.bfloat16)


@torch._disable_dynamo  # type: ignore[attr-defined]
def dropout(
    input: torch.Tensor,
    p: float = 0.5,
    training: bool = True,
    inplace: bool = False,
    *,
    device: Device | str | None = None,
) -> torch.Tensor:
    """`torch.nn.functional.dropout`, on our kernels.

    The mask comes from torch's generator for the tensor's device, so it follows `torch.manual_seed`, and activation
    checkpointing draws it again. `device="sim"` runs CPU tensors through the simulator.
    """
    _check_rate(p)
    if not training or p == 0:
        return input
    _check_input(input, inplace)
    device = device_for(input, device)
    mask = torch.empty(mask_bytes(input.numel()), dtype=torch.uint8, device=input.device)
    ops.dropout_gen_mask_v2([input.numel()], p, *_next_position(input.device), out=mask, device=device)
    return _masked(input, mask, p, inplace, device)


class Dropout(torch.nn.Dropout):
    """`torch.nn.Dropout`, on our kernels. See `dropout`."""

    def __init__(self, p: float = 0.5, inplace: bool = False, *, device: Device | str | None = None) -> None:
        _check_rate(p)
        super().__init__(p, inplace)
        # A name, so that the module can be copied and saved.
        self.kernel_device = device and str(device)

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return dropout(input, self.p, self.training, self.inplace, device=self.kernel_device)


class _DoMask(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, x: torch.Tensor, mask: torch.Tensor, p: float, inplace: bool, device: Device | str | None
    ) -> torch.Tensor:
        ctx.save_for_backward(mask)
        ctx.p, ctx.device = p, device
        source = x.contiguous()
        result = source if inplace or source is not x else _empty_like(source)
        # The kernel is elementwise, so torch's ranks above 8 need only another view.
        ops.dropout_do_mask(source.view(-1), mask, p, out=result.view(-1), device=device)
        if not inplace:
            return result
        ctx.mark_dirty(x)
        return x if result is x else x.copy_(result)

    @staticmethod
    def backward(ctx: Any, *gradients: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        # The map is its own adjoint, which gives higher derivatives too.
        return _masked(gradients[0], ctx.saved_tensors[0], ctx.p, False, ctx.device), None, None, None, None


def _masked(x: torch.Tensor, mask: torch.Tensor, p: float, inplace: bool, device: Device | str | None) -> torch.Tensor:
    result: torch.Tensor = _DoMask.apply(x, mask, p, inplace, device)  # type: ignore[no-untyped-call]
    return result


def _empty_like(x: torch.Tensor) -> torch.Tensor:
    operand = as_operand("input", x)
    result: torch.Tensor = operand.new(operand.shape, operand.dtype)
    return result


def _next_position(device: torch.device) -> tuple[int, int]:
    """A Philox seed and offset."""
    if device.type == "npu":
        from ascendstep.torch_npu._random import next_philox_position

        return next_philox_position(device)
    # The CPU's generator has no offset, so each mask gets a key of its own.
    return int(torch.randint(2**63 - 1, (), device="cpu")), 0


def _check_rate(p: float) -> None:
    if not isinstance(p, numbers.Real) or not 0 <= p <= 1:
        raise ArgumentError(f"dropout: p is {p!r}, but must be in [0, 1]", PARAM_INVALID)


def _check_input(x: torch.Tensor, inplace: bool) -> None:
    if not isinstance(x, torch.Tensor):
        problem = f"input is a {type(x).__name__}, but must be a torch tensor"
    elif x.dtype not in _DTYPES:
        problem = f"input is {x.dtype}, but must be float32, float16 or bfloat16"
    elif x.layout != torch.strided or x.is_nested or x.device.type not in ("cpu", "npu"):
        problem = f"input is a {x.layout} tensor on {x.device}, but must be dense and on the CPU or an NPU"
    elif inplace and torch.is_grad_enabled() and x.requires_grad and (x if x._base is None else x._base).is_leaf:
        # Autograd would refuse this only after the kernel had changed it.
        problem = "input is a leaf that requires a gradient, or a view of one, so inplace must be False"
    elif inplace and any(stride == 0 and length > 1 for length, stride in zip(x.shape, x.stride(), strict=True)):
        problem = "input repeats its elements, so inplace must be False"
    else:
        return
    raise ArgumentError(f"dropout: {problem}", PARAM_INVALID)
