from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.optim.optimizer import ParamsT

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.runtime.device import Device
from ascendstep.spec import specs
from ascendstep.torch.batch import Batch, Launch
from ascendstep.torch.optimizer import FusedOptimizer, Group
from ascendstep.torch.options import check_number
from ascendstep.torch.state import MASTER, Slot

# PyTorch knows a first step by the missing buffer. Here only the device knows whether a step was skipped, so it counts.
_STATE = {"step": Slot((), optional=True)}
_MOMENTUM_STATE = {**_STATE, "momentum_buffer": Slot(optional=True)}


class SGD(FusedOptimizer):
    """`torch.optim.SGD`, with float32 momenta and master weights. `golden.multi_sgd` has the equations.

    `max_grad_norm`, `device` and `fused` are as for `AdamW`. `foreach` makes no difference.
    """

    _required_options = ("momentum", "dampening", "nesterov")

    def __init__(
        self,
        params: ParamsT,
        lr: float | torch.Tensor = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float | torch.Tensor = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        differentiable: bool = False,
        fused: bool | None = None,
        max_grad_norm: float | None = None,
        device: Device | str | None = None,
    ) -> None:
        if nesterov and (momentum <= 0 or dampening != 0):
            raise ArgumentError(
                f"SGD: nesterov needs a momentum and no dampening, but they are {momentum} and {dampening}",
                PARAM_INVALID,
            )
        defaults = {
            "lr": lr,
            "momentum": momentum,
            "dampening": dampening,
            "weight_decay": weight_decay,
            "nesterov": nesterov,
            "maximize": maximize,
            "foreach": foreach,
            "differentiable": differentiable,
            "fused": fused,
        }
        super().__init__(params, defaults, max_grad_norm, device)

    def _check_group(self, group: Group) -> None:
        check_number("momentum", group["momentum"])
        check_number("dampening", group["dampening"], lowest=-math.inf)
        check_number("weight_decay", group["weight_decay"])

    def _state_layout(self, group: Group, param: torch.Tensor) -> Mapping[str, Slot]:
        return _MOMENTUM_STATE if group["momentum"] != 0 else _STATE

    def _start_state(self, state: dict[str, Any], names: Sequence[str]) -> None:
        if "momentum_buffer" in names:
            state["step"].zero_()
        elif "step" in names and state.get("momentum_buffer") is not None:
            state["step"].fill_(1)

    def _prepare(self, batches: Sequence[Batch]) -> list[Launch]:
        return list(map(_prepare_batch, batches))


def _prepare_batch(batch: Batch) -> Launch:
    group, state = batch.group, batch.state
    values = {
        "weights": batch.weights,
        "grads": batch.grads,
        "steps": state["step"],
        "momenta": state.get("momentum_buffer"),
        "masters": state.get(MASTER),
        "lr": batch.lr,
        **{option: float(group[option]) for option in ("momentum", "dampening", "weight_decay")},
        **{option: bool(group[option]) for option in ("nesterov", "maximize")},
        **batch.controls,
    }
    return batch.prepare(specs()["multi_sgd"], values)
