from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import torch
from torch.optim.optimizer import ParamsT

from ascendstep.optim._adam_w import AdamWRule
from ascendstep.optim._compact import RESIDUAL, compact_slots
from ascendstep.optim._rule import Slot
from ascendstep.runtime.device import Device
from ascendstep.torch.compact import can_be_compact, check_unmixed, compressed, expanded, is_compact, with_master
from ascendstep.torch.optimizer import FusedOptimizer, Group
from ascendstep.torch.state import check_saved

_RESIDUAL_SLOT = {RESIDUAL: Slot(dtype="int8", optional=True)}


class AdamW(FusedOptimizer):
    """`torch.optim.AdamW`, with float32 state and master weights. `golden.multi_adam_w` has the equations.

    `max_grad_norm` clips by the norm of all gradients, and skips a step in which one is not finite. `device` runs the
    step of CPU tensors elsewhere, such as on `sim`. With `fused=True`, a GradScaler leaves unscaling and skipping to
    the kernel. `foreach` and `capturable` make no difference.

    `compact`, which a group may set too, keeps a byte for each moment and one for the master: see docs/compact.md.
    `offload`, likewise, keeps the state of NPU parameters on the host. The ranks of `process_group` hold different
    parameters, as the stages of a pipeline do, and the norm and the skip then span them.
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
        compact: bool = False,
        offload: bool = False,
        process_group: torch.distributed.ProcessGroup | None = None,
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
        # torch.distributed.checkpoint wants every option of a group in a checkpoint, and earlier ones lack this.
        if compact is not False:
            defaults["compact"] = compact
        super().__init__(params, defaults, max_grad_norm, device, process_group, offload)

    def _slots(self, group: Group, param: torch.Tensor) -> Mapping[str, Slot]:
        if group.get("compact") and can_be_compact(param):
            return _compact_layout(param)
        return super()._slots(group, param)

    def _stored_layout(self, state: Any, group: Group, param: torch.Tensor) -> Mapping[str, Slot]:
        if isinstance(state, Mapping) and is_compact(state):
            check_unmixed(state)
            return _compact_layout(param)
        return super()._slots(group, param)

    def _converted(self, state: Any, layout: Mapping[str, Slot], param: torch.Tensor) -> Any:
        if not state or is_compact(state) == is_compact(layout):
            return state
        return expanded(state, layout, param) if is_compact(state) else compressed(state, layout, param)

    def _convert_in_place(self, group: Group, param: torch.Tensor, name: str) -> None:
        state, layout = self.state[param], self._layout(group, param)
        if is_compact(state) != is_compact(layout):
            check_saved(state, self._stored_layout(state, group, param), param, name)
            state = self.state[param] = self._converted(state, layout, param)
        if RESIDUAL in state and RESIDUAL not in layout:
            check_saved({RESIDUAL: state[RESIDUAL]}, _RESIDUAL_SLOT, param, name)
            self.state[param] = with_master(state, layout, param)


def _compact_layout(param: torch.Tensor) -> Mapping[str, Slot]:
    slots = compact_slots(tuple(param.shape))
    return slots if param.dtype == torch.float32 else {**slots, **_RESIDUAL_SLOT}
