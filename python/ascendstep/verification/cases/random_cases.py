"""Random cases, aimed at where kernels go wrong: the ends of blocks, tiles and cores' ranges."""

from __future__ import annotations

import bisect
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.random import RandomState

from ascendstep.spec import MAX_DIMENSIONS, MAX_LIST_LENGTH
from ascendstep.verification.cases.case import LAYOUTS, Case, Operator
from ascendstep.verification.cases.draws import draw, generator, pick, settle
from ascendstep.verification.comparison.work_split import BLOCK_BYTES, GRANULE, MASK, REPEAT_BYTES, VECTOR_CORES, Work
from ascendstep.verification.notation import Shape

DEFAULT_MAX_ELEMENTS = 2**20
_MASK_PADDING = 128
# A tile is a whole number of granules, and a vector call takes at most 255 repeats of 64 floats.
_LONGEST_TILE = 255 * 64 // GRANULE
_MATRIX_STEP = 16
# Device `cpu` gives each thread sixteen times as much as a core.
_CPU_SHARE = 16


def random_case(operator: Operator, index: int, seed: int, dtypes: Sequence[str], max_elements: int) -> Case:
    """Case `index` does not depend on how many are drawn, or for which other operators."""
    random = generator(seed, f"{operator.name}/{index}")
    settings = operator.spec.verify.get("random", {})
    dtype = pick(random, dtypes)
    count = _list_length(random, max_elements) if operator.takes_lists else 1
    if "largest_side" in settings:
        longest = min(settings["largest_side"], math.isqrt(max_elements // count))
        shapes = [_matrix(random, longest if count <= MAX_DIMENSIONS else min(longest, 3)) for _ in range(count)]
    else:
        work = MASK if any(output.mask_of for output in operator.outputs) else Work(count)
        sizes = _partition(random, _size(random, work, np.dtype(dtype).itemsize, max_elements), count)
        shapes = [_factor(random, size) for size in sizes]
    return Case(
        f"random_{index}",
        operator,
        dtype,
        tuple(shapes),
        _samples(random, operator, settings.get("set", {})),
        seed=int(random.randint(2**31)),
        layout=pick(random, LAYOUTS) if random.rand() < 0.5 else "dense",
        special=random.rand() < 0.25 and settings.get("special", True),
    )


def _list_length(random: RandomState, max_elements: int) -> int:
    near_limit = MAX_LIST_LENGTH + int(random.randint(-1, 2))
    return min(max_elements, near_limit if random.rand() < 0.02 else int(random.randint(1, 7)))


def _size(random: RandomState, work: Work, itemsize: int, limit: int) -> int:
    block, cores = BLOCK_BYTES // itemsize, pick(random, VECTOR_CORES)
    aim = random.choice(["tiny", "block", "new core", "every core", "tile", "any"], p=[0.08, 0.4, 0.2, 0.1, 0.07, 0.15])
    second, some = _starting(work, 2), _starting(work, int(random.randint(2, cores + 1)))
    boundary = {
        "tiny": 1,
        "block": pick(random, [block, REPEAT_BYTES // itemsize, _MASK_PADDING, GRANULE]) * random.randint(1, 5),
        "new core": pick(random, [second, second * _CPU_SHARE, some, some]),
        "every core": _starting(work, cores) + cores * work.granule * random.randint(0, 4),
        "tile": cores * work.granule * random.randint(1, _LONGEST_TILE + 1) * pick(random, [1, 1, 2]),
        "any": int(limit ** random.rand()),
    }[aim]
    size = max(0, int(boundary) + pick(random, [-1, -1, 0, 0, 1, 1, -block, block]))
    return size if size <= limit else int(limit ** random.rand())


def _starting(work: Work, cores: int) -> int:
    """The end of the granule at which that many cores are first started, on it or just past it."""
    first = bisect.bisect_left(range(DEFAULT_MAX_ELEMENTS), cores, key=lambda size: work.cores(size, cores))
    return first // work.granule * work.granule


def _partition(random: RandomState, size: int, count: int) -> list[int]:
    """Half of the cuts fall next to the end of a granule."""
    cuts = random.randint(size + 1, size=count - 1)
    snapped = np.clip(cuts // GRANULE * GRANULE + random.randint(-1, 2, size=count - 1), 0, size)
    return [int(part) for part in np.diff([0, *sorted(np.where(random.rand(count - 1) < 0.5, snapped, cuts)), size])]


def _factor(random: RandomState, size: int) -> Shape:
    rank = pick(random, [1, 1, 2, 2, 3, int(random.randint(MAX_DIMENSIONS + 1))])
    if size == 1 and rank < 2:
        return ()
    sides = [1] * max(rank, 1)
    for prime in (2, 3, 5, 7, 11, 13):
        while size > 1 and size % prime == 0:
            sides[random.randint(len(sides))] *= prime
            size //= prime
    sides[random.randint(len(sides))] *= size
    return tuple(sides)


def _matrix(random: RandomState, longest: int) -> Shape:
    def side() -> int:
        near_step = _MATRIX_STEP * random.randint(longest // _MATRIX_STEP + 1) + random.randint(-1, 2)
        return int(np.clip(pick(random, [near_step, random.randint(longest + 1)]), 1, max(longest, 1)))

    return side(), side()


def _samples(random: RandomState, operator: Operator, alternatives: dict[str, Any]) -> dict[str, Any]:
    samples = {}
    for name, parameter in operator.parameters.items():
        if random.rand() < 0.5:
            continue
        if name in alternatives:
            samples[name] = settle(alternatives[name], random)
            # A number reads better in a report than the distribution that it came from.
            if isinstance(samples[name], dict) and (parameter.elements == 1 or parameter.type in ("int", "double")):
                whole = parameter.type == "int" or "int" in (parameter.dtype or "")
                number = draw(samples[name], (), np.dtype(np.int64 if whole else np.float64), random).item()
                samples[name] = number if whole else float(f"{number:.4g}")
        elif parameter.type == "bool":
            samples[name] = not parameter.sample
    return samples
