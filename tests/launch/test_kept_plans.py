"""A repeated `ops.apply_adam_w` on cpu skips its planning, which must never show."""

import weakref

import numpy as np
import pytest
import torch

import ascendstep
from ascendstep import ops
from ascendstep.dtypes import bfloat16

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
    for _ in range(3):
        step(tensors)
    return tensors


def as_floats(tensor):
    if isinstance(tensor, torch.Tensor):
        return tensor.float().tolist()
    return (tensor if isinstance(tensor, np.ndarray) else tensor.numpy()).astype("f4").tolist()


@pytest.mark.parametrize("dtype", ["f4", "f2", bfloat16])
@pytest.mark.parametrize("kind", KINDS)
def test_numbers_flags_and_gradients_may_change(kind, dtype):
    tensors, expected = list(map(KINDS[kind], state(dtype))), state(dtype)
    for t in range(12):
        if t == 8:
            expected[3] = -expected[3]
            tensors[3] = KINDS[kind](expected[3])
        step(tensors, t, 0.1 / (t + 1), maximize=t >= 4)
        step(expected, t, 0.1 / (t + 1), maximize=t >= 4, device="sim")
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
