"""`ascendstep profile`: modelled time on the chip, pipe by pipe."""

from __future__ import annotations

import argparse
import os
import subprocess
from pathlib import Path
from typing import Any

from ascendstep.cli import EXIT_OK
from ascendstep.errors import ArgumentError
from ascendstep.profiling import reports
from ascendstep.profiling.launches import collect_launches
from ascendstep.profiling.summary import summarise
from ascendstep.profiling.workloads import PRESETS, run_case
from ascendstep.project.build import Project
from ascendstep.runtime.devices import get_device
from ascendstep.verification.cases.case import Case, Operator, our_operators
from ascendstep.verification.cases.foreign import Binding
from ascendstep.verification.cases.plan import MAX_TENSORS
from ascendstep.verification.cases.records import LineError, Node
from ascendstep.verification.cases.selection import Catalogue
from ascendstep.verification.cases.values import read_sample
from ascendstep.verification.notation import Shape, fold, parse_dtype, parse_shape, quote, unknown

_DEFAULT_SOC = "Ascend910B1"
_DEFAULT_SHAPE = (2**24,)
_DEFAULT_MATRIX = (256, 256)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("one of our operators, or of a project").add_argument
    add("operator", nargs="?", metavar="OP", help=", ".join(our_operators()))
    add(
        "--shape",
        action="append",
        default=[],
        help=f"such as 1024x768, or 100@768 for 100 such tensors, or {', '.join(PRESETS)}; may be repeated",
    )
    add("--project", metavar="FOLDER", help="has the operator's sources, which are built if need be")
    add("--dtype", help="(default: float32)")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="an argument, such as amsgrad=true")

    add = parser.add_argument_group("any kernel").add_argument
    add("--run", nargs=argparse.REMAINDER, help="a program that uses the simulator, and its arguments; comes last")

    add = parser.add_argument
    add("--soc", default=_DEFAULT_SOC, help="the chip (default: %(default)s)")
    add("--skip-products", action="store_true", help="time each Matmul but write zeros, which is quicker to simulate")
    add("--json", type=Path, metavar="FILE", help="write versioned JSON")
    add("--trace", type=Path, metavar="FILE", help="write a trace for ui.perfetto.dev")
    add("--trace-cores", type=int, default=2, metavar="N", help="how many cores it shows (default: %(default)s)")


def run(arguments: argparse.Namespace) -> int:
    if arguments.run and arguments.project is not None:
        raise ArgumentError("--project does not go with --run, whose program must bind the project itself")
    if (arguments.operator is None and arguments.project is None) == (not arguments.run):
        raise ArgumentError("give either an operator or --run PROGRAM")
    if arguments.run and (arguments.shape or arguments.dtype or arguments.set):
        raise ArgumentError("--shape, --dtype and --set describe an operator, and do not go with --run")
    _check_outputs(arguments)
    device = get_device(f"sim:{arguments.soc}")
    with collect_launches(arguments.trace_cores if arguments.trace else 0, arguments.skip_products) as launches:
        if arguments.run:
            _run_program(arguments.run, arguments.soc)
        else:
            run_case(_case(arguments), device)
    if not launches:
        raise ArgumentError("no kernel was launched on the simulator" + ("" if arguments.run else ": all is empty"))

    summaries = summarise(launches)
    print(reports.to_text(summaries))
    if arguments.json:
        arguments.json.write_text(reports.to_json(summaries), encoding="utf-8")
    if arguments.trace:
        arguments.trace.write_text(reports.to_trace(launches), encoding="utf-8")
    return EXIT_OK


def _check_outputs(arguments: argparse.Namespace) -> None:
    """So that a wrong path shows before a long run, and not after it."""
    if arguments.trace_cores < 1:
        raise ArgumentError(f"--trace-cores is {arguments.trace_cores}, but must be at least 1")
    paths = [path for path in (arguments.json, arguments.trace) if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise ArgumentError("--json and --trace each need a file of their own")
    for path in paths:
        if path.is_dir():
            raise ArgumentError(f"{path} is a folder, and not a file")
        path.parent.mkdir(parents=True, exist_ok=True)


def _run_program(command: list[str], soc: str) -> None:
    # The first is for ICPU_RUN_KF and for Python, the second for ACL's device 0.
    chip = {"ASCENDSTEP_DEVICE": f"sim:{soc}", "ASCENDSTEP_SIM_SOC": soc}
    if status := subprocess.run(command, env=os.environ | chip, check=False).returncode:
        ending = f"was killed by signal {-status}" if status < 0 else f"ended with status {status}"
        raise ArgumentError(f"{command[0]} {ending}")


def _case(arguments: argparse.Namespace) -> Case:
    if arguments.project is None:
        operator = _operator(arguments.operator)
    else:
        operator = _project_operator(arguments.project, arguments.operator)
    usual = "float32" if "float32" in operator.spec.dtypes else operator.spec.dtypes[0]
    dtype = parse_dtype(arguments.dtype or usual).name
    if dtype not in operator.spec.dtypes:
        raise ArgumentError(f"--dtype is {dtype}, but {operator.name} takes {', '.join(operator.spec.dtypes)}")
    takes_matrices = "largest_side" in operator.spec.verify.get("random", {})
    default = _DEFAULT_MATRIX if takes_matrices else _DEFAULT_SHAPE
    shapes = [shape for text in arguments.shape for shape in _shapes(text)] or [default]
    return Case("profile", operator, dtype, tuple(shapes), dict(_setting(operator, text) for text in arguments.set))


def _operator(name: str) -> Operator:
    operators = our_operators()
    for operator in operators.values():
        if fold(name) in (fold(operator.name), fold(operator.spec.aclnn)):
            return operator
    raise ArgumentError(unknown("operator", name, operators))


def _project_operator(folder: str, name: str | None) -> Operator:
    catalogue = Catalogue(Binding(project=Project(folder)))
    operators = catalogue.everything() if name is None else [catalogue.find(name)]
    if len(operators) > 1:
        raise ArgumentError(f"name one operator of {folder}: {', '.join(each.name for each in operators)}")
    return operators[0]


def _shapes(text: str) -> list[Shape]:
    if text in PRESETS:
        return PRESETS[text]
    if text[:1].isalpha() and not text.startswith("torch."):
        raise ArgumentError(unknown("preset", text, PRESETS))
    count, _, shape = text.partition("@") if "@" in text else ("1", "", text)
    if not (count.isdecimal() and len(count) < 10 and 1 <= int(count) <= MAX_TENSORS):
        raise ArgumentError(f"{quote(text)} must have a number of tensors from 1 to {MAX_TENSORS} before the @")
    return [parse_shape(shape)] * int(count)


def _setting(operator: Operator, text: str) -> tuple[str, Any]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentError(f"--set takes NAME=VALUE, not {quote(text)}")
    settable = {fold(p.python): p for p in operator.parameters.values() if p.type != "shape"}
    if fold(name) not in settable:
        raise ArgumentError(unknown("argument", name, (parameter.python for parameter in settable.values())))
    parameter = settable[fold(name)]
    try:
        return parameter.python, read_sample(parameter, Node(value.strip(), 1), Path())
    except LineError as error:
        raise ArgumentError(f"--set {str(error).removeprefix('line 1: ')}") from None
