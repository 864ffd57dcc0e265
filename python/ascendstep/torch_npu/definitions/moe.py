"""The operators of a mixture of experts: sorting tokens by expert, the grouped product, and sorting them back."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import torch
from torch import Tensor

from ascendstep.torch_npu.definitions.table import (
    NotSimulatedError,
    defines,
    require,
    require_one_of,
    require_range,
    require_shape,
    require_tensor,
)

_UNGROUPED, _BY_ROWS, _BY_INNER_AXIS = -1, 0, 2
# One overload takes a dtype as its number in c10::ScalarType.
_DTYPE_NUMBERS = {torch.float16: 5, torch.float32: 6, torch.bfloat16: 15}


@defines("npu::npu_moe_token_permute")
def permute(
    tokens: Tensor, experts: Tensor, num_out_tokens: int | None = None, padded_mode: bool = False
) -> tuple[Tensor, Tensor]:
    """Returns the sorted tokens, and for each element of `experts` the row that its token went to."""
    require_tensor("tokens", tokens, dims=(2, 2))
    require_tensor("indices", experts, (torch.int32, torch.int64), (1, 2))
    require_one_of("the number of rows of indices", len(experts), [len(tokens)])
    require_one_of("padded_mode", padded_mode, [False])
    top_k = _top_k(experts)
    require_range("the number of experts for each token", top_k, 1, 512)
    order = experts.flatten().argsort(stable=True)
    return tokens[order[: num_out_tokens or None] // top_k], order.argsort().int()


@defines("npu::npu_moe_token_permute_grad_v2")
def permute_backward(
    grad: Tensor, rows: Tensor, token_count: int, dtype: torch.dtype, top_k: int, padded_mode: bool = False
) -> Tensor:
    return torch.unflatten(_take(grad, rows), 0, (token_count, top_k)).sum(1).to(grad.dtype)


@defines("npu::npu_moe_token_permute_grad")
def permute_backward_from_tokens(
    tokens: Tensor, grad: Tensor, experts: Tensor, rows: Tensor, padded_mode: bool = False
) -> Tensor:
    return permute_backward(grad, rows, len(tokens), tokens.dtype, _top_k(experts))


@defines("npu::npu_moe_token_unpermute")
def unpermute(
    tokens: Tensor,
    rows: Tensor,
    probs: Tensor | None = None,
    padded_mode: bool = False,
    restore_shape: Sequence[int] | None = None,
) -> Tensor:
    require_tensor("permuted_tokens", tokens, dims=(2, 2))
    require_tensor("sorted_indices", rows, [torch.int32], (1, 1))
    require_one_of("padded_mode", padded_mode, [False])
    if probs is None:
        return _take(tokens, rows).to(tokens.dtype)
    require_tensor("probs", probs, dims=(2, 2))
    require_one_of("the number of elements of probs", probs.numel(), [len(rows)])
    return (torch.unflatten(_take(tokens, rows), 0, probs.shape) * probs[..., None]).sum(1).to(tokens.dtype)


@defines("npu::_npu_moe_token_unpermute")
def unpermute_and_save(
    tokens: Tensor,
    rows: Tensor,
    probs: Tensor | None = None,
    padded_mode: bool = False,
    restore_shape: Sequence[int] | None = None,
) -> tuple[Tensor, Tensor]:
    return unpermute(tokens, rows, probs, padded_mode), tokens


@defines("npu::npu_moe_token_unpermute_grad_v2")
def unpermute_backward(
    grad: Tensor,
    rows: Tensor,
    row_count: int,
    dtype: torch.dtype,
    probs: Tensor | None = None,
    padded_mode: bool = False,
    restore_shape: Sequence[int] | None = None,
    tokens: Tensor | None = None,
) -> tuple[Tensor, Tensor]:
    if probs is None or tokens is None:
        spread, grad_probs = grad, grad.new_zeros(())
    else:
        spread = (grad.float()[:, None] * probs[..., None]).flatten(0, 1)
        grad_probs = (torch.unflatten(_take(tokens, rows), 0, probs.shape) * grad[:, None]).sum(-1).to(probs.dtype)
    kept = rows < row_count
    grad_tokens = grad.new_zeros(row_count, grad.shape[1])
    grad_tokens[rows[kept]] = spread[kept].to(grad.dtype)
    return grad_tokens, grad_probs


@defines("npu::npu_moe_token_unpermute_grad")
def unpermute_backward_from_tokens(
    tokens: Tensor,
    grad: Tensor,
    rows: Tensor,
    probs: Tensor | None = None,
    padded_mode: bool = False,
    restore_shape: Sequence[int] | None = None,
) -> tuple[Tensor, Tensor]:
    return unpermute_backward(grad, rows, len(tokens), tokens.dtype, probs, tokens=tokens)


def _top_k(experts: Tensor) -> int:
    return experts.shape[1:].numel()


def _take(tokens: Tensor, rows: Tensor) -> Tensor:
    """Returns those rows in float32. A row that `num_out_tokens` dropped is zero."""
    return torch.cat([tokens, tokens.new_zeros(1, tokens.shape[1])]).float()[rows.clamp(max=len(tokens))]


@defines("npu::npu_grouped_matmul.List")
def grouped_matmul_with_list(
    x: list[Tensor], weight: list[Tensor], *, group_list: list[int] | None = None, **options: object
) -> list[Tensor]:
    ends = torch.tensor(group_list) if group_list else None
    is_grouped = ends is not None or options.get("split_item") in (2, 3)
    options["group_type"] = _BY_ROWS if is_grouped else _UNGROUPED
    return grouped_matmul(x, weight, group_list=ends, **options)  # type: ignore[arg-type]


@defines("npu::npu_grouped_matmul")
def grouped_matmul(
    x: list[Tensor],
    weight: list[Tensor],
    *,
    bias: list[Tensor] | None = None,
    group_list: Tensor | None = None,
    split_item: int | None = 0,
    group_type: int | None = None,
    group_list_type: int | None = 0,
    output_dtype: torch.dtype | int | None = None,
    tuning_config: list[int] | None = None,
    **quantization: object,
) -> list[Tensor]:
    require_range("the length of x", len(x), 1, 128)
    require_range("the length of weight", len(weight), 1, 128)
    if any(quantization.values()) or not weight[0].is_floating_point():
        raise NotSimulatedError("quantization")
    require_one_of("group_type", group_type, (_UNGROUPED, _BY_ROWS, _BY_INNER_AXIS))
    require_one_of("split_item", split_item or 0, (0, 1) if group_type == _UNGROUPED else (0, 1, 2, 3))
    dtype = x[0].dtype
    for tensor in x:
        require_tensor("x", tensor, dims=(2, 6 if group_type == _UNGROUPED else 2))
    for tensor in x + weight:
        require_one_of("the dtype of each x and weight", tensor.dtype, [dtype])
    for tensor in bias or []:
        require_tensor("bias", tensor, [dtype if dtype == torch.float16 else torch.float32])
    require_one_of("output_dtype", output_dtype, (None, dtype, _DTYPE_NUMBERS[dtype]))

    lefts, rights = _groups(x, weight, group_list, group_type, group_list_type or 0)
    biases = [row for tensor in bias or [] for row in torch.atleast_2d(tensor)]  # type: ignore[no-untyped-call]
    require_one_of("the number of biases", len(biases), (0, len(rights)))
    products = []
    for left, right, offset in itertools.zip_longest(lefts, rights, biases):
        require_shape("a group's weight", right, (left.shape[-1], right.shape[-1]))
        products.append((left.float() @ right.float() + (0 if offset is None else offset)).to(dtype))
    if split_item not in (2, 3):
        return products
    require(len({product.shape[1] for product in products}) == 1, "the weights have different numbers of columns")
    if group_type == _BY_INNER_AXIS:
        return [torch.stack(products)]
    # A card leaves the rows after the last group unwritten.
    unused = sum(map(len, x)) - sum(map(len, products))
    return [torch.cat([*products, products[0].new_zeros(unused, products[0].shape[1])])]


def _groups(
    x: list[Tensor], weight: list[Tensor], group_list: Tensor | None, group_type: int | None, group_list_type: int
) -> tuple[Sequence[Tensor], Sequence[Tensor]]:
    """Returns the left and the right matrix of each product."""
    lefts: Sequence[Tensor] = x
    rights: Sequence[Tensor] = weight[0].unbind() if len(weight) == 1 and weight[0].dim() == 3 else weight
    if group_list is None:
        require(group_type == _UNGROUPED or len(x) > 1, "group_list is missing")
    else:
        require(group_type != _UNGROUPED, "with group_type -1, group_list must be None")
        require_tensor("group_list", group_list, [torch.int64], (1, 1))
        require_range("the length of group_list", len(group_list), 1, 1024)
        require_one_of("group_list_type", group_list_type, (0, 1))
        sizes = (group_list if group_list_type else group_list.diff(prepend=group_list.new_zeros(1))).tolist()
        require(min(sizes) >= 0, f"group_list gives a group a negative size: {sizes}")
        if len(x) > 1:
            require_one_of("the list of group sizes", sizes, [list(map(len, x))])
        elif group_type == _BY_ROWS:
            lefts = _split(x[0], sizes, 0)
        else:
            lefts, rights = _split(x[0], sizes, 1), _split(weight[0], sizes, 0) if len(weight) == 1 else weight
    require(len(lefts) == len(rights), f"x has {len(lefts)} groups, but weight has {len(rights)}")
    return lefts, rights


def _split(matrix: Tensor, sizes: list[int], dim: int) -> Sequence[Tensor]:
    require_range("the total size of the groups", sum(sizes), 0, matrix.shape[dim])
    return matrix.narrow(dim, 0, sum(sizes)).split_with_sizes(sizes, dim)
