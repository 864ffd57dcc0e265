"""A repeated call of an `ops` function makes no new plan, which must never show."""

import weakref

import numpy as np
import pytest
import torch

import ascendstep
from ascendstep import ops
from ascendstep.dtypes import bfloat16
from ascendstep.launch.call import forget_calls
from ascendstep.launch.counts import counting

KINDS = {
    "numpy": np.copy,
    "torch": lambda array: torch.tensor(array.astype("f4")).to(getattr(torch, array.dtype.name)),
    "device": lambda array: ascendstep.to_device(array, "cpu"),
}


def state(dtype="f4", shape=(4, 6)):
    return [np.random.default_rng(seed).uniform(0.5, 1, shape).astype(dtype) for seed in range(4)]


def step(tensors, t=1, lr=0.125, **options):
    var, m, v, grad = tensors
    ops.apply_adam_w(var, m, v, 0.5**t, 0.75**t, lr, 0, 0.5, 0.75, 1e-3, grad, **{"device": "cpu", **options})


def warmed(tensors):
    step(tensors)
    with counting("cpu") as counts:
        step(tensors)
    assert counts.plans == 0
    return tensors


def as_floats(tensor):
    if isinstance(tensor, torch.Tensor):
        return tensor.float().tolist()
    return (tensor if isinstance(tensor, np.ndarray) else tensor.numpy()).astype("f4").tolist()


@pytest.mark.parametrize("dtype", ["f4", "f2", bfloat16])
@pytest.mark.parametrize("kind", KINDS)
def test_numbers_flags_and_gradients_may_change(kind, dtype):
    tensors, expected = list(map(KINDS[kind], state(dtype))), state(dtype)
    forget_calls()
    with counting("cpu") as counts:
        for t in range(12):
            if t == 8:
                expected[3] = -expected[3]
                tensors[3] = KINDS[kind](expected[3])
            step(tensors, t, 0.1 / (t + 1), maximize=t >= 4)
            step(expected, t, 0.1 / (t + 1), maximize=t >= 4, device="sim")
    # Only the flag needs a second plan.
    assert (counts.plans, counts.launches) == (2, 12)
    assert list(map(as_floats, tensors)) == list(map(as_floats, expected))


def test_the_checks_still_hold():
    tensors = warmed(state("f2"))
    before = list(map(as_floats, tensors))
    with pytest.raises(ValueError, match="lr is 1e-09, which becomes 0"):
        step(tensors, lr=1e-9)
    with pytest.raises(ValueError, match="grad has shape"):
        step([*tensors[:3], tensors[3].reshape(6, 4)])
    with pytest.raises(ValueError, match="grad is bfloat16"):
        step([*tensors[:3], tensors[3].view(bfloat16)])
    tensors[1].flags.writeable = False
    with pytest.raises(ValueError, match="m is read-only"):
        step(tensors)
    assert list(map(as_floats, tensors)) == before


def test_a_transposed_view_at_the_same_address_is_another_tensor():
    tensors = warmed([torch.from_numpy(array) for array in state(shape=(5, 5))])
    expected = [tensor.clone() for tensor in tensors]
    for _ in range(3):
        step([*tensors[:3], tensors[3].T])
        step([*expected[:3], expected[3].T.contiguous()], device="sim")
    assert torch.equal(tensors[0], expected[0])


def test_the_environment_still_chooses_the_device(monkeypatch):
    tensors = state()
    monkeypatch.setenv("ASCENDSTEP_DEVICE", "cpu")
    for _ in range(3):
        step(tensors, device=None)
    monkeypatch.setenv("ASCENDSTEP_DEVICE", "gpu")
    with pytest.raises(ValueError, match="gpu"):
        step(tensors, device=None)


def test_autograd_sees_each_write():
    tensors = warmed([torch.from_numpy(array) for array in state()])
    before = [tensor._version for tensor in tensors]
    step(tensors)
    assert [tensor._version - old for tensor, old in zip(tensors, before, strict=True)] == [1, 1, 1, 0]


def test_no_tensor_is_kept_alive():
    reference = weakref.ref(warmed(state())[0])
    assert reference() is None


def test_changes_in_place_are_noticed():
    tensors = warmed([torch.tensor(array) for array in state()])
    with pytest.raises(ValueError, match="grad is a lazy negation"):
        step([*tensors[:3], torch._neg_view(tensors[3])])
    tensors[1].data = tensors[1].data[:2]
    with pytest.raises(ValueError, match="m has shape"):
        step(tensors)
    tensors[0].data = tensors[0].data.view(torch.int32)
    with pytest.raises(ValueError, match="var is int32"):
        step(tensors)


def test_moved_tensors_are_checked_for_overlap():
    warmed(state())
    block = np.ones(48, "f4")
    with pytest.raises(ValueError, match="var and grad overlap"):
        step([block[:24].reshape(4, 6), *state()[1:3], block[23:47].reshape(4, 6)])
    assert (block == 1).all()


def test_an_attribute_that_changes_in_place_is_noticed():
    x, mask, prob = np.ones(8, "f4"), np.full(16, 255, "u1"), torch.tensor(0.5)
    assert ops.dropout_do_mask(x, mask, prob, device="cpu")[0] == 2
    assert ops.dropout_do_mask(x, mask, prob.fill_(0.75), device="cpu")[0] == 4
