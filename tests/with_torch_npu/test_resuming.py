"""Loading an optimizer's state that is already on the card."""

import copy
import gc
import io

import pytest
import torch

from ascendstep.torch import AdamW


def parameters(dtype=torch.bfloat16):
    return [torch.nn.Parameter(torch.ones(1 << 14, dtype=dtype).npu()) for _ in range(16)]


def step(optimizer):
    for param in optimizer.param_groups[0]["params"]:
        param.grad = torch.ones(param.shape, dtype=param.dtype).npu()
    optimizer.step()
    optimizer.zero_grad()
    return optimizer


def counts(state):
    return {each["step"].item() for each in state["state"].values()}


def peak_since(start):
    return torch.npu.max_memory_allocated() - start


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
def test_resuming_needs_no_more_memory_than_training(dtype):
    gc.collect()
    start = torch.npu.memory_allocated()
    torch.npu.reset_peak_memory_stats()
    params, file = parameters(dtype), io.BytesIO()
    torch.save(step(AdamW(params)).state_dict(), file)
    training = peak_since(start)
    gc.collect()

    checkpoint = torch.load(io.BytesIO(file.getvalue()), map_location="npu:0", weights_only=True)
    optimizer = AdamW(params)
    optimizer.load_state_dict(checkpoint)
    step(optimizer)
    # Accelerate and torch.distributed.checkpoint hand an optimizer its own state.
    optimizer.load_state_dict(optimizer.state_dict())
    assert counts(step(optimizer).state_dict()) == {3}
    assert peak_since(start) <= 1.02 * training


def test_two_optimizers_never_share_state():
    first = step(AdamW(parameters()))
    second = AdamW(parameters())
    second.load_state_dict(first.state_dict())
    step(second)
    assert (counts(first.state_dict()), counts(second.state_dict())) == ({1}, {2})


def test_going_back_leaves_the_saved_state_alone():
    optimizer = step(AdamW(parameters()))
    saved = copy.deepcopy(optimizer.state_dict())
    optimizer.load_state_dict(saved)
    step(optimizer)
    assert (counts(saved), counts(optimizer.state_dict())) == ({1}, {2})


def test_compact_state_loads_a_float32_checkpoint_one_parameter_at_a_time():
    params, file = parameters(), io.BytesIO()
    torch.save(step(AdamW(params)).state_dict(), file)
    checkpoint = torch.load(io.BytesIO(file.getvalue()), map_location="cpu", weights_only=True)
    gc.collect()
    start = torch.npu.memory_allocated()
    torch.npu.reset_peak_memory_stats()
    optimizer = AdamW(params, compact=True)
    optimizer.load_state_dict(checkpoint)
    assert peak_since(start) < 4 * sum(param.numel() for param in params)
    assert counts(step(optimizer).state_dict()) == {2}
