"""Shampoo on a small transformer's matrices, beside pytorch-optimizer's ScalableShampoo.

Both cut them into blocks of 256, precondition both sides of each with fourth roots from a coupled Newton iteration,
and use momentum and decayed statistics. Neither grafts.
Vectors are left out, since the peer does not precondition them.
"""

from __future__ import annotations

import itertools
from collections.abc import Callable
from typing import Any

import torch
from harness import Contest, PeerMissingError, Work, row

from ascendstep.torch import Shampoo

PEER = "pytorch-optimizer's ScalableShampoo"
WIDTH, BLOCK, VOCABULARY, CONTEXT, TOKENS = 256, 256, 1024, 128, 128
LAYER = [(3 * WIDTH, WIDTH), (WIDTH, WIDTH), (4 * WIDTH, WIDTH), (WIDTH, 4 * WIDTH)]
NEVER = 10**9

Maker = Callable[[list[torch.Tensor], int], Any]


def _ours(params: list[torch.Tensor], every: int) -> Any:
    return Shampoo(
        params,
        lr=1e-3,
        momentum=0.9,
        statistics_decay=0.999,
        block_size=BLOCK,
        update_preconditioner_every=every,
        initial_refreshes=0,
    )


def _peer(params: list[torch.Tensor], every: int) -> Any:
    try:
        from pytorch_optimizer import ScalableShampoo
    except ImportError:
        raise PeerMissingError("pytorch-optimizer is not installed") from None
    optimizer = ScalableShampoo(
        params,
        lr=1e-3,
        betas=(0.9, 0.999),
        moving_average_for_momentum=True,
        nesterov=False,
        block_size=BLOCK,
        shape_interpretation=False,
        graft_type=0,
        start_preconditioning_step=1,
        preconditioning_compute_steps=1,
    )
    # Ours has no roots before its first step, and so always refreshes then.
    optimizer.register_step_post_hook(lambda *_: setattr(optimizer, "preconditioning_compute_steps", every))
    return optimizer


def _gradients(scale: float) -> list[list[torch.Tensor]]:
    """Eight steps' worth. As in training, each is a sum over tokens, and its features differ widely in size."""

    def features(width: int) -> torch.Tensor:
        return torch.randn(TOKENS, width) * (torch.arange(width) % BLOCK + 1) ** -0.5

    shapes = [(VOCABULARY, WIDTH), (CONTEXT, WIDTH), *LAYER * max(1, round(2 * scale))]
    return [[features(rows).T @ features(columns) for rows, columns in shapes] for _ in range(8)]


def _stepper(make: Maker, gradients: list[list[torch.Tensor]], every: int) -> Work:
    params = [torch.zeros_like(grad) for grad in gradients[0]]
    optimizer, turns = make(params, every), itertools.cycle(gradients)

    def step() -> None:
        for param, grad in zip(params, next(turns), strict=True):
            param.grad = grad
        optimizer.step()

    return step


@row("Shampoo, a step without a refresh", PEER)
def shampoo_step(scale: float) -> Contest:
    gradients = _gradients(scale)
    return Contest(_stepper(_ours, gradients, NEVER), _stepper(_peer, gradients, NEVER))


@row("Shampoo, a step with a refresh", PEER)
def shampoo_refresh(scale: float) -> Contest:
    gradients = _gradients(scale)
    return Contest(_stepper(_ours, gradients, 1), _stepper(_peer, gradients, 1), rounds=7, warm_up_calls=4)


@row("Shampoo, 200 steps with a refresh every 20", PEER)
def shampoo_200_steps(scale: float) -> Contest:
    gradients = _gradients(scale)
    # A missing peer is noticed here, before anything is timed.
    _stepper(_peer, gradients, 20)

    def run(make: Maker) -> None:
        step = _stepper(make, gradients, 20)
        for _ in range(200):
            step()

    return Contest(lambda: run(_ours), lambda: run(_peer), rounds=3, warm_up_calls=0)
