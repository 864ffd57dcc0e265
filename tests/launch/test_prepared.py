"""A prepared call, as the optimizers use it, and the limits that CANN sets on a launch."""

import numpy as np
import pytest
import torch

from ascendstep import ops
from ascendstep.launch.counts import counting
from ascendstep.launch.grouping import MAX_ARGUMENT_BYTES
from ascendstep.launch.prepared import PreparedCall
from ascendstep.spec import specs

each_device = pytest.mark.parametrize("device", ["cpu", "sim"])


def sgd(weights, device):
    """Returns a prepared call that subtracts the gradients, and its values."""
    values = {"weights": weights, "grads": list(map(torch.ones_like, weights)), "moms": None, "weights32": None}
    values |= {"lrs": [1] * len(weights), "wds": [0] * len(weights)}
    values |= {"momentum": 0, "rescale_grad": 1, "clip_gradient": -1}
    return PreparedCall(specs()["multi_mp_sgd_update"], values, device, elementwise=True), values


@each_device
def test_moved_tensors_need_no_plan(device):
    call, values = sgd([torch.zeros(3) for _ in range(300)], device)
    earlier = []
    with counting(device) as counts:
        for step in range(1, 4):
            earlier.append(dict(values))
            values["grads"] = [torch.full((3,), float(step * index)) for index in range(300)]
            values["weights"] = [weight.clone() for weight in values["weights"]]
            assert call.rebind({name: values[name] for name in ("weights", "grads")})
            call.launch(values)
    assert (counts.plans, counts.launches) == (0, 6)
    assert [weight[2].item() for weight in values["weights"]] == [-6 * index for index in range(300)]


CHANGES = {
    "negated": lambda grad, weight: torch._neg_view(grad),
    "shortened": lambda grad, weight: grad.resize_(2, 3),
    "retyped": lambda grad, weight: grad.view(torch.int32),
    "transposed": lambda grad, weight: grad.T,
    "sparse": lambda grad, weight: grad.to_sparse(),
    "absent": lambda grad, weight: None,
    "freed": lambda grad, weight: (fresh := grad.clone(), fresh.untyped_storage().resize_(0))[0],
    "misaligned": lambda grad, weight: torch.frombuffer(bytearray(40), dtype=grad.dtype, offset=1, count=9).view(3, 3),
    "another weight": lambda grad, weight: weight,
}


@pytest.mark.parametrize("change", CHANGES)
def test_rebinding_notices(change):
    call, values = sgd([torch.zeros(3, 3), torch.zeros(3, 3)], "cpu")
    grads = [torch.ones(3, 3), torch.ones(3, 3)]
    assert call.rebind({"grads": grads}) and call.rebind({"grads": grads})
    assert not call.rebind({"grads": [grads[0], CHANGES[change](grads[1], values["weights"][0])]})
    assert not call.rebind({"grads": values["grads"]})


@each_device
def test_elementwise_follows_the_order_of_the_weight(device):
    weight = torch.zeros(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    _, values = sgd([weight], device)
    values["grads"] = [torch.arange(120.0).view(2, 3, 4, 5)]
    PreparedCall(specs()["multi_mp_sgd_update"], values, device, elementwise=True).launch(values)
    assert torch.equal(weight, -values["grads"][0])
    with pytest.raises(ValueError, match=r"grads\[0\] has shape \[120\]"):
        PreparedCall(specs()["multi_mp_sgd_update"], values | {"grads": [torch.ones(120)]}, device, elementwise=True)


@pytest.mark.parametrize(("shape", "launches"), [((1,), 3), ((1,) * 8, 9)])
def test_no_launch_passes_the_limit_on_arguments(shape, launches):
    def tensors(dtype, shape=shape):
        return [np.ones(shape, dtype) for _ in range(300)]

    weights, steps = tensors("f2"), tensors("f4", ())
    state = {"masters": tensors("f4"), "max_exp_avg_sqs": tensors("f4"), "amsgrad": True}
    with counting("cpu") as counts:
        ops.multi_adam_w(weights, tensors("f2"), tensors("f4"), tensors("f4"), steps, 0.1, **state, device="cpu")
    assert counts.launches == launches
    assert 0.75 * MAX_ARGUMENT_BYTES < counts.argument_bytes <= MAX_ARGUMENT_BYTES
    assert steps == [2] * 300


def test_a_list_costs_24_bytes_for_each_vector():
    def argument_bytes(count):
        with counting("sim") as counts:
            ops.multi_norm([np.ones(1, "f4")] * count, device="sim")
        return counts.argument_bytes

    assert argument_bytes(11) - argument_bytes(1) == 240
