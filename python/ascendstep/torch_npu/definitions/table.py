"""The table of definitions, and the checks that they share."""

from __future__ import annotations

from collections.abc import Callable, Collection
from typing import Any, TypeVar

import torch
from torch import Tensor

FLOATS = (torch.float16, torch.bfloat16, torch.float32)
DEFINITIONS: dict[str, Callable[..., Any]] = {}

_Function = TypeVar("_Function", bound=Callable[..., Any])


class LimitError(Exception):
    """A call breaks a limit that the vendor documents."""


class NotSimulatedError(Exception):
    """A card takes this call, but the definition does not cover it. The message names the feature."""


def defines(*operators: str) -> Callable[[_Function], _Function]:
    def add(function: _Function) -> _Function:
        DEFINITIONS.update(dict.fromkeys(operators, function))
        return function

    return add


def require(condition: object, message: str) -> None:
    if not condition:
        raise LimitError(message)


def require_one_of(name: str, value: object, choices: Collection[object]) -> None:
    require(value in choices, f"{name} is {value!r}, but must be {' or '.join(map(repr, choices))}")


def require_range(name: str, value: float, lowest: float, highest: float) -> None:
    require(lowest <= value <= highest, f"{name} is {value}, but must be from {lowest} to {highest}")


def require_tensor(
    name: str, tensor: Tensor, dtypes: Collection[torch.dtype] = FLOATS, dims: tuple[int, int] = (0, 8)
) -> None:
    require_one_of(f"the dtype of {name}", tensor.dtype, dtypes)
    require_range(f"the number of dimensions of {name}", tensor.dim(), *dims)


def require_shape(name: str, tensor: Tensor, *shapes: Collection[int]) -> None:
    require_one_of(f"the shape of {name}", list(tensor.shape), [list(shape) for shape in shapes])
