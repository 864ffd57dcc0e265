"""Dropout that keeps one bit an element for the backward pass."""

from __future__ import annotations

import numbers
from typing import Any

import torch

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.runtime.device import Device
from ascendstep.torch._dropout_ops import do_mask, gen_mask

_DTYPES = (torch.float32, torch.float16, torch.bfloat16)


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
    if isinstance(input, torch.fx.Proxy):
        return torch.overrides.handle_torch_function(dropout, (input,), input, p, training, inplace, device=device)
    _check_rate(p)
    if not training or p == 0:
        return input
    _check_input(input)
    p, name = float(p), None if device is None else str(device)
    if hasattr(input, "device_mesh"):
        result = _dropout_of_dtensor(input, p, name)
    else:
        result = do_mask(input, _draw_mask(input, p, 0, name), p, name)
    return input.copy_(result) if inplace else result


class Dropout(torch.nn.Dropout):
    """`torch.nn.Dropout`, on our kernels. See `dropout`."""

    def __init__(self, p: float = 0.5, inplace: bool = False, *, device: Device | str | None = None) -> None:
        _check_rate(p)
        super().__init__(p, inplace)
        # A name, so that the module can be copied and saved.
        self.kernel_device = device and str(device)

    def forward(self, input: torch.Tensor) -> torch.Tensor:
        return dropout(input, self.p, self.training, self.inplace, device=self.kernel_device)


def _dropout_of_dtensor(x: Any, p: float, device: str | None) -> Any:
    """Gives each shard a mask of its own, and each replica the mask of the first, however the ranks were seeded."""
    from torch.distributed._functional_collectives import broadcast, wait_tensor
    from torch.distributed.tensor import DTensor, Replicate

    mesh = x.device_mesh
    if (coordinate := mesh.get_coordinate()) is None:
        return x
    placements = [Replicate() if placement.is_partial() else placement for placement in x.placements]
    local, shard = x.redistribute(mesh, placements).to_local(), 0
    for dim, placement in enumerate(placements):
        if not placement.is_replicate():
            shard = shard * mesh.size(dim) + coordinate[dim]
    mask = _draw_mask(local, p, shard, device)
    for dim, placement in enumerate(placements):
        if placement.is_replicate() and mesh.size(dim) > 1:
            # Sending the seed would be less to send, but the host would have to wait for it.
            mask = wait_tensor(broadcast(mask, 0, (mesh, dim)))  # type: ignore[no-untyped-call]
    strides = torch.empty(x.shape, device="meta").stride()
    return DTensor.from_local(do_mask(local, mask, p, device), mesh, placements, shape=x.shape, stride=strides)


def _draw_mask(x: torch.Tensor, p: float, shard: int, device: str | None) -> torch.Tensor:
    if x.device.type == "npu" and not _is_traced():
        from ascendstep.torch_npu._random import next_philox_position

        number, offset = next_philox_position(x.device)
        seed = torch.tensor(number, device="cpu")
    else:
        # torch knows that `randint` is random, so it draws again in each run of a graph, and follows vmap's options.
        seed, offset = torch.randint(2**63 - 1, (), device=x.device), 0
    mask: torch.Tensor = gen_mask(x.detach(), p, seed, offset, shard, device)
    return mask


def _is_traced() -> bool:
    """Returns whether a seed that Python reads now would be reused, by a recorded graph or by vmap's samples."""
    return (
        torch.compiler.is_compiling()
        or torch._C._get_tracing_state() is not None
        or torch._C._are_functorch_transforms_active()
        or torch._C._get_dispatch_mode(torch._C._TorchDispatchModeKey.PROXY) is not None
    )


def _check_rate(p: float) -> None:
    if not isinstance(p, numbers.Real) or not 0 <= p <= 1:
        raise ArgumentError(f"dropout: p is {p!r}, but must be in [0, 1]", PARAM_INVALID)


def _check_input(x: torch.Tensor) -> None:
    if not isinstance(x, torch.Tensor):
        problem = f"input is a {type(x).__name__}, but must be a torch tensor"
    elif x.dtype not in _DTYPES:
        problem = f"input is {x.dtype}, but must be float32, float16 or bfloat16"
    elif x.layout != torch.strided or x.is_nested or x.device.type not in ("cpu", "npu", "meta"):
        problem = f"input is a {x.layout} tensor on {x.device}, but must be dense and on the CPU or an NPU"
    else:
        return
    raise ArgumentError(f"dropout: {problem}", PARAM_INVALID)
