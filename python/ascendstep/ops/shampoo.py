"""The four stages of a Shampoo step, on lists of any length. `optim.Shampoo` puts them together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ascendstep.errors import PARAM_NULLPTR, ArgumentError, error_context
from ascendstep.launch.arguments import as_list
from ascendstep.launch.call import run
from ascendstep.runtime.device import Device
from ascendstep.runtime.streams import Stream
from ascendstep.spec import specs


def shampoo_smooth(
    grads: Sequence[Any],
    smoothed: Sequence[Any],
    momenta: Sequence[float],
    scale: float = 1.0,
    squares: Sequence[Any] | None = None,
    square_rates: Sequence[float] | None = None,
    *,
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
            "momenta": momenta,
            "square_rates": [0.0] * len(items) if square_rates is None else square_rates,
            "scale": scale,
        }
        run(specs()["shampoo_smooth"], values, device, stream)
    return smoothed, squares


def shampoo_statistics(
    grads: Sequence[Any],
    lefts: Sequence[Any],
    rights: Sequence[Any],
    decay: float = 1.0,
    block_size: int = 0,
    *,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> tuple[Sequence[Any], Sequence[Any]]:
    """left = decay * left + G G^T and right = decay * right + G^T G, in place. Returns `lefts` and `rights`.

    All are float32. G is a gradient seen as first dimension x rest. A side of one dimension keeps only the diagonal.
    """
    values = {"grads": grads, "lefts": lefts, "rights": rights, "decay": decay, "block_size": block_size}
    with error_context("shampoo_statistics"):
        run(specs()["shampoo_statistics"], values, device, stream)
    return lefts, rights


def inverse_fourth_root(
    statistics: Sequence[Any],
    roots: Sequence[Any],
    ridges: Sequence[Any],
    eps: float = 0.0,
    scales: Sequence[float] | None = None,
    *,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> tuple[Sequence[Any], Sequence[Any]]:
    """Writes (scale * statistic + eps * I)^(-1/4) to each of `roots`. Returns `roots` and `ridges`.

    A ridge is one float32 for each matrix, and starts as 0. It stays 0 if all went well. Otherwise it is the share of
    the matrix's norm that had to be added to the diagonal, or -1 if nothing helped and the root is as it was.
    """
    with error_context("inverse_fourth_root"):
        items = as_list("statistics", statistics)
        factors = [1.0] * len(items) if scales is None else scales
        values = {"statistics": items, "roots": roots, "ridges": ridges, "scales": factors, "eps": eps}
        run(specs()["inverse_fourth_root"], values, device, stream)
    return roots, ridges


def shampoo_update(
    weights: Sequence[Any],
    grads: Sequence[Any],
    left_roots: Sequence[Any],
    right_roots: Sequence[Any],
    lrs: Sequence[float],
    decays: Sequence[float] | None = None,
    masters: Sequence[Any] | None = None,
    graft: bool = False,
    squares: Sequence[Any] | None = None,
    graft_eps: float = 1e-8,
    block_size: int = 0,
    *,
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
            "lrs": lrs,
            "decays": [0.0] * len(items) if decays is None else decays,
            "graft": graft,
            "graft_eps": graft_eps,
            "block_size": block_size,
        }
        run(specs()["shampoo_update"], values, device, stream)
    return weights, masters
