"""Deeplearning4j's JSON for schedules, both ways. A field's name there is ours in camel case."""

from __future__ import annotations

import dataclasses
import json
import re
import reprlib
from collections.abc import Mapping
from typing import Any

from ascendstep.errors import ArgumentError, error_context
from ascendstep.schedules._base import CheckedSchedule, Schedule, ScheduleType
from ascendstep.schedules._formulas import PolySchedule, StepSchedule
from ascendstep.schedules._models import Found, find_schedules, is_model_part
from ascendstep.schedules._piecewise import MAX_NESTED_RAMPS, CycleSchedule, MapSchedule, RampSchedule

_CLASSES: dict[str, Any] = {f"org.nd4j.linalg.schedule.{cls.__name__}": cls for cls in CheckedSchedule.__subclasses__()}
_CLASS_NAMES = {cls: name for name, cls in _CLASSES.items()}
_JAVA_INT_MAX = 2**31 - 1
_TOO_DEEP = f"the schedule's JSON is nested more than {MAX_NESTED_RAMPS} deep"


def to_json(schedule: Schedule) -> str:
    return json.dumps(_encode(schedule), indent=2)


def from_json(text: str | bytes, *, at: str | None = None) -> Schedule:
    """Reads a schedule, or the one in a DL4J model's `configuration.json` or in one of its updaters.

    If a model has several different schedules, the error says where they are. `at` then chooses one, by its path, the
    start of its path or its layer's name. As in DL4J, fields that are not needed are ignored.
    """
    try:
        document = json.loads(text.encode() if isinstance(text, str) else text, object_pairs_hook=_without_repeats)
    except RecursionError:
        raise ArgumentError(_TOO_DEEP) from None
    except (TypeError, ValueError) as error:
        raise ArgumentError(f"cannot read the schedule's JSON: {error}") from None
    if is_model_part(document):
        return _choose(list(find_schedules(document)), at)
    if at is not None:
        raise ArgumentError(f"at is {at!r}, but the JSON is not a model or an updater, so there is nothing to choose")
    return _decode(document, depth=0)


def _choose(found: list[Found], at: str | None) -> Schedule:
    if not found:
        raise ArgumentError("the JSON holds no schedule, and no updater with a learning rate")
    usual = [one for one in found if not one.is_setting]
    chosen = [one for one in found if one.path == at] or [
        one for one in usual if at in (None, one.layer) or one.path.startswith(f"{at}/")
    ]
    if not chosen or (at is None and not any(one.is_learning_rate for one in chosen)):
        problem = "the JSON holds no learning rate" if at is None else f"there is no schedule at {at!r}"
        raise ArgumentError(f"{problem}. Choose with at=, from: {_listed(usual or found)}")
    places: dict[Schedule, list[Found]] = {}
    for one in chosen:
        with error_context(str(one)):
            places.setdefault(_decode(one.document, depth=0), []).append(one)
    if len(places) > 1:
        lines = "".join(f"\n  {schedule!r}\n    at {_listed(where)}" for schedule, where in places.items())
        raise ArgumentError(f"the JSON holds {len(places)} different schedules. Choose one with at=:{lines}")
    return next(iter(places))


def _listed(found: list[Found], most: int = 4) -> str:
    return ", ".join(map(str, found[:most])) + (f" and {len(found) - most} more" if len(found) > most else "")


def _java_names(cls: Any) -> dict[str, str]:
    names = {f.name: re.sub("_(.)", lambda match: match[1].upper(), f.name) for f in dataclasses.fields(cls)}
    return names | ({"gamma": "decayRate"} if cls is StepSchedule else {})


def _encode(value: object) -> object:
    if isinstance(value, Schedule):
        return _encode_schedule(value)
    if isinstance(value, ScheduleType):
        return value.name
    if isinstance(value, Mapping):
        return {_encode(position): rate for position, rate in value.items()}
    if isinstance(value, int) and value > _JAVA_INT_MAX:
        raise ArgumentError(f"cannot write {value} in DL4J's JSON, whose positions and lengths end at {_JAVA_INT_MAX}")
    return value


def _encode_schedule(schedule: Schedule) -> dict[str, object]:
    cls = type(schedule)
    if cls not in _CLASS_NAMES:
        raise ArgumentError(f"cannot write {cls.__name__} as JSON, since it is not one of DL4J's schedules")
    fields = {java: _encode(getattr(schedule, ours)) for ours, java in _java_names(cls).items()}
    if isinstance(schedule, PolySchedule):
        fields["power"] = 0.0 - schedule.power
    if isinstance(schedule, CycleSchedule):
        fields |= {"increment": schedule._increment, "stepSize": schedule._climb_length}
    return {"@class": _CLASS_NAMES[cls], **fields}


def _decode(document: object, depth: int) -> Schedule:
    if depth > MAX_NESTED_RAMPS:
        raise ArgumentError(_TOO_DEEP)
    if not isinstance(document, dict) or not isinstance(document.get("@class"), str):
        raise ArgumentError(f"a schedule is a JSON object with an '@class', not {reprlib.repr(document)}")
    cls = _CLASSES.get(document["@class"])
    if cls is None:
        raise ArgumentError(f"'@class' is {document['@class'][:200]!r}, but must be one of {', '.join(_CLASSES)}")
    names = _java_names(cls)
    missing = [java for java in names.values() if java not in document]
    if cls is RampSchedule and len(missing) == len(names):
        raise ArgumentError("this RampSchedule has no fields, since DL4J writes none: add baseSchedule and numIter")
    if missing:
        raise ArgumentError(f"the JSON of {cls.__name__} lacks {', '.join(missing)}")

    fields = {ours: document[java] for ours, java in names.items()}
    if cls is RampSchedule:
        fields["base_schedule"] = _decode(fields["base_schedule"], depth + 1)
    if cls is MapSchedule and isinstance(fields["values"], dict):
        fields["values"] = {_position(key): value for key, value in fields["values"].items()}
    schedule: Schedule = cls(**fields)
    if isinstance(schedule, PolySchedule):
        return dataclasses.replace(schedule, power=0.0 - schedule.power)
    return schedule


def _position(key: str) -> int:
    if not re.fullmatch("0|-?[1-9][0-9]{0,18}", key):
        raise ArgumentError(f"MapSchedule: a key of values is {reprlib.repr(key)}, but must be a whole number")
    return int(key)


def _without_repeats(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for key, value in pairs:
        if key in fields:
            raise ValueError(f"the key {reprlib.repr(key)} is given twice")
        fields[key] = value
    return fields
