"""Whole steps of `AdamW(compact=True)`, on one bfloat16 matrix."""

from __future__ import annotations

import importlib
from collections.abc import Callable
from typing import Any

import torch
from harness import Contest, PeerMissingError, row

from ascendstep.torch import AdamW

SIDE = 4096


def _step(make_optimizer: Callable[..., Any], scale: float, **options: Any) -> Callable[[], object]:
    param = torch.nn.Parameter(torch.randn(max(int(scale * SIDE), 1), SIDE).bfloat16())
    param.grad = torch.randn_like(param)
    step: Callable[[], object] = make_optimizer([param], **options).step
    return step


def _beside_8_bits(package: str, scale: float) -> Contest:
    try:
        peer = importlib.import_module(f"{package}.optim").AdamW8bit
    except ImportError:
        raise PeerMissingError(f"{package} is not installed") from None
    return Contest(_step(AdamW, scale, compact=True), _step(peer, scale), rounds=7)


@row("Compact AdamW, 2^24 bfloat16 elements", "bitsandbytes' `AdamW8bit`")
def compact_beside_bitsandbytes(scale: float) -> Contest:
    return _beside_8_bits("bitsandbytes", scale)


@row("The same", "torchao's `AdamW8bit`")
def compact_beside_torchao(scale: float) -> Contest:
    return _beside_8_bits("torchao", scale)


@row("The same", "our `AdamW` with float32 state")
def compact_beside_float32(scale: float) -> Contest:
    return Contest(_step(AdamW, scale, compact=True), _step(AdamW, scale))
