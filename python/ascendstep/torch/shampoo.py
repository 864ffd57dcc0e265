from __future__ import annotations

import dataclasses
import functools
import itertools
import math
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, cast

import torch
from torch.optim.optimizer import ParamsT

from ascendstep.errors import PARAM_INVALID, ArgumentError, error_context
from ascendstep.ops.multi_norm import norm_of
from ascendstep.optim import Fallback, StepReport
from ascendstep.optim._launcher import Launcher
from ascendstep.optim._settings import Graft, Settings, defaults_for
from ascendstep.optim._sides import SIDES, fallbacks_in, state_shapes
from ascendstep.optim._stages import Member, Stages, largest_norm
from ascendstep.runtime.device import Device
from ascendstep.torch.batch import Batch, BatchPlan, Launch
from ascendstep.torch.optimizer import FusedOptimizer, Group
from ascendstep.torch.options import check_number
from ascendstep.torch.root_sharing import RootSharing
from ascendstep.torch.sharding import is_dtensor
from ascendstep.torch.state import MASTER, Slot

_SETTINGS = tuple(field.name for field in dataclasses.fields(Settings))
# As in torch.nn.utils.clip_grad_norm_.
_CLIP_EPS = 1e-6
# Plain Shampoo's steps shrink by themselves, and so must start far longer than Adam's.
_PLAIN_RATE = 0.1


class Shampoo(FusedOptimizer):
    """`ascendstep.optim.Shampoo`, which explains the options, as a PyTorch optimizer. Each group may have its own.

    `lr` is 0.1 by default, or 1e-3 with `graft` or `statistics_decay`. A step is skipped if a gradient is not finite.
    `last_step` says what the last one did.

    `share_roots` names a process group whose ranks hold the same parameters and gradients, as under
    DistributedDataParallel. They divide the roots' work, so all must step together. Sharded parameters are refused.
    """

    _always_takes_norm = True
    _needs_whole_parameters = True
    _required_options = ("diagonal_threshold", "update_preconditioner_every")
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
        device: Device | str | None = None,
    ) -> None:
        if share_roots is not False and not isinstance(share_roots, torch.distributed.ProcessGroup):
            raise ArgumentError(
                f"Shampoo: share_roots is {share_roots!r}, but must be False or a process group, "
                "such as a DistributedDataParallel's process_group",
                PARAM_INVALID,
            )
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
        self._share_roots = share_roots
        self._left_to_default = [name for name in ("lr", "eps", "diagonal_threshold") if defaults[name] is None]
        super().__init__(params, defaults | self._defaults_for(defaults), max_grad_norm, device)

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
        group = self.param_groups[-1]
        try:
            with error_context("Shampoo"):
                for param in group["params"]:
                    self._state_layout(group, param)
        except ArgumentError:
            self.param_groups.pop()
            raise

    def state_dict(self) -> dict[str, Any]:
        self._follow_options()
        return super().state_dict()

    def __getstate__(self) -> dict[str, Any]:
        self._follow_options()
        # A process group cannot be copied.
        return {**super().__getstate__(), "_share_roots": False, "_left_to_default": self._left_to_default}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self._followed = dict(enumerate(map(_settings_of, self.param_groups)))

    def _forget_plans(self) -> None:
        super()._forget_plans()
        self._stages: weakref.WeakKeyDictionary[BatchPlan, Stages] = weakref.WeakKeyDictionary()
        self._followed = {}
        self._calls = 0
        # No roots of a batch are due before this call of `step`.
        self._first_call_due: weakref.WeakKeyDictionary[BatchPlan, int] = weakref.WeakKeyDictionary()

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
        self._refuse_outdated_rates()
        # Under ZeroRedundancyOptimizer all ranks must decide alike, whichever groups they have parameters of.
        loosest = max(math.inf if g["max_grad_norm"] is None else float(g["max_grad_norm"]) for g in self.param_groups)
        shares = isinstance(self._share_roots, torch.distributed.ProcessGroup) and not self._partitioned
        sharing = RootSharing(cast(torch.distributed.ProcessGroup, self._share_roots)) if shares else None
        before: list[Launch] = []
        after: list[Launch] = []
        parts = []
        for batch in batches:
            part, settings = self._part_of(batch), _settings_of(batch.group)
            stages, members = part.stages, part.members
            decay = self._scalar(batch, "statistics_decay", settings.statistics_decay)
            controls = {
                **batch.controls,
                "graft_beta2": self._scalar(batch, "graft_beta2", settings.graft_beta2),
                "statistics_decay": decay,
                "maximize": bool(batch.group["maximize"]),
                "norm_eps": _CLIP_EPS,
                "largest_norm": largest_norm(loosest),
            }
            sides = stages.sides(members)
            before += stages.prepare(settings, members, controls)
            before += stages.statistics(settings, members, decay)
            before += stages.roots(settings, sharing.deal(sides, stages.never_due) if sharing else sides)
            after += stages.update(settings, members)
            parts += [part] if members else []
        if sharing:
            before.append(lambda: sharing.exchange(self._flags_that_are_due(parts)))
        return [self._follow_options, *before, *after, functools.partial(self._keep_report, parts)]

    def _scalar(self, batch: Batch, name: str, value: Any) -> torch.Tensor:
        index = next(index for index, group in enumerate(self.param_groups) if group is batch.group)
        return self._controls.scalar((name, index), batch.plan.place, value)

    def _part_of(self, batch: Batch) -> _Part:
        if batch.plan not in self._stages:
            place = batch.plan.place
            self._stages[batch.plan] = Stages(
                Launcher(batch.device),
                len(batch.weights),
                lambda count: torch.zeros(count, 1, dtype=torch.float32, device=place).unbind(),
            )
        momentum, decay = (self._scalar(batch, name, batch.group[name]) for name in ("momentum", "weight_decay"))
        states = [dict(zip(batch.state, slots, strict=True)) for slots in zip(*batch.state.values(), strict=True)]
        members = [
            Member(weight, grad, state, state["step"], batch.lr, momentum, decay)
            for weight, grad, state in zip(batch.weights, batch.grads, states, strict=True)
            if weight.numel()
        ]
        return _Part(batch, self._stages[batch.plan], members)

    def _keep_report(self, parts: Sequence[_Part]) -> None:
        """Keeps the small tensors that make up the report, and none of the gradients."""
        if not parts:
            self._read_report = functools.partial(StepReport, applied=True, grad_norm=0.0, refreshed=False)
            return
        controls, due = parts[0].batch.controls, [part.stages.due(part.members) for part in parts]
        self._read_report = functools.partial(
            _report, controls["sums"], controls["grad_scale"], parts[0].stages.skip, due
        )

    def _flags_that_are_due(self, parts: Sequence[_Part]) -> list[torch.Tensor]:
        """The host waits only if a refresh may have come. It can tell, as a count grows by at most one in a call."""
        self._calls += 1
        flags: list[torch.Tensor] = []
        for part in parts:
            if self._calls < self._first_call_due.get(part.batch.plan, 0):
                continue
            settings = _settings_of(part.batch.group)
            counts = torch.stack([member.steps for member in part.members]).tolist()
            soonest = min(settings.next_refresh(count) - count for count in counts)
            self._first_call_due[part.batch.plan] = self._calls + soonest
            if not part.stages.skip.item():
                due = part.stages.due(part.members)
                flags += itertools.compress(due, torch.cat(due).tolist())
        return flags

    def _follow_options(self) -> None:
        """Fits the state to options that the caller has changed since the last step."""
        for index, group in enumerate(self.param_groups):
            new = _settings_of(group)
            old = self._followed.setdefault(index, new)
            if new == old:
                continue
            for param in dict.fromkeys(group["params"]):
                if state := self.state.get(param):
                    _convert(state, old, new)
            self._followed[index] = new
            self._first_call_due.clear()


@dataclasses.dataclass
class _Part:
    """One batch's part of a step."""

    batch: Batch
    stages: Stages
    members: list[Member]


def _settings_of(group: Group) -> Settings:
    return Settings(**{name: group[name] for name in _SETTINGS})


def _report(
    sums: torch.Tensor, grad_scale: torch.Tensor | None, skip: torch.Tensor, due: Sequence[list[torch.Tensor]]
) -> StepReport:
    applied = not skip.item()
    norm = norm_of(sums) * (1.0 if grad_scale is None else grad_scale.reciprocal().item())
    return StepReport(applied, norm, refreshed=applied and any(torch.cat(flags).any() for flags in due))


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
