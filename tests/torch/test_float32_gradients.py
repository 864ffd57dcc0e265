"""float32 gradients for 16-bit weights, through `Tensor.grad_dtype` or Megatron's `main_grad`."""

import pytest
import torch

from ascendstep.launch.counts import counting
from torch_steps import KINDS, assert_same, ours, parameters, snapshot, unaligned

each_kind = pytest.mark.parametrize("kind", KINDS)
SHAPES = [(7,), (5, 67), (6, 4)]


def as_grad(param, grad):
    param.grad = torch.empty_like(param)
    # Every torch takes this, and one with `grad_dtype` gives the same.
    param.grad.data = grad


def as_main_grad(param, grad):
    # Megatron leaves a placeholder in `grad`, or nothing.
    param.main_grad, param.grad = grad, torch.ones_like(param) if param.dim() == 1 else None


def gradients(step):
    return [param.detach() * (step + 1.37) for param in parameters(shapes=SHAPES)]


@each_kind
@pytest.mark.parametrize(("dtype", "give"), [(torch.bfloat16, as_grad), (torch.float16, as_main_grad)])
def test_the_masters_follow_float32_weights_bit_for_bit(device, kind, dtype, give):
    narrow = parameters([dtype], SHAPES)
    wide = [torch.nn.Parameter(param.detach().float()) for param in narrow]
    optimizer, peer = (ours(kind, params, max_grad_norm=1, device=device) for params in (narrow, wide))
    for step in range(3):
        for param, other, grad in zip(narrow, wide, gradients(step), strict=True):
            other.grad = grad
            give(param, unaligned(grad) if step == 2 else grad)
        with counting(device) as counts:
            optimizer.step()
        peer.step()
        assert (counts.plans == 0) == (step > 0)
    assert_same([optimizer.state[param]["master"] for param in narrow], wide)
    assert_same(narrow, [param.to(dtype) for param in wide])


@each_kind
def test_gradients_may_differ_in_dtype_between_parameters_and_steps(kind):
    mixed, plain = parameters([torch.bfloat16], SHAPES), parameters([torch.bfloat16], SHAPES)
    optimizer, peer = ours(kind, mixed), ours(kind, plain)
    for step in range(3):
        for index, (param, other, grad) in enumerate(zip(mixed, plain, gradients(step), strict=True)):
            other.grad = grad.bfloat16()
            as_grad(param, other.grad.float() if index == step else other.grad)
        optimizer.step(), peer.step()
    assert_same(snapshot(optimizer), snapshot(peer))


@pytest.mark.skipif(not hasattr(torch.Tensor, "grad_dtype"), reason="this torch has no grad_dtype")
def test_many_micro_batches_add_up_exactly():
    weight = torch.nn.Parameter(torch.zeros(4, dtype=torch.bfloat16))
    weight.grad_dtype = torch.float32
    optimizer = ours("SGD", [weight], lr=1, momentum=0)
    for _ in range(300):
        weight.sum().backward()
    optimizer.step()
    # A sum in bfloat16 would have stopped at 256.
    assert weight.tolist() == [-300] * 4


def test_zero_grad_keeps_the_buffer_of_main_grad():
    (param,), buffer = parameters(shapes=[(3,)]), torch.ones(5)
    param.main_grad = buffer[1:4]
    ours("SGD", [param]).zero_grad()
    assert buffer.tolist() == [1, 0, 0, 0, 1] and param.main_grad.data_ptr() == buffer[1:].data_ptr()


@pytest.mark.parametrize("unscale_first", [False, True])
@pytest.mark.parametrize("also_as_grad", [False, True])
def test_a_scaler_unscales_and_checks_main_grad(unscale_first, also_as_grad):
    param = torch.nn.Parameter(torch.zeros(2))
    optimizer, scaler = ours("SGD", [param], lr=1, momentum=0), torch.amp.GradScaler("cpu", init_scale=64)
    for value in (torch.inf, 3.0):
        param.main_grad = scaler.scale(torch.full((2,), value))
        param.grad = param.main_grad if also_as_grad else None
        if unscale_first:
            scaler.unscale_(optimizer)
        scaler.step(optimizer)
        scaler.update()
    assert (param.tolist(), scaler.get_scale()) == ([-3, -3], 32)
