"""Decides which parameters can have compact state, and converts state between that and float32.

Conversions run on the host, a piece at a time, so that the card never holds both forms of more than one parameter.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import torch

from ascendstep.dtypes import as_dtype
from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.golden import _compact as model
from ascendstep.optim._batch import MASTER
from ascendstep.optim._compact import FEWEST_ELEMENTS, MOMENTS, RESIDUAL, grouped_axis
from ascendstep.optim._rule import Slot
from ascendstep.runtime.tensor import host_array
from ascendstep.spec import GROUP_LENGTH
from ascendstep.torch.sharding import is_dtensor, local
from ascendstep.torch.state import blank

_PIECE = 1 << 18
_FLOAT32_MOMENTS = ("exp_avg", "exp_avg_sq")
_NO_DITHER = np.float32(0)

State = Mapping[str, Any]


def can_be_compact(param: Any) -> bool:
    """A group must be the same elements in any memory format and on any number of ranks, or a checkpoint is lost."""
    if param.numel() < FEWEST_ELEMENTS or not param.is_contiguous():
        return False
    if not is_dtensor(param):
        return True
    axis = grouped_axis(tuple(param.shape))
    cuts = [
        (place.dim, ranks)
        for place, ranks in zip(param.placements, param.device_mesh.shape, strict=True)
        if hasattr(place, "dim")
    ]
    if not cuts:
        return True
    if not axis or any(cut > axis for cut, _ in cuts):
        return False
    parts = math.prod(ranks for cut, ranks in cuts if cut == axis)
    return bool(param.shape[axis] % parts == 0 and math.prod(param.shape[axis:]) % (parts * GROUP_LENGTH) == 0)


def is_compact(state: State) -> bool:
    return any(name in state for name in MOMENTS)


def check_unmixed(compact: State) -> None:
    if any(name in compact for name in _FLOAT32_MOMENTS):
        raise ArgumentError(
            "a parameter has both compact and float32 moments, as when set_optimizer_state_dict merges a checkpoint "
            "of one kind into an optimizer of the other. Make the optimizer with the `compact` that the checkpoint "
            'was saved with, load it, and then set group["compact"] in each of param_groups',
            PARAM_INVALID,
        )


def compressed(state: State, layout: Mapping[str, Slot], param: torch.Tensor) -> dict[str, Any]:
    result = {name: value for name, value in state.items() if name not in (*_FLOAT32_MOMENTS, MASTER)}
    pieces = []
    for m, v in zip(*(_pieces(state[name], torch.float32) for name in _FLOAT32_MOMENTS), strict=True):
        with np.errstate(all="ignore"):
            moments = model.compress_moments(model.in_groups(m), np.sqrt(model.in_groups(v)), _NO_DITHER)
        pieces.append([values[: m.size] for values in moments])
    for index, name in enumerate(MOMENTS):
        result[name] = _joined([piece[index] for piece in pieces], layout[name], param)
    if RESIDUAL in layout and state.get(MASTER) is not None:
        with np.errstate(all="ignore"):
            masters = _pieces(state[MASTER], torch.float32)
            residuals = [model.compress_master(master, as_dtype(param.dtype), _NO_DITHER)[1] for master in masters]
        result[RESIDUAL] = _joined(residuals, layout[RESIDUAL], param)
    return result


def expanded(state: State, layout: Mapping[str, Slot], param: torch.Tensor) -> dict[str, Any]:
    """Leaves a residual as it is, since the weights that it goes with may not have been loaded yet."""
    result = {name: value for name, value in state.items() if name not in MOMENTS}
    lengths = [_PIECE] * 2 + [_PIECE // GROUP_LENGTH] * 3
    dtypes = [torch.int8, torch.uint8, torch.float32, torch.float32, torch.int32]
    firsts, seconds = [], []
    for piece in zip(*map(_pieces, (state[name] for name in MOMENTS), dtypes, lengths), strict=True):
        with np.errstate(all="ignore"):
            m, root = (values.ravel()[: piece[0].size] for values in model.expand_moments(model.Moments._make(piece)))
            firsts.append(m)
            seconds.append(np.square(root))
    for name, pieces in zip(_FLOAT32_MOMENTS, (firsts, seconds), strict=True):
        result[name] = _joined(pieces, layout[name], param)
    return result


def with_master(state: State, layout: Mapping[str, Slot], param: torch.Tensor) -> dict[str, Any]:
    """Replaces the residual by the master that it stands for, or drops it if the parameter is float32 by now."""
    result = {name: value for name, value in state.items() if name != RESIDUAL}
    if MASTER in layout:
        pairs = zip(_pieces(param, param.dtype), _pieces(state[RESIDUAL], torch.int8), strict=True)
        result[MASTER] = _joined([model.expand_master(*pair) for pair in pairs], layout[MASTER], param)
    return result


def _pieces(tensor: torch.Tensor, dtype: torch.dtype, length: int = _PIECE) -> Iterator[Any]:
    """Yields this rank's elements in row-major order. An empty shard has one empty piece."""
    flat = local(tensor).detach().cpu().reshape(-1)
    for start in range(0, max(flat.numel(), 1), length):
        yield host_array("the state", flat[start : start + length].to(dtype))


def _joined(pieces: list[Any], slot: Slot, param: torch.Tensor) -> torch.Tensor:
    tensor = blank(slot, param)
    local(tensor).copy_(torch.from_numpy(np.concatenate(pieces)).view(local(tensor).shape))
    return tensor
