"""Cases that owe nothing to the standard ones, to show whether a mutant that those let pass changes a result."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from numpy.random import RandomState

from ascendstep.spec import Parameter
from ascendstep.verification.cases.case import Case, Operator
from ascendstep.verification.cases.draws import generator, pick
from ascendstep.verification.cases.plan import options
from ascendstep.verification.cases.random_cases import random_case

_SCALARS = (0, 0, 1e-20, 1e-12, 1e-3, 1, 3e4, 1e30, -1, math.inf, -math.inf, math.nan)
_SIZES = (300, 300, 300, 3000, 3000, 3000, 3000, 20_000, 20_000, 100_000)


def probe(operator: Operator, index: int, seed: int) -> Case:
    """A random case. Every other one also gets extreme magnitudes, controls and condition numbers."""
    case = random_case(operator, index, seed, operator.spec.dtypes, _SIZES[index // 2 % len(_SIZES)])
    case = replace(case, name=f"probe_{index}", shapes=case.shapes[:8], layout="dense")
    if index % 2 == 0:
        return case
    random, samples = generator(seed, f"probe/{operator.name}/{index}"), dict(case.samples)
    for name, parameter in operator.parameters.items():
        if parameter.master and parameter.like and parameter.dtype == "float32" and random.rand() < 0.5:
            weights = operator.spec.parameter(parameter.like)
            samples[name] = _extreme(weights, weights.sample, random)
            samples[weights.python] = pick(random, [{"copy_of": name}, weights.sample])
        elif parameter.is_tensor and parameter.dtype in ("T", "float32") and random.rand() < 0.4:
            samples[name] = _extreme(parameter, case.sample(parameter), random)
    return replace(case, samples=samples, special=random.rand() < 0.2)


def _extreme(parameter: Parameter, sample: Any, random: RandomState) -> Any:
    given, factor = options(sample), 10.0 ** pick(random, [-12, -8, -6, -4, -2, 2, 4, 16])
    if parameter.optional and random.rand() < 0.2:
        return None
    if parameter.elements and parameter.type == "tensor":
        scalars = [pick(random, _SCALARS) for _ in range(parameter.elements)]
        # No golden model takes the root of a negative sum of squares.
        return list(map(abs, scalars)) if parameter.python == "sums" else scalars
    if parameter.elements:
        return {"one_of": [0, 1, 0.999, {"uniform": [0, 1]}, {"uniform": [0, 1], "decades": 8}]}
    if "positive_definite" in given:
        lowest = pick(random, [1, 0, -(10 ** random.uniform(-3, 2))])
        return {**given, "positive_definite": 10 ** random.uniform(0, 7), "lowest": lowest}
    if random.rand() < 0.2:
        return {"value": pick(random, [0.0, -0.0]), **({"shape": given["shape"]} if "shape" in given else {})}
    if not given:
        return {"uniform": [0, 10 ** random.uniform(0, 2)]}
    if "normal" in given:
        return {**given, "normal": given["normal"] * factor}
    if "uniform" in given:
        return {**given, "uniform": [bound * factor for bound in given["uniform"]]}
    return sample
