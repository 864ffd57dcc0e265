"""Where a tensor's elements lie. An elementwise kernel takes any dense order, as long as all its tensors share it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import torch

from ascendstep.errors import PARAM_INVALID, ArgumentError


def check_storage(name: str, tensor: torch.Tensor) -> None:
    """Offloading and sharding code frees a tensor's storage and leaves its shape."""
    last = sum((length - 1) * stride for length, stride in zip(tensor.shape, tensor.stride(), strict=True))
    needed = (int(tensor.storage_offset()) + last + 1) * tensor.itemsize
    if tensor.numel() and tensor.untyped_storage().nbytes() < needed:
        raise ArgumentError(f"{name} has shape {tuple(tensor.shape)}, but its storage has been freed", PARAM_INVALID)


def is_aligned(tensor: torch.Tensor) -> bool:
    return tensor.data_ptr() % tensor.itemsize == 0


def align(weights: Sequence[torch.Tensor]) -> None:
    """Moves weights to aligned memory if they need it, as those mapped from a safetensors file can.

    Whole storages move, so that weights that shared memory still do.
    """
    on_host = [weight for weight in weights if weight.is_cpu and weight.layout == torch.strided]
    sharers: dict[tuple[int, int], list[torch.Tensor]] = {_extent(w): [] for w in on_host if not is_aligned(w)}
    for weight in on_host:
        sharers.get(_extent(weight), []).append(weight)
    for tensors in sharers.values():
        moved = _moved(tensors[0].untyped_storage())
        for weight in tensors:
            weight.data = weight.new_empty(0).set_(moved, weight.storage_offset(), weight.shape, weight.stride())


def _moved(storage: Any) -> Any:
    """Returns the storage with new memory, so that every view follows. An older torch can only give a copy."""
    other = storage.clone()
    if not hasattr(storage, "_swap_data_ptr_"):
        return other
    storage._swap_data_ptr_(other)
    # A NumPy array may still point at the old memory.
    storage._unaligned = other
    return storage


def _extent(tensor: torch.Tensor) -> tuple[int, int]:
    storage = tensor.untyped_storage()
    return storage.data_ptr(), storage.nbytes()


def is_dense(tensor: torch.Tensor) -> bool:
    """Whether its elements fill one block of memory, with the axes in any order."""
    if tensor.is_contiguous():
        return True
    return tensor.permute(sorted(range(tensor.dim()), key=tensor.stride, reverse=True)).is_contiguous()


def lies_like(tensor: torch.Tensor, weight: torch.Tensor) -> bool:
    """Whether it can share a launch with `weight`, of the same shape. A weight that is not dense is copied anyway."""
    strides = zip(weight.shape, tensor.stride(), weight.stride(), strict=True)
    same_order = all(length <= 1 or ours == theirs for length, ours, theirs in strides)
    return is_aligned(tensor) and not tensor.is_neg() and (same_order or not is_dense(weight))
