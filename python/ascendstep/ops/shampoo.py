"""The stages of a Shampoo step, on lists of any length. `optim.Shampoo` puts them together.

A rate, decay, scale or flag is a number, or a float32 tensor of one element that the kernel reads on the device.
A `skip` that is not 0 leaves every tensor as it is.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ascendstep.errors import PARAM_INVALID, PARAM_NULLPTR, ArgumentError, error_context
from ascendstep.launch.arguments import as_float, as_list, is_number
from ascendstep.launch.call import run
from ascendstep.runtime.device import Device
from ascendstep.runtime.streams import Stream
from ascendstep.spec import specs


def shampoo_prepare(
    step_sizes: Sequence[Any],
    decays: Sequence[Any],
    square_rates: Sequence[Any],
    statistic_scales: Sequence[Any],
    due: Sequence[Any],
    steps: Sequence[Any],
    scale: Any,
    skip: Any,
    lrs: Sequence[Any],
    momenta: Sequence[Any],
    weight_decays: Sequence[Any],
    graft_beta2: Any = 0.999,
    statistics_decay: Any = 1.0,
    *,
    sums: Any = None,
    grad_scale: Any = None,
    found_inf: Any = None,
    adam: bool = False,
    initial_refreshes: int = 100,
    refresh_every: int = 100,
    maximize: bool = False,
    max_grad_norm: float = math.inf,
    norm_eps: float = 1e-6,
    largest_norm: float = math.inf,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> Any:
    """Counts a step in the int64 `steps`, and writes the numbers that the other stages read. Returns `skip`.

    The arguments up to `skip` are written, and each of their tensors has one element. The controls are as for
    `multi_adam_w`. `golden.shampoo_prepare` has the equations.
    """
    values = dict(locals())
    with error_context("shampoo_prepare"):
        values |= {name: _scalars(name, values[name]) for name in ("lrs", "momenta", "weight_decays")}
        run(specs()["shampoo_prepare"], values, device, stream)
    return skip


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
    with error_context("shampoo_smooth"):
        if squares is not None and square_rates is None:
            raise ArgumentError("square_rates is None, but is required with squares", PARAM_NULLPTR)
        items = as_list("grads", grads)
        values = {
            "grads": items,
            "smoothed": smoothed,
            "squares": squares,
            "momenta": _scalars("momenta", momenta),
            "square_rates": _scalars("square_rates", [0.0] * len(items) if square_rates is None else square_rates),
            "scale": _finite("scale", scale),
            "skip": skip,
        }
        run(specs()["shampoo_smooth"], values, device, stream)
    return smoothed, squares


def shampoo_statistics(
    grads: Sequence[Any],
    lefts: Sequence[Any],
    rights: Sequence[Any],
    decay: Any = 1.0,
    block_size: int = 0,
    *,
    skip: Any = None,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> tuple[Sequence[Any], Sequence[Any]]:
    """left = decay * left + G G^T and right = decay * right + G^T G, in place. Returns `lefts` and `rights`.

    All are float32. G is a gradient seen as first dimension x rest. A side of one dimension keeps only the diagonal.
    """
    values = {"grads": grads, "lefts": lefts, "rights": rights, "decay": decay, "skip": skip, "block_size": block_size}
    with error_context("shampoo_statistics"):
        if is_number(decay) and not 0 <= as_float("decay", decay) <= 1:
            raise ArgumentError(f"decay is {decay}, but must be in [0, 1]", PARAM_INVALID)
        run(specs()["shampoo_statistics"], values, device, stream)
    return lefts, rights


def inverse_fourth_root(
    statistics: Sequence[Any],
    roots: Sequence[Any],
    ridges: Sequence[Any],
    eps: float = 0.0,
    scales: Sequence[Any] | None = None,
    *,
    due: Sequence[Any] | None = None,
    skip: Any = None,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> tuple[Sequence[Any], Sequence[Any]]:
    """Writes (scale * statistic + eps * I)^(-1/4) to each of `roots`. Returns `roots` and `ridges`.

    A ridge is one float32 for each matrix, and starts as 0. It stays 0 if all went well. Otherwise it is the share of
    the matrix's norm that had to be added to the diagonal, or -1 if nothing helped and the root is as it was.
    `golden.inverse_fourth_root` says what happens where `due` is 0.
    """
    with error_context("inverse_fourth_root"):
        items = as_list("statistics", statistics)
        factors = [1.0] * len(items) if scales is None else scales
        values = {
            "statistics": items,
            "roots": roots,
            "ridges": ridges,
            "scales": _scalars("scales", factors),
            "due": None if due is None else _scalars("due", due),
            "skip": skip,
            "eps": eps,
        }
        run(specs()["inverse_fourth_root"], values, device, stream)
    return roots, ridges


def shampoo_update(
    weights: Sequence[Any],
    grads: Sequence[Any],
    left_roots: Sequence[Any],
    right_roots: Sequence[Any],
    lrs: Sequence[Any],
    decays: Sequence[Any] | None = None,
    masters: Sequence[Any] | None = None,
    graft: bool = False,
    squares: Sequence[Any] | None = None,
    graft_eps: float = 1e-8,
    block_size: int = 0,
    *,
    skip: Any = None,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> tuple[Sequence[Any], Sequence[Any] | None]:
    """w = (1 - decay) * w - lr * left_root G right_root, in place. Returns `weights` and `masters`.

    Weights may be of mixed dtypes. A 16-bit one needs a float32 master; a float32 one's is not touched, and may be
    None. `golden.shampoo_update` has the equations of grafting.
    """
    with error_context("shampoo_update"):
        items = as_list("weights", weights)
        values = {
            "weights": items,
            "masters": masters,
            "grads": grads,
            "left_roots": left_roots,
            "right_roots": right_roots,
            "squares": squares,
            "lrs": _scalars("lrs", lrs),
            "decays": _scalars("decays", [0.0] * len(items) if decays is None else decays),
            "skip": skip,
            "graft": graft,
            "graft_eps": graft_eps,
            "block_size": block_size,
        }
        run(specs()["shampoo_update"], values, device, stream)
    return weights, masters


def _scalars(name: str, values: Any) -> list[Any]:
    """Turns the numbers of a list into tensors of one element."""
    items = [_finite(f"{name}[{index}]", item) for index, item in enumerate(as_list(name, values))]
    return [np.array([item], np.float32) if is_number(item) else item for item in items]


def _finite(name: str, value: Any) -> Any:
    """Passes a float32 tensor on unread, since reading it would wait for its device."""
    if not is_number(value) and str(getattr(value, "dtype", "")).endswith("float32"):
        return value
    if not abs(number := as_float(name, value)) <= float(np.finfo(np.float32).max):
        raise ArgumentError(f"{name} is {number}, but must be finite in float32", PARAM_INVALID)
    return number
