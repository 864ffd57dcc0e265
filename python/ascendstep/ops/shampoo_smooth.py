from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ascendstep.errors import PARAM_NULLPTR, ArgumentError
from ascendstep.ops._plain import call
from ascendstep.runtime.device import Device
from ascendstep.runtime.streams import Stream


def shampoo_smooth(
    grads: Sequence[Any],
    smoothed: Sequence[Any],
    momenta: Sequence[Any],
    scale: Any = 1.0,
    squares: Sequence[Any] | None = None,
    square_rates: Sequence[Any] | None = None,
    *,
    skip: Any = None,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> tuple[Sequence[Any], Sequence[Any] | None]:
    """Takes `scale * grads` into the float32 averages `smoothed` and `squares`, in place, and returns those two.

    `golden.shampoo_smooth` has the equations.
    """
    if squares is not None and square_rates is None:
        raise ArgumentError("shampoo_smooth: square_rates is None, but is required with squares", PARAM_NULLPTR)
    values = {
        "grads": grads,
        "smoothed": smoothed,
        "squares": squares,
        "momenta": momenta,
        "square_rates": square_rates,
        "scale": scale,
        "skip": skip,
    }
    call("shampoo_smooth", values, device, stream)
    return smoothed, squares
