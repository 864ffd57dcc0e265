"""The schedules against DL4J's own values and JSON."""

import copy
import dataclasses
import doctest
import json
import math
import pickle
import re

import numpy as np
import pytest

import vectors
from ascendstep import ArgumentError, schedules
from ascendstep.schedules import (
    CycleSchedule,
    ExponentialSchedule,
    FixedSchedule,
    MapSchedule,
    PolySchedule,
    RampSchedule,
    Schedule,
    ScheduleType,
    StepSchedule,
    from_json,
)

CASES = vectors.document("schedules")["cases"]
SENSIBLE = [case for case in CASES if not case["degenerate"]]
DEGENERATE = [case for case in CASES if case["degenerate"]]
FIXED = '{"@class": "org.nd4j.linalg.schedule.FixedSchedule", "value": %s}'
RAMP = '{"@class": "org.nd4j.linalg.schedule.RampSchedule", "numIter": 2, "baseSchedule": '
MAP = '{"@class": "org.nd4j.linalg.schedule.MapSchedule", "scheduleType": "EPOCH", "values": %s}'


def build(case):
    arguments = {re.sub("[A-Z]", lambda m: "_" + m[0].lower(), key): value for key, value in case["args"].items()}
    if "decay_rate" in arguments:
        arguments["gamma"] = arguments.pop("decay_rate")
    if case["class"] == "PolySchedule":
        arguments["power"] *= -1
    if arguments.get("values"):
        arguments["values"] = {int(key): value for key, value in arguments["values"].items()}
    if arguments.get("base_schedule"):
        arguments["base_schedule"] = build(arguments["base_schedule"])
    return getattr(schedules, case["class"])(**arguments)


def is_spike(schedule, iteration, epoch):
    if not isinstance(schedule, CycleSchedule):
        return False
    position = epoch if schedule.schedule_type is ScheduleType.EPOCH else iteration
    length = schedule.cycle_length - schedule.annealing_length
    return length % 2 == 1 and position % schedule.cycle_length == length - 1


@pytest.mark.parametrize("case", SENSIBLE, ids=vectors.case_name)
def test_values_and_json_are_dl4j_s(case):
    schedule = build(case)
    for iteration, epoch, value in case["points"]:
        expected = schedule.initial_learning_rate if is_spike(schedule, iteration, epoch) else float(value)
        assert schedule.value_at(iteration, epoch) == pytest.approx(expected, rel=1e-12, abs=0)

    for twin in (from_json(schedule.to_json()), pickle.loads(pickle.dumps(schedule)), copy.deepcopy(schedule)):
        assert (twin, hash(twin)) == (schedule, hash(schedule))
    if isinstance(schedule, RampSchedule):
        with pytest.raises(ArgumentError, match="DL4J writes none"):
            from_json(case["dl4j_json"])
    else:
        assert from_json(case["dl4j_json"]) == schedule
        ours, theirs = json.loads(schedule.to_json()), json.loads(case["dl4j_json"])
        assert ours == theirs
        assert {key: type(ours[key]) for key in ours} == {key: type(theirs[key]) for key in theirs}


@pytest.mark.parametrize("case", DEGENERATE, ids=vectors.case_name)
def test_degenerate_arguments_and_positions_are_refused(case):
    if case["name"].endswith("negative_index"):
        schedule = build(case)
        with pytest.raises(ArgumentError, match="iteration is -1"):
            schedule.value_at(-1)
    else:
        with pytest.raises(ArgumentError, match=f"{case['class']}: .* but must be"):
            build(case)


def test_ramp_json_stays_readable():
    assert from_json(RAMP + FIXED % 0.5 + "}") == RampSchedule(FixedSchedule(0.5), 2)


def test_poly_decays_for_a_positive_power():
    assert [PolySchedule(1, 2, 2).value_at(i) for i in range(3)] == [1, pytest.approx(4 / 9), 0]


def test_overflow_gives_infinity():
    assert ExponentialSchedule(-1, 2).value_at(5000) == -math.inf
    assert StepSchedule(1, 0.5, 1e-320).value_at(5000) == 0


def test_numpy_numbers_and_whole_floats_are_normalised():
    schedule = PolySchedule(np.float32(0.5), np.int64(2), 1e3, "Epoch")
    assert from_json(schedule.to_json()) == PolySchedule(0.5, 2.0, 1000, ScheduleType.EPOCH)
    assert schedule.value_at(np.int32(7)) == 0.5


@pytest.mark.parametrize("position", [-1, 1.5, None, "1", True, math.nan, 10**400])
def test_bad_positions_are_refused(position):
    with pytest.raises(ArgumentError, match="epoch is"):
        FixedSchedule(1).value_at(0, position)


def test_schedules_are_immutable():
    builder = MapSchedule.Builder("epoch").add(3, 0.1).add(0, 1)
    schedule = builder.build()
    builder.add(1, 7)
    assert schedule == MapSchedule({0: 1, 3: 0.1}, "EPOCH")
    with pytest.raises(TypeError):
        schedule.values[0] = 2
    with pytest.raises(dataclasses.FrozenInstanceError):
        CycleSchedule(1, 10).cycle_length = 4


def test_a_subclass_needs_only_value_at():
    class Halving(Schedule):
        def value_at(self, iteration, epoch=0):
            return 0.5**epoch

    ramp = RampSchedule(Halving(), 4)
    assert ramp.value_at(0, 1) == 0.125
    with pytest.raises(ArgumentError, match="cannot write Halving"):
        ramp.to_json()


@pytest.mark.parametrize("schedule", [PolySchedule(1, 1, 2**31), MapSchedule({0: 1, 2**31: 2})])
def test_json_that_dl4j_could_not_read_is_not_written(schedule):
    with pytest.raises(ArgumentError, match="cannot write 2147483648"):
        schedule.to_json()


@pytest.mark.parametrize("text", ["\ufeff" + FIXED % 1, (FIXED % "1E0").encode("utf-16"), FIXED % '1,\r\n"note": 2'])
def test_json_as_people_save_it(text):
    assert from_json(text) == FixedSchedule(1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1 column 1"),
        (None, "cannot read"),
        ("[]", "JSON object with an '@class'"),
        ('{"@class": "java.lang.Runtime"}', "must be one of"),
        ('{"@class": "org.nd4j.linalg.schedule.StepSchedule", "step": 1}', "lacks initialValue, decayRate"),
        (FIXED % "NaN", "finite number"),
        (FIXED % '1, "value": 2', "given twice"),
        (MAP % '{"0": 1, "00": 2}', "whole number"),
        (MAP % "[]", "a mapping"),
        ("[" * 100_000, "nested more than 32"),
        (RAMP * 33 + FIXED % 1 + "}" * 33, "nested more than 32"),
    ],
    ids=range(11),
)
def test_bad_json_is_refused(text, message):
    with pytest.raises(ArgumentError, match=message):
        from_json(text)


def test_the_deepest_ramp_that_can_be_built_can_be_read():
    schedule = from_json(RAMP * 32 + FIXED % 1 + "}" * 32)
    assert from_json(schedule.to_json()) == schedule
    with pytest.raises(ArgumentError, match="nested more than 32"):
        RampSchedule(schedule, 2)


def test_the_manual_s_examples_hold():
    result = doctest.testfile("../../docs/schedules.md", encoding="utf-8")
    assert result.attempted and not result.failed
