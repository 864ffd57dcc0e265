"""Prints the bytes that a parameter takes on the simulated card, with its gradient and its optimizer's state.

It needs torch_npu and bitsandbytes:

    ascendstep run benchmarks/memory.py
"""

from __future__ import annotations

import functools
import gc
from collections.abc import Callable
from typing import Any

import bitsandbytes
import torch
import torch_npu  # noqa: F401

from ascendstep.torch import AdamW

MATRICES, SIDE = 4, 512


def on_masters(params: list[torch.Tensor]) -> torch.optim.Optimizer:
    """Keeps float32 gradients only during the step, which is the least that this usual recipe can take."""
    masters = [param.detach().float() for param in params]
    optimizer = torch.optim.AdamW(masters)

    def widen(*_: object) -> None:
        for master, param in zip(masters, params, strict=True):
            master.grad = param.grad.float()

    optimizer.register_step_pre_hook(widen)
    optimizer.register_step_post_hook(lambda *_: optimizer.zero_grad())
    return optimizer


OPTIMIZERS: dict[str, Callable[[list[torch.Tensor]], Any]] = {
    "`torch.optim.AdamW` on float32 masters": on_masters,
    "`torch.optim.AdamW`": torch.optim.AdamW,
    "bitsandbytes' `AdamW8bit`": bitsandbytes.optim.AdamW8bit,
    "Our `AdamW`": AdamW,
    "With `compact=True`": functools.partial(AdamW, compact=True),
    "With `offload=True`": functools.partial(AdamW, offload=True),
}


def bytes_a_parameter(make_optimizer: Callable[[list[torch.Tensor]], Any]) -> float:
    gc.collect()
    start = torch.npu.memory_allocated()
    params: list[torch.Tensor] = [torch.nn.Parameter(torch.randn(SIDE, SIDE).bfloat16().npu()) for _ in range(MATRICES)]
    for param in params:
        param.grad = torch.randn(SIDE, SIDE).bfloat16().npu()
    optimizer = make_optimizer(params)
    optimizer.step()
    torch.npu.synchronize()
    return float(torch.npu.memory_allocated() - start) / (MATRICES * SIDE**2)


def main() -> None:
    print("| Optimizer | Bytes for a bfloat16 parameter |\n|---|--:|")
    for name, make_optimizer in OPTIMIZERS.items():
        print(f"| {name} | {bytes_a_parameter(make_optimizer):.2f} |", flush=True)


if __name__ == "__main__":
    main()
