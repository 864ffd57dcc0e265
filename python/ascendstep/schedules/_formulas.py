"""The schedules that are one formula of the position i: the iteration or the epoch, as `schedule_type` says."""

from __future__ import annotations

import math
from dataclasses import dataclass

from ascendstep.schedules._base import CheckedSchedule, ScheduleType, scaled_power


@dataclass(frozen=True)
class FixedSchedule(CheckedSchedule):
    """Always `value`."""

    value: float

    def __post_init__(self) -> None:
        self._check_reals("value")

    def value_at(self, iteration: int, epoch: int = 0) -> float:
        self._position(iteration, epoch)
        return self.value


@dataclass(frozen=True)
class ExponentialSchedule(CheckedSchedule):
    """initial_value * gamma^i."""

    initial_value: float
    gamma: float
    schedule_type: ScheduleType | str = ScheduleType.ITERATION

    def __post_init__(self) -> None:
        self._check_reals("initial_value")
        self._check_positive("gamma")
        self._check_type(self.schedule_type)

    def value_at(self, iteration: int, epoch: int = 0) -> float:
        return scaled_power(self.initial_value, self.gamma, self._position(iteration, epoch, self.schedule_type))


@dataclass(frozen=True)
class InverseSchedule(CheckedSchedule):
    """initial_value / (1 + gamma * i)^power."""

    initial_value: float
    gamma: float
    power: float
    schedule_type: ScheduleType | str = ScheduleType.ITERATION

    def __post_init__(self) -> None:
        self._check_reals("initial_value", "gamma", "power")
        if self.gamma < 0:
            self._refuse("gamma", self.gamma, "0 or more")
        self._check_type(self.schedule_type)

    def value_at(self, iteration: int, epoch: int = 0) -> float:
        i = self._position(iteration, epoch, self.schedule_type)
        return scaled_power(self.initial_value, 1 + self.gamma * i, -self.power)


@dataclass(frozen=True)
class PolySchedule(CheckedSchedule):
    """initial_value * (1 + i / max_iter)^-power, and 0 from i = max_iter.

    This is the formula that DL4J documents. Its code has +power, so the sign is flipped in JSON.
    """

    initial_value: float
    power: float
    max_iter: int
    schedule_type: ScheduleType | str = ScheduleType.ITERATION

    def __post_init__(self) -> None:
        self._check_reals("initial_value", "power")
        self._check_whole("max_iter", minimum=1)
        self._check_type(self.schedule_type)

    def value_at(self, iteration: int, epoch: int = 0) -> float:
        i = self._position(iteration, epoch, self.schedule_type)
        return 0.0 if i >= self.max_iter else scaled_power(self.initial_value, 1 + i / self.max_iter, -self.power)


@dataclass(frozen=True)
class SigmoidSchedule(CheckedSchedule):
    """initial_value / (1 + exp(-gamma * (i - step_size))). It rises for a positive gamma, and decays for a negative."""

    initial_value: float
    gamma: float
    step_size: int
    schedule_type: ScheduleType | str = ScheduleType.ITERATION

    def __post_init__(self) -> None:
        self._check_reals("initial_value", "gamma")
        self._check_whole("step_size", minimum=0)
        self._check_type(self.schedule_type)

    def value_at(self, iteration: int, epoch: int = 0) -> float:
        i = self._position(iteration, epoch, self.schedule_type)
        try:
            return self.initial_value / (1 + math.exp(-self.gamma * (i - self.step_size)))
        except OverflowError:
            return 0.0


@dataclass(frozen=True)
class StepSchedule(CheckedSchedule):
    """initial_value * gamma^floor(i / step). `step` may be fractional."""

    initial_value: float
    gamma: float
    step: float
    schedule_type: ScheduleType | str = ScheduleType.ITERATION

    def __post_init__(self) -> None:
        self._check_reals("initial_value")
        self._check_positive("gamma", "step")
        self._check_type(self.schedule_type)

    def value_at(self, iteration: int, epoch: int = 0) -> float:
        # Not i // step, which is exact: 1 // 0.1 is 9, where DL4J has floor(1 / 0.1) = 10.
        _, drops = math.modf(self._position(iteration, epoch, self.schedule_type) / self.step)
        return scaled_power(self.initial_value, self.gamma, drops)
