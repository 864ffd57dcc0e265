"""The schedules that are made of pieces."""

from __future__ import annotations

import bisect
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import cast

from ascendstep.errors import ArgumentError
from ascendstep.schedules._base import CheckedSchedule, Schedule, ScheduleType, scaled_power

MAX_NESTED_RAMPS = 32


class _SortedValues(Mapping[int, float]):
    """A read-only mapping that, unlike `MappingProxyType`, can be hashed and pickled."""

    def __init__(self, values: Mapping[int, float]) -> None:
        self._values = dict(sorted(values.items()))
        self._positions = tuple(self._values)

    def at_or_before(self, position: int) -> float:
        return self._values[self._positions[bisect.bisect_right(self._positions, position) - 1]]

    def __getitem__(self, position: int) -> float:
        return self._values[position]

    def __iter__(self) -> Iterator[int]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __hash__(self) -> int:
        return hash(tuple(self._values.items()))

    def __repr__(self) -> str:
        return repr(self._values)


@dataclass(frozen=True)
class MapSchedule(CheckedSchedule):
    """The value at the largest key that is not above the position. `values` needs the key 0."""

    values: Mapping[int, float]
    schedule_type: ScheduleType | str = ScheduleType.ITERATION

    def __post_init__(self) -> None:
        if not isinstance(self.values, Mapping):
            self._refuse("values", self.values, "a mapping from positions to numbers")
        values = {
            self._whole("a key of values", key, minimum=0): self._real(f"values[{key}]", value)
            for key, value in self.values.items()
        }
        if 0 not in values:
            self._refuse("values", values, "a mapping that has the key 0")
        self._set("values", _SortedValues(values))
        self._check_type(self.schedule_type)

    def value_at(self, iteration: int, epoch: int = 0) -> float:
        return cast(_SortedValues, self.values).at_or_before(self._position(iteration, epoch, self.schedule_type))

    class Builder:
        """`MapSchedule.Builder("epoch").add(0, 0.1).add(30, 0.01).build()`, as in DL4J."""

        def __init__(self, schedule_type: ScheduleType | str = ScheduleType.ITERATION) -> None:
            self._schedule_type = schedule_type
            self._values: dict[int, float] = {}

        def add(self, position: int, value: float) -> MapSchedule.Builder:
            self._values[position] = value
            return self

        def build(self) -> MapSchedule:
            return MapSchedule(self._values, self._schedule_type)


@dataclass(frozen=True, init=False)
class CycleSchedule(CheckedSchedule):
    """Smith's one-cycle policy (arXiv 1803.09820), repeated every `cycle_length` positions.

    The rate climbs linearly from `initial_learning_rate` to `max_learning_rate`, and descends again. In the last
    `annealing_length` positions it starts at the initial rate, and is multiplied by `annealing_decay` at each.
    By default the initial rate is a tenth of the maximum, and annealing takes a tenth of the cycle.

    If climb and descent together have an odd length, the position left over has the initial rate. DL4J spikes there.
    """

    max_learning_rate: float
    cycle_length: int
    initial_learning_rate: float
    annealing_length: int
    annealing_decay: float
    schedule_type: ScheduleType | str

    def __init__(
        self,
        max_learning_rate: float,
        cycle_length: int,
        initial_learning_rate: float | None = None,
        annealing_length: int | None = None,
        annealing_decay: float = 0.1,
        schedule_type: ScheduleType | str = ScheduleType.ITERATION,
    ) -> None:
        self._set("max_learning_rate", self._real("max_learning_rate", max_learning_rate))
        self._set("cycle_length", self._whole("cycle_length", cycle_length, minimum=2))
        if initial_learning_rate is None:
            initial_learning_rate = self.max_learning_rate * 0.1
        if annealing_length is None:
            annealing_length = math.floor(self.cycle_length * 0.1 + 0.5)
        self._set("initial_learning_rate", self._real("initial_learning_rate", initial_learning_rate))
        self._set("annealing_length", self._whole("annealing_length", annealing_length, minimum=0))
        self._set("annealing_decay", annealing_decay)
        self._check_positive("annealing_decay")
        self._check_type(schedule_type)
        if self.initial_learning_rate > self.max_learning_rate:
            allowed = f"at most max_learning_rate, {self.max_learning_rate}"
            self._refuse("initial_learning_rate", initial_learning_rate, allowed)
        if self._climb_length < 1:
            allowed = f"at most {self.cycle_length - 2}, to leave room for a climb and a descent"
            self._refuse("annealing_length", annealing_length, allowed)

    @property
    def _climb_length(self) -> int:
        return (self.cycle_length - self.annealing_length) // 2

    @property
    def _increment(self) -> float:
        return (self.max_learning_rate - self.initial_learning_rate) / self._climb_length

    def value_at(self, iteration: int, epoch: int = 0) -> float:
        position = self._position(iteration, epoch, self.schedule_type) % self.cycle_length
        if position < self._climb_length:
            return self.initial_learning_rate + self._increment * position
        if position < 2 * self._climb_length:
            return self.max_learning_rate - self._increment * (position - self._climb_length)
        annealed = max(0, position - (self.cycle_length - self.annealing_length))
        return scaled_power(self.initial_learning_rate, self.annealing_decay, annealed)


@dataclass(frozen=True)
class RampSchedule(CheckedSchedule):
    """A linear warm-up: base_schedule * min(1, (iteration + 1) / num_iter). The ramp always counts iterations."""

    base_schedule: Schedule
    num_iter: int

    def __post_init__(self) -> None:
        if not isinstance(self.base_schedule, Schedule):
            self._refuse("base_schedule", self.base_schedule, "a Schedule")
        self._check_whole("num_iter", minimum=1)
        # Refused here, so that whatever can be built and written can also be read.
        if self._depth > MAX_NESTED_RAMPS:
            raise ArgumentError(f"RampSchedule: ramps are nested more than {MAX_NESTED_RAMPS} deep")

    @property
    def _depth(self) -> int:
        return 1 + (self.base_schedule._depth if isinstance(self.base_schedule, RampSchedule) else 0)

    def value_at(self, iteration: int, epoch: int = 0) -> float:
        fraction = min(1.0, (self._position(iteration, epoch) + 1) / self.num_iter)
        return fraction * self.base_schedule.value_at(iteration, epoch)
