"""What a GradScaler, and the frameworks around it, see of our optimizers."""

import pytest
import torch

import ascendstep.torch
from torch_steps import IN_PYTORCH, KINDS, assert_same, give_gradients, parameters, plain

each_optimizer = pytest.mark.parametrize("kind", KINDS)


@each_optimizer
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_an_overflow_does_not_call_step(kind, dtype):
    """That is how Accelerate knows to hold the schedule back."""
    params = parameters([dtype], [(3, 4)])
    frozen = torch.nn.Parameter(torch.ones(2, dtype=torch.float16), requires_grad=False)
    optimizer, scaler = plain(kind, [*params, frozen]), torch.amp.GradScaler("cpu")
    stepped = []
    optimizer.register_step_pre_hook(lambda *_: stepped.append(step))
    for step, factor in enumerate([1, torch.inf, 1]):
        give_gradients(params, step, scale=scaler.scale(torch.ones(())) * factor)
        scaler.step(optimizer)
        scaler.update()
    assert stepped == [0, 2]


@pytest.mark.parametrize("kind", IN_PYTORCH)
@pytest.mark.parametrize("fused", [None, False, True])
def test_lightning_is_told_what_pytorchs_optimizers_tell_it(kind, fused):
    optimizers = (getattr(home, kind)(parameters(), fused=fused) for home in (ascendstep.torch, torch.optim))
    assert [getattr(optimizer, "_step_supports_amp_scaling", False) for optimizer in optimizers] == [bool(fused)] * 2


@each_optimizer
def test_a_model_that_becomes_float16_later_still_takes_a_scaler(kind):
    model = torch.nn.Linear(3, 3, bias=False)
    optimizer, scaler = getattr(ascendstep.torch, kind)(model.parameters(), lr=0.1), torch.amp.GradScaler("cpu", 2**16)
    start = model.half().weight.detach().clone()
    for overflows in (True, False):
        assert_same(model.weight.detach(), start)
        optimizer.zero_grad()
        scaler.scale(model.weight.float().sum()).backward()
        assert model.weight.grad.isinf().all() == overflows
        scaler.step(optimizer)
        scaler.update()
    assert (model.weight < start).all()


@each_optimizer
def test_the_norm_is_not_finite_after_a_step_that_the_scaler_skipped(kind):
    (param,) = parameters(shapes=[(4,)])
    optimizer, scaler = plain(kind, [param], max_grad_norm=1), torch.amp.GradScaler("cpu")
    norms = []
    for factor in (torch.inf, 1, torch.inf):
        param.grad = scaler.scale(torch.full((4,), float(factor)))
        scaler.step(optimizer)
        scaler.update()
        norms.append(optimizer.grad_norm.item())
    assert norms == [torch.inf, 2, torch.inf]
