"""Finds the schedules in the JSON of a Deeplearning4j model or updater."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

from ascendstep.errors import ArgumentError

_SCHEDULES = "org.nd4j.linalg.schedule."
_UPDATERS = "org.nd4j.linalg.learning.config."
_FIXED = f"{_SCHEDULES}FixedSchedule"


class Found(NamedTuple):
    path: str
    """The keys and indices that lead to it, joined by slashes."""
    layer: str | None
    document: Any
    is_learning_rate: bool

    @property
    def is_setting(self) -> bool:
        """True if it is only a number, such as L2's coefficient, that DL4J stores as a FixedSchedule."""
        return not self.is_learning_rate and self.document["@class"] == _FIXED

    def __str__(self) -> str:
        return self.path if self.layer is None else f"{self.path} (layer {self.layer!r})"


def is_model_part(document: object) -> bool:
    """Returns whether this is a model's configuration, a layer or an updater, and so not itself a schedule."""
    if not isinstance(document, dict):
        return False
    if "@class" in document:
        return str(document["@class"]).startswith((_UPDATERS, "org.deeplearning4j."))
    return any(key in document for key in ("confs", "vertices", "layer"))


def find_schedules(document: dict[str, Any]) -> Iterator[Found]:
    """Yields them in the file's order. An updater with a constant rate counts as a FixedSchedule."""
    pending: list[tuple[str, str | None, Any]] = [("", None, document)]
    while pending:
        path, layer, node = pending.pop()
        fields = dict(node) if isinstance(node, dict) else dict(enumerate(node))
        layer, kind = fields.get("layerName") or layer, str(fields.get("@class"))
        if (policy := fields.get("learningRatePolicy")) not in (None, "None"):
            raise ArgumentError(
                f"{path}learningRatePolicy is {policy!r}: that is the format of DL4J before 1.0, which cannot be read"
            )
        if kind.startswith(_SCHEDULES):
            yield Found(path.removesuffix("/"), layer, node, False)
            continue
        if (schedule := fields.pop("learningRateSchedule", None)) is not None:
            yield Found(f"{path}learningRateSchedule", layer, schedule, True)
        elif kind.startswith(_UPDATERS) and "learningRate" in fields:
            yield Found(f"{path}learningRate", layer, {"@class": _FIXED, "value": fields["learningRate"]}, True)
        children = [(f"{path}{key}/", layer, value) for key, value in fields.items() if isinstance(value, dict | list)]
        pending += reversed(children)
