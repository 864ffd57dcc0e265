"""multi_adam_w and multi_sgd, beyond what their specs' cases cover."""

import numpy as np
import pytest
import torch
from ml_dtypes import bfloat16

import ascendstep
from ascendstep import golden, ops
from ascendstep.errors import PARAM_INVALID, PARAM_NULLPTR

DTYPES = [np.float32, np.float16, bfloat16]


def zeros(shapes):
    return [np.zeros(shape, np.float32) for shape in shapes]


def lists_for(name, weights):
    shapes = [weight.shape for weight in weights]
    state = ("exp_avgs", "exp_avg_sqs") if name == "multi_adam_w" else ("momenta",)
    masters = [None if weight.dtype == np.float32 else weight.astype(np.float32) for weight in weights]
    return {"weights": weights, "steps": zeros([()] * len(shapes)), "masters": masters} | {
        list_name: zeros(shapes) for list_name in state
    }


@pytest.mark.parametrize(
    ("name", "peer", "options"),
    [
        ("multi_adam_w", torch.optim.AdamW, {"weight_decay": 0.2, "maximize": True}),
        ("multi_sgd", torch.optim.SGD, {"momentum": 0.9, "dampening": 0.5, "weight_decay": 0.2}),
        ("multi_sgd", torch.optim.SGD, {"momentum": 0.9, "nesterov": True}),
    ],
)
def test_the_golden_models_follow_pytorch(name, peer, options):
    random = np.random.default_rng(0)
    lists = lists_for(name, [random.standard_normal(50, np.float32)])
    param = torch.nn.Parameter(torch.tensor(lists["weights"][0]))
    optimizer = peer([param], lr=0.01, **options)
    for _ in range(50):
        grads = [random.standard_normal(50, np.float32) * 4]
        controls = {"sums": golden.multi_norm(grads), "grad_scale": 4, "max_grad_norm": 7}
        outputs = getattr(golden, name)(**lists, grads=grads, lr=0.01, **options, **controls)
        lists = {list_name: getattr(outputs, list_name) for list_name in lists}
        param.grad = torch.tensor(grads[0] / 4)
        torch.nn.utils.clip_grad_norm_(param, 7)
        optimizer.step()
    np.testing.assert_allclose(lists["weights"][0], param.detach(), rtol=0, atol=2e-6)


@pytest.mark.parametrize(("name", "options"), [("multi_adam_w", {}), ("multi_sgd", {"momentum": 0.9})])
def test_a_long_list_of_mixed_dtypes_is_clipped_as_one(device, name, options):
    random = np.random.default_rng(0)
    weights, grads = (
        [random.standard_normal(i % 7).astype(DTYPES[max(i % 16 - 13, 0)]) for i in range(300)] for _ in range(2)
    )
    arguments = lists_for(name, weights) | options | {"grads": grads, "lr": 0.1, "max_grad_norm": 1}
    expected = getattr(golden, name)(**arguments, sums=golden.multi_norm(grads))
    assert getattr(ops, name)(**arguments, sums=ops.multi_norm(grads, device=device), device=device) is weights
    assert [step.item() for step in arguments["steps"]] == [1] * 300
    for index, master in enumerate(arguments["masters"]):
        found, wanted = (weights[index], expected.weights) if master is None else (master, expected.masters)
        np.testing.assert_allclose(found, wanted[index], rtol=0, atol=1e-6)


@pytest.mark.parametrize("beta", [0.0, 0.5, 0.9, 0.999, 0.9999, 1 - 1e-7])
def test_the_bias_correction_is_accurate_at_any_step(device, beta):
    """With m = 0, a gradient of 1 and no spread but eps, the update is (1 - beta) / (1 - beta^t)."""
    taken = np.unique(np.geomspace(1, 2**24, 60).round()) - 1
    lists = lists_for("multi_adam_w", zeros([()] * len(taken))) | {"steps": [np.array(t, np.float32) for t in taken]}
    grads = [np.ones((), np.float32)] * len(taken)
    ops.multi_adam_w(**lists, grads=grads, lr=-2, beta1=beta, beta2=0, eps=1, device=device)
    np.testing.assert_allclose(lists["weights"], (1 - beta) / (1 - beta ** (taken + 1)), rtol=1e-6)


def test_gradients_whose_squares_overflow_are_clipped_and_not_skipped(device):
    weights, grads = zeros([2]), [np.array([3e30, -4e30], np.float32)]
    sums = ops.multi_norm(grads, device=device)
    ops.multi_sgd(weights, grads, zeros([()]), 1, sums=sums, max_grad_norm=5, device=device)
    np.testing.assert_allclose(weights[0], [-3, 4], rtol=1e-6)


def test_a_step_on_device_tensors_is_two_launches_and_no_wait():
    device = ascendstep.get_device("sim")
    weights, grads, steps = (
        [ascendstep.to_device(np.array(values, np.float32), device)] for values in ([0, 0], [30, 40], 0)
    )
    before = device.library.ascendstepLaunchCount()
    ops.multi_sgd(weights, grads, steps, 0.5, sums=ops.multi_norm(grads), max_grad_norm=5, grad_scale=2)
    assert device.default_stream.busy
    assert device.library.ascendstepLaunchCount() - before == 2
    np.testing.assert_allclose(weights[0].numpy(), [-1.5, -2], rtol=1e-6)


@pytest.mark.parametrize(
    ("name", "options", "status", "message"),
    [
        ("multi_adam_w", {"beta2": 1}, PARAM_INVALID, "beta2 is 1, but must be less"),
        (
            "multi_adam_w",
            {"max_grad_norm": 1},
            PARAM_NULLPTR,
            "sums is None, but is required with a finite max_grad_norm",
        ),
        ("multi_adam_w", {"masters": None}, PARAM_NULLPTR, "masters is None, but is required for 16-bit weights"),
        ("multi_adam_w", {"steps": zeros([()])}, PARAM_INVALID, "steps has 1 items, but must have 2"),
        ("multi_sgd", {"max_grad_norm": 1}, PARAM_NULLPTR, "sums is None"),
        ("multi_sgd", {"momentum": 0.5, "momenta": None}, PARAM_NULLPTR, "momenta is None, but is required unless"),
        ("multi_sgd", {"steps": zeros([()]) * 2}, PARAM_INVALID, r"steps\[0\] and steps\[1\] overlap"),
    ],
)
def test_refusals_name_the_argument_and_change_nothing(device, name, options, status, message):
    weights = [np.ones(3, np.float32), np.ones(3, bfloat16)]
    arguments = lists_for(name, weights) | {"grads": [weight.copy() for weight in weights], "lr": 1} | options
    with pytest.raises(ascendstep.ArgumentError, match=f"^{name}: .*{message}") as raised:
        getattr(ops, name)(**arguments, device=device)
    assert raised.value.status == status
    assert [weight.tolist() for weight in weights] == [[1, 1, 1]] * 2
