"""`ascendstep verify`: devices against the golden models, or against each other."""

from __future__ import annotations

import argparse
import itertools
import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ascendstep.cli import _judging
from ascendstep.errors import ArgumentError, DeviceError
from ascendstep.project.build import Project
from ascendstep.runtime import npu
from ascendstep.runtime.devices import get_device
from ascendstep.verification.cases.case import Case, Skipped
from ascendstep.verification.cases.foreign import Binding
from ascendstep.verification.cases.random_cases import DEFAULT_MAX_ELEMENTS
from ascendstep.verification.cases.selection import Catalogue, Draws, select_cases
from ascendstep.verification.notation import parse_dtype
from ascendstep.verification.reports.report import INTERRUPTED, Report, Result
from ascendstep.verification.reports.terminal import progress_bar
from ascendstep.verification.running.remarks import collect_remarks
from ascendstep.verification.running.runner import Pairing, Runner
from ascendstep.verification.running.targets import Device, Golden, Target
from ascendstep.verification.running.user_golden import load_golden

# The options that a saved case needs again, with their defaults.
_REPLAYED = {
    "implementation": "ascendstep",
    "against": "golden",
    **dict.fromkeys(("golden", "project", "header", "library", "outputs", "updates")),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("cases").add_argument
    add("subjects", nargs="*", metavar="OP|FILE", help="operators (default: all), and case files: ours, TTK or ATK")
    add("--random", type=int, metavar="N", help="draw N cases per operator, in place of the standard ones")
    add("--seed", type=int, help="of the draws (default: 0)")
    add("--max-elements", type=int, metavar="N", help=f"of a draw (default: {DEFAULT_MAX_ELEMENTS})")
    add("--dtype", action="append", default=[], help="only cases of these dtypes, as in fp16,bf16")
    add("--only", action="append", default=[], metavar="NAME", help="only cases of this name; * is a wildcard")

    add = parser.add_argument_group("what is compared").add_argument
    add("--device", action="append", help="may be repeated (default: $ASCENDSTEP_DEVICE, else sim, cpu and any npu)")
    add("--implementation", choices=["ascendstep", "vendor"], default="ascendstep", help="vendor: CANN's own operators")
    add("--against", default="golden", metavar="WHAT", help="golden (the default), vendor, or a device")
    add("--golden", metavar="FILE.py[:FUNCTION]", help="your own golden models")

    add = parser.add_argument_group("an aclnn operator that is not ours").add_argument
    add("--project", metavar="FOLDER", help="has its sources, which are built for the simulator if need be")
    add("--header", type=Path, metavar="FILE.h", help="declares it (default: the toolkit's or the library's headers)")
    add("--library", type=Path, metavar="FILE.so", help="has it (default: the toolkit's libraries)")
    add("--outputs", metavar="NAMES", help="the tensors that it writes (default: a guess from the prototype)")
    add("--updates", metavar="NAMES", help="the tensors that it reads and writes (default: the same)")

    _judging.add_judging_arguments(parser)
    failures = Path("ascendstep-failures")
    parser.add_argument(
        "--failures",
        type=Path,
        default=failures,
        metavar="FOLDER",
        help="where failing cases are saved (default: %(default)s)",
    )


def run(arguments: argparse.Namespace) -> int:
    return _judging.run_and_report("verify", arguments, _verify)


def _verify(arguments: argparse.Namespace, report: Report) -> None:
    if arguments.golden is not None and arguments.against != "golden":
        raise ArgumentError(f"--golden and --against {arguments.against} each name what to compare with; give one")
    golden = Golden() if arguments.golden is None else Golden(load_golden(arguments.golden), "your golden")
    cases, skipped = _cases(arguments)
    _report_skipped(skipped, report)
    if not cases:
        return
    if arguments.against == "golden":
        for name in dict.fromkeys(case.operator.name for case in cases):
            golden.find(name)
    pairings = [_pairing(device, golden, arguments) for device in _devices(arguments, cases, report)]
    if all(pairing.target == pairing.reference for pairing in pairings):
        raise ArgumentError(f"--against {arguments.against} would compare a device with itself")
    for pairing in pairings if arguments.device else ():
        if pairing.target == pairing.reference:
            report.results.append(Result.unchecked(pairing.target.label, "--against names the same device"))
    _run_cases(cases, [each for each in pairings if each.target != each.reference], arguments.failures, report)


def _run_cases(cases: Sequence[Case], pairings: Sequence[Pairing], failures: Path, report: Report) -> None:
    runner, earlier = Runner(pairings, failures), len(report.results)
    try:
        with collect_remarks(report.remarks), progress_bar() as progress:
            task = progress.add_task("", total=len(cases))
            for case in cases:
                progress.update(task, description=f"{case.operator.name} {case.dtype}")
                for result in runner.run(case):
                    report.results.append(result)
                progress.advance(task)
    except KeyboardInterrupt:
        report.interrupted = True
        remaining = list(itertools.product(cases, pairings))[len(report.results) - earlier :]
        report.results += [pairing.blank_result(case, INTERRUPTED) for case, pairing in remaining]


def _report_skipped(skipped: Sequence[Skipped], report: Report) -> None:
    disabled = Counter(case.reason for case in skipped if case.disabled)
    report.notes += [f"{count:,} case(s) did not run, since {reason}" for reason, count in disabled.items()]
    report.results += [
        Result.unchecked(case.name, case.reason, case.operator.name if case.operator else "")
        for case in skipped
        if not case.disabled
    ]


def _cases(arguments: argparse.Namespace) -> tuple[list[Case], list[Skipped]]:
    tensors = (tuple((names or "").replace(",", " ").split()) for names in (arguments.outputs, arguments.updates))
    project = None if arguments.project is None else Project(arguments.project)
    binding = Binding(arguments.header, arguments.library, next(tensors), next(tensors), project)
    dtypes = [parse_dtype(word).name for words in arguments.dtype for word in words.split(",")]
    selected = select_cases(
        arguments.subjects, Catalogue(binding), _draws(arguments), dtypes, arguments.only, _needs_vendor(arguments)
    )
    cases = [case for case in selected if isinstance(case, Case)]
    if cases and binding.given and not any(case.operator.bound for case in cases):
        raise ArgumentError("--header, --library, --outputs and --updates need an operator named as in C: aclnnXxx")
    criteria = _judging.criteria(arguments)
    cases = [replace(case, criteria=criteria) for case in cases] if criteria.given else cases
    return cases, [case for case in selected if isinstance(case, Skipped)]


def _draws(arguments: argparse.Namespace) -> Draws | None:
    seed, largest = arguments.seed, arguments.max_elements
    if arguments.random is not None:
        return Draws(arguments.random, seed or 0, DEFAULT_MAX_ELEMENTS if largest is None else largest)
    if (seed, largest) != (None, None):
        option = "--max-elements" if seed is None else "--seed"
        raise ArgumentError(f"{option} is for --random; a written case has a seed and a shape of its own")
    return None


def _needs_vendor(arguments: argparse.Namespace) -> bool:
    return "vendor" in (arguments.implementation, arguments.against)


def _devices(arguments: argparse.Namespace, cases: list[Case], report: Report) -> list[str]:
    """Each is opened now, so that a missing one is a single error."""
    if arguments.device or os.environ.get("ASCENDSTEP_DEVICE"):
        names = arguments.device or [None]
    elif arguments.project is not None:
        names = ["sim"]
    elif _needs_vendor(arguments) or any(case.operator.bound for case in cases):
        names = ["npu"]
    else:
        names = ["sim", "cpu"]
        if npu.available():
            try:
                get_device("npu").operator_library(cases[0].operator.spec)
                names.append("npu")
            except DeviceError as error:
                report.results.append(
                    Result.unchecked("npu", f"{error}\nTo leave the card out, name --device sim or cpu.")
                )
    return list(dict.fromkeys(str(get_device(name)) for name in names))


def _pairing(device: str, golden: Golden, arguments: argparse.Namespace) -> Pairing:
    reference: Target = golden
    if arguments.against == "vendor":
        reference = Device(device, is_vendor=True)
    elif arguments.against != "golden":
        reference = Device(str(get_device(arguments.against)))
    if _needs_vendor(arguments):
        # If CANN's operators are missing, that is one error and not one for each case.
        get_device(device).vendor_library()
    options = ["--device", device]
    for name, default in _REPLAYED.items():
        options += [] if getattr(arguments, name) == default else [f"--{name}", str(getattr(arguments, name))]
    return Pairing(Device(device, arguments.implementation == "vendor"), reference, options)
