"""Other code may move, replace or drop any part of the state between two steps, however it got hold of it."""

import gc
import types
import weakref

import pytest
import torch

from ascendstep import ArgumentError
from torch_steps import assert_same, ours, parameters, snapshot, train


def started():
    """Returns an optimizer in a steady run, its state as a wrapper that shares its attributes sees it, and a weight."""
    params = parameters(shapes=[(3,), (4, 2), (5,)])
    optimizer, wrapper = ours("AdamW", params), types.new_class("Wrapper")()
    wrapper.__dict__ = optimizer.__dict__
    train(optimizer, range(8))
    return optimizer, wrapper.state, params[1]


def move(state, param):
    """Moves it as offloading code does, and spoils the old memory."""
    tensor = state[param]["exp_avg"]
    old, tensor.data = tensor.data, tensor.clone()
    old.fill_(torch.nan)


def reinterpret(tensor):
    """Changes the dtype, and keeps the address, the shape and the strides."""
    tensor.zero_().data = tensor.view(torch.bfloat16).as_strided(tensor.shape, tensor.stride())


CHANGES = {
    "moved": move,
    "set": lambda state, param: state[param]["exp_avg"].set_(torch.ones(4, 2)),
    "shared": lambda state, param: state[param]["exp_avg"].share_memory_(),
    "regrown": lambda state, param: state[param]["exp_avg"].untyped_storage().resize_(1 << 20),
    "replaced": lambda state, param: state[param].update(exp_avg=torch.zeros(4, 2)),
    "converted": lambda state, param: state[param].update(exp_avg=state[param]["exp_avg"].bfloat16()),
    "transposed": lambda state, param: state[param]["exp_avg"].as_strided_((4, 2), (1, 4)),
    "reinterpreted": lambda state, param: reinterpret(state[param]["exp_avg"]),
    "a number": lambda state, param: state[param].update(step=3),
    "dropped": lambda state, param: state.pop(param),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_counts_as_it_does_without_plans(change):
    ends = []
    for forget in (False, True):
        optimizer, state, param = started()
        CHANGES[change](state, param)
        if forget:
            optimizer._forget_plans()
        train(optimizer, [8, 9])
        ends.append(snapshot(optimizer))
    assert_same(*ends)


def test_state_in_another_order_than_the_parameters_stays_theirs():
    ends = []
    for swap in (False, True):
        params = parameters(shapes=[(3,)] * 40)
        optimizer = ours("AdamW", params)
        train(optimizer, range(3))
        if swap:
            # The values keep their order, so that only the keys tell that each has another owner.
            keys, values = list(optimizer.state), list(optimizer.state.values())
            optimizer.state.clear()
            optimizer.state.update(zip(reversed(keys), values, strict=True))
        else:
            optimizer.state.update(zip(params, reversed(list(optimizer.state.values())), strict=True))
        train(optimizer, [3])
        ends.append(torch.stack(params))
    assert torch.equal(*ends)


def test_freed_storage_is_not_written():
    optimizer, state, param = started()
    state[param]["exp_avg"].untyped_storage().resize_(0)
    with pytest.raises(ArgumentError, match="its storage has been freed"):
        train(optimizer, [8])


def test_a_new_parameter_on_the_same_memory_starts_afresh():
    optimizer, state, param = started()
    new = optimizer.param_groups[0]["params"][1] = torch.nn.Parameter(param.data)
    train(optimizer, [8])
    assert state[new]["step"] == 1


def test_dropping_state_frees_it():
    _optimizer, state, param = started()
    gc.disable()
    try:
        storage = weakref.ref(state.pop(param)["exp_avg"].untyped_storage())
        assert storage() is None
    finally:
        gc.enable()
