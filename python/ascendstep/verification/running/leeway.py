"""Works out how far each output of a case may be off, from how the golden model responds to its inputs.

A correct float32 computation gives the exact result for inputs that are off by a few epsilons. So the model runs again
with each input nudged by that much, and the changes in an output add up to its tolerance. For a sum that follows the
sizes of the terms, and for a matrix function the condition number. docs/tolerances.md has more.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ascendstep.spec import Spec
from ascendstep.verification.cases.case import Case
from ascendstep.verification.cases.draws import generator
from ascendstep.verification.comparison.element_errors import Leeway, ulp_size
from ascendstep.verification.notation import Array, float_info, is_float
from ascendstep.verification.running.inputs import Arguments, tensors_of
from ascendstep.verification.running.targets import Golden, Outcome

_FLOAT32 = np.finfo(np.float32)
# Random signs can happen to cancel, so one draw could underestimate a change.
_DRAWS = 3

Outputs = dict[str, list[Array]]


def epsilons_of(spec: Spec, output: str, dtype: str, vendor: bool) -> float | str | None:
    """What the spec says of an output: a number, "statistics", or nothing."""
    ours = spec.verify.get("outputs", {}).get(output, spec.tolerance.get(dtype))
    epsilons: float | str | None = spec.verify.get("vendor", {}).get(dtype, ours) if vendor else ours
    return epsilons


def find_leeways(case: Case, arguments: Arguments, expected: Outcome, vendor: bool) -> dict[str, list[Leeway | None]]:
    """By output, for those whose tolerance is a number of epsilons."""
    spec = case.operator.spec
    tolerances = {
        name: epsilons
        for name, (first, *_) in expected.outputs.items()
        if is_float(first.dtype)
        and not isinstance(epsilons := epsilons_of(spec, name, first.dtype.name, vendor), str | None)
        and epsilons
    }
    if not tolerances:
        return {}
    model = expected.source if isinstance(expected.source, Golden) else Golden()
    wide_case, wide = _in_float32(case, arguments)
    with np.errstate(all="ignore"):
        is_reusable = wide_case is case and model is expected.source
        results = expected.outputs if is_reusable else model.run(wide_case, wide).outputs
        changes = _changes(model, wide_case, wide, results)
        leeways: dict[str, list[Leeway | None]] = {}
        for name, epsilons in tolerances.items():
            twin = _float32_twin(case, name)
            sides = zip(expected.outputs[name], _unrounded(case, name, expected, results), changes[twin], strict=True)
            leeways[name] = [_leeway(spec, epsilons, *(array.reshape(-1) for array in side)) for side in sides]
    return leeways


def _in_float32(case: Case, arguments: Arguments) -> tuple[Case, Arguments]:
    """The same call with T = float32, since a 16-bit input cannot be nudged so little."""
    if case.dtype == "float32" or "float32" not in case.operator.spec.dtypes:
        return case, arguments
    wide = dict(arguments)
    for name, parameter in case.operator.parameters.items():
        if parameter.dtype == "T" and (items := [item.astype(np.float32) for item in tensors_of(arguments[name])]):
            wide[name] = items if parameter.type == "tensors" else items[0]
    return replace(case, dtype="float32"), wide


def _float32_twin(case: Case, name: str) -> str:
    """In float32 the weights take their masters' place."""
    parameter = case.operator.parameters[name]
    return case.operator.spec.parameter(parameter.like).python if parameter.master and parameter.like else name


def _unrounded(case: Case, name: str, expected: Outcome, results: Outputs) -> list[Array]:
    masters = [other for other in expected.outputs if other != name and _float32_twin(case, other) == name]
    return expected.outputs[masters[0]] if masters else results[name]


def _changes(model: Golden, case: Case, arguments: Arguments, results: Outputs) -> Outputs:
    """How far the outputs move, summed over the inputs. Infinite where one turns finite, or stops being so."""
    totals = {name: [np.zeros(item.shape, np.float32) for item in items] for name, items in results.items()}
    for nudged in _nudged_arguments(case, arguments):
        for name, items in model.run(case, nudged).outputs.items():
            for total, result, item in zip(totals[name], results[name], items, strict=True):
                change = np.abs(np.subtract(item, result, dtype=np.float32))
                if not np.isfinite(change).all():
                    stays = np.isfinite(item) == np.isfinite(result)
                    change = np.where(np.isfinite(change), change, np.where(stays, 0, np.inf))
                total += change
    if _mixes_elements(case.operator.spec):
        return {name: [total / _DRAWS for total in items] for name, items in totals.items()}
    return totals


def _nudged_arguments(case: Case, arguments: Arguments) -> Iterator[Arguments]:
    """One input at a time, so that terms that cancel cannot hide each other. Scalars and counts stay as they are."""
    spec = case.operator.spec
    nudge = np.float32(spec.verify.get("nudge", spec.tolerance.get("float32", 0)) * _FLOAT32.eps)
    random = generator(case.seed, "nudge")

    def nudged(tensor: Array) -> Array:
        signs = random.randint(2, size=tensor.shape, dtype=np.int8) * 2 - 1 if _mixes_elements(spec) else 1
        return np.asarray(tensor * (1 - nudge * signs), np.float32)

    for name, parameter in case.operator.parameters.items():
        items = tensors_of(arguments[name]) if parameter.is_tensor else []
        is_data = not (parameter.elements or parameter.master or parameter.access == "write")
        is_exact = spec.verify.get("outputs", {}).get(name) == 0
        can_move = all(item.dtype == np.float32 for item in items) and any(item.any() for item in items)
        if nudge and is_data and not is_exact and can_move:
            for _ in range(_DRAWS if _mixes_elements(spec) else 1):
                moved = [nudged(item) for item in items]
                yield {**arguments, name: moved if parameter.type == "tensors" else moved[0]}


def _mixes_elements(spec: Spec) -> bool:
    return spec.verify.get("scale") == "tensor"


def _leeway(spec: Spec, epsilons: float, expected: Array, unrounded: Array, change: Array) -> Leeway:
    is_narrow = expected.itemsize < 4
    center = expected.astype(np.float64)
    size = np.maximum(np.where(np.isfinite(center), np.abs(center), 0), float(_FLOAT32.tiny))
    allowed = np.maximum(
        (spec.tolerance.get("float32", 0) if is_narrow else epsilons) * float(_FLOAT32.eps) * size, change
    )
    if _mixes_elements(spec):
        allowed = np.maximum(allowed, allowed.max(where=np.isfinite(allowed), initial=0))
    if not is_narrow:
        return Leeway(center, np.broadcast_to(0.0, center.shape), allowed, change)

    is_known = (unrounded.dtype == np.float32) & (unrounded.astype(expected.dtype) == expected)
    center = np.where(is_known, unrounded, center)
    ulp = ulp_size(np.where(is_known & np.isfinite(center), np.abs(center), size), expected.dtype)
    # Where the value before rounding is unknown, it may have been next to a tie, and either neighbour is right.
    rounding = np.where(is_known, ulp / 2, ulp)
    spare = np.maximum(epsilons * float(float_info(expected.dtype).eps) * size - rounding, 0) if epsilons > 0.5 else 0
    return Leeway(center, rounding, allowed + spare, change)
