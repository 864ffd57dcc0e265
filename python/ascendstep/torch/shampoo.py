from __future__ import annotations

import dataclasses
import functools
import math
import weakref
from collections.abc import Mapping, Sequence
from typing import Any

import torch
from torch.optim.optimizer import ParamsT

from ascendstep.errors import PARAM_INVALID, ArgumentError, error_context
from ascendstep.ops.norm import norm_of
from ascendstep.optim import Fallback, StepReport
from ascendstep.optim._launcher import Launcher
from ascendstep.optim._settings import Graft, Settings
from ascendstep.optim._sides import SIDES, fallbacks_in, state_shapes
from ascendstep.optim._stages import LARGEST_NORM, Member, due_sides, plan_roots, plan_statistics, plan_update
from ascendstep.runtime.device import Device
from ascendstep.torch.batch import Batch, BatchPlan, Launch
from ascendstep.torch.optimizer import FusedOptimizer, Group
from ascendstep.torch.options import check_number
from ascendstep.torch.root_sharing import RootSharing, groups_under_ddp
from ascendstep.torch.sharding import is_dtensor
from ascendstep.torch.state import Slot

_SETTINGS = tuple(field.name for field in dataclasses.fields(Settings))
# As in torch.nn.utils.clip_grad_norm_.
_CLIP_EPS = 1e-6


class Shampoo(FusedOptimizer):
    """`ascendstep.optim.Shampoo`, which explains the options, as a PyTorch optimizer. Each group may have its own.

    A step is skipped if a gradient is not finite. `last_step` says what the last one did. Unlike AdamW's, a step makes
    the host wait once, for the gradients' norm.

    Under DistributedDataParallel the ranks divide the roots' work among them, so all must step together.
    `share_roots=False` turns that off, and a process group names ranks that hold the same parameters and gradients by
    other means. Sharded parameters are refused.
    """

    _always_takes_norm = True
    _needs_whole_parameters = True
    _required_options = ("diagonal_threshold", "update_preconditioner_every")
    # By a parameter's id. None until the next refresh has looked.
    _groups_of_params: Mapping[int, Any] | None
    _last_step: StepReport | None = None

    def __init__(
        self,
        params: ParamsT,
        lr: float | torch.Tensor = 1e-3,
        momentum: float = 0.0,
        eps: float = 1e-4,
        weight_decay: float = 0.0,
        *,
        diagonal_threshold: int = 256,
        update_preconditioner_every: int = 100,
        initial_refreshes: int = 100,
        block_size: int | None = None,
        graft: Graft | None = None,
        graft_beta2: float = 0.999,
        graft_eps: float = 1e-8,
        statistics_decay: float = 1.0,
        maximize: bool = False,
        max_grad_norm: float | None = None,
        share_roots: bool | torch.distributed.ProcessGroup = True,
        device: Device | str | None = None,
    ) -> None:
        if not isinstance(share_roots, bool) and not isinstance(share_roots, torch.distributed.ProcessGroup):
            raise ArgumentError(
                f"Shampoo: share_roots is {share_roots!r}, but must be True, False or a process group", PARAM_INVALID
            )
        defaults = {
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
        self._share_roots = share_roots
        super().__init__(params, defaults, max_grad_norm, device)

    @property
    def last_step(self) -> StepReport | None:
        if self._skipped_by_scaler:
            return StepReport(applied=False, grad_norm=math.inf, refreshed=False)
        return self._last_step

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
        super().add_param_group(param_group)
        self._groups_of_params = None
        group = self.param_groups[-1]
        try:
            with error_context("Shampoo"):
                for param in group["params"]:
                    self._state_layout(group, param)
        except ArgumentError:
            self.param_groups.pop()
            raise

    def __getstate__(self) -> dict[str, Any]:
        # A process group cannot be copied.
        return {**super().__getstate__(), "_share_roots": self._share_roots is not False, "_last_step": self.last_step}

    def _forget_plans(self) -> None:
        super()._forget_plans()
        self._launchers: weakref.WeakKeyDictionary[BatchPlan, Launcher] = weakref.WeakKeyDictionary()
        self._groups_of_params = None

    def _check_group(self, group: Group) -> None:
        check_number("momentum", group["momentum"], below=1)
        check_number("weight_decay", group["weight_decay"])
        _settings_of(group)

    def _state_layout(self, group: Group, param: torch.Tensor) -> Mapping[str, Slot]:
        if is_dtensor(param) or getattr(param, "_fsdp_flattened", False):
            raise ArgumentError(
                "a parameter is sharded, as by FSDP, but Shampoo's statistics need whole matrices. "
                "Use DistributedDataParallel, with ZeroRedundancyOptimizer to divide the state",
                PARAM_INVALID,
            )
        shapes = state_shapes(f"a parameter of shape {tuple(param.shape)}", param.shape, _settings_of(group))
        return {"step": Slot((), torch.int64), **{name: Slot(shape) for name, shape in shapes.items()}}

    def _prepare(self, batches: Sequence[Batch]) -> list[Launch]:
        return [functools.partial(self._step_after_norm, batches)]

    def _step_after_norm(self, batches: Sequence[Batch]) -> None:
        if not batches:
            self._last_step = StepReport(applied=True, grad_norm=0.0, refreshed=False)
            return
        controls = batches[0].controls
        unscale = 1.0 if controls["grad_scale"] is None else controls["grad_scale"].reciprocal().item()
        norm = norm_of(controls["sums"]) * unscale
        clips = [min(1.0, batch.controls["max_grad_norm"] / (norm + _CLIP_EPS)) for batch in batches]
        # Under ZeroRedundancyOptimizer all ranks must decide alike, whichever groups they have parameters of.
        loosest = max(math.inf if g["max_grad_norm"] is None else float(g["max_grad_norm"]) for g in self.param_groups)
        overflowed = controls["found_inf"] is not None and controls["found_inf"].item() != 0
        if overflowed or not math.isfinite(norm) or min(norm, loosest) > LARGEST_NORM:
            self._last_step = StepReport(applied=False, grad_norm=norm, refreshed=False)
            return

        # All are planned before any runs, so that a refusal changes nothing.
        before: list[Launch] = []
        after: list[Launch] = []
        sharing, refreshed = RootSharing(self._group_of), False
        for batch, clip in zip(batches, clips, strict=True):
            settings, members = _settings_of(batch.group), _members(batch)
            launcher = self._launchers.setdefault(batch.plan, Launcher(batch.device))
            sides = due_sides(settings, members)
            refreshed |= bool(sides)
            before += plan_statistics(
                launcher, settings, members, unscale * (-clip if batch.group["maximize"] else clip)
            )
            before += plan_roots(launcher, settings, sharing.own(sides))
            after += plan_update(launcher, settings, members)
        for launch in [*before, sharing.exchange, *after]:
            launch()
        for batch in batches:
            torch._foreach_add_(batch.state["step"], 1)
        self._last_step = StepReport(applied=True, grad_norm=norm, refreshed=refreshed)

    def _group_of(self, param: torch.Tensor) -> Any:
        """The process group whose ranks all compute the same roots for it, if any."""
        if self._share_roots is False or self._partitioned:
            return None
        if self._share_roots is not True:
            return self._share_roots
        if self._groups_of_params is None:
            self._groups_of_params = groups_under_ddp()
        return self._groups_of_params.get(id(param))


def _settings_of(group: Group) -> Settings:
    return Settings(**{name: group[name] for name in _SETTINGS})


def _members(batch: Batch) -> list[Member]:
    lr, momentum, decay = (float(batch.group[name]) for name in ("lr", "momentum", "weight_decay"))
    steps = torch.stack(batch.state["step"]).tolist()
    states = [dict(zip(batch.state, slots, strict=True)) for slots in zip(*batch.state.values(), strict=True)]
    return [
        Member(weight, grad, state, step + 1, lr, momentum, decay)
        for weight, grad, state, step in zip(batch.weights, batch.grads, states, steps, strict=True)
        if weight.numel()
    ]
