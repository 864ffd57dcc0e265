"""The host's cost of a repeated call of each `ops` function, beside that of `ops.apply_adam_w`."""

from __future__ import annotations

import functools
from dataclasses import replace

from harness import ROWS, Contest, Row, Work

from ascendstep import ops
from ascendstep.spec import specs
from ascendstep.verification.cases.case import Operator, standard_cases
from ascendstep.verification.running.inputs import make_arguments
from ascendstep.verification.running.targets import as_keywords


def _call(operator: Operator) -> Work:
    case = replace(standard_cases(operator)[0], dtype="float32", shapes=((4, 4),), samples={})
    return functools.partial(getattr(ops, operator.name), **as_keywords(operator, make_arguments(case)))


def _contest(operator: Operator, scale: float) -> Contest:
    peer = Operator("apply_adam_w", specs()["apply_adam_w"])
    return Contest(_call(operator), _call(peer), calls=max(int(200 * scale), 1))


for spec in specs().values():
    for name in spec.functions.keys() - {"apply_adam_w"}:
        build = functools.partial(_contest, Operator(name, spec))
        ROWS[f"call_{name}"] = Row(f"One `ops.{name}` call on 16 elements", "`ops.apply_adam_w`", build)
