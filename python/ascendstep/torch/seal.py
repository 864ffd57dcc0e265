"""Tells when nobody can have moved an optimizer's state, so that a step need not ask each of its tensors where it is.

Code that offloads, replaces or resizes state must first get hold of it. It either kept a reference, which the
reference counts show, or reads `optimizer.state`, which opens the seal.
"""

from __future__ import annotations

import sys
import weakref
from collections.abc import Mapping
from typing import Any

import torch

State = Mapping[Any, Mapping[str, Any]]

# Sealing costs about two steps' checks, so it waits for this many steps in which nobody has read the state.
_QUIET_STEPS = 4
# A reference, such as that of a checkpoint that is being written, may have gone after this many more.
_RETRY_STEPS = 64


class Seal:
    def __init__(self) -> None:
        self.open()

    def open(self) -> None:
        """Lets go of all tensors, so that what the caller drops is freed."""
        self.kept: dict[object, Any] | None = None
        """Is None unless the state is sealed. What is put here stays true until the seal opens."""
        self._storages: list[Any] = []
        self._quiet_steps = 0

    def count_step(self, holder: Mapping[str, Any]) -> None:
        """Seals `holder["state"]` if the time has come, and nothing else refers to any part of it."""
        self._quiet_steps += 1
        if self.kept is None and self._quiet_steps % _RETRY_STEPS == _QUIET_STEPS and _is_private(holder):
            # Code that finds tensors through the garbage collector cannot make a step write to freed memory.
            self._storages = [tensor.untyped_storage() for tensor in _tensors(holder["state"])]
            self.kept = {}


def _tensors(state: State) -> list[Any]:
    return [value for slots in state.values() for value in slots.values() if isinstance(value, torch.Tensor)]


def _is_private(holder: Mapping[str, Any]) -> bool:
    are_plain = all(type(tensor) is torch.Tensor for tensor in _tensors(holder["state"]))
    if not (are_plain and hasattr(torch._C, "_storage_Use_Count")):
        return False
    # The counts differ between versions of Python and torch, so they are compared with those of a private state.
    private = {"state": {None: {"step": torch.zeros((), device="cpu")}}}
    return _reference_counts(holder) == _reference_counts(private)


def _reference_counts(holder: Mapping[str, Any]) -> set[tuple[object, ...]]:
    counts: set[tuple[object, ...]] = {("state", sys.getrefcount(holder["state"]))}
    counts |= {("slots", sys.getrefcount(slots)) for slots in holder["state"].values()}
    for tensor in _tensors(holder["state"]):
        storage = tensor.untyped_storage()
        in_python = [(sys.getrefcount(item), weakref.getweakrefcount(item)) for item in (tensor, storage)]
        counts.add((*in_python, tensor._use_count(), torch._C._storage_Use_Count(storage._cdata)))
    return counts
