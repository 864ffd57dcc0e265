"""The list of arrays in which `optim.Shampoo` stores its state. Format 2 is format 1 with the options at its end."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.optim._settings import LAMP_DEFAULTS, Settings
from ascendstep.runtime.tensor import Shape

Array = NDArray[Any]

_FORMAT = 2
_HEADER = ("the step count", "the format", "the parameters' step counts")
# These options give the state its meaning. They are stored as float64, with 0 for no blocks.
_OPTIONS = ("eps", "diagonal_threshold", "block_size", "statistics_decay", "graft")
_GRAFTS = (None, "sgd", "adam")


def pack(steps: int, counts: Array, tensors: Sequence[Array], settings: Settings) -> list[Array]:
    numbers = vars(settings) | {"block_size": settings.block_size or 0, "graft": _GRAFTS.index(settings.graft)}
    options = np.array([numbers[name] for name in _OPTIONS], np.float64)
    return [np.array(steps, np.int64), np.array(_FORMAT, np.int64), counts, *tensors, options]


def saved_settings(arrays: Sequence[Array], ours: Settings, left_to_default: Collection[str]) -> Settings:
    """Returns `ours`, with the saved values of the options `left_to_default`. Any other difference is refused."""
    if _format_of(arrays) == 1:
        # Format 1 has no options, and was written when the defaults were always lamp's.
        saved: dict[str, Any] = {name: LAMP_DEFAULTS[name] for name in left_to_default}
    else:
        saved = _options_in(arrays[-1])
    for name, value in saved.items():
        if name not in left_to_default and value != getattr(ours, name):
            raise ArgumentError(
                f"the state was saved with {name}={value!r}, but this optimizer has {name}={getattr(ours, name)!r}",
                PARAM_INVALID,
            )
    return dataclasses.replace(ours, **saved)


def unpack(arrays: Sequence[Array], parameters: int, shapes: Mapping[str, Shape]) -> tuple[int, Array, Sequence[Array]]:
    """Checks the arrays, and returns the step count, the parameters' step counts and the tensors of these shapes."""
    wanted: dict[str, tuple[Shape, Any]] = {
        name: (shape, np.int64) for name, shape in zip(_HEADER, [(), (), (parameters,)], strict=True)
    }
    wanted |= {name: (shape, np.float32) for name, shape in shapes.items()}
    if len(arrays) != (expected := len(wanted) + (_format_of(arrays) > 1)):
        raise ArgumentError(
            f"the state has {len(arrays)} tensors, but these parameters and options have {expected}", PARAM_INVALID
        )
    for index, (array, (name, (shape, dtype))) in enumerate(zip(arrays, wanted.items(), strict=False)):
        if (array.shape, array.dtype.newbyteorder("=")) != (shape, dtype):
            raise ArgumentError(
                f"state[{index}], {name}, is {array.dtype} of shape {array.shape}, "
                f"but must be {np.dtype(dtype)} of shape {shape}",
                PARAM_INVALID,
            )
        if name in _HEADER and (array < 0).any():
            raise ArgumentError(f"state[{index}], {name}, must not be negative", PARAM_INVALID)
    return int(arrays[0]), arrays[2], arrays[len(_HEADER) : len(wanted)]


def _format_of(arrays: Sequence[Array]) -> int:
    if len(arrays) < 2 or arrays[1].ndim or arrays[1].dtype.kind != "i":
        raise ArgumentError("state[1] must be the format, as one int64", PARAM_INVALID)
    if not 1 <= arrays[1] <= _FORMAT:
        raise ArgumentError(
            f"the state has format {arrays[1]}, but this ascendstep reads 1 to {_FORMAT}", PARAM_INVALID
        )
    return int(arrays[1])


def _options_in(array: Array) -> dict[str, Any]:
    is_whole = array.shape == (len(_OPTIONS),) and array.dtype.newbyteorder("=") == np.float64
    if not is_whole or not np.isfinite(array).all() or array[-1] not in range(len(_GRAFTS)):
        raise ArgumentError(f"the state must end with its options, as {len(_OPTIONS)} float64 numbers", PARAM_INVALID)
    eps, threshold, block_size, decay, graft = array.tolist()
    return dict(zip(_OPTIONS, (eps, int(threshold), int(block_size) or None, decay, _GRAFTS[int(graft)]), strict=True))
