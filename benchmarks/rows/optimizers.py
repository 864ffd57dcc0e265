"""Whole steps of `ascendstep.torch.AdamW`."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Sequence

import torch
from bare_loop import bare_loop, in_turn
from harness import Contest, row

from ascendstep.profiling.workloads import PRESETS
from ascendstep.torch import AdamW

MAX_NORM = 1.0


def parameters(shapes: Sequence[Sequence[int]], dtype: torch.dtype = torch.float32) -> list[torch.Tensor]:
    params = [torch.nn.Parameter(torch.randn(shape).to(dtype)) for shape in shapes]
    for param in params:
        param.grad = torch.randn_like(param)
    return list(params)


def gpt2_shapes(scale: float) -> list[Sequence[int]]:
    return [(max(int(scale * rows), 1), *rest) for rows, *rest in PRESETS["gpt2-small"]]


@row("AdamW, 1,000 tensors of 1,000 elements", "`torch.optim.AdamW(fused=True)`")
def many_tensors(scale: float) -> Contest:
    shapes = [(1000,)] * int(scale * 1000)
    return Contest(AdamW(parameters(shapes)).step, torch.optim.AdamW(parameters(shapes), fused=True).step, calls=10)


@row("The same, with every gradient at a new address in every step", "`torch.optim.AdamW(fused=True)`")
def moving_gradients(scale: float) -> Contest:
    return _with_moving_gradients(scale, scheduled=False)


@row("That, under `OneCycleLR`", "`torch.optim.AdamW(fused=True)`")
def one_cycle(scale: float) -> Contest:
    return _with_moving_gradients(scale, scheduled=True)


def _with_moving_gradients(scale: float, scheduled: bool) -> Contest:
    """Both pay for assigning the gradients, as a backward pass would, and for the scheduler."""

    def stepper(optimizer: torch.optim.Optimizer) -> Callable[[], None]:
        params = optimizer.param_groups[0]["params"]
        gradients = itertools.cycle([[torch.randn_like(param) for param in params] for _ in range(2)])
        scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 1e-3, total_steps=100_000) if scheduled else None

        def step() -> None:
            for param, grad in zip(params, next(gradients), strict=True):
                param.grad = grad
            optimizer.step()
            if scheduler:
                scheduler.step()

        return step

    shapes = [(1000,)] * int(scale * 1000)
    ours, peer = AdamW(parameters(shapes)), torch.optim.AdamW(parameters(shapes), fused=True)
    return Contest(stepper(ours), stepper(peer), calls=10)


@row("Clip + AdamW, GPT-2 small's shapes", "`clip_grad_norm_` + `torch.optim.AdamW(fused=True)`")
def clipped(scale: float) -> Contest:
    ours, params = AdamW(parameters(gpt2_shapes(scale)), max_grad_norm=MAX_NORM), parameters(gpt2_shapes(scale))
    peer = torch.optim.AdamW(params, fused=True)
    count = sum(param.numel() for param in params)
    return Contest(
        ours.step,
        in_turn(lambda: torch.nn.utils.clip_grad_norm_(params, MAX_NORM), peer.step),
        in_turn(bare_loop(count, read=[4]), bare_loop(count, read=[4], update=[4, 4, 4])),
    )


@row("The same in bfloat16 with master weights", "that, and foreach copies to and from float32")
def clipped_bfloat16(scale: float) -> Contest:
    shapes = gpt2_shapes(scale)
    ours = AdamW(parameters(shapes, torch.bfloat16), max_grad_norm=MAX_NORM)
    params, masters = parameters(shapes, torch.bfloat16), parameters(shapes)
    grads, wide_grads = ([tensor.grad for tensor in tensors] for tensors in (params, masters))
    optimizer = torch.optim.AdamW(masters, fused=True)

    @torch.no_grad()
    def peer() -> None:
        torch._foreach_copy_(wide_grads, grads)
        torch.nn.utils.clip_grad_norm_(masters, MAX_NORM)
        optimizer.step()
        torch._foreach_copy_(params, masters)

    count = sum(param.numel() for param in params)
    return Contest(
        ours.step, peer, in_turn(bare_loop(count, read=[2]), bare_loop(count, read=[2], update=[2, 4, 4, 4]))
    )
