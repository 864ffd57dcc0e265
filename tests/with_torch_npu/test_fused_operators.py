"""torch_npu's fused operators against plain PyTorch and its autograd."""

import pytest
import torch
import torch_npu
from torch.nn import functional as F

LABELS, WEIGHTS = torch.tensor([2, -100, 0, 3]), torch.tensor([0.2, 0.5, 1.0, 0.7, 0.1])
EXPERTS = torch.tensor([[2, 0], [0, 3], [2, 3], [0, 2]], dtype=torch.int32)
ROUTING_MAP = F.one_hot(EXPERTS.long()).any(1)
MASK = torch.ones(1, 1, 32, 32, dtype=torch.bool).triu(1)


def rms_norm(x, gamma):
    return F.rms_norm(x, gamma.shape, gamma, 1e-6)


def turn(x, cos, sin, pair_axis):
    pairs = x.unflatten(-1, (2, -1) if pair_axis == -2 else (-1, 2))
    first, second = pairs.unbind(pair_axis)
    return x * cos + torch.stack([-second, first], pair_axis).flatten(-2) * sin


def through_experts(x, probs, kept=None):
    tokens, rows = torch_npu.npu_moe_token_permute(x, EXPERTS.npu(), kept)
    return torch_npu.npu_moe_token_unpermute(tokens * torch.arange(len(tokens))[:, None].to(x), rows, probs)


def weighted_by_row(x, probs, kept=8):
    rows = torch.tensor([[3, 0], [1, 6], [4, 7], [2, 5]])
    return x * (probs * rows * (rows < kept)).sum(1, keepdim=True)


def through_mapped_experts(x, probs, padded):
    options = {"probs": probs, "routing_map": ROUTING_MAP.npu(), "drop_and_pad": padded}
    tokens, row_probs, indices = torch_npu.npu_moe_token_permute_with_routing_map(x, num_out_tokens=8, **options)
    tokens = tokens * torch.arange(8)[:, None].to(x) + row_probs[:, None]
    return torch_npu.npu_moe_token_unpermute_with_routing_map(tokens, indices, x.shape, **options)


def weighted_by_mapped_row(x, probs, tokens_of_each_expert):
    places = [(token, expert) for expert, tokens in enumerate(tokens_of_each_expert) for token in tokens]
    result = torch.zeros_like(x)
    for row, (token, expert) in enumerate(places):
        result[token] += (x[token] * row + probs[token, expert]) * probs[token, expert]
    return result


# The shapes of the inputs, the call on the NPU, and the same in plain PyTorch.
CASES = {
    "rms_norm": ([(2, 3, 8), (8,)], lambda *a: torch_npu.npu_rms_norm(*a)[0], rms_norm),
    "rms_norm over two axes": ([(2, 3, 8), (3, 8)], lambda *a: torch_npu.npu_rms_norm(*a)[0], rms_norm),
    "swiglu": ([(4, 3)], lambda x: torch_npu.npu_swiglu(x, 0), lambda x: F.silu(x[:2]) * x[2:]),
    "silu": ([(9,)], torch_npu.npu_silu, F.silu),
    "gelu": ([(9,)], torch_npu.npu_gelu, F.gelu),
    "gelu with tanh": (
        [(9,)],
        lambda x: torch_npu.npu_gelu(x, approximate="tanh"),
        lambda x: F.gelu(x, approximate="tanh"),
    ),
    "fast_gelu": ([(9,)], torch_npu.npu_fast_gelu, lambda x: x / (1 + (-1.702 * x).exp())),
    "geglu": ([(8,)], lambda x: torch_npu.npu_geglu(x)[0], lambda x: x[:4] * F.gelu(x[4:], approximate="tanh")),
    "geglu on the left": ([(8,)], lambda x: torch_npu.npu_geglu(x, 0, 0, True)[0], lambda x: F.gelu(x[:4]) * x[4:]),
    "rotary": ([(2, 3, 4, 6), (2, 1, 4, 6), (2, 1, 4, 6)], torch_npu.npu_rotary_mul, lambda *a: turn(*a, -2)),
    "interleaved rotary": (
        [(2, 3, 4, 6), (1, 3, 1, 6), (1, 3, 1, 6)],
        lambda *a: torch_npu.npu_rotary_mul(*a, "interleave"),
        lambda *a: turn(*a, -1),
    ),
    "cross entropy": (
        [(4, 5)],
        lambda x: torch_npu.npu_cross_entropy_loss(x, LABELS.npu())[0],
        lambda x: F.cross_entropy(x, LABELS)[None],
    ),
    "weighted cross entropy": (
        [(4, 5)],
        lambda x: torch_npu.npu_cross_entropy_loss(x, LABELS.npu(), WEIGHTS.npu(), "none")[0],
        lambda x: F.cross_entropy(x, LABELS, WEIGHTS, reduction="none"),
    ),
    "masked softmax": (
        [(1, 2, 32, 32)],
        lambda x: torch_npu.npu_scaled_masked_softmax(x, MASK.npu(), 0.5),
        lambda x: (x / 2).masked_fill(MASK, -torch.inf).softmax(-1),
    ),
    "permute and unpermute": ([(4, 3), (4, 2)], through_experts, weighted_by_row),
    "dropped tokens": ([(4, 3), (4, 2)], lambda *a: through_experts(*a, 6), lambda *a: weighted_by_row(*a, 6)),
    "a routing map": (
        [(4, 3), (4, 4)],
        lambda *a: through_mapped_experts(*a, False),
        lambda *a: weighted_by_mapped_row(*a, [(0, 1, 3), (), (0, 2, 3), (1, 2)]),
    ),
    "a routing map with a capacity": (
        [(4, 3), (4, 4)],
        lambda *a: through_mapped_experts(*a, True),
        lambda *a: weighted_by_mapped_row(*a, [(0, 1), (0, 1), (0, 2), (1, 2)]),
    ),
}


def ones(*shape, dtype=torch.float32):
    return torch.ones(shape, dtype=dtype).npu()


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.float16, 2**-7)], ids=str)
def test_results_and_gradients(name, dtype, tolerance):
    def outcome(function, inputs):
        y = function(*(x.requires_grad_() for x in inputs))
        return y, *torch.autograd.grad(y, inputs, torch.linspace(-1, 1, y.numel()).view(y.shape).to(y))

    shapes, fused, plain = CASES[name]
    inputs = [torch.randn(shape).to(dtype) for shape in shapes]
    actual, expected = outcome(fused, [x.npu() for x in inputs]), outcome(plain, [x.float() for x in inputs])
    assert all(tensor.is_npu and tensor.dtype == dtype for tensor in actual)
    torch.testing.assert_close([x.cpu().float() for x in actual], expected, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("name", [*CASES, "attention"])
def test_the_default_dtype_and_the_cpus_autocast_change_nothing(name):
    def attention(x, pse):
        return torch_npu.npu_fusion_attention(x, x, x, 2, "BNSD", pse=pse, keep_prob=0.9)[0]

    def outcome():
        torch.manual_seed(0)
        y = fused(*inputs)
        return [tensor.cpu() for tensor in (y, *torch.autograd.grad(y, inputs[0], y))]

    shapes, fused, *_ = CASES.get(name, ([(1, 2, 4, 8), (1, 2, 4, 4)], attention))
    inputs = [torch.randn(shape).npu().requires_grad_() for shape in shapes]
    expected = outcome()
    torch.set_default_dtype(torch.bfloat16)
    try:
        with torch.autocast("cpu"):
            torch.testing.assert_close(outcome(), expected, rtol=0, atol=0)
    finally:
        torch.set_default_dtype(torch.float32)


def test_operators_without_a_gradient():
    x, residual, gamma = torch.randn(2, 3, 8), torch.randn(2, 3, 8), torch.randn(8)
    rstd = (x + residual).square().mean(-1, keepdim=True).rsqrt()
    actual = [
        *torch_npu.npu_add_rms_norm(x.npu(), residual.npu(), gamma.npu()),
        torch_npu.npu_gemma_rms_norm(x.npu(), gamma.npu())[0],
        torch_npu.npu_gelu_mul(x.npu()),
    ]
    expected = [rms_norm(x + residual, gamma), rstd, x + residual, rms_norm(x, 1 + gamma)]
    torch.testing.assert_close(actual, [*expected, F.gelu(x[..., :4]) * x[..., 4:]], check_device=False)


def test_grouped_matmul_in_each_arrangement():
    def grouped(x, weight, **options):
        return torch_npu.npu_grouped_matmul([t.npu() for t in x], [t.npu() for t in weight], **options)

    x, weight, dy, bias = torch.randn(5, 3), torch.randn(3, 3, 4), torch.randn(5, 4), torch.randn(3, 4)
    sizes = torch.tensor([2, 0, 3]).npu()
    parts = [x[:2] @ weight[0], x[:0] @ weight[1], x[2:] @ weight[2]]
    single = {"split_item": 2, "group_list": sizes, "group_list_type": 1}
    actual = [
        grouped([x], [weight], group_type=0, **single),
        grouped([x], [weight], group_type=0, split_item=3, group_list=sizes.cumsum(0), bias=[bias.npu()]),
        grouped([x], weight, split_item=3, group_list=[2, 2, 5], group_type=0),
        grouped([x[:2], x[2:]], weight[::2], group_type=-1),
        grouped([x.T], [dy], group_type=2, **single),
    ]
    expected = [
        [torch.cat(parts)],
        [torch.cat(parts) + bias[[0, 0, 2, 2, 2]]],
        [torch.cat(parts)],
        parts[::2],
        [torch.stack([x[:2].T @ dy[:2], torch.zeros(3, 4), x[2:].T @ dy[2:]])],
    ]
    torch.testing.assert_close(actual, expected, check_device=False)


REFUSED = {
    "shape of gamma": lambda: torch_npu.npu_rms_norm(ones(2, 4), ones(3)),
    "dtype of gamma": lambda: torch_npu.npu_rms_norm(ones(2, 4), ones(4, dtype=torch.float16)),
    "even number": lambda: torch_npu.npu_swiglu(ones(2, 3)),
    "dimensions of r1": lambda: torch_npu.npu_rotary_mul(ones(1, 2, 3, 4), ones(3, 4), ones(3, 4)),
    "shape of r1": lambda: torch_npu.npu_rotary_mul(ones(2, 2, 3, 4), ones(2, 1, 3, 4), ones(2, 1, 3, 4), "interleave"),
    "dtype of target": lambda: torch_npu.npu_cross_entropy_loss(ones(2, 3), ones(2, dtype=torch.int32)),
    "neither ignore_index": lambda: torch_npu.npu_cross_entropy_loss(ones(2, 1), ones(2, dtype=torch.int64)),
    "dtype of sorted_indices": lambda: torch_npu.npu_moe_token_unpermute(ones(2, 3), ones(2, dtype=torch.int64)),
    "every token 1 experts": lambda: torch_npu.npu_moe_token_permute_with_routing_map(ones(4, 3), ROUTING_MAP.npu()),
    "dtype of group_list": lambda: torch_npu.npu_grouped_matmul(
        [ones(2, 3)], [ones(2, 3, 4)], group_list=ones(2, dtype=torch.int32), group_type=0, split_item=2
    ),
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_a_card_refuses_is_refused(message):
    with pytest.raises(RuntimeError, match=f"npu::.*{message}.*limit of the operator on an NPU"):
        REFUSED[message]()


def test_quantization_is_blamed_on_the_simulator():
    with pytest.raises(NotImplementedError, match=r"the simulator's definition .* does not cover quantization"):
        torch_npu.npu_grouped_matmul([ones(2, 3)], [ones(3, 4, dtype=torch.int8)], group_type=-1)
