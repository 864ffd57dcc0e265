"""Learning-rate schedules: pure functions of the iteration or epoch, with Deeplearning4j's formulas and JSON."""

from ascendstep.schedules._base import Schedule, ScheduleType
from ascendstep.schedules._formulas import (
    ExponentialSchedule,
    FixedSchedule,
    InverseSchedule,
    PolySchedule,
    SigmoidSchedule,
    StepSchedule,
)
from ascendstep.schedules._json import from_json
from ascendstep.schedules._piecewise import CycleSchedule, MapSchedule, RampSchedule

__all__ = [
    "CycleSchedule",
    "ExponentialSchedule",
    "FixedSchedule",
    "InverseSchedule",
    "MapSchedule",
    "PolySchedule",
    "RampSchedule",
    "Schedule",
    "ScheduleType",
    "SigmoidSchedule",
    "StepSchedule",
    "from_json",
]
