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

    With one schedule, the group with the highest initial rate gets its value, and the others keep their ratio to it.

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
        if steps_per_epoch is not None and not (isinstance(steps_per_epoch, numbers.Integral) and steps_per_epoch > 0):
            raise ArgumentError(f"ScheduleLR: steps_per_epoch is {steps_per_epoch!r}, but must be 1 or more")
        self.schedule = schedule
        self.steps_per_epoch = steps_per_epoch
        super().__init__(optimizer, last_epoch)

    def __setstate__(self, state: dict[str, Any]) -> None:
        # The first release's pickles have no `_groups`.
        self.__dict__.update({"_groups": state["optimizer"].param_groups, **state})

    def get_lr(self) -> list[float | torch.Tensor]:
        # Loading an optimizer replaces this list, which is how `load_state_dict` can tell.
        self._groups = self.optimizer.param_groups
        return list(self._rates_at(self.last_epoch))

    def state_dict(self) -> dict[str, Any]:
        """Only the position: like the optimizer, the schedule is for the program to make again."""
        return {"version": _STATE_VERSION, "last_epoch": self.last_epoch}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Goes to the saved position, and sets the optimizer's rates for it, unless the optimizer was just loaded.

        A loaded optimizer has the right rates already, and another scheduler may have been the one that set them.
        """
        version, position = state_dict.get("version"), state_dict.get("last_epoch")
        if version != _STATE_VERSION:
            raise ArgumentError(f"ScheduleLR: the state has version {version!r}, but must have {_STATE_VERSION}")
        if not isinstance(position, numbers.Integral):
            raise ArgumentError(f"ScheduleLR: the state's last_epoch is {position!r}, but must be a whole number")
        rates = self._rates_at(state_dict["last_epoch"])
        self.last_epoch, self._last_lr = state_dict["last_epoch"], list(rates)
        # In `SequentialLR`, a scheduler whose turn has not come has a negative position.
        if self.last_epoch < 0 or self.optimizer.param_groups is not self._groups:
            return
        for group, rate in zip(self.optimizer.param_groups, rates, strict=True):
            if isinstance(group["lr"], torch.Tensor):
                group["lr"].fill_(rate)
            else:
                group["lr"] = rate

    def _rates_at(self, steps: int) -> list[float]:
        steps, groups = max(steps, 0), len(self.optimizer.param_groups)
        schedules = [self.schedule] * groups if isinstance(self.schedule, Schedule) else self.schedule
        if len(schedules) != groups:
            raise ArgumentError(f"ScheduleLR: there are {len(schedules)} schedules for {groups} parameter groups")
        rates = [float(schedule.value_at(steps, steps // (self.steps_per_epoch or 1))) for schedule in schedules]
        for rate in rates:
            if not 0 <= rate < math.inf:
                raise ArgumentError(f"ScheduleLR: the rate at step {steps} is {rate}, but must be finite and 0 or more")
        if isinstance(self.schedule, Schedule):
            return [rate * ratio for rate, ratio in zip(rates, self._ratios(), strict=True)]
        return rates

    def _ratios(self) -> list[float]:
        """Returns each group's initial rate as a share of the highest."""
        groups = self.optimizer.param_groups
        for added in (group for group in groups if "initial_lr" not in group):
            # A rate that was copied from another group is the schedule's, and says nothing about initial rates.
            rate = float(added["lr"])
            level = (group["initial_lr"] for group in groups if "initial_lr" in group and 0 < rate == group["lr"])
            added["initial_lr"] = float(next(level, rate))
        initial = [float(group["initial_lr"]) for group in groups]
        highest = max(initial)
        return [1.0 if rate == highest else rate / highest for rate in initial]
