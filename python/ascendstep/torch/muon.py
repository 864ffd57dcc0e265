from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import torch
from torch.optim.optimizer import ParamsT

from ascendstep.errors import error_context
from ascendstep.optim._batch import Launch
from ascendstep.optim._muon import MuonRule
from ascendstep.optim._rule import Rule, Slot
from ascendstep.runtime.device import Device
from ascendstep.torch.optimizer import FusedOptimizer, Group
from ascendstep.torch.owners import Owners, check_lendable, sharing_group
from ascendstep.torch.partition import TorchBatch

Triple = tuple[float, float, float]


class Muon(FusedOptimizer):
    """`torch.optim.Muon`, with float32 momentum and master weights. `golden.muon_update` has the equations.

    Each group may have its own options. Beyond PyTorch's:

    use_muon: False gives a group AdamW, with its `lr`, `weight_decay`, `eps` and `betas`. "auto" does so for its
        vectors and scalars only.
    ns_coefficients: May be a triple for each step. The last serves all further steps.
    stacked: The last two dimensions make each matrix, as in a stack of experts. Otherwise a tensor is one matrix, of
        its first dimension by the rest. A parameter of three dimensions needs True or False.
    share_matrices: A process group whose ranks hold the same parameters and gradients, as under
        DistributedDataParallel. Each matrix then has one owner, as it has anyway under FSDP2.

    The others are as in `AdamW`.
    """

    _rule = MuonRule()

    def __init__(
        self,
        params: ParamsT,
        lr: float | torch.Tensor = 1e-3,
        weight_decay: float = 0.1,
        momentum: float = 0.95,
        nesterov: bool = True,
        ns_coefficients: Triple | Sequence[Triple] = (3.4445, -4.7750, 2.0315),
        eps: float = 1e-7,
        ns_steps: int = 5,
        adjust_lr_fn: Literal["original", "match_rms_adamw"] | None = None,
        *,
        use_muon: bool | Literal["auto"] = True,
        stacked: bool | None = None,
        maximize: bool = False,
        max_grad_norm: float | None = None,
        share_matrices: torch.distributed.ProcessGroup | Literal[False] = False,
        process_group: torch.distributed.ProcessGroup | None = None,
        device: Device | str | None = None,
    ) -> None:
        with error_context("Muon"):
            self._sharing_group = sharing_group("share_matrices", share_matrices, process_group)
        defaults = {
            "lr": lr,
            "weight_decay": weight_decay,
            "momentum": momentum,
            "nesterov": nesterov,
            "ns_coefficients": ns_coefficients,
            "eps": eps,
            "ns_steps": ns_steps,
            "adjust_lr_fn": adjust_lr_fn,
            "use_muon": use_muon,
            "stacked": stacked,
            "maximize": maximize,
        }
        super().__init__(params, defaults, max_grad_norm, device, process_group)

    def __getstate__(self) -> dict[str, Any]:
        # A process group cannot be copied.
        return {**super().__getstate__(), "_sharing_group": None}

    def _forget_plans(self) -> None:
        super()._forget_plans()
        self._owners = Owners()

    def _layout(self, group: Group, param: torch.Tensor) -> Mapping[str, Slot]:
        layout = super()._layout(group, param)
        if "momentum_buffer" in layout:
            check_lendable(param)
        return layout

    def _take_step(self, batches: Sequence[TorchBatch], after_norm: Sequence[Launch], rule: Rule | None = None) -> None:
        lend = self._owners.lender(self.state, None if self._partitioned else self._sharing_group)
        super()._take_step(batches, after_norm, MuonRule(lend))
