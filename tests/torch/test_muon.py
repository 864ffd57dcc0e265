"""What is particular to Muon. It is also in the shared tests of all optimizers."""

import copy
import inspect

import numpy as np
import pytest
import torch

from ascendstep import ArgumentError, golden, ops
from ascendstep.launch.counts import counting
from ascendstep.torch import AdamW, Muon
from torch_steps import assert_same, give_gradients, parameters, snapshot, train

COEFFICIENTS = (3.4445, -4.7750, 2.0315)
# The first five of Polar Express (arXiv 2505.16932), which are far steeper than PyTorch's.
STEEP = [
    (8.1566, -22.4833, 15.8788),
    (4.0429, -2.8089, 0.5000),
    (3.8917, -2.7725, 0.5061),
    (3.2858, -2.3681, 0.4645),
    (2.3465, -1.7098, 0.4232),
]
MATRICES = [(24, 24), (12, 40), (50, 9)]

needs_pytorchs = pytest.mark.skipif(not hasattr(torch.optim, "Muon"), reason="this torch has no Muon")


def with_singular_values(values, columns):
    rows = len(values)
    return (torch.linalg.qr(torch.randn(rows, rows))[0] * values) @ torch.linalg.qr(torch.randn(columns, rows))[0].T


GRADIENTS = {
    "random": torch.randn,
    "rank one": lambda rows, columns: torch.randn(rows, 1) @ torch.randn(1, columns),
    "constant": torch.ones,
    "ill-conditioned": lambda rows, columns: with_singular_values(torch.logspace(0, -6, rows), columns),
    "power law": lambda rows, columns: with_singular_values(torch.arange(1.0, rows + 1) ** -1.5, columns),
}


def first_update(kind, grad, **options):
    param = torch.nn.Parameter(torch.zeros_like(grad))
    param.grad = grad.clone()
    kind([param], lr=1.0, **options).step()
    return param.detach()


def exact_update(grad, coefficients=COEFFICIENTS):
    zeros = np.zeros(grad.shape, np.float32)
    (weight,), _ = golden.muon_update([zeros], [grad.numpy()], [zeros], 1, 0, 1, np.ravel(coefficients).tolist())
    return torch.from_numpy(weight)


def distance(actual, expected):
    return ((actual - expected).norm() / expected.norm()).item()


@needs_pytorchs
@pytest.mark.parametrize("kind", GRADIENTS)
@pytest.mark.parametrize("shape", ["square", "wide", "tall"])
def test_the_update_is_nearer_to_the_exact_one_than_pytorchs_is(kind, shape):
    torch.manual_seed(0)
    grad = GRADIENTS[kind](64, 64 if shape == "square" else 256)
    grad = grad.T.contiguous() if shape == "tall" else grad
    ours, theirs = (distance(first_update(each, grad), exact_update(grad)) for each in (Muon, torch.optim.Muon))
    assert ours <= 0.75 * theirs


@pytest.mark.parametrize("kind", ["random", "constant", "power law"])
def test_a_steep_triple_for_each_step_stays_accurate(kind):
    torch.manual_seed(0)
    grad = GRADIENTS[kind](64, 256)
    assert distance(first_update(Muon, grad, ns_coefficients=STEEP), exact_update(grad, STEEP)) < 0.05


@pytest.mark.parametrize("eps", [0, 1e-7])
def test_a_zero_gradient_gives_a_zero_update(device, eps):
    for shape in MATRICES:
        assert not first_update(Muon, torch.zeros(shape), eps=eps, device=device).any()


@pytest.mark.parametrize("scale", [2.0**-20, 2.0**50])
def test_the_size_of_the_gradient_does_not_matter(scale):
    grad = parameters(shapes=[(12, 40)])[0].detach()
    assert_same(first_update(Muon, grad * scale), first_update(Muon, grad))


@needs_pytorchs
def test_the_arguments_and_defaults_are_pytorchs():
    found, expected = (inspect.signature(kind).parameters.values() for kind in (Muon, torch.optim.Muon))
    described = [[(p.name, p.kind, p.default) for p in arguments] for arguments in (found, expected)]
    assert described[0][: len(expected)] == described[1]


def assert_travelled_alike(actual, expected):
    """PyTorch's bfloat16 products put it about 1% from the exact update."""
    for start, ours, theirs in zip(parameters(shapes=MATRICES), actual, expected, strict=True):
        assert distance(ours - start, theirs - start) < 0.02


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"lr": torch.tensor(0.02), "momentum": 0.7, "nesterov": False, "weight_decay": 0.5},
        {"lr": 0.05, "adjust_lr_fn": "match_rms_adamw", "ns_steps": 4, "ns_coefficients": (2, -1.5, 0.5), "eps": 2.0},
    ],
)
@needs_pytorchs
def test_twenty_steps_follow_pytorch(options):
    actual, expected = parameters(shapes=MATRICES), parameters(shapes=MATRICES)
    ours, theirs = Muon(actual, **options, max_grad_norm=22), torch.optim.Muon(expected, **options)
    train(ours, range(20))
    train(theirs, range(20), clip=22)
    assert_travelled_alike(actual, expected)
    for a, b in zip(actual, expected, strict=True):
        torch.testing.assert_close(ours.state[a]["momentum_buffer"], theirs.state[b]["momentum_buffer"])


@needs_pytorchs
@pytest.mark.parametrize("order", [1, -1])
def test_checkpoints_go_both_ways(order):
    first, second = (Muon, torch.optim.Muon)[::order]
    actual, expected = parameters(shapes=MATRICES), parameters(shapes=MATRICES)
    before, after = first(actual, lr=0.02, momentum=0.9), second(actual)
    train(before, range(4))
    after.load_state_dict(copy.deepcopy(before.state_dict()))
    train(after, range(4, 8))
    train(torch.optim.Muon(expected, lr=0.02, momentum=0.9), range(8))
    assert_travelled_alike(actual, expected)


def test_a_group_without_muon_takes_adam_w_under_the_same_norm(device):
    shapes, options = [(9, 4), (7,), (6, 6)], {"lr": 0.01, "betas": (0.8, 0.9), "eps": 1e-3, "weight_decay": 0.2}
    actual, expected = parameters(shapes=shapes), parameters(shapes=shapes)
    groups = [{"params": actual[:2], "use_muon": False, **options}, {"params": actual[2:]}]
    train(Muon(groups, max_grad_norm=1, device=device), range(3))
    train(AdamW(expected, **options, max_grad_norm=1, device=device), range(3))
    torch.testing.assert_close(actual[:2], expected[:2], rtol=0, atol=1e-6)


def test_a_group_that_leaves_muon_starts_adam_w_afresh():
    (actual,) = parameters(shapes=[(6, 6)])
    optimizer = Muon([actual])
    train(optimizer, range(3))
    expected = torch.nn.Parameter(actual.detach().clone())
    optimizer.param_groups[0]["use_muon"] = False
    train(optimizer, [3])
    train(AdamW([expected], eps=1e-7, weight_decay=0.1), [3])
    assert_same(actual, expected)


def test_a_group_cannot_be_compact():
    with pytest.raises(ArgumentError, match="only AdamW itself keeps compact state"):
        Muon([{"params": parameters(), "use_muon": False, "compact": True}])


def test_a_stack_is_its_matrices_and_a_convolution_is_one(device):
    grad = parameters(shapes=[(3, 2, 9, 5)])[0].detach()
    apart = torch.stack([first_update(Muon, matrix) for matrix in grad.flatten(0, 1)])
    assert_same(first_update(Muon, grad, stacked=True, device=device), apart.view_as(grad))
    assert_same(first_update(Muon, grad, device=device), first_update(Muon, grad.flatten(1)).view_as(grad))


def test_matrices_beyond_the_workspace_come_in_later_waves():
    # On cpu a wave holds at most 8 MiB for each thread, and these take 2 KiB each.
    count = 5000 * torch.get_num_threads()
    grad = parameters(shapes=[(7, 2, 3)])[0].detach()
    expected = first_update(Muon, grad, stacked=True, ns_steps=1)
    actual = first_update(Muon, grad.repeat(count // 7, 1, 1), stacked=True, ns_steps=1)
    assert_same(actual, expected.repeat(count // 7, 1, 1))


@pytest.mark.parametrize("count", [1, 100])
def test_a_step_is_three_launches_for_any_number_of_matrices(count):
    params = parameters(shapes=[(2 + index % 5, 4) for index in range(count)])
    with counting("cpu") as counts:
        train(Muon(params, max_grad_norm=1), [0])
    assert counts.launches == 3


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ((7,), {}, r"has shape \(7,\), but Muon needs matrices. Put it in a group with use_muon=False.*auto"),
        ((2, 3, 4), {}, "stacked=True if it is a stack of matrices"),
        ((3, 3), {"ns_steps": 100}, r"ns_steps is 100, but must be in \[0, 99\]"),
        ((3, 3), {"ns_coefficients": (1, 2)}, "must be three numbers, or such triples"),
        ((3, 3), {"ns_coefficients": [(1, 2, 3), (1, 2, torch.nan)]}, "ns_coefficients is nan"),
        ((3, 3), {"adjust_lr_fn": "rms"}, "adjust_lr_fn is 'rms', but must be one of"),
        ((3, 3), {"use_muon": "yes"}, "use_muon is 'yes'"),
        ((3, 3), {"momentum": -1}, "momentum is -1"),
        ((3, 3), {"share_matrices": True}, "share_matrices is True, but must be False or a process group"),
    ],
)
def test_bad_arguments_are_refused(shape, options, message):
    with pytest.raises(ArgumentError, match=f"^Muon: .*{message}"):
        Muon(parameters(shapes=[shape]), **options)


def test_too_many_triples_stop_the_step_before_the_momentum_moves():
    optimizer = Muon(parameters(shapes=MATRICES))
    train(optimizer, [0])
    before = snapshot(optimizer)
    optimizer.param_groups[0]["ns_coefficients"] = [COEFFICIENTS] * 86
    give_gradients(optimizer.param_groups[0]["params"], 1)
    with pytest.raises(ArgumentError, match="must have 1 to 85 triples"):
        optimizer.step()
    assert_same(snapshot(optimizer), before)


def test_the_operator_refuses_a_broken_triple():
    weight, grad, momentum = np.ones((3, 2, 2), np.float32)
    with pytest.raises(ArgumentError, match="coefficients has 4 items"):
        ops.muon_update([weight], [grad], [momentum], 0.1, 0, 0, [1, 2, 3, 4])
