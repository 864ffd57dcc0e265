from __future__ import annotations

import torch
from torch.optim.optimizer import ParamsT

from ascendstep.optim._adam_w import AdamWRule
from ascendstep.runtime.device import Device
from ascendstep.torch.optimizer import FusedOptimizer


class AdamW(FusedOptimizer):
    """`torch.optim.AdamW`, with float32 state and master weights. `golden.multi_adam_w` has the equations.

    `max_grad_norm` clips by the norm of all gradients, and skips a step in which one is not finite. `device` runs the
    step of CPU tensors elsewhere, such as on `sim`. With `fused=True`, a GradScaler leaves unscaling and skipping to
    the kernel. `foreach` and `capturable` make no difference.
    """

    _rule = AdamWRule()

    def __init__(
        self,
        params: ParamsT,
        lr: float | torch.Tensor = 1e-3,
        betas: tuple[float | torch.Tensor, float | torch.Tensor] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 1e-2,
        amsgrad: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        max_grad_norm: float | None = None,
        device: Device | str | None = None,
    ) -> None:
        defaults = {
            "lr": lr,
            "betas": betas,
            "eps": eps,
            "weight_decay": weight_decay,
            "amsgrad": amsgrad,
            "maximize": maximize,
            "foreach": foreach,
            "capturable": capturable,
            "differentiable": differentiable,
            "fused": fused,
            "decoupled_weight_decay": True,
        }
        super().__init__(params, defaults, max_grad_norm, device)
