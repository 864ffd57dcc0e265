"""The operators that take a whole optimizer step, under controls that stay on the device."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ascendstep.errors import error_context
from ascendstep.launch.call import run
from ascendstep.runtime.device import Device
from ascendstep.runtime.streams import Stream
from ascendstep.spec import specs


def multi_adam_w(
    weights: Sequence[Any],
    grads: Sequence[Any],
    exp_avgs: Sequence[Any],
    exp_avg_sqs: Sequence[Any],
    steps: Sequence[Any],
    lr: Any,
    beta1: float = 0.9,
    beta2: float = 0.999,
    eps: float = 1e-8,
    weight_decay: float = 0.01,
    *,
    masters: Sequence[Any] | None = None,
    amsgrad: bool = False,
    max_exp_avg_sqs: Sequence[Any] | None = None,
    maximize: bool = False,
    sums: Any = None,
    max_grad_norm: float = math.inf,
    grad_scale: Any = None,
    found_inf: Any = None,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> Sequence[Any]:
    """PyTorch's AdamW step on many weights, in place. Returns `weights`. `golden.multi_adam_w` has the equations.

    The moments, the masters and the one-element `steps` are float32. A float32 weight's master may be None. `lr`,
    `grad_scale` and `found_inf` are numbers or float32 tensors of one element. `sums` comes from `multi_norm`.
    """
    return _step("multi_adam_w", locals())


def multi_sgd(
    weights: Sequence[Any],
    grads: Sequence[Any],
    steps: Sequence[Any],
    lr: Any,
    momentum: float = 0.0,
    dampening: float = 0.0,
    weight_decay: float = 0.0,
    nesterov: bool = False,
    *,
    momenta: Sequence[Any] | None = None,
    masters: Sequence[Any] | None = None,
    maximize: bool = False,
    sums: Any = None,
    max_grad_norm: float = math.inf,
    grad_scale: Any = None,
    found_inf: Any = None,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> Sequence[Any]:
    """PyTorch's SGD step on many weights, in place. Returns `weights`. `golden.multi_sgd` has the equations.

    The tensors and the controls are as for `multi_adam_w`.
    """
    return _step("multi_sgd", locals())


def _step(name: str, arguments: dict[str, Any]) -> Sequence[Any]:
    with error_context(name):
        run(specs()[name], arguments, arguments["device"], arguments["stream"])
    weights: Sequence[Any] = arguments["weights"]
    return weights
