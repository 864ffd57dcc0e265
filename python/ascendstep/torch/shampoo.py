from __future__ import annotations

import functools
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal

import torch
from torch.optim.optimizer import ParamsT

from ascendstep.errors import PARAM_INVALID, ArgumentError, error_context
from ascendstep.optim import Fallback, StepReport
from ascendstep.optim._batch import MASTER, Launch
from ascendstep.optim._rule import Rule, Slot
from ascendstep.optim._settings import Graft, Settings, defaults_for, settings_in
from ascendstep.optim._shampoo import read_report
from ascendstep.optim._sides import SIDES, fallbacks_in
from ascendstep.optim._stages import ShampooRule, due_flags, skip_flag
from ascendstep.runtime.device import Device
from ascendstep.torch.optimizer import FusedOptimizer, Group
from ascendstep.torch.owners import Owners, check_lendable, sharing_group
from ascendstep.torch.partition import TorchBatch
from ascendstep.torch.root_sharing import RootSharing

# As in torch.nn.utils.clip_grad_norm_.
_CLIP_EPS = 1e-6
# Plain Shampoo's steps shrink by themselves, and so must start far longer than Adam's.
_PLAIN_RATE = 0.1


class Shampoo(FusedOptimizer):
    """`ascendstep.optim.Shampoo`, which explains the options, as a PyTorch optimizer. Each group may have its own.

    `lr` is 0.1 by default, or 1e-3 with `graft` or `statistics_decay`. A step is skipped if a gradient is not finite.
    `last_step` says what the last one did.

    `share_roots` names a process group whose ranks hold the same parameters and gradients, as under
    DistributedDataParallel. They divide the roots' work, so all must step together.
    Under FSDP2 each matrix has one owner rank without it.
    `process_group` is the opposite, as for `AdamW`: its ranks hold different parameters, and share the norm.
    """

    _rule = ShampooRule()
    # The options that the caller left out. Their defaults depend on each group's other options.
    _left_to_default: Sequence[str] = ()
    _read_report: Callable[[], StepReport] | None = None
    # The settings under which each group's state was made, by the group's position.
    _followed: dict[int, Settings]

    def __init__(
        self,
        params: ParamsT,
        lr: float | torch.Tensor | None = None,
        momentum: float = 0.0,
        eps: float | None = None,
        weight_decay: float = 0.0,
        *,
        diagonal_threshold: int | None = None,
        update_preconditioner_every: int = 100,
        initial_refreshes: int = 100,
        block_size: int | None = None,
        graft: Graft | None = None,
        graft_beta2: float = 0.999,
        graft_eps: float = 1e-8,
        statistics_decay: float = 1.0,
        maximize: bool = False,
        max_grad_norm: float | None = None,
        share_roots: torch.distributed.ProcessGroup | Literal[False] = False,
        process_group: torch.distributed.ProcessGroup | None = None,
        device: Device | str | None = None,
    ) -> None:
        with error_context("Shampoo"):
            self._share_roots = sharing_group("share_roots", share_roots, process_group)
        defaults: Group = {
            "lr": lr,
            "momentum": momentum,
            "eps": eps,
            "weight_decay": weight_decay,
            "diagonal_threshold": diagonal_threshold,
            "update_preconditioner_every": update_preconditioner_every,
            "initial_refreshes": initial_refreshes,
            "block_size": block_size,
            "graft": graft,
            "graft_beta2": graft_beta2,
            "graft_eps": graft_eps,
            "statistics_decay": statistics_decay,
            "maximize": maximize,
        }
        self._left_to_default = [name for name in ("lr", "eps", "diagonal_threshold") if defaults[name] is None]
        super().__init__(params, defaults | self._defaults_for(defaults), max_grad_norm, device, process_group)

    @property
    def last_step(self) -> StepReport | None:
        """What the last step did. Reading it waits for the device."""
        if self._skipped_by_scaler:
            return StepReport(applied=False, grad_norm=math.inf, refreshed=False)
        return None if self._read_report is None else self._read_report()

    def fallbacks(self) -> list[Fallback]:
        """The matrices whose last refresh needed a ridge, or kept the old root. Parameters count across the groups."""
        params = [param for group in self.param_groups for param in group["params"]]
        return [
            fallback
            for index, param in enumerate(params)
            if self.state.get(param)
            for side in SIDES
            for fallback in fallbacks_in(index, side, self.state[param][f"{side}_ridge"].tolist())
        ]

    def add_param_group(self, param_group: Group) -> None:
        if isinstance(param_group, dict):
            for name, value in self._defaults_for(self.defaults | param_group).items():
                param_group.setdefault(name, value)
        super().add_param_group(param_group)

    def state_dict(self) -> dict[str, Any]:
        self._follow_options()
        return super().state_dict()

    def __getstate__(self) -> dict[str, Any]:
        self._follow_options()
        # A process group cannot be copied.
        return {**super().__getstate__(), "_share_roots": None, "_left_to_default": self._left_to_default}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._followed = dict(enumerate(map(settings_in, self.param_groups)))

    def _forget_plans(self) -> None:
        super()._forget_plans()
        self._followed = {}
        self._sharing = RootSharing(self._share_roots) if self._share_roots else None
        self._owners = Owners()

    def _defaults_for(self, group: Group) -> Group:
        with error_context("Shampoo"):
            defaults = defaults_for(group["graft"], group["block_size"])
        defaults["lr"] = _PLAIN_RATE if group["graft"] is None and group["statistics_decay"] == 1 else 1e-3
        return {name: defaults[name] for name in self._left_to_default}

    def _refuse_outdated_rates(self) -> None:
        """Plain Shampoo's default rate would make steps far too long once `graft` or `statistics_decay` is on."""
        for index, old in self._followed.items():
            group = self.param_groups[index]
            rate = group.get("initial_lr", group["lr"])
            lowered = self._defaults_for(group).get("lr", _PLAIN_RATE) < _PLAIN_RATE
            was_plain = old.graft is None and old.statistics_decay == 1
            if lowered and was_plain and isinstance(rate, float) and rate == _PLAIN_RATE:
                raise ArgumentError(
                    f"group {index} has turned on graft or statistics_decay, for which its default lr of {rate} is "
                    "far too high. Give the group its own lr, and its scheduler too",
                    PARAM_INVALID,
                )

    def _layout(self, group: Group, param: torch.Tensor) -> Mapping[str, Slot]:
        check_lendable(param, rows_only=True)
        return super()._layout(group, param)

    def _take_step(self, batches: Sequence[TorchBatch], after_norm: Sequence[Launch], rule: Rule | None = None) -> None:
        self._refuse_outdated_rates()
        loosest = max(math.inf if g["max_grad_norm"] is None else float(g["max_grad_norm"]) for g in self.param_groups)
        deal = self._sharing.deal if self._sharing and not self._partitioned else None
        starts: list[Launch] = [*after_norm, self._follow_options, functools.partial(self._keep_report, batches)]
        lend = self._owners.lender(self.state, None)
        super()._take_step(batches, starts, ShampooRule(_CLIP_EPS, loosest, deal, lend))

    def _keep_report(self, batches: Sequence[TorchBatch]) -> None:
        """Keeps the small tensors that make up the report, and none of the gradients."""
        if not batches:
            self._read_report = functools.partial(StepReport, applied=True, grad_norm=0.0, refreshed=False)
            return
        controls, due = batches[0].controls, list(map(due_flags, batches))
        self._read_report = functools.partial(
            read_report, controls["sums"], skip_flag(batches[0]), due, controls["grad_scale"]
        )

    def _follow_options(self) -> None:
        """Fits the state to options that the caller has changed since the last step."""
        for index, group in enumerate(self.param_groups):
            new = settings_in(group)
            old = self._followed.setdefault(index, new)
            if new == old:
                continue
            for param in dict.fromkeys(group["params"]):
                if state := self.state.get(param):
                    _convert(state, old, new)
            self._followed[index] = new


def _convert(state: dict[str, torch.Tensor], old: Settings, new: Settings) -> None:
    if new.graft == "adam" and old.graft != "adam":
        # Adam's bias corrections hold only if its moments start together with the count.
        state.setdefault("squares", torch.empty_like(state["smoothed"]))
        for name in state.keys() - {MASTER}:
            state[name].zero_()
    elif new.statistics_decay != old.statistics_decay:
        # The roots see a statistic divided by its total weight, and that quotient must not jump.
        steps = state["step"].clamp(min=1).float()
        factor = _total_weight(new.statistics_decay, steps) / _total_weight(old.statistics_decay, steps)
        for side in SIDES:
            state[side].mul_(factor)


def _total_weight(decay: float, steps: torch.Tensor) -> torch.Tensor:
    """A plain sum is not divided, so its weight is 1."""
    return torch.ones_like(steps) if decay == 1 else (1 - decay**steps) / (1 - decay)
