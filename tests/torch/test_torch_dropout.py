import copy
import io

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


def compiled(model, x):
    return torch.compile(model, backend="aot_eager", fullgraph=True, dynamic=True)


def saved_trace(model, x):
    file = io.BytesIO()
    torch.jit.save(torch.jit.trace(model, x[:7], check_trace=False), file)
    return torch.jit.load(io.BytesIO(file.getvalue()))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
@pytest.mark.parametrize(
    "record",
    [
        compiled,
        saved_trace,
        lambda model, x: torch.export.export(model, (x,)).module(),
        lambda model, x: torch.fx.symbolic_trace(model),
    ],
    ids=["compile", "trace", "export", "fx"],
)
def test_a_recorded_model_draws_the_same_masks_in_each_run(record):
    def two_runs(model):
        torch.manual_seed(3)
        return [(y := model(x), *torch.autograd.grad(y.sum(), x)) for _ in range(2)]

    model = torch.nn.Sequential(Dropout(0.25), torch.nn.Identity(), Dropout(0.5, inplace=True))
    x = torch.randn(300, requires_grad=True)
    torch.testing.assert_close(two_runs(record(model, x)), two_runs(model), rtol=0, atol=0)


def test_a_compiled_checkpoint_draws_the_same_mask():
    x = torch.ones(300, requires_grad=True)
    y = compiled(lambda x: checkpoint(lambda x: dropout(x) - 4 * dropout(x), x, use_reentrant=False), x)(x)
    assert set(y.tolist()) == {0, 2, -6, -8}
    assert torch.equal(torch.autograd.grad(y.sum(), x)[0], y)


@pytest.mark.parametrize(("randomness", "masks"), [("same", 1), ("different", 3)])
def test_vmap_of_grad(randomness, masks):
    def loss(x):
        y = dropout(x, 0.5)
        return y.sum(), y

    x = torch.rand(10, 3, 20) + 1
    gradients, y = torch.vmap(torch.func.grad(loss, has_aux=True), in_dims=1, randomness=randomness)(x)
    assert torch.equal(y, gradients * x.movedim(1, 0))
    assert set(gradients.flatten().tolist()) == {0, 2}
    assert len(gradients.unique(dim=0)) == masks


def test_vmap_refuses_randomness_by_default():
    with pytest.raises(RuntimeError, match="randomness"):
        torch.vmap(dropout)(torch.ones(2, 5))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore::FutureWarning")
def test_forward_mode():
    y, tangent = torch.func.jvp(dropout, (torch.ones(200),), (torch.full((200,), 3.0),))
    assert y.any()
    assert torch.equal(tangent, 3 * y)


def test_a_gradient_penalty_through_abs():
    x, weight = torch.ones(200, requires_grad=True), torch.ones(200, requires_grad=True)
    y = dropout(x * weight)
    torch.autograd.grad(y.abs().sum(), x, create_graph=True)[0].square().sum().backward()
    assert torch.equal(weight.grad, 2 * y.square())


def test_in_place_on_a_leaf_is_refused_as_in_torch():
    x = torch.ones(3, requires_grad=True)
    with pytest.raises(RuntimeError, match="a leaf Variable"):
        dropout(x, inplace=True)
    assert x.tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    ("x", "options", "message"),
    [
        (torch.ones(3), {"p": float("nan")}, "p is nan"),
        (torch.ones(3), {"p": "0.5"}, "p is '0.5'"),
        (torch.ones(3, dtype=torch.float64), {}, "input is torch.float64"),
        (torch.ones(3).to_sparse(), {}, "must be dense"),
    ],
)
def test_bad_input_is_refused_and_left_alone(x, options, message):
    with pytest.raises(ValueError, match=message):
        dropout(x, **options)
    assert x.to_dense().tolist() == [1, 1, 1]
