"""An operator, and one call of it."""

from __future__ import annotations

import functools
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath
from typing import Any

from ascendstep.errors import ArgumentError
from ascendstep.spec import Parameter, Spec, specs
from ascendstep.verification.comparison.tolerance import Criteria
from ascendstep.verification.notation import Shape

LAYOUTS = ("dense", "offset", "strided", "transposed", "reversed")


@dataclass(frozen=True, eq=False)
class Operator:
    """One function of a spec."""

    name: str
    spec: Spec
    bound: Callable[..., object] | None = None
    """For an operator that is not ours: what `aclnn.bind` gave."""

    @functools.cached_property
    def parameters(self) -> Mapping[str, Parameter]:
        """By Python name."""
        without = self.spec.functions[self.name].without
        return {parameter.python: parameter for parameter in self.spec.parameters if parameter.name not in without}

    @property
    def outputs(self) -> Sequence[Parameter]:
        return [parameter for parameter in self.parameters.values() if parameter.is_output]

    @property
    def takes_lists(self) -> bool:
        return any(parameter.type == "tensors" for parameter in self.parameters.values())


def our_operators() -> dict[str, Operator]:
    return {name: Operator(name, spec) for spec in specs().values() for name in spec.functions}


@dataclass(frozen=True)
class Case:
    """Enough to make the same inputs again. `samples` replace the spec's, and are as specs/schema.yaml describes."""

    name: str
    operator: Operator
    dtype: str
    shapes: tuple[Shape, ...]
    samples: Mapping[str, Any] = field(default_factory=dict)
    seed: int = 0
    layout: str = "dense"
    special: bool = False
    criteria: Criteria = field(default_factory=Criteria)
    calls: int = 1
    """How often the operator runs on the same state, each time with its other inputs drawn anew at new addresses."""

    def sample(self, parameter: Parameter) -> Any:
        return self.samples.get(parameter.python, parameter.sample)

    def check_values(self) -> None:
        for name, parameter in self.operator.parameters.items():
            sample = self.sample(parameter)
            if sample is None and not (parameter.is_tensor or parameter.nullable or parameter.type == "shape"):
                raise ArgumentError(f"{self.operator.name} needs a value for {name}: give one in a file of cases")
            if parameter.one_per and isinstance(sample, list) and len(sample) != len(self.shapes):
                raise ArgumentError(f"{name} has {len(sample)} items, but the case has {len(self.shapes)} shapes")

    def describe(self) -> str:
        shapes = [str(list(shape)) for shape in self.shapes]
        words = [" ".join(shapes if len(shapes) <= 8 else [*shapes[:4], f"and {len(shapes) - 4} more"])]
        words += [self.layout] if self.layout != "dense" else []
        words += ["special values"] if self.special else []
        words += [f"{self.calls} calls"] if self.calls > 1 else []
        return ", ".join([*words, *(f"{name}={_briefly(value)}" for name, value in self.samples.items())])


@dataclass(frozen=True)
class Skipped:
    """A case or an operator that was asked for, and will not run."""

    name: str
    reason: str
    operator: Operator | None = None
    disabled: bool = False
    """Its own file turns it off, so it is worth a note and no more."""


def _briefly(sample: Any) -> str:
    if isinstance(sample, Mapping) and "file" in sample:
        return PurePath(sample["file"]).name
    return textwrap.shorten(str(sample).replace("'", ""), 60, placeholder=" ...")


def standard_cases(operator: Operator) -> list[Case]:
    return [
        Case(
            entry["name"],
            operator,
            dtype,
            tuple(map(tuple, entry["shapes"] if "shapes" in entry else [entry.get("shape", [])])),
            {name: sample for name, sample in entry.get("set", {}).items() if name in operator.parameters},
            layout=entry.get("layout", "dense"),
            special=entry.get("special", False),
            calls=entry.get("calls", 1),
        )
        for dtype in operator.spec.dtypes
        for entry in operator.spec.cases
    ]
