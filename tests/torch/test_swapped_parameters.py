"""Wrappers replace the tensors in `param_groups`: some with equivalents, and some, like DeepSpeed, with pieces."""

import copy
import functools

import pytest
import torch

from ascendstep import ArgumentError
from ascendstep.torch import SGD, AdamW, Shampoo
from torch_steps import assert_close, assert_same, give_gradients, parameters, train

SHAPES = [(4, 6), (6,)]
NEED_THE_WHOLE = [
    (functools.partial(AdamW, max_grad_norm=1), "gradient_clipping"),
    (functools.partial(SGD, max_grad_norm=torch.inf), "gradient_clipping"),
    (Shampoo, "needs whole matrices"),
]


def with_pieces(make, ranks=2, wrap=lambda piece: piece):
    """Returns an optimizer whose groups each hold one rank's share, flattened, and the parameters it was given."""
    params = parameters(shapes=SHAPES)
    optimizer = make([{"params": [param]} for param in params])
    for group, param in zip(optimizer.param_groups, params, strict=True):
        group["params"] = [wrap(param.detach().flatten().chunk(ranks)[0].clone())]
    return optimizer, params


def step_one_group(optimizer, index, seed=0):
    groups = optimizer.param_groups
    give_gradients(groups[index]["params"], seed)
    optimizer.param_groups = [groups[index]]
    optimizer.step()
    optimizer.param_groups = groups


@pytest.mark.parametrize(("make", "advice"), NEED_THE_WHOLE)
@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize("wrap", [lambda piece: piece, torch.nn.Parameter])
@pytest.mark.parametrize("step", [lambda o: train(o, [0]), lambda o: step_one_group(o, 1)])
def test_pieces_are_refused_where_they_would_change_the_result(make, advice, ranks, wrap, step):
    optimizer, _alive = with_pieces(make, ranks, wrap)
    with pytest.raises(ArgumentError, match=f"replaced by pieces.*{advice}"):
        step(optimizer)
    assert not optimizer.state


def test_an_elementwise_step_takes_pieces_one_group_at_a_time():
    results = []
    for make in (AdamW, torch.optim.AdamW):
        optimizer, _alive = with_pieces(make)
        for seed in range(6):
            step_one_group(optimizer, seed % 2, seed)
        results.append([group["params"] for group in optimizer.param_groups])
    assert_close(*results)


@pytest.mark.parametrize("make", [make for make, _ in NEED_THE_WHOLE])
@pytest.mark.parametrize("shapes", [SHAPES, [(9, 6), (9,)], [*SHAPES, (3,)]], ids=["same", "grown", "added"])
def test_whole_replacements_are_accepted(make, shapes):
    old, actual, expected = parameters(shapes=SHAPES), parameters(shapes=shapes), parameters(shapes=shapes)
    optimizer = make(old)
    optimizer.param_groups[0]["params"] = actual
    twin = copy.deepcopy(optimizer)
    for each in (optimizer, twin, make(expected)):
        train(each, range(2))
    assert_same([actual, twin.param_groups[0]["params"]], [expected, expected])
