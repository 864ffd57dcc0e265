from __future__ import annotations

import torch
from torch.optim.optimizer import ParamsT

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.optim._sgd import SgdRule
from ascendstep.runtime.device import Device
from ascendstep.torch.optimizer import FusedOptimizer


class SGD(FusedOptimizer):
    """`torch.optim.SGD`, with float32 momenta and master weights. `golden.multi_sgd` has the equations.

    `max_grad_norm`, `offload`, `process_group`, `device` and `fused` are as for `AdamW`. `foreach` makes no difference.
    """

    _rule = SgdRule()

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
        offload: bool = False,
        process_group: torch.distributed.ProcessGroup | None = None,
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
        super().__init__(params, defaults, max_grad_norm, device, process_group, offload)
