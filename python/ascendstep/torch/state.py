"""A parameter's state: making it, and fitting what was loaded or moved to the parameter as it is now."""

from __future__ import annotations

import numbers
from collections.abc import Iterable, Mapping
from typing import Any

import torch

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.optim._batch import MASTER
from ascendstep.optim._rule import Slot
from ascendstep.torch.layout import check_storage, is_dense, lies_like
from ascendstep.torch.sharding import empty_sharded_like, is_dtensor, local


def complete(state: dict[str, Any], layout: Mapping[str, Slot], param: torch.Tensor, owner: str) -> list[str]:
    """Makes `state` ready for a kernel. Returns the names of the slots that were missing, and are now zeros."""
    given = _checked(state, layout, param, owner)
    missing = [name for name in layout if name not in given]
    fitted = {name: _copy_of(layout[name], v, param) for name, v in given.items() if not _holds(layout[name], v, param)}
    made = {name: blank(layout[name], param) for name in missing}
    for name, tensor in made.items():
        tensor.copy_(param) if name == MASTER else tensor.zero_()
    state.update(fitted | made)
    if MASTER not in layout:
        state.pop(MASTER, None)
    return missing


def check_saved(saved: Any, layout: Mapping[str, Slot], param: torch.Tensor, owner: str) -> None:
    if not isinstance(saved, Mapping):
        raise ArgumentError(f"the state of {owner} is a {type(saved).__name__}, but must be a dict", PARAM_INVALID)
    given = _checked(saved, layout, param, owner)
    if saved and (lacking := [name for name, slot in layout.items() if name not in given and not slot.optional]):
        raise ArgumentError(f"the state of {owner} lacks {', '.join(lacking)}", PARAM_INVALID)


def loaded(
    saved: Mapping[str, Any],
    current: Mapping[str, Any],
    layout: Mapping[str, Slot],
    param: torch.Tensor,
    in_use: set[int],
) -> dict[str, Any]:
    """Returns `saved` fitted to the parameter. PyTorch's loader would round it to the parameter's dtype.

    Tensors are copied, with two exceptions, for which a card may have no room: those that are the `current` state
    already, and a checkpoint on the card that a parameter without state resumes from. `in_use` has the addresses that
    some optimizer writes to, and gains those that are taken over here.
    """
    state = {}
    for name, value in saved.items():
        if name in layout and value is not None:
            keep = False
            if _holds(layout[name], value, param) and is_dense(local(value)):
                address = local(value).data_ptr()
                is_current = address in addresses_in([{name: current.get(name)}])
                keep = is_current or not (current or value.is_cpu or address in in_use)
                in_use.add(address)
            state[name] = value.detach() if keep else _copy_of(layout[name], value, param)
        elif name not in layout and name != MASTER:
            # An option that is off now, such as the momentum, may need its state again.
            state[name] = (
                value.to(_place(layout["step"], param), copy=True) if isinstance(value, torch.Tensor) else value
            )
    return state


def addresses_in(states: Iterable[Mapping[str, Any]]) -> set[int]:
    return {local(value).data_ptr() for state in states for value in state.values() if isinstance(value, torch.Tensor)}


def _checked(state: Mapping[str, Any], layout: Mapping[str, Slot], param: torch.Tensor, owner: str) -> dict[str, Any]:
    given = {name: state[name] for name in layout if state.get(name) is not None}
    for name, value in given.items():
        _check(layout[name], f"{name} of {owner}", value, param)
    return given


def _place(slot: Slot, param: torch.Tensor) -> torch.device:
    return torch.device("cpu") if slot.on_host else param.device


def blank(slot: Slot, param: torch.Tensor) -> torch.Tensor:
    dtype, place = getattr(torch, slot.dtype), _place(slot, param)
    if slot.shape is None:
        return torch.empty_like(param, dtype=dtype, device=place)
    if slot.sharded and is_dtensor(param):
        return empty_sharded_like(param, slot.shape, dtype, place)
    return torch.empty(slot.shape, dtype=dtype, device=place)


def _holds(slot: Slot, value: Any, param: torch.Tensor) -> bool:
    """Whether a kernel can use `value`, which has passed `_check`, as it is."""
    dtype = getattr(torch, slot.dtype)
    if not isinstance(value, torch.Tensor) or (value.dtype, value.device) != (dtype, _place(slot, param)):
        return False
    if slot.shape is None:
        return lies_like(local(value), local(param))
    return value.is_contiguous() and lies_like(local(value), local(value))


def _check(slot: Slot, name: str, value: Any, param: torch.Tensor) -> None:
    shape = tuple(param.shape) if slot.shape is None else slot.shape
    # Early versions of PyTorch saved step counts as numbers.
    if shape == () and isinstance(value, numbers.Real):
        return
    if not isinstance(value, torch.Tensor) or value.layout != torch.strided:
        raise ArgumentError(f"{name} must be a dense tensor of shape {shape}", PARAM_INVALID)
    if value.shape != shape:
        raise ArgumentError(f"{name} has shape {tuple(value.shape)}, but must have shape {shape}", PARAM_INVALID)
    if is_dtensor(value) != ((slot.shape is None or slot.sharded) and is_dtensor(param)):
        raise ArgumentError(
            f"{name} is not sharded like its parameter. "
            "Load it with torch.distributed.checkpoint.state_dict.set_optimizer_state_dict",
            PARAM_INVALID,
        )
    check_storage(name, local(value))


def _copy_of(slot: Slot, value: Any, param: torch.Tensor) -> torch.Tensor:
    tensor = blank(slot, param)
    return tensor.copy_(value) if isinstance(value, torch.Tensor) else tensor.fill_(value)
