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
from ascendstep.verification.comparison.element_errors import Leeway
from ascendstep.verification.comparison.mask_statistics import compare_statistics
from ascendstep.verification.comparison.result import Comparison, Finding
from ascendstep.verification.comparison.tolerance import Tolerance
from ascendstep.verification.comparison.update import DEFAULT_SHARE
from ascendstep.verification.comparison.work_split import GRANULE
from ascendstep.verification.notation import Array
from ascendstep.verification.running.inputs import Arguments, tensors_of
from ascendstep.verification.running.leeway import epsilons_of, find_leeways
from ascendstep.verification.running.targets import Golden, Outcome


def judge(case: Case, arguments: Arguments, expected: Outcome, actual: Outcome, vendor: bool) -> list[Comparison]:
    """`vendor` allows for the known differences of CANN's own operator."""
    comparisons = _judge_call(case, arguments, expected, actual, vendor)
    # The reference starts each later call from the target's own state, so that errors do not add up.
    for call, (given, outcome) in enumerate(actual.later, 2):
        wanted = (expected.source or Golden()).run(replace(case, calls=1), given)
        items = _judge_call(case, given, wanted, outcome, vendor)
        comparisons += [replace(item, name=f"{item.name} after call {call}") for item in items]
    return comparisons


def _judge_call(case: Case, arguments: Arguments, expected: Outcome, actual: Outcome, vendor: bool) -> list[Comparison]:
    if vendor not in expected.leeways:
        expected.leeways[vendor] = find_leeways(case, arguments, expected, vendor)
    comparisons = []
    for name, tensors in actual.outputs.items():
        parameter = case.operator.parameters[name]
        leeways = expected.leeways[vendor].get(name, [None] * len(tensors))
        sides = zip(expected.outputs[name], tensors, tensors_of(arguments[name]), leeways, strict=True)
        items = [_compare(case, parameter, *side, vendor) for side in sides]
        if parameter.type == "tensors":
            items = [replace(item, name=f"{name}[{index}]") for index, item in enumerate(items)]
            if len(items) > 1 or case.operator.bound is None:
                _explain_list(items)
        if parameter.master and parameter.like and parameter.dtype == "float32":
            weights = case.operator.spec.parameter(parameter.like).python
            for index, item in enumerate(items):
                _check_master(item, *((o.outputs[weights][index], o.outputs[name][index]) for o in (expected, actual)))
        comparisons += items
    return comparisons


def _compare(
    case: Case, parameter: Parameter, expected: Array, actual: Array, before: Array, leeway: Leeway | None, vendor: bool
) -> Comparison:
    spec, in_place = case.operator.spec, parameter.access == "update"
    epsilons = epsilons_of(spec, parameter.python, actual.dtype.name, vendor)
    default = None if isinstance(epsilons, str | None) else Tolerance(epsilons=epsilons, bitwise=epsilons == 0)
    share = spec.verify.get("update", DEFAULT_SHARE if spec.optimizer else None) if in_place else None
    rules = Rules(case.criteria, default, bool(parameter.mask_of), in_place, share, leeway, from_model=True)

    comparison = compare_arrays(parameter.python, expected, actual, rules, before)
    by_statistics = epsilons == "statistics" and case.criteria.standard != "exact"
    if by_statistics and comparison.mismatched and (actual != before).any():
        return compare_statistics(parameter.python, expected, actual, math.prod(case.shapes[0]))
    return comparison


def _check_master(comparison: Comparison, expected: tuple[Array, Array], actual: tuple[Array, Array]) -> None:
    """The next step discards a master that does not round to its weight, so no tolerance applies here."""
    if not comparison.passed:
        return
    with np.errstate(all="ignore"):
        should, does = (master.astype(weight.dtype) == weight for weight, master in (expected, actual))
    if count := np.count_nonzero(should & ~does):
        comparison.fail("master", f"the weight is not its master, rounded to nearest even, in {count:,} elements")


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
