"""Golden model of aclnnMultiMpSgdUpdate, without and with momentum."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ascendstep.errors import ArgumentError
from ascendstep.golden._calling import model
from ascendstep.golden._numerics import Array, narrow, widen


class SgdOutputs(NamedTuple):
    weights: list[Array]
    weights32: list[Array | None]


class SgdMomentumOutputs(NamedTuple):
    weights: list[Array]
    moms: list[Array]
    weights32: list[Array | None]


@model
def multi_mp_sgd_mom_update(
    data: Sequence[Array | None],
    lrs: Sequence[float],
    wds: Sequence[float],
    momentum: float = 0.0,
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    num_weights: int | None = None,
    out: Sequence[Array] | None = None,
    *,
    device: object = None,
) -> SgdMomentumOutputs:
    """One step of MXNet's mixed-precision SGD with momentum. `data` repeats weight, grad, mom, weight32.

        t        = lr * clamp(rescale_grad * grad, -clip_gradient, clip_gradient)   if clip_gradient > 0
                   (lr * rescale_grad) * grad                                       otherwise
        mom      = (momentum * mom - (lr * wd) * weight32) - t
        weight32 = weight32 + mom
        weight   = weight32, rounded to the dtype of weight

    Every operation is float32, in this order and with no fused multiply-add, which gives MXNet's bits.

    Where libraries disagree:

    - The learning rate and the decay are inside the momentum. In PyTorch the learning rate is outside.
    - Clipping is by element, not by norm, and keeps a NaN. At `clip_gradient` = 0 it is off, as MXNet documents;
      MXNet's code zeroes the gradient there.
    - A 16-bit weight is only written. A float32 weight is its own master: its weight32 may be `None`, and is
      returned as given.
    """
    outputs = SgdMomentumOutputs([], [], [])
    rescale, clip = np.float32(rescale_grad), np.float32(clip_gradient)
    groups = _groups(data, 4, lrs, wds, num_weights)
    for (weight, grad, mom, weight32), lr, wd in zip(groups, widen(lrs), widen(wds), strict=True):
        is_own_master = weight.dtype == np.float32
        if mom is None or (weight32 is None and not is_own_master):
            raise ArgumentError("data holds a None, which only the weight32 of a float32 weight may be")
        w, g = widen(weight if is_own_master else weight32), widen(grad)
        with np.errstate(all="ignore"):
            t = lr * np.clip(rescale * g, -clip, clip) if clip > 0 else (lr * rescale) * g
            m = (np.float32(momentum) * widen(mom) - (lr * wd) * w) - t
            w = w + m
        outputs.weights.append(narrow(w, weight.dtype))
        outputs.moms.append(widen(m))
        outputs.weights32.append(weight32 if is_own_master else widen(w))
    return outputs


@model
def multi_mp_sgd_update(
    data: Sequence[Array | None],
    lrs: Sequence[float],
    wds: Sequence[float],
    rescale_grad: float = 1.0,
    clip_gradient: float = -1.0,
    num_weights: int | None = None,
    out: Sequence[Array] | None = None,
    *,
    device: object = None,
) -> SgdOutputs:
    """`multi_mp_sgd_mom_update` with mom = 0 at every step. `data` repeats weight, grad, weight32."""
    with_mom: list[Array | None] = []
    for weight, grad, weight32 in _groups(data, 3, lrs, wds, num_weights):
        with_mom += [weight, grad, np.zeros(weight.shape, np.float32), weight32]
    outputs = inspect.unwrap(multi_mp_sgd_mom_update)(with_mom, lrs, wds, 0.0, rescale_grad, clip_gradient)
    return SgdOutputs(outputs.weights, outputs.weights32)


def _groups(
    data: Sequence[Array | None], width: int, lrs: Sequence[float], wds: Sequence[float], num_weights: int | None
) -> list[Sequence[Any]]:
    count = len(data) // width if num_weights is None else num_weights
    if (len(data), len(lrs), len(wds)) != (count * width, count, count):
        raise ArgumentError(
            f"{count} weights need {count * width} tensors in data and {count} each of lrs and wds, "
            f"but there are {len(data)}, {len(lrs)} and {len(wds)}"
        )
    return [data[start : start + width] for start in range(0, len(data), width)]
