"""After a few steps in which nobody has looked at the state, a step stops checking it. Changes must still count."""

import gc
import weakref

import pytest
import torch

from ascendstep import ArgumentError
from torch_steps import KINDS, assert_same, ours, parameters, snapshot, train

QUIET = range(1, 7)


def started(kind="AdamW"):
    params = parameters(shapes=[(3,), (4, 2), (5,)])
    optimizer = ours(kind, params)
    train(optimizer, [0])
    return params, optimizer


def move(tensor):
    """Moves it as offloading code does, and spoils the old memory."""
    old, tensor.data = tensor.data, tensor.clone()
    old.fill_(torch.nan)


def replace(slots):
    slots["exp_avg"] = slots["exp_avg"].clone()


def expected_end():
    _, optimizer = started()
    for step in [*QUIET, 7, 8]:
        assert optimizer.state
        train(optimizer, [step])
    return snapshot(optimizer)


@pytest.mark.parametrize("kind", KINDS)
def test_sealed_state_is_not_asked_where_it_is(kind, monkeypatch):
    params, optimizer = started(kind)
    watched = id(optimizer.state[params[1]]["step"])
    train(optimizer, QUIET)
    asked, data_ptr = [], torch.Tensor.data_ptr
    monkeypatch.setattr(torch.Tensor, "data_ptr", lambda tensor: asked.append(id(tensor)) or data_ptr(tensor))
    train(optimizer, [7])
    assert id(params[1]) in asked and watched not in asked


# How to get hold of a part of the state, and how to change it through that.
WAYS = {
    "state": (lambda optimizer, param: optimizer.state, lambda state: replace(list(state.values())[1])),
    "slots": (lambda optimizer, param: optimizer.state[param], replace),
    "state_dict": (lambda optimizer, param: optimizer.state_dict(), lambda saved: replace(saved["state"][1])),
    "tensor": (lambda optimizer, param: optimizer.state[param]["exp_avg"], move),
    "weakly": (lambda optimizer, param: weakref.ref(optimizer.state[param]["exp_avg"]), lambda weak: move(weak())),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("held", [False, True])
def test_a_move_is_noticed(way, held):
    (params, optimizer), (get, change) = started(), WAYS[way]
    handle = get(optimizer, params[1]) if held else None
    train(optimizer, QUIET)
    change(handle if held else get(optimizer, params[1]))
    train(optimizer, [7, 8])
    assert_same(snapshot(optimizer), expected_end())


@pytest.mark.parametrize("as_storage", [False, True])
def test_storage_that_is_freed_through_another_object_is_noticed(as_storage):
    params, optimizer = started()
    other = optimizer.state[params[1]]["exp_avg"].detach()
    other = other.untyped_storage() if as_storage else other
    train(optimizer, QUIET)
    (other if as_storage else other.untyped_storage()).resize_(0)
    with pytest.raises(ArgumentError, match="its storage has been freed"):
        train(optimizer, [7])


def test_moving_all_of_it_around_the_seal_is_noticed():
    _, optimizer = started()
    train(optimizer, QUIET)
    for slots in vars(optimizer)["state"].values():
        move(slots["exp_avg"])
    train(optimizer, [7, 8])
    assert_same(snapshot(optimizer), expected_end())


def test_a_new_parameter_on_the_same_memory_starts_afresh():
    params, optimizer = started()
    train(optimizer, QUIET)
    new = optimizer.param_groups[0]["params"][1] = torch.nn.Parameter(params[1].data)
    train(optimizer, [7])
    assert optimizer.state[new]["step"] == 1


def test_dropping_sealed_state_frees_it():
    params, optimizer = started()
    train(optimizer, QUIET)
    gc.disable()
    try:
        storage = weakref.ref(optimizer.state.pop(params[1])["exp_avg"].untyped_storage())
        assert storage() is None
    finally:
        gc.enable()
