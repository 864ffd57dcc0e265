"""Weights and gradients that a kernel cannot take as they are, or that change behind a kept plan."""

import pytest
import torch

import ascendstep.torch
from ascendstep import ArgumentError, ops
from torch_steps import KINDS, assert_close, assert_same, give_gradients, parameters, plain, train, unaligned

each_optimizer = pytest.mark.parametrize("kind", KINDS)


def make(kind, params, **options):
    return plain(kind, params, lr=0.01, **options)


def lazily_negated(tensor):
    return torch._neg_view(-tensor)


@each_optimizer
@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_unaligned_weights_move_once_and_train(device, kind, dtype):
    expected = parameters([dtype], [(5, 7), (7,)])
    actual = [torch.nn.Parameter(unaligned(param)) for param in expected]
    optimizer, peer = make(kind, actual, device=device), make(kind, expected, device=device)
    train(optimizer, [0])
    addresses = [param.data_ptr() for param in actual]
    train(optimizer, [1, 2]), train(peer, range(3))
    assert_same(actual, expected)
    assert addresses == [param.data_ptr() for param in actual]
    assert not any(address % dtype.itemsize for address in addresses)


def test_unaligned_weights_that_share_memory_still_do():
    whole = unaligned(torch.zeros(4, 2))
    trained, tied = torch.nn.Parameter(whole), torch.nn.Parameter(whole[1:].T, requires_grad=False)
    trained.grad = torch.ones(4, 2)
    ascendstep.torch.SGD([{"params": [trained]}, {"params": [tied]}], lr=1).step()
    assert tied.tolist() == [[-1] * 3] * 2


@pytest.mark.skipif(not hasattr(torch.UntypedStorage, "_swap_data_ptr_"), reason="this torch cannot move a storage")
def test_views_of_an_unaligned_weight_follow_it():
    layer = torch.nn.Linear(2, 2, bias=False)
    layer.weight.data = unaligned(torch.zeros(2, 2))
    earlier = layer.state_dict()
    layer.weight.grad = torch.ones(2, 2)
    ascendstep.torch.SGD(layer.parameters(), lr=1).step()
    assert earlier["weight"].tolist() == [[-1] * 2] * 2


@each_optimizer
@pytest.mark.parametrize("disguise", [lazily_negated, unaligned])
@pytest.mark.parametrize("odd_steps", [{0}, {1, 2}])
def test_a_gradient_counts_by_its_values(device, kind, disguise, odd_steps):
    actual, expected = (parameters(shapes=[(), (3, 4)]) for _ in range(2))
    optimizer = make(kind, actual, max_grad_norm=1, device=device)
    for step in range(4):
        give_gradients(actual, step)
        for param in actual if step in odd_steps else ():
            param.grad = disguise(param.grad)
        optimizer.step()
    train(make(kind, expected, max_grad_norm=1, device=device), range(4))
    assert_same(actual, expected)


def shorten_weight(param, state):
    param.data = param.data[:2]


def reshape_weight(param, state):
    param.data = param.data.view(6, 4)


def retype_weight(param, state):
    param.data = param.data.view(torch.float16)


def negate_weight(param, state):
    torch._C._set_neg(param, True)


def shorten_state(param, state):
    state["master"].data = state["master"][:2]


@each_optimizer
@pytest.mark.parametrize("change", [shorten_weight, reshape_weight, retype_weight, negate_weight, shorten_state])
def test_a_change_at_the_same_address_is_refused_by_name(kind, change):
    (param,) = parameters([torch.bfloat16], [(4, 6)])
    optimizer, memory = make(kind, [("fc.weight", param)]), param.data
    give_gradients([param], 0)
    optimizer.step()
    before = memory.clone()
    change(param, optimizer.state[param])
    with pytest.raises(ArgumentError, match=r"fc\.weight"):
        optimizer.step()
    assert_same(memory, before)


@each_optimizer
@pytest.mark.parametrize("which", [lambda p, s: p, lambda p, s: p.grad, lambda p, s: s["master"]])
def test_freed_storage_is_refused_by_name(kind, which):
    (param,) = parameters([torch.bfloat16], [(4, 6)])
    optimizer = make(kind, [("fc.weight", param)])
    give_gradients([param], 0)
    optimizer.step()
    tensor = which(param, optimizer.state[param])
    tensor.data = tensor.data.clone()
    tensor.untyped_storage().resize_(0)
    with pytest.raises(ArgumentError, match=r"fc\.weight has shape \(4, 6\), but its storage has been freed"):
        optimizer.step()


def test_an_operators_own_refusal_names_the_parameter():
    param = torch.nn.Parameter(torch.ones(4, 6)[:, ::2])
    optimizer = make("AdamW", [("fc.weight", param)])
    train(optimizer, [0])
    give_gradients([param], 1)
    optimizer.state[param]["exp_avg"] = optimizer.state[param]["exp_avg_sq"].view(4, 3)
    with pytest.raises(ArgumentError, match=r"of fc\.weight and .* of fc\.weight overlap"):
        optimizer.step()


def test_shampoos_operators_name_the_parameter_too():
    empty, first, second = parameters(shapes=[(0, 3), (3,), (4, 4)])
    optimizer = make("Shampoo", [("empty", empty), ("bias", first), ("fc.weight", second)])
    train(optimizer, [0])
    optimizer.state[second]["right_root"] = optimizer.state[second]["left_root"].view(4, 4)
    with pytest.raises(ArgumentError, match=r"roots of fc\.weight and roots of fc\.weight overlap"):
        train(optimizer, [1])
    with pytest.raises(ArgumentError, match="the gradient of deep has 9 dimensions"):
        train(make("Shampoo", [("deep", *parameters(shapes=[(1,) * 9]))]), [0])


def test_parameters_that_were_given_one_step_count_each_count_their_own():
    params = parameters(shapes=[(3,), (3,)])
    optimizer, count = make("AdamW", params), torch.tensor(5.0)
    for param in params:
        optimizer.state[param]["step"] = count
    train(optimizer, range(2))
    assert [optimizer.state[param]["step"].item() for param in params] == [7, 7]


@pytest.mark.parametrize("size", [3e19, 5e20])
@pytest.mark.parametrize("amsgrad", [False, True])
def test_a_huge_gradient_moves_the_weight_as_in_pytorch(device, size, amsgrad):
    weights = [torch.nn.Parameter(torch.zeros(20)) for _ in range(2)]
    for weight in weights:
        weight.grad = torch.full((20,), size)
    make("AdamW", weights[:1], amsgrad=amsgrad, device=device).step()
    torch.optim.AdamW(weights[1:], lr=0.01, amsgrad=amsgrad).step()
    var, m, v = (torch.zeros(20) for _ in range(3))
    ops.apply_adam_w(var, m, v, 1, 1, 0.01, 0, 0.9, 0.999, 1e-8, weights[0].grad, device=device)
    assert_close([weight.detach() for weight in weights] + [var], [torch.full((20,), -0.01)] * 3)
