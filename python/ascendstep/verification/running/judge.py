"""Compares the outputs of two runs of a case, by the rules in the operator's spec."""

from __future__ import annotations

import itertools
import math
from dataclasses import replace

import numpy as np

from ascendstep.spec import Parameter
from ascendstep.verification.cases.case import Case
from ascendstep.verification.comparison.comparator import Rules, compare_arrays
from ascendstep.verification.comparison.core_ranges import find_core
from ascendstep.verification.comparison.mask_statistics import compare_statistics
from ascendstep.verification.comparison.result import Comparison, Finding
from ascendstep.verification.comparison.tolerance import Tolerance
from ascendstep.verification.comparison.update import DEFAULT_SHARE
from ascendstep.verification.comparison.work_split import GRANULE
from ascendstep.verification.notation import Array, float_info, is_float
from ascendstep.verification.running.inputs import Arguments, tensors_of
from ascendstep.verification.running.targets import Outcome


def judge(case: Case, arguments: Arguments, expected: Outcome, actual: Outcome, vendor: bool) -> list[Comparison]:
    """`vendor` allows for the known differences of CANN's own operator."""
    comparisons = []
    for name, tensors in actual.outputs.items():
        parameter = case.operator.parameters[name]
        triples = zip(expected.outputs[name], tensors, tensors_of(arguments[name]), strict=True)
        items = [_compare(case, parameter, *triple, vendor) for triple in triples]
        if parameter.type == "tensors":
            items = [replace(item, name=f"{name}[{index}]") for index, item in enumerate(items)]
            if len(items) > 1 or case.operator.bound is None:
                _explain_list(items)
        comparisons += items
    return comparisons


def _compare(
    case: Case, parameter: Parameter, expected: Array, actual: Array, before: Array, vendor: bool
) -> Comparison:
    spec, in_place = case.operator.spec, parameter.access == "update"
    epsilons = spec.verify.get("outputs", {}).get(parameter.python, spec.tolerance.get(actual.dtype.name))
    if vendor:
        epsilons = spec.verify.get("vendor", {}).get(actual.dtype.name, epsilons)
    by_statistics = epsilons == "statistics"

    if epsilons is None or by_statistics or not is_float(actual.dtype):
        default = None
    elif epsilons and spec.verify.get("scale") == "tensor":
        largest = max(map(_largest_finite, (expected, before) if in_place else (expected,)))
        default = Tolerance(atol=epsilons * float(float_info(actual.dtype).eps) * largest)
    else:
        default = Tolerance(epsilons=epsilons, bitwise=epsilons == 0)
    share = spec.verify.get("update", DEFAULT_SHARE) if spec.optimizer and in_place else None
    rules = Rules(case.criteria, default, bool(parameter.mask_of), in_place, share)

    comparison = compare_arrays(parameter.python, expected, actual, rules, before)
    if by_statistics and comparison.mismatched and case.criteria.standard != "exact" and (actual != before).any():
        return compare_statistics(parameter.python, expected, actual, math.prod(case.shapes[0]))
    return comparison


def _largest_finite(tensor: Array) -> float:
    values = np.abs(tensor.astype(np.float64))
    return float(np.max(values, where=np.isfinite(values), initial=0))


def _explain_list(items: list[Comparison]) -> None:
    """Cores share a list as if its tensors lay end to end, so a core's range is not one of any single tensor."""
    starts = [0, *itertools.accumulate(-(-item.compared // GRANULE) * GRANULE for item in items)]
    wrong = [
        (item, start + item.mismatch_span[0], start + item.mismatch_span[1], start + item.compared)
        for item, start in zip(items, starts, strict=False)
        if item.mismatch_span and not item.passed
    ]
    if not wrong:
        return
    first, (_, _, last, end) = wrong[0][1], wrong[-1]
    # The padding after a tensor belongs to the same core, and can hold no mismatch.
    last = -(-end // GRANULE) * GRANULE - 1 if last == end - 1 else last
    count = sum(item.mismatched for item, *_ in wrong)
    core = find_core(first, last, count, starts[-1], 8 * np.dtype(items[0].dtype).itemsize, len(items))
    for item, *_ in wrong:
        span = "positions {:,} to {:,}".format(*item.mismatch_span or ())
        stretch = Finding("stretch", f"only one stretch: {span}")
        item.findings = [stretch if finding.kind == "core" else finding for finding in item.findings]
        if core:
            item.findings.insert(0, Finding("core", f"{core.text}, with the list's tensors laid end to end"))
