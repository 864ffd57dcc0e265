from __future__ import annotations

from collections.abc import Mapping, Sequence

import torch
from torch.optim.optimizer import ParamsT

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.arguments import as_list
from ascendstep.runtime.device import Device
from ascendstep.spec import specs
from ascendstep.torch.batch import Batch, Launch
from ascendstep.torch.optimizer import FusedOptimizer, Group
from ascendstep.torch.options import check_number
from ascendstep.torch.state import MASTER, Slot

_STATE = {"step": Slot(()), "exp_avg": Slot(), "exp_avg_sq": Slot()}
_AMSGRAD_STATE = {**_STATE, "max_exp_avg_sq": Slot(optional=True)}


class AdamW(FusedOptimizer):
    """`torch.optim.AdamW`, with float32 state and master weights. `golden.multi_adam_w` has the equations.

    `max_grad_norm` clips by the norm of all gradients, and skips a step in which one is not finite. `device` runs the
    step of CPU tensors elsewhere, such as on `sim`. With `fused=True`, a GradScaler leaves unscaling and skipping to
    the kernel. `foreach` and `capturable` make no difference.
    """

    _required_options = ("betas", "eps", "amsgrad")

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

    def _check_group(self, group: Group) -> None:
        if len(betas := as_list("betas", group["betas"])) != 2:
            raise ArgumentError(f"betas has {len(betas)} items, but must have 2", PARAM_INVALID)
        for index, beta in enumerate(betas):
            check_number(f"betas[{index}]", beta, below=1)
        check_number("eps", group["eps"])
        check_number("weight_decay", group["weight_decay"])
        if not group["decoupled_weight_decay"] and group["weight_decay"] != 0:
            raise ArgumentError("decoupled_weight_decay is False, as for Adam, but AdamW's is decoupled", PARAM_INVALID)

    def _state_layout(self, group: Group, param: torch.Tensor) -> Mapping[str, Slot]:
        return _AMSGRAD_STATE if group["amsgrad"] else _STATE

    def _prepare(self, batches: Sequence[Batch]) -> list[Launch]:
        return list(map(_prepare_batch, batches))


def _prepare_batch(batch: Batch) -> Launch:
    group, state = batch.group, batch.state
    values = {
        "weights": batch.weights,
        "grads": batch.grads,
        "exp_avgs": state["exp_avg"],
        "exp_avg_sqs": state["exp_avg_sq"],
        "steps": state["step"],
        "max_exp_avg_sqs": state.get("max_exp_avg_sq"),
        "masters": state.get(MASTER),
        "lr": batch.lr,
        "beta1": float(group["betas"][0]),
        "beta2": float(group["betas"][1]),
        **{option: float(group[option]) for option in ("eps", "weight_decay")},
        **{option: bool(group[option]) for option in ("amsgrad", "maximize")},
        **batch.controls,
    }
    return batch.prepare(specs()["multi_adam_w"], values)
