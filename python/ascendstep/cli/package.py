"""`ascendstep package`: builds the operators with CANN and installs them for this user."""

from __future__ import annotations

import argparse
import shlex
import sys
import tempfile
from pathlib import Path

from ascendstep.cli import EXIT_OK
from ascendstep.errors import ArgumentError, BuildError
from ascendstep.project.cann_build import build_package, check_ready, remove_tree
from ascendstep.runtime.cann.package import CHIPS, default_prefix
from ascendstep.runtime.cann.toolkit import find_toolkit
from ascendstep.spec import specs


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("operators", nargs="*", metavar="OP", help=f"any of {', '.join(specs())} (default: all)")
    parser.add_argument("--chip", choices=CHIPS, help="build for this Atlas series only (default: both)")
    parser.add_argument("--prefix", type=Path, default=default_prefix(), help="where to install (default: %(default)s)")
    parser.add_argument("--build-dir", type=Path, help="build below this folder, and keep the files")
    parser.add_argument("--jobs", type=int, default=4, help="operators to build at once (default: %(default)s)")


def run(arguments: argparse.Namespace) -> int:
    names = list(dict.fromkeys(arguments.operators or specs()))
    if unknown := [name for name in names if name not in specs()]:
        raise ArgumentError(f"there is no operator {', '.join(unknown)}; choose from {', '.join(specs())}")
    if arguments.jobs < 1:
        raise ArgumentError(f"--jobs is {arguments.jobs}, but must be 1 or more")
    toolkit = find_toolkit()
    chips = [CHIPS[arguments.chip]] if arguments.chip else list(CHIPS.values())
    prefix = arguments.prefix.absolute()
    build_folder = Path(arguments.build_dir or tempfile.gettempdir()).resolve()
    check_ready(prefix, build_folder)
    build_folder.mkdir(parents=True, exist_ok=True)
    work = Path(tempfile.mkdtemp(prefix="ascendstep-", dir=build_folder))
    failed = []

    def report(name: str, error: BuildError | None) -> None:
        if error:
            failed.append(name)
            print(f"{name}: {error}\n", file=sys.stderr, flush=True)
        else:
            print(f"{name}: built", flush=True)

    print(f"Building for {' and '.join(chips)} with CANN {toolkit.version}, in {work}", flush=True)
    operators = [specs()[name] for name in names]
    package = build_package(operators, chips, toolkit, prefix, work, arguments.jobs, report)
    if package:
        print(f"{package.prefix} now holds {', '.join(sorted(package.operators))}.")
        print(f"Next: source {shlex.quote(str(package.environment_script))} && ascendstep doctor")
    if failed:
        raise BuildError(f"could not build {', '.join(sorted(failed))}")
    if not arguments.build_dir:
        remove_tree(work)
    return EXIT_OK
