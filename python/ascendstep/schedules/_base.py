"""The schedule interface, and the argument checks that our schedules share."""

from __future__ import annotations

import enum
import math
import numbers
import reprlib
from abc import ABC, abstractmethod
from typing import NoReturn

from ascendstep.errors import ArgumentError


class ScheduleType(enum.Enum):
    """Which counter a schedule follows."""

    ITERATION = "ITERATION"
    EPOCH = "EPOCH"


class Schedule(ABC):
    """A value that depends on how far training has come. A subclass needs only `value_at`."""

    @abstractmethod
    def value_at(self, iteration: int, epoch: int = 0) -> float:
        """The value at this iteration and epoch. Both count from 0."""

    def to_json(self) -> str:
        """Deeplearning4j's JSON for this schedule, which `from_json` reads back."""
        from ascendstep.schedules._json import to_json  # It imports every schedule, and they import this module.

        return to_json(self)


class CheckedSchedule(Schedule):
    """Base of our schedules, which are frozen dataclasses that check and normalise their fields on construction."""

    def _refuse(self, name: str, value: object, allowed: str) -> NoReturn:
        raise ArgumentError(f"{type(self).__name__}: {name} is {reprlib.repr(value)}, but must be {allowed}")

    def _real(self, name: str, value: object) -> float:
        if isinstance(value, bool) or not isinstance(value, numbers.Real) or not _is_finite(value):
            self._refuse(name, value, "a finite number")
        return float(value)

    def _whole(self, name: str, value: object, minimum: int) -> int:
        if not self._real(name, value).is_integer() or int(value) < minimum:  # type: ignore[call-overload]
            self._refuse(name, value, f"a whole number, {minimum} or more")
        return int(value)  # type: ignore[call-overload, no-any-return]

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)

    def _check_reals(self, *names: str) -> None:
        for name in names:
            self._set(name, self._real(name, getattr(self, name)))

    def _check_positive(self, *names: str) -> None:
        self._check_reals(*names)
        for name in names:
            if getattr(self, name) <= 0:
                self._refuse(name, getattr(self, name), "above 0")

    def _check_whole(self, name: str, minimum: int) -> None:
        self._set(name, self._whole(name, getattr(self, name), minimum))

    def _check_type(self, given: object) -> None:
        kind = ScheduleType.__members__.get(given.upper()) if isinstance(given, str) else given
        if not isinstance(kind, ScheduleType):
            self._refuse("schedule_type", given, "'iteration' or 'epoch'")
        self._set("schedule_type", kind)

    def _position(self, iteration: int, epoch: int, schedule_type: object = ScheduleType.ITERATION) -> int:
        iteration, epoch = self._whole("iteration", iteration, 0), self._whole("epoch", epoch, 0)
        return epoch if schedule_type is ScheduleType.EPOCH else iteration


def _is_finite(value: numbers.Real) -> bool:
    try:
        return math.isfinite(value)
    except OverflowError:
        return False


def scaled_power(scale: float, base: float, exponent: float) -> float:
    """scale * base^exponent, overflowing to infinity as Java does, where Python would raise."""
    try:
        return scale * math.pow(base, exponent)
    except OverflowError:
        return scale * math.inf if scale else 0.0
