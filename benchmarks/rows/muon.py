"""Muon on the matrices of four GPT-2-small layers.

The peer is torch.optim.Muon's step with float32 products. Its own bfloat16 ones are emulated on many CPUs.
"""

from __future__ import annotations

import math

import torch
from harness import Contest, row

from ascendstep.torch import Muon

WIDTH = 768
LAYER = [(3 * WIDTH, WIDTH), (WIDTH, WIDTH), (4 * WIDTH, WIDTH), (WIDTH, 4 * WIDTH)]


def _plain_step(param: torch.Tensor, grad: torch.Tensor, momentum: torch.Tensor) -> None:
    rows, columns = param.shape
    momentum.lerp_(grad, 0.05)
    x = grad.lerp(momentum, 0.95)
    x = x.T if rows > columns else x
    x.div_(x.norm().clamp(min=1e-7))
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    param.mul_(1 - 1e-4).add_(x.T if rows > columns else x, alpha=-1e-3 * math.sqrt(max(1, rows / columns)))


@row("Muon, a step on four GPT-2-small layers", "PyTorch's step with float32 products")
def muon_step(scale: float) -> Contest:
    grads = [torch.randn(shape) for shape in LAYER * max(1, round(4 * scale))]
    ours, theirs, momenta = ([torch.zeros_like(grad) for grad in grads] for _ in range(3))
    for param, grad in zip(ours, grads, strict=True):
        param.grad = grad

    def peer() -> None:
        for tensors in zip(theirs, grads, momenta, strict=True):
            _plain_step(*tensors)

    return Contest(Muon(ours).step, peer, rounds=5, warm_up_calls=1)
