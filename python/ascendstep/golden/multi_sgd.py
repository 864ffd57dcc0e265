"""Golden model of aclnnMultiSgd."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ascendstep.errors import ArgumentError
from ascendstep.golden._calling import model
from ascendstep.golden._numerics import Array, widen
from ascendstep.golden._step import (
    Masters,
    Scalar,
    copies,
    copies_of_masters,
    gradient_factor,
    precise_weight,
    scalar,
    store_weight,
)


class MultiSgdOutputs(NamedTuple):
    weights: list[Array]
    steps: list[Array]
    momenta: list[Array] | None
    masters: list[Array | None] | None


@model
def multi_sgd(
    weights: Sequence[Array],
    grads: Sequence[Array],
    steps: Sequence[Array],
    lr: Scalar,
    momentum: float = 0.0,
    dampening: float = 0.0,
    weight_decay: float = 0.0,
    nesterov: bool = False,
    *,
    momenta: Sequence[Array] | None = None,
    masters: Masters = None,
    maximize: bool = False,
    sums: Array | None = None,
    max_grad_norm: float = math.inf,
    grad_scale: Scalar | None = None,
    found_inf: Scalar | None = None,
    options: Array | None = None,
    device: object = None,
) -> MultiSgdOutputs:
    """One step of `torch.optim.SGD` on each weight. Skipping, g and w are as in `multi_adam_w`. Then, in float32:

        g    = g + weight_decay * w
        m    = g if step == 0 else momentum * m + (1 - dampening) * g
        w    = w - lr * (g if momentum == 0 else g + momentum * m if nesterov else m)
        step = step + 1

    As in PyTorch and unlike MXNet, the momenta do not hold the learning rate, and the first gradient is not dampened.

    `options` holds momentum, 1 - dampening and weight_decay, and replaces those arguments. `momenta` are then used
    whenever they are given.
    """
    if momentum != 0 and momenta is None:
        raise ArgumentError("a momentum other than 0 needs momenta")
    m = None if momenta is None else copies(momenta)
    out = MultiSgdOutputs(copies(weights), copies(steps), m, copies_of_masters(masters))
    has_momentum, undampened = momentum != 0, 1 - dampening
    if options is not None:
        has_momentum = momenta is not None
        momentum, undampened, weight_decay = widen(options).ravel().tolist()
    f = np.float32
    with np.errstate(all="ignore"):
        factor = gradient_factor(sums, max_grad_norm, grad_scale, found_inf, maximize)
        if factor is None:
            return out
        for i, grad in enumerate(grads):
            w = precise_weight(weights, masters, i)
            g: Array = widen(grad) * factor
            if weight_decay != 0:
                g = g + f(weight_decay) * w
            if has_momentum and m is not None:
                m[i][...] = g if steps[i].item() == 0 else f(momentum) * m[i] + f(undampened) * g
                g = g + f(momentum) * m[i] if nesterov else m[i]
            store_weight(out.weights, out.masters, i, w - scalar(lr) * g)
            out.steps[i] += 1
    return out
