"""Cuts a call's lists into launches that CANN takes at full speed."""

from __future__ import annotations

import collections
from collections.abc import Iterable
from typing import Any

import numpy as np

from ascendstep.launch.slots import Slot
from ascendstep.spec import MAX_LIST_LENGTH, Signature

# Above this, CANN's runtime allocates memory for a launch's arguments and copies them there synchronously.
MAX_ARGUMENT_BYTES = 43_584
# The tiling data takes at most 8 KiB of them, and the addresses of the parameters less than 2 KiB.
_MAX_LIST_BYTES = MAX_ARGUMENT_BYTES - 10 * 1024


def groups(signature: Signature, slots: Iterable[Slot]) -> list[list[int]]:
    """The positions in the lists that go into each launch. Each list of a launch has one dtype."""
    sizes: dict[int, int] = collections.defaultdict(int)
    dtypes: dict[int, list[np.dtype[Any]]] = collections.defaultdict(list)
    for slot in slots:
        if slot.parameter.type == "tensors":
            # A list holds each tensor's rank, dimensions and address. An updated one is passed in and out.
            sizes[slot.position] += 8 * (2 + max(len(slot.shape), 1)) * (2 if slot.parameter.access == "update" else 1)
        if slot.parameter is signature.leader or slot.parameter.or_float32:
            dtypes[slot.position].append(slot.dtype)
    by_dtype = collections.defaultdict(list)
    for position, kind in dtypes.items():
        by_dtype[tuple(kind)].append(position)
    launches: list[list[int]] = []
    for positions in by_dtype.values():
        room = 0
        for position in positions:
            if sizes[position] > room or len(launches[-1]) == MAX_LIST_LENGTH:
                launches.append([])
                room = _MAX_LIST_BYTES
            launches[-1].append(position)
            room -= sizes[position]
    return launches
