"""`ascendstep run`: an unchanged torch_npu program or `.asc` file, on the simulator."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path
from typing import NoReturn

from ascendstep.errors import ArgumentError
from ascendstep.project import asc
from ascendstep.project.build import PROJECTS_VARIABLE, TOOLKIT_SIMULATOR, Project
from ascendstep.runtime.cann.package import SEARCH_PATH
from ascendstep.torch_npu._placements import REPORT_VARIABLE
from ascendstep.torch_npu._simulation import environment


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [-h] [--placements] [--project FOLDER] (SCRIPT | -m MODULE) [ARGS ...]"
    parser.add_argument("--placements", action="store_true", help="at exit, print which operators ran where")
    add_project = "an operator project for aclnn.bind and torch_npu to find; may be repeated"
    parser.add_argument("--project", action="append", default=[], metavar="FOLDER", help=add_project)
    parser.add_argument("-m", dest="module", nargs=argparse.REMAINDER, help="run a module, as `python -m` does")
    parser.add_argument(
        "script", nargs=argparse.REMAINDER, metavar="SCRIPT", help="a script or .asc file, and arguments"
    )


def run(arguments: argparse.Namespace) -> NoReturn:
    if not (arguments.module or arguments.script):
        raise ArgumentError("give a script, or -m and a module")
    if not arguments.module and arguments.script[0].endswith(asc.SUFFIX):
        executable = asc.build(Path(arguments.script[0]))
        os.execv(executable, [executable, *arguments.script[1:]])
    # argparse ends a module's arguments at a `--`, and takes the rest for the script's.
    program = ["-m", *arguments.module, *arguments.script] if arguments.module else arguments.script
    variables = os.environ | environment()
    if projects := [Project(folder) for folder in arguments.project]:
        packages = [str(project.build(TOOLKIT_SIMULATOR).folder) for project in projects]
        variables[SEARCH_PATH] = ":".join([*packages, variables[SEARCH_PATH]])
        variables[PROJECTS_VARIABLE] = os.pathsep.join(str(project.folder) for project in projects)
    if arguments.placements:
        variables[REPORT_VARIABLE] = "1"
    # Becoming the program leaves its arguments, signals and exit status exactly as Python has them.
    os.execve(sys.executable, [sys.executable, *program], variables)
