import copy

import numpy as np
import pytest
import torch
from torch.utils.checkpoint import checkpoint

import ascendstep
from ascendstep import golden
from ascendstep.torch import Dropout, dropout


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("kernels", ["sim", "cpu"])
def test_both_passes_use_the_golden_mask_of_torchs_seed(dtype, kernels):
    x = torch.randn(37, 53).to(dtype).requires_grad_()
    upstream = torch.randn_like(x)
    torch.manual_seed(5)
    seed = int(torch.randint(2**63 - 1, ()))
    bits = np.unpackbits(golden.dropout_gen_mask_v2(x.shape, 0.75, seed, 0), bitorder="little")
    factor = 4 * torch.from_numpy(bits[: x.numel()]).view(x.shape)

    torch.manual_seed(5)
    y = Dropout(0.75, device=kernels)(x)
    y.backward(upstream)
    assert torch.equal(y, x * factor)
    assert torch.equal(x.grad, upstream * factor)
    assert not torch.equal(dropout(x, 0.75), y)


def test_the_rate_is_exact_in_bfloat16():
    dropped = (dropout(torch.ones(1 << 22, dtype=torch.bfloat16), 0.1) == 0).float().mean()
    # A comparison in bfloat16 would drop 13/128, which is 0.1016.
    assert abs(dropped - 0.1) < 7e-4


def test_it_keeps_one_bit_an_element():
    saved = []
    with torch.autograd.graph.saved_tensors_hooks(lambda tensor: saved.append(tensor.nbytes), lambda _: None):
        dropout(torch.ones(128, 100, requires_grad=True))
    assert saved == [1600]


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_draws_the_same_mask(reentrant):
    def gradient(wrap):
        torch.manual_seed(1)
        x = torch.randn(500, requires_grad=True)
        wrap(lambda x: dropout(dropout(x, 0.3).sin(), 0.2).exp(), x).sum().backward()
        return x.grad

    assert torch.equal(gradient(lambda f, x: checkpoint(f, x, use_reentrant=reentrant)), gradient(lambda f, x: f(x)))


@pytest.mark.parametrize("inplace", [False, True])
@pytest.mark.parametrize("shape", [(), (0, 3), (9, 7), (2,) * 10])
def test_any_rank_and_layout(shape, inplace):
    def run(arrange):
        torch.manual_seed(2)
        leaf = torch.randn(shape, requires_grad=True)
        x = arrange(leaf)
        y = dropout(x, 0.5, inplace=inplace)
        assert (y is x) == inplace
        assert inplace or torch.equal(x, leaf)
        y.sum().backward()
        assert torch.equal(y, leaf * leaf.grad)
        return y

    assert torch.equal(run(torch.clone), run(lambda leaf: torch.stack([leaf, leaf], -1)[..., 0]))


def test_the_result_may_be_changed_in_place():
    x = torch.ones(100, requires_grad=True)
    y = dropout(x, 0.5).mul_(3)
    y.sum().backward()
    assert torch.equal(x.grad, y)


def test_second_derivatives():
    x = torch.ones(200, requires_grad=True)
    y = dropout(x, 0.5)
    (first,) = torch.autograd.grad(y.square().sum(), x, create_graph=True)
    assert torch.equal(torch.autograd.grad(first.sum(), x)[0], 2 * y.square())


def test_rates_of_0_and_1_and_evaluation():
    x = torch.ones(10)
    assert dropout(x, 0) is x
    assert copy.deepcopy(Dropout(device=ascendstep.get_device("sim"))).eval()(x) is x
    assert not dropout(x, 1).any()


def test_inference_mode():
    with torch.inference_mode():
        assert set(dropout(torch.ones(200), 0.5).tolist()) == {0, 2}


def test_a_compiled_model_gives_the_same_result():
    model, x = torch.nn.Sequential(torch.nn.Tanh(), Dropout(0.5)), torch.randn(100, requires_grad=True)
    torch.manual_seed(3)
    expected = model(x)
    torch.manual_seed(3)
    assert torch.equal(torch.compile(model, backend="eager")(x), expected)


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (torch.ones(3), {"p": float("nan")}, "p is nan"),
        (torch.ones(3), {"p": "0.5"}, "p is '0.5'"),
        (torch.ones(3, dtype=torch.float64), {}, "input is torch.float64"),
        (torch.ones(3).to_sparse(), {}, "must be dense"),
        (torch.ones(3, requires_grad=True), {"inplace": True}, "inplace must be False"),
        (torch.ones(1).expand(3), {"inplace": True}, "inplace must be False"),
    ],
)
def test_bad_input_is_refused_and_left_alone(x, options, message):
    with pytest.raises(ValueError, match=message):
        dropout(x, **options)
    assert x.to_dense().tolist() == [1, 1, 1]
