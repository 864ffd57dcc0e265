"""Sorting tokens by expert and back, where a [tokens, experts] map of booleans says which experts take each token.

With `drop_and_pad`, every expert gets the same number of rows, and `indices` has the token of each row. Without it,
every token has the same number of experts, and `indices` has the rows of each token in turn.
"""

from __future__ import annotations

from collections.abc import Sequence

import torch
from torch import Tensor

from ascendstep.torch_npu.definitions.table import defines, require, require_range, require_shape, require_tensor


@defines("npu::npu_moe_token_permute_with_routing_map")
def permute(
    tokens: Tensor,
    routing_map: Tensor,
    *,
    probs: Tensor | None = None,
    num_out_tokens: int | None = None,
    drop_and_pad: bool = False,
) -> tuple[Tensor, Tensor | None, Tensor]:
    require_tensor("tokens", tokens, dims=(2, 2))
    _check_map(routing_map, len(tokens), probs)
    row_count = len(tokens) if num_out_tokens is None else num_out_tokens
    require_range("num_out_tokens", row_count, 0, routing_map.numel())
    if drop_and_pad:
        capacity = row_count // routing_map.shape[1]
        indices = routing_map.bool().T.argsort(stable=True, descending=True)[:, :capacity].flatten()
    else:
        _check_top_k(routing_map, row_count)
        indices = routing_map.T.nonzero()[:, 1].argsort(stable=True)
    owners = _token_of_each_row(indices, len(tokens), drop_and_pad)
    row_probs = None if probs is None else probs[owners, _expert_of_each_row(indices, routing_map, drop_and_pad)]
    return tokens[owners], row_probs, indices.int()


@defines("npu::npu_moe_token_permute_with_routing_map_grad")
def permute_backward(
    grad: Tensor,
    grad_row_probs: Tensor | None,
    indices: Tensor,
    routing_map: Tensor,
    expert_count: int,
    token_count: int,
    drop_and_pad: bool,
) -> tuple[Tensor, Tensor | None]:
    owners = _token_of_each_row(indices, token_count, drop_and_pad)
    grad_tokens = _sum_by_token(grad.float(), owners, token_count).to(grad.dtype)
    if grad_row_probs is None:
        return grad_tokens, None
    places = owners, _expert_of_each_row(indices, routing_map, drop_and_pad)
    return grad_tokens, grad_row_probs.new_zeros(token_count, expert_count).index_put_(places, grad_row_probs)


@defines("npu::npu_moe_token_unpermute_with_routing_map")
def unpermute(rows: Tensor, indices: Tensor, restore_shape: Sequence[int], **options: object) -> Tensor:
    return unpermute_and_save(rows, indices, restore_shape, **options)[0]  # type: ignore[arg-type]


@defines("npu::_npu_moe_token_unpermute_with_routing_map")
def unpermute_and_save(
    rows: Tensor,
    indices: Tensor,
    restore_shape: Sequence[int],
    *,
    probs: Tensor | None = None,
    routing_map: Tensor | None = None,
    drop_and_pad: bool = False,
) -> tuple[Tensor, Tensor, Tensor, Tensor | None]:
    require_tensor("permuted_tokens", rows, dims=(2, 2))
    require_tensor("sorted_indices", indices, [torch.int32])
    require_shape("sorted_indices", indices, [len(rows)])
    require(list(restore_shape[1:]) == [rows.shape[1]], f"restore_shape must be [tokens, {rows.shape[1]}]")
    owners = _token_of_each_row(indices, restore_shape[0], drop_and_pad)
    weighted, used_probs = rows.float(), None
    if probs is not None:
        require(routing_map is not None, "probs needs routing_map")
        assert routing_map is not None
        _check_map(routing_map, restore_shape[0], probs)
        row_probs = probs[owners, _expert_of_each_row(indices, routing_map, drop_and_pad)]
        weighted, used_probs = weighted * row_probs[:, None], row_probs if drop_and_pad else row_probs[indices]
    tokens = _sum_by_token(weighted, owners, restore_shape[0]).to(rows.dtype)
    sorted_owners, order = owners.sort(stable=True)
    return tokens, order.int(), sorted_owners.int(), used_probs


@defines("npu::npu_moe_token_unpermute_with_routing_map_grad")
def unpermute_backward(
    grad: Tensor,
    order: Tensor,
    sorted_owners: Tensor,
    routing_map: Tensor | None,
    rows: Tensor | None,
    probs: Tensor | None,
    drop_and_pad: bool,
    restore_shape: Sequence[int],
) -> tuple[Tensor, Tensor | None]:
    indices = sorted_owners[order.argsort()] if drop_and_pad else order
    owners = _token_of_each_row(indices, len(grad), drop_and_pad)
    if probs is None:
        return grad[owners], None
    require(routing_map is not None and rows is not None, "probs needs routing_map and permuted_tokens")
    assert routing_map is not None and rows is not None
    places, spread = (owners, _expert_of_each_row(indices, routing_map, drop_and_pad)), grad[owners].float()
    grad_probs = spread.new_zeros(probs.shape).index_put_(places, (spread * rows).sum(1))
    return (spread * probs[places][:, None]).to(grad.dtype), grad_probs.to(grad.dtype)


def _check_map(routing_map: Tensor, token_count: int, probs: Tensor | None) -> None:
    require_tensor("routing_map", routing_map, (torch.bool, torch.int8), (2, 2))
    require_shape("routing_map", routing_map, (token_count, routing_map.shape[1]))
    if probs is not None:
        require_tensor("probs", probs)
        require_shape("probs", probs, routing_map.shape)


def _check_top_k(routing_map: Tensor, row_count: int) -> None:
    top_k = row_count // max(len(routing_map), 1)
    require(
        (routing_map.count_nonzero(1) == top_k).all(),
        f"there are {top_k} rows for each token, so routing_map must give every token {top_k} experts",
    )


def _sum_by_token(rows: Tensor, owners: Tensor, token_count: int) -> Tensor:
    return rows.new_zeros(token_count, rows.shape[1]).index_add_(0, owners, rows)


def _token_of_each_row(indices: Tensor, token_count: int, drop_and_pad: bool) -> Tensor:
    return indices.long() if drop_and_pad else indices.argsort() // (len(indices) // max(token_count, 1))


def _expert_of_each_row(indices: Tensor, routing_map: Tensor, drop_and_pad: bool) -> Tensor:
    if drop_and_pad:
        return torch.arange(len(indices)) // (len(indices) // routing_map.shape[1])
    _check_top_k(routing_map, len(indices))
    return routing_map.nonzero()[indices.argsort(), 1]
