"""Looks for a smaller and plainer case that fails too."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from dataclasses import replace

from ascendstep.verification.cases.case import Case
from ascendstep.verification.cases.plan import options
from ascendstep.verification.notation import Shape

_MAX_RUNS = 200
# Bounds the time, without making the result depend on the clock.
_MAX_ELEMENTS_RUN = 2**24


def shrink(case: Case, fails: Callable[[Case], bool]) -> Case:
    """`fails` is false for a case that cannot run."""
    runs = elements = 0
    improved = True
    while improved:
        improved = False
        for candidate in _simpler(case):
            runs += 1
            elements += sum(map(math.prod, candidate.shapes))
            if runs > _MAX_RUNS or elements > _MAX_ELEMENTS_RUN:
                return case
            if fails(candidate):
                case, improved = candidate, True
                break
    return case


def _simpler(case: Case) -> Iterator[Case]:
    shapes = case.shapes
    if len(shapes) > 1:
        half = len(shapes) // 2
        yield from (replace(case, shapes=part) for part in (shapes[:half], shapes[half:]))
    if 2 < len(shapes) <= 8:
        yield from (replace(case, shapes=shapes[:index] + shapes[index + 1 :]) for index in range(len(shapes)))
    if case.layout != "dense":
        yield replace(case, layout="dense")
    if case.calls > 1:
        yield from (replace(case, calls=calls) for calls in range(1, min(case.calls, 3)))
    if case.special:
        yield replace(case, special=False)
    # A file keeps its shape whatever the case says.
    for index, shape in enumerate(() if _reads_files(case) else shapes):
        for smaller in _smaller(shape):
            yield replace(case, shapes=(*shapes[:index], smaller, *shapes[index + 1 :]))
    for name, given in case.samples.items():
        # With another dtype or shape for one tensor, a case would fail for a new reason.
        if case.operator.parameters[name].sample is not None and not {"dtype", "shape"} & options(given).keys():
            yield replace(case, samples={key: sample for key, sample in case.samples.items() if key != name})


def _reads_files(case: Case) -> bool:
    samples = case.samples.values()
    return any("file" in options(item) for given in samples for item in (given if isinstance(given, list) else [given]))


def _smaller(shape: Shape) -> Iterator[Shape]:
    if len(shape) > 1:
        yield (math.prod(shape),)
    for axis, side in enumerate(shape):
        # Clearing one bit of the side keeps its remainder by every smaller power of two, and so keeps its tail.
        cleared = [side & ~(1 << bit) for bit in reversed(range(side.bit_length()))]
        same_tail = [unit + side % unit for unit in (8, 16, 64, 256, 2048)]
        for shorter in dict.fromkeys((1, *same_tail, *cleared[:1], side // 2, side * 3 // 4, *cleared[1:], side - 1)):
            if 0 < shorter < side:
                yield (*shape[:axis], shorter, *shape[axis + 1 :])
