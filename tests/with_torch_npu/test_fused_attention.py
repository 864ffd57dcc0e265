"""`npu_fusion_attention` against plain PyTorch and its autograd."""

import numpy as np
import pytest
import torch
import torch_npu

BATCH, HEADS, KEY_HEADS, QUERIES, KEYS, SIZE, SCALE = 2, 4, 2, 3, 5, 8, 0.3
CAUSAL = torch.ones(2048, 2048, dtype=torch.bool).triu(1)
# Each lays out a tensor of [batch, heads, length, size].
LAYOUTS = {
    "BNSD": lambda x: x,
    "BSND": lambda x: x.transpose(1, 2),
    "BSH": lambda x: x.transpose(1, 2).flatten(2),
    "SBH": lambda x: x.permute(2, 0, 1, 3).flatten(2),
    "TND": lambda x: x.transpose(1, 2).flatten(0, 1),
}
ENDS = {"actual_seq_qlen": [3, 6], "actual_seq_kvlen": [5, 10]}
TAKES_A_SINK = "sink" in str(torch.ops.npu.npu_fusion_attention.default._schema)


def picture(*rows):
    """Gives True for each x, where a key is hidden."""
    return torch.tensor([[mark == "x" for mark in row] for row in rows])


def inputs():
    shapes = [(HEADS, QUERIES, SIZE), (KEY_HEADS, KEYS, SIZE), (KEY_HEADS, KEYS, SIZE // 2)]
    return [torch.randn(BATCH, *shape, requires_grad=True) for shape in shapes]


def plain(query, key, value, hidden=None, factor=1, pse=0, sink=None):
    scores = SCALE * (query @ key[:, [0, 0, 1, 1]].mT + pse)
    scores = scores if hidden is None else scores.masked_fill(hidden, -torch.inf)
    if sink is not None:
        scores = torch.cat([scores, sink.view(HEADS, 1, 1).expand(BATCH, HEADS, QUERIES, 1)], -1)
    return (scores.softmax(-1)[..., :KEYS] * factor) @ value[:, [0, 0, 1, 1]]


def fused(tensors, layout="BNSD", **options):
    options = {name: value.npu() if torch.is_tensor(value) else value for name, value in options.items()}
    options = (ENDS if layout == "TND" else {}) | options
    return torch_npu.npu_fusion_attention(
        *(LAYOUTS[layout](x).npu() for x in tensors), HEADS, layout, scale=SCALE, **options
    )


def assert_same_both_ways(actual, expected, leaves):
    grad = torch.randn_like(expected)
    actual, expected = ([y, *torch.autograd.grad(y, leaves, grad)] for y in (actual.cpu(), expected))
    torch.testing.assert_close(actual, expected)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts_with_grouped_heads_and_dropout(layout):
    tensors = inputs()
    fused(tensors, keep_prob=0.5)
    output, *_, seed, offset, count = fused(tensors, layout, keep_prob=0.75)
    assert (seed, offset, count) == (0, 12, BATCH * HEADS * QUERIES * KEYS)
    mask = torch_npu._npu_dropout_gen_mask(output, [count], 0.25, seed, offset, parallel=False)
    kept = torch.from_numpy(np.unpackbits(mask.cpu().numpy(), count=count, bitorder="little"))
    expected = plain(*tensors, factor=kept.view(BATCH, HEADS, QUERIES, KEYS) / 0.75)
    assert_same_both_ways(output, LAYOUTS[layout](expected), tensors)


LEFT_UP, RIGHT_DOWN = picture(".xxxx", "..xxx", "...xx"), picture("...xx", "....x", ".....")
BAND, SCATTERED = picture("x..xx", "xx..x", "xxx.."), picture("x.x.x", ".xxx.", "..x..")
WITH_PREFIX = torch.stack([picture("....x", "....x", "....."), RIGHT_DOWN])[:, None]
MODES = {
    "no mask": ("BNSD", {"sparse_mode": 3}, None),
    "default": ("BNSD", {"atten_mask": SCATTERED.byte()}, SCATTERED),
    "default, packed": ("TND", {"atten_mask": LEFT_UP, "next_tockens": 0}, LEFT_UP),
    "all": ("BSH", {"atten_mask": SCATTERED[None, None], "sparse_mode": 1, "next_tockens": 0}, SCATTERED),
    "left up": ("BSND", {"atten_mask": CAUSAL, "sparse_mode": 2}, LEFT_UP),
    "right down": ("TND", {"atten_mask": CAUSAL, "sparse_mode": 3}, RIGHT_DOWN),
    "band": ("BNSD", {"atten_mask": CAUSAL, "sparse_mode": 4, "pre_tockens": 1, "next_tockens": 0}, BAND),
    "prefix": ("BNSD", {"atten_mask": WITH_PREFIX, "sparse_mode": 5, "prefix": [4, 2]}, WITH_PREFIX),
    "compressed prefix": (
        "TND",
        {
            "atten_mask": torch.cat([CAUSAL, torch.arange(2048).expand(1024, -1) > 1023]),
            "sparse_mode": 6,
            "prefix": [4, 2],
        },
        WITH_PREFIX,
    ),
    "band last": (
        "TND",
        {"atten_mask": CAUSAL, "sparse_mode": 7, "pre_tockens": 5, "next_tockens": -2},
        torch.stack([RIGHT_DOWN, LEFT_UP])[:, None],
    ),
    "band first": (
        "TND",
        {"atten_mask": CAUSAL, "sparse_mode": 8, "pre_tockens": 5, "next_tockens": 0},
        torch.stack([RIGHT_DOWN, LEFT_UP])[:, None],
    ),
}


@pytest.mark.parametrize("name", MODES)
def test_sparse_modes(name):
    (layout, options, hidden), tensors = MODES[name], inputs()
    assert_same_both_ways(fused(tensors, layout, **options)[0], LAYOUTS[layout](plain(*tensors, hidden)), tensors)


@pytest.mark.skipif(not TAKES_A_SINK, reason="this torch_npu has no sink")
def test_position_bias_and_sink():
    tensors = inputs()
    extras = {"pse": torch.randn(1, HEADS, QUERIES, KEYS), "sink": torch.randn(HEADS, requires_grad=True)}
    assert_same_both_ways(fused(tensors, **extras)[0], plain(*tensors, **extras), [*tensors, extras["sink"]])


def test_packed_sequences_of_unequal_lengths_and_their_statistics():
    x = torch.randn(5, 2, SIZE)
    ends = {"actual_seq_qlen": [2, 2, 5, 0], "actual_seq_kvlen": [2, 2, 5, 0]}
    output, maxima, sums, *_ = torch_npu.npu_fusion_attention(x.npu(), x.npu(), x.npu(), 2, "TND", **ends)
    parts = [part.transpose(0, 1) for part in x.split([2, 3])]
    expected = torch.cat([(part @ part.mT).softmax(-1) @ part for part in parts], 1).transpose(0, 1)
    torch.testing.assert_close(output.cpu(), expected)
    assert maxima.shape == sums.shape == (5, 2, 8)
    logs = torch.cat([(part @ part.mT).logsumexp(-1).flatten() for part in parts])
    torch.testing.assert_close((maxima + sums.log()).cpu(), logs.view(5, 2, 1).expand(5, 2, 8))


def test_a_query_that_sees_no_key_gives_zeros():
    query, key = torch.randn(1, 1, 3, SIZE).npu(), torch.randn(1, 1, 1, SIZE).npu()
    output = torch_npu.npu_fusion_attention(query, key, key, 1, "BNSD", atten_mask=CAUSAL.npu(), sparse_mode=3)[0]
    assert output[0, 0].tolist() == [[0] * SIZE, [0] * SIZE, key.flatten().tolist()]


@pytest.mark.parametrize(
    ("layout", "options", "message"),
    [
        ("BNSD", {"atten_mask": LEFT_UP.float()}, "dtype of atten_mask"),
        ("BNSD", {"atten_mask": torch.zeros(BATCH, 1, 1, KEYS, dtype=torch.bool)}, "shape of atten_mask"),
        ("BNSD", {"atten_mask": LEFT_UP, "sparse_mode": 2}, r"must be \[2048, 2048\]"),
        ("BNSD", {"atten_mask": ~CAUSAL, "sparse_mode": 2}, "above the diagonal"),
        ("BNSD", {"atten_mask": RIGHT_DOWN, "next_tockens": 0}, "outside pre_tockens and next_tockens"),
        ("BNSD", {"sparse_mode": 7}, "sparse_mode is 7"),
        ("BNSD", {"keep_prob": 0.0}, "keep_prob"),
        ("TND", {"actual_seq_qlen": [3, 2]}, "running total"),
    ],
)
def test_what_a_card_refuses_is_refused(layout, options, message):
    with pytest.raises(RuntimeError, match=message):
        fused(inputs(), layout, **options)
