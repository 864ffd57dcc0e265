"""Saving and loading an optimizer's state."""

import copy
import io

import pytest
import torch

from ascendstep.torch import AdamW
from torch_steps import IN_PYTORCH, KINDS, assert_close, assert_same, ours, parameters, snapshot, theirs, train

each_kind = pytest.mark.parametrize("kind", KINDS)
each_of_pytorchs = pytest.mark.parametrize("kind", IN_PYTORCH)
MIXED = (torch.bfloat16, torch.float32, torch.float16)


def through_a_file(value):
    file = io.BytesIO()
    torch.save(value, file)
    file.seek(0)
    return torch.load(file, weights_only=True)


@each_kind
@pytest.mark.parametrize("stop", [0, 1, 4])
def test_resuming_is_bit_for_bit(device, kind, stop):
    params = parameters(MIXED)
    first = ours(kind, params, max_grad_norm=2, device=device)
    train(first, range(stop))
    weights, saved = through_a_file((params, first.state_dict()))
    train(first, range(stop, 8))

    second = ours(kind, weights, lr=5, device=device)
    second.load_state_dict(saved)
    train(second, range(stop, 8))
    assert_same(snapshot(second), snapshot(first))


@each_kind
def test_going_back_in_a_running_optimizer_leaves_the_saved_state_alone(kind):
    params = parameters(MIXED)
    optimizer = ours(kind, params)
    train(optimizer, range(2))
    weights, saved = copy.deepcopy((params, optimizer.state_dict()))
    ends = []
    for _ in range(3):
        train(optimizer, range(2, 5))
        ends.append(snapshot(optimizer))
        optimizer.load_state_dict(saved)
        for param, weight in zip(params, weights, strict=True):
            param.data.copy_(weight)
    assert_same(ends[1:], ends[:1] * 2)


@each_of_pytorchs
@pytest.mark.parametrize("flavour", [{}, {"foreach": True}, {"fused": True}])
def test_to_pytorch_and_back_in_mid_run(kind, flavour):
    actual, expected = parameters(), parameters()
    optimizer = None
    for stage, make in enumerate([theirs, ours, theirs, ours]):
        saved = optimizer and through_a_file(optimizer.state_dict())
        optimizer = make(kind, actual, **flavour)
        if saved:
            optimizer.load_state_dict(saved)
        train(optimizer, range(5 * stage, 5 * stage + 5))
    train(theirs(kind, expected), range(20))
    assert_close(actual, expected)


@each_of_pytorchs
def test_pytorchs_16_bit_state_is_widened_and_clipping_stays_on(kind):
    params = parameters([torch.bfloat16])
    peer = theirs(kind, params)
    train(peer, range(2))
    optimizer = ours(kind, params, max_grad_norm=3)
    optimizer.load_state_dict(peer.state_dict())
    assert_same(optimizer.state[params[3]], {name: t.float() for name, t in peer.state[params[3]].items()})
    train(optimizer, [2])
    assert optimizer.param_groups[0]["max_grad_norm"] == 3
    assert_same(optimizer.state[params[3]]["master"].bfloat16(), params[3].detach())


def test_state_in_another_layout_and_an_old_step_count():
    actual, expected = parameters(), parameters()
    peer = theirs("AdamW", expected)
    train(peer, range(3))
    saved = through_a_file(peer.state_dict())
    saved["state"][4]["step"] = 3
    for param, weight in zip(actual, expected, strict=True):
        param.data = weight.detach().clone()
    actual[4].data = actual[4].data.contiguous(memory_format=torch.channels_last)
    optimizer = ours("AdamW", actual)
    optimizer.load_state_dict(saved)
    train(optimizer, [3]), train(peer, [3])
    assert_close(actual, expected)


@each_kind
def test_a_deep_copy_runs_on_by_itself(device, kind):
    optimizer = ours(kind, parameters(MIXED), device=device)
    train(optimizer, range(2))
    twin = copy.deepcopy(optimizer)
    train(optimizer, [2]), train(twin, [2])
    assert_same(snapshot(twin), snapshot(optimizer))


def test_the_users_hooks_see_the_whole_state():
    optimizer, seen = AdamW(parameters(MIXED)), []
    train(optimizer, [0])
    optimizer.register_load_state_dict_pre_hook(lambda _, saved: seen.append(len(saved["state"])))
    optimizer.register_load_state_dict_post_hook(lambda loaded: seen.append(len(loaded.state)))
    optimizer.load_state_dict(optimizer.state_dict())
    assert seen == [5, 5]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda s: s["state"][4].update(exp_avg=torch.zeros(3)), r"exp_avg of parameter 4 of group 0 has shape \(3,\)"),
        (lambda s: s["state"][4].update(master="x"), "master of parameter 4 of group 0 must be a dense tensor"),
        (lambda s: s["state"][4].pop("exp_avg_sq"), "the state of parameter 4 of group 0 lacks exp_avg_sq"),
        (lambda s: s["state"].update({4: 1}), "the state of parameter 4 of group 0 is a int"),
        (lambda s: s["param_groups"][0]["params"].pop(), r"have \[4\] parameters, but must have \[5\]"),
        (lambda s: s["param_groups"][0].update(betas=(2, 0)), r"betas\[0\] is 2"),
        (lambda s: s["param_groups"][0].update(ascendstep_format=2), "format 2, and needs a newer ascendstep"),
        (lambda s: s.update(torch.optim.SGD(parameters()).state_dict()), "they are another optimizer's"),
        (lambda s: s.update(torch.optim.Adam(parameters(), weight_decay=1).state_dict()), "as for Adam"),
        (lambda s: s.pop("state"), "not an optimizer's state"),
    ],
)
def test_bad_state_is_refused_with_nothing_changed(spoil, message):
    optimizer = AdamW(parameters([torch.bfloat16]))
    train(optimizer, [0])
    saved = copy.deepcopy(optimizer.state_dict())
    saved["param_groups"][0]["lr"] = 7
    train(optimizer, [1])
    before = snapshot(optimizer)
    spoil(saved)
    with pytest.raises(ValueError, match=message):
        optimizer.load_state_dict(saved)
    assert_same(snapshot(optimizer), before)
    assert optimizer.param_groups[0]["lr"] == 1e-3


def test_format_one_has_these_names():
    """Users keep such files, so the names can never change."""
    optimizer = ours("AdamW", parameters([torch.float16]))
    train(optimizer, [0])
    saved = optimizer.state_dict()
    assert sorted(saved["state"][0]) == ["exp_avg", "exp_avg_sq", "master", "max_exp_avg_sq", "step"]
    added = {
        k: v for k, v in saved["param_groups"][0].items() if k not in theirs("AdamW", parameters()).param_groups[0]
    }
    assert added == {"max_grad_norm": None, "ascendstep_format": 1}
