"""torch_npu puts its own ShardedGradScaler in the place of PyTorch's."""

import types

import pytest
import torch

import ascendstep.torch


@pytest.mark.parametrize("kind", ["AdamW", "SGD", "Shampoo"])
@pytest.mark.parametrize("dtype", [torch.float32, torch.float16], ids=str)
@pytest.mark.parametrize("unscale_first", [False, True])
@pytest.mark.parametrize("overflow", ["here", "on another rank"])
def test_an_overflow_on_any_rank_skips_that_step_only(monkeypatch, kind, dtype, unscale_first, overflow):
    from torch.distributed.fsdp.sharded_grad_scaler import ShardedGradScaler

    # This adds the other rank's flag, which saves starting two processes.
    def all_reduce(flag, **_):
        flag += float(now == "on another rank")
        return types.SimpleNamespace(wait=lambda: None)

    monkeypatch.setattr(torch.distributed, "all_reduce", all_reduce)
    weight, unscaled = (torch.nn.Parameter(torch.ones(8, dtype=dtype).npu()) for _ in range(2))
    optimizer, peer = (getattr(ascendstep.torch, kind)([param], lr=0.1) for param in (weight, unscaled))
    scaler = ShardedGradScaler(init_scale=1024.0)
    assert type(scaler).__module__.startswith("torch_npu")
    for now in (overflow, None):
        weight.grad = unscaled.grad = None
        scaler.scale(weight.float().sum()).backward()
        if now == "here":
            weight.grad[0] = torch.inf
        if unscale_first:
            scaler.unscale_(optimizer)
        scaler.step(optimizer)
        scaler.update()
        if not now:
            unscaled.sum().backward()
            peer.step()
        assert scaler.get_scale() == 512
        assert weight.tolist() == unscaled.tolist()
