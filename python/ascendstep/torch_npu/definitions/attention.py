"""The fused attention: dropout(softmax(mask(scale * (pse + query @ key.T)))) @ value."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ascendstep import ops
from ascendstep.spec import mask_bytes
from ascendstep.torch_npu._random import next_philox_position
from ascendstep.torch_npu.definitions.attention_masks import Masking
from ascendstep.torch_npu.definitions.table import (
    NotSimulatedError,
    defines,
    require,
    require_one_of,
    require_range,
    require_shape,
    require_tensor,
)

_UNLIMITED = 2**31 - 1
# A card repeats each row's maximum and sum, to fill 32 bytes.
_REPEATS = 8
_HIDDEN_SCORE = torch.finfo(torch.float32).min
# This `inner_precise` makes a query that sees no key give zeros.
_ZERO_EMPTY_ROWS = 2


@defines("npu::npu_fusion_attention")
def attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    head_num: int,
    input_layout: str,
    pse: Tensor | None = None,
    padding_mask: Tensor | None = None,
    atten_mask: Tensor | None = None,
    scale: float = 1.0,
    keep_prob: float = 1.0,
    pre_tockens: int = _UNLIMITED,
    next_tockens: int = _UNLIMITED,
    inner_precise: int = 0,
    prefix: Sequence[int] | None = None,
    actual_seq_qlen: Sequence[int] | None = None,
    actual_seq_kvlen: Sequence[int] | None = None,
    sparse_mode: int = 0,
    gen_mask_parallel: bool = True,
    sync: bool = False,
    softmax_layout: str = "",
    sink: Tensor | None = None,
    dropout_mask: Tensor | None = None,
    seed: int = 0,
    offset: int = 0,
) -> tuple[Tensor, Tensor, Tensor, Tensor, int, int, int]:
    batch = _Batch(query, key, value, head_num, input_layout, actual_seq_qlen, actual_seq_kvlen, softmax_layout)
    masking = Masking(atten_mask, sparse_mode, pre_tockens, next_tockens, prefix, batch.lengths)
    batch.check_options(masking, pse, padding_mask, sink, keep_prob)
    if keep_prob < 1 and dropout_mask is None:
        seed, offset = next_philox_position(torch.device("npu"))
    dropout = batch.dropout(keep_prob, seed, offset, dropout_mask)

    output, maxima, sums = batch.new_output(), batch.new_statistic(), batch.new_statistic()
    outputs, all_maxima, all_sums = batch.split_queries(output), batch.split_rows(maxima), batch.split_rows(sums)
    for sequence in batch.sequences(masking, pse, scale, inner_precise):
        index = sequence.index
        logits = sequence.scores
        if sink is not None:
            logits = torch.cat([logits, sink[:, None, None].expand(-1, logits.shape[1], 1)], -1)
        maximum = logits.amax(-1, keepdim=True)
        total = (logits - maximum).exp().sum(-1, keepdim=True)
        outputs[index].copy_((sequence.weights(maximum, total) * dropout[index]) @ sequence.value)
        all_maxima[index].copy_(maximum)
        all_sums[index].copy_(total)
    return output, maxima, sums, query.new_empty(0), seed, offset, sum(batch.score_counts)


@defines("npu::npu_fusion_attention_grad")
def attention_backward(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    dy: Tensor,
    head_num: int,
    input_layout: str,
    *,
    pse: Tensor | None = None,
    padding_mask: Tensor | None = None,
    atten_mask: Tensor | None = None,
    softmax_max: Tensor | None = None,
    softmax_sum: Tensor | None = None,
    attention_in: Tensor | None = None,
    scale_value: float = 1.0,
    keep_prob: float = 1.0,
    pre_tockens: int = _UNLIMITED,
    next_tockens: int = _UNLIMITED,
    inner_precise: int = 0,
    seed: int = 0,
    offset: int = 0,
    prefix: Sequence[int] | None = None,
    actual_seq_qlen: Sequence[int] | None = None,
    actual_seq_kvlen: Sequence[int] | None = None,
    sparse_mode: int = 0,
    softmax_layout: str = "",
    sink: Tensor | None = None,
    **unused: object,
) -> tuple[Tensor | None, ...]:
    """Uses the statistics and output that it is given. Ring attention passes those of the whole sequence."""
    batch = _Batch(query, key, value, head_num, input_layout, actual_seq_qlen, actual_seq_kvlen, softmax_layout)
    masking = Masking(atten_mask, sparse_mode, pre_tockens, next_tockens, prefix, batch.lengths)
    batch.check_options(masking, pse, padding_mask, sink, keep_prob)
    missing = softmax_max is None or softmax_sum is None or attention_in is None
    require(not missing, "softmax_max, softmax_sum and attention_in are all needed")
    assert softmax_max is not None and softmax_sum is not None and attention_in is not None
    dropout = batch.dropout(keep_prob, seed, offset)

    dq, dk, dv = (tensor.new_zeros(tensor.shape) for tensor in (query, key, value))
    dpse = None if pse is None else torch.zeros_like(pse, dtype=torch.float32)
    dsink = torch.zeros(0 if sink is None else head_num, dtype=torch.float32)
    dqs, dks, dvs = batch.split_queries(dq), batch.split_keys(dk), batch.split_keys(dv)
    grads, outputs = batch.split_queries(dy.float()), batch.split_queries(attention_in)
    maxima, sums = batch.split_rows(softmax_max), batch.split_rows(softmax_sum)
    for sequence in batch.sequences(masking, pse, scale_value, inner_precise):
        index = sequence.index
        grad, maximum, total = grads[index], maxima[index][..., :1], sums[index][..., :1]
        weights = sequence.weights(maximum, total)
        along_output = (grad * outputs[index]).sum(-1, keepdim=True)
        dscores = scale_value * weights * (grad @ sequence.value.mT * dropout[index] - along_output)
        dqs[index].copy_(dscores @ sequence.key)
        dks[index].copy_(batch.sum_groups(dscores.mT @ sequence.query))
        dvs[index].copy_(batch.sum_groups((weights * dropout[index]).mT @ grad))
        if dpse is not None:
            dpse[index % len(dpse)] += dscores.sum_to_size(dpse.shape[1:])
        if sink is not None:
            dsink -= ((sink[:, None, None] - maximum).exp() / total * along_output).sum((1, 2))
    return dq, dk, dv, None if dpse is None else dpse.to(query.dtype), dsink


@dataclass
class _Sequence:
    """One sequence in float32, as [heads, length, size], with a key and value head for each query head."""

    index: int
    query: Tensor
    key: Tensor
    value: Tensor
    scores: Tensor
    zeroed: Tensor

    def weights(self, maximum: Tensor, total: Tensor) -> Tensor:
        return ((self.scores - maximum).exp() / total).masked_fill_(self.zeroed, 0)


class _Batch:
    """Checks a call's tensors, and views any tensor in their layout as a list of [heads, length, size]."""

    def __init__(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        heads: int,
        layout: str,
        query_ends: Sequence[int] | None,
        key_ends: Sequence[int] | None,
        softmax_layout: str,
    ) -> None:
        self._query, self._heads, self._layout = query, heads, layout.upper()
        self._is_packed, self._rows_are_packed = self._layout == "TND", softmax_layout == "TND"
        require_one_of("input_layout", self._layout, ("BSH", "SBH", "BSND", "BNSD", "TND"))
        require_one_of("softmax_layout", softmax_layout, ("", "TND") if self._is_packed else [""])
        require_range("head_num", heads, 1, 256)
        dims = (len(layout), len(layout))
        require_tensor("query", query, dims=dims)
        require_tensor("key", key, [query.dtype], dims)
        require_tensor("value", value, [query.dtype], dims)
        require(query.numel() and key.numel(), "query or key is empty")
        require_shape("value", value, (*key.shape[:-1], value.shape[-1]))
        if "N" in self._layout:
            axis = self._layout.index("N")
            require_one_of("head_num", heads, [query.shape[axis]])
            self._key_heads = key.shape[axis]
        else:
            require(query.shape[2] % heads == 0, f"head_num {heads} does not divide query's {query.shape[2]} columns")
            self._key_heads = key.shape[2] * heads // query.shape[2]
            whole = self._key_heads and not key.shape[2] % self._key_heads and not value.shape[2] % self._key_heads
            require(whole, "the columns of key and value are not a whole number of heads")
        require(heads % self._key_heads == 0, f"{heads} query heads cannot share {self._key_heads} key heads")
        self._query_ends = _ends("actual_seq_qlen", query_ends, len(query)) if self._is_packed else []
        self._key_ends = _ends("actual_seq_kvlen", key_ends, len(key)) if self._is_packed else []

        queries, keys, values = self.split_queries(query), self.split_keys(key), self.split_keys(value)
        require(len(queries) == len(keys), f"query has {len(queries)} sequences, but key has {len(keys)}")
        size, self._value_size = queries[0].shape[2], values[0].shape[2]
        require_range("the head size", size, 1, 768)
        require_one_of("the head size of key", keys[0].shape[2], [size])
        require_range("the head size of value", self._value_size, 1, size)
        self._inputs = list(zip(queries, keys, values, strict=True))
        self.lengths = [(q.shape[1], k.shape[1]) for q, k, _ in self._inputs]
        self.score_counts = [heads * queries * keys for queries, keys in self.lengths]

    def check_options(
        self, masking: Masking, pse: Tensor | None, padding_mask: Tensor | None, sink: Tensor | None, keep_prob: float
    ) -> None:
        masking.check(self._heads, self._is_packed)
        require(padding_mask is None, "padding_mask is not supported")
        require(0 < keep_prob <= 1, f"keep_prob is {keep_prob}, but must be above 0 and at most 1")
        if sink is not None:
            require_tensor("sink", sink, [torch.float32])
            require_shape("sink", sink, [self._heads])
        if pse is not None:
            require_tensor("pse", pse, [self._query.dtype])
            batch, (queries, keys) = len(self.lengths), self.lengths[0]
            if self._is_packed or (pse.dim() == 4 and pse.shape[2] == 1024 < queries):
                raise NotSimulatedError("a compressed pse")
            shapes = [(batch, queries), (batch, 1), (1, queries)]
            require_shape("pse", pse, *((first, self._heads, rows, keys) for first, rows in shapes))

    def sequences(self, masking: Masking, pse: Tensor | None, scale: float, inner_precise: int) -> Iterator[_Sequence]:
        # Otherwise a query that sees no key averages all the values.
        zero_empty_rows = inner_precise == _ZERO_EMPTY_ROWS or masking.is_structured
        for index, (query, key, value) in enumerate(self._inputs):
            if self.score_counts[index]:
                key, value = (x.float().repeat_interleave(self._heads // self._key_heads, 0) for x in (key, value))
                scores = scale * (query.float() @ key.mT + (0 if pse is None else pse[index % len(pse)]))
                hidden = masking.hidden(index)
                scores.masked_fill_(hidden, _HIDDEN_SCORE)
                yield _Sequence(index, query.float(), key, value, scores, hidden & zero_empty_rows)

    def dropout(self, keep_prob: float, seed: int, offset: int, mask: Tensor | None = None) -> Sequence[Tensor | int]:
        """Returns the factor of each attention weight. A card draws the same mask, with aclnnDropoutGenMaskV2."""
        if keep_prob == 1:
            return [1] * len(self.lengths)
        count = sum(self.score_counts)
        if mask is None:
            mask = torch.empty(mask_bytes(count), dtype=torch.uint8)
            prob = float(1 - np.float32(keep_prob))
            ops.dropout_gen_mask_v2([count], prob, seed, offset, self._query.dtype, mask, device="cpu")
        require_tensor("dropout_mask", mask, [torch.uint8])
        require(8 * mask.numel() >= count, f"dropout_mask has {8 * mask.numel()} bits, but needs {count}")
        factors = torch.from_numpy(np.unpackbits(mask.numpy(), count=count, bitorder="little")).float() / keep_prob
        parts = factors.split_with_sizes(self.score_counts)
        return [part.view(self._heads, *lengths) for part, lengths in zip(parts, self.lengths, strict=True)]

    def new_output(self) -> Tensor:
        columns = self._value_size * (1 if "N" in self._layout else self._heads)
        return self._query.new_zeros(*self._query.shape[:-1], columns)

    def new_statistic(self) -> Tensor:
        if self._is_packed:
            return torch.zeros(len(self._query), self._heads, _REPEATS, dtype=torch.float32)
        return torch.zeros(len(self.lengths), self._heads, self.lengths[0][0], _REPEATS, dtype=torch.float32)

    def split_queries(self, tensor: Tensor) -> Sequence[Tensor]:
        return self._split(tensor, self._heads, self._query_ends)

    def split_keys(self, tensor: Tensor) -> Sequence[Tensor]:
        return self._split(tensor, self._key_heads, self._key_ends)

    def split_rows(self, statistic: Tensor) -> Sequence[Tensor]:
        if not self._is_packed:
            return statistic.unbind()
        if self._rows_are_packed:
            return self.split_queries(statistic)
        # Despite its shape, it holds one sequence after another, each head by head.
        spans = itertools.pairwise(self._query_ends)
        return [statistic[start:end].reshape(self._heads, end - start, _REPEATS) for start, end in spans]

    def sum_groups(self, grad: Tensor) -> Tensor:
        return torch.unflatten(grad, 0, (self._key_heads, -1)).sum(1)

    def _split(self, tensor: Tensor, heads: int, ends: list[int]) -> Sequence[Tensor]:
        if self._is_packed:
            return [tensor[start:end].transpose(0, 1) for start, end in itertools.pairwise(ends)]
        if "H" in self._layout:
            tensor = torch.unflatten(tensor, 2, (heads, -1))
        axes = self._layout.replace("H", "ND")
        return tensor.permute([axes.index(axis) for axis in "BNSD"]).unbind()


def _ends(name: str, ends: Sequence[int] | None, tokens: int) -> list[int]:
    """Returns 0 and where each sequence ends. Zeros at the end stand for unused sequences."""
    given = list(ends or ())
    require_range(f"the length of {name}", len(given), 1, 2048)
    rising = [0, *itertools.accumulate(given, max)]
    require(
        all(end in (0, highest) for end, highest in zip(given, rising[1:], strict=True)) and 0 < rising[-1] <= tokens,
        f"{name} is {given}, but must be the running total of the lengths, up to {tokens}",
    )
    return rising
