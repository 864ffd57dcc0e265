"""Dropout's mask, and both its passes."""

from __future__ import annotations

import itertools
from collections.abc import Callable

import torch
from bare_loop import bare_loop, in_turn
from harness import Contest, Work, row

import ascendstep.torch
from ascendstep import ops

RATE = 0.1


@row("Dropout mask, 2^24 elements", "`Tensor.bernoulli_`")
def mask(scale: float) -> Contest:
    count = int(scale * 2**24)
    bits, floats, offsets = ops.dropout_gen_mask_v2([count], RATE, 0, 0), torch.empty(count), itertools.count()
    return Contest(
        lambda: ops.dropout_gen_mask_v2([count], RATE, 0, next(offsets), out=bits),
        lambda: floats.bernoulli_(1 - RATE),
    )


@row("Dropout forward and backward, 2^24 float32 elements", "`F.dropout`")
def dropout(scale: float) -> Contest:
    count = int(scale * 2**24)
    x, upstream = torch.randn(count, requires_grad=True), torch.randn(count)

    def both_passes(function: Callable[[torch.Tensor, float], torch.Tensor]) -> Work:
        return lambda: torch.autograd.grad(function(x, RATE), x, upstream)

    limit = in_turn(bare_loop(count, read=[4], write=[4]), bare_loop(count, read=[4], write=[4]))
    return Contest(both_passes(ascendstep.torch.dropout), both_passes(torch.nn.functional.dropout), limit, rounds=11)
