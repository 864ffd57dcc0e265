"""AdamW on one tensor."""

from __future__ import annotations

import itertools

import torch
from bare_loop import bare_loop
from harness import Contest, Work, row

from ascendstep import ops

PEER = "`torch.optim.AdamW(fused=True)`"


def _ours(count: int) -> Work:
    var, m, v, grad = torch.randn(count), torch.zeros(count), torch.zeros(count), torch.randn(count)
    steps = itertools.count()

    def step() -> None:
        # The powers change with every call, as they do in training.
        done = next(steps)
        ops.apply_adam_w(var, m, v, 0.9**done, 0.999**done, 1e-3, 1e-2, 0.9, 0.999, 1e-8, grad)

    return step


def _peer(count: int) -> Work:
    parameter = torch.nn.Parameter(torch.randn(count))
    parameter.grad = torch.randn(count)
    return torch.optim.AdamW([parameter], fused=True).step


@row("AdamW, 2^25 float32 elements", PEER)
def adam_w(scale: float) -> Contest:
    count = int(scale * 2**25)
    return Contest(_ours(count), _peer(count), bare_loop(count, read=[4], update=[4, 4, 4]))


@row("One `ops.apply_adam_w` call on 16 elements", PEER)
def call_overhead(scale: float) -> Contest:
    count = int(scale * 16)
    return Contest(_ours(count), _peer(count), calls=500)
