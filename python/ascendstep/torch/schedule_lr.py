"""Our schedules as a PyTorch scheduler."""

from __future__ import annotations

import math
import numbers
from collections.abc import Mapping, Sequence
from typing import Any

import torch

from ascendstep.errors import ArgumentError
from ascendstep.schedules import Schedule

_STATE_VERSION = 1


class ScheduleLR(torch.optim.lr_scheduler.LRScheduler):
    """Sets the learning rate to a schedule's value. `schedule` is one for all parameter groups, or one for each.

    Each `step()` moves on by one. The scheduler counts those calls both as iterations and as epochs, so call it after
    every batch for a schedule by iteration, and after every epoch for one by epoch. With `steps_per_epoch`, call it
    after every batch for either kind: the epoch is then the number of calls divided by that.
    """

    def __init__(
        self,
        optimizer: torch.optim.Optimizer,
        schedule: Schedule | Sequence[Schedule],
        steps_per_epoch: int | None = None,
        last_epoch: int = -1,
    ) -> None:
        if not all(isinstance(one, Schedule) for one in (schedule if isinstance(schedule, Sequence) else [schedule])):
            raise ArgumentError(f"ScheduleLR: schedule is {schedule!r}, but must be a Schedule or a sequence of them")
        if steps_per_epoch is not None and not _is_count(steps_per_epoch, 1):
            raise ArgumentError(f"ScheduleLR: steps_per_epoch is {steps_per_epoch!r}, but must be 1 or more")
        self.schedule = schedule
        self.steps_per_epoch = steps_per_epoch
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float | torch.Tensor]:
        return list(self._rates_at(self.last_epoch))

    def state_dict(self) -> dict[str, Any]:
        """Only the position: like the optimizer, the schedule is for the program to make again."""
        return {"version": _STATE_VERSION, "last_epoch": self.last_epoch}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Goes to the saved position, and sets the optimizer's rates for it."""
        version, position = state_dict.get("version"), state_dict.get("last_epoch")
        if version != _STATE_VERSION:
            raise ArgumentError(f"ScheduleLR: the state has version {version!r}, but must have {_STATE_VERSION}")
        if not _is_count(position, 0):
            raise ArgumentError(f"ScheduleLR: the state's last_epoch is {position!r}, but must be 0 or more")
        rates = self._rates_at(state_dict["last_epoch"])
        self.last_epoch, self._last_lr = state_dict["last_epoch"], list(rates)
        for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
            if isinstance(group["lr"], torch.Tensor):
                group["lr"].fill_(rate)
            else:
                group["lr"] = rate

    def _rates_at(self, steps: int) -> list[float]:
        groups = len(self.optimizer.param_groups)
        schedules = [self.schedule] * groups if isinstance(self.schedule, Schedule) else self.schedule
        if len(schedules) != groups:
            raise ArgumentError(f"ScheduleLR: there are {len(schedules)} schedules for {groups} parameter groups")
        rates = [float(schedule.value_at(steps, steps // (self.steps_per_epoch or 1))) for schedule in schedules]
        for rate in rates:
            if not 0 <= rate < math.inf:
                raise ArgumentError(f"ScheduleLR: the rate at step {steps} is {rate}, but must be finite and 0 or more")
        return rates


def _is_count(value: object, least: int) -> bool:
    return isinstance(value, numbers.Integral) and int(value) >= least
