"""`ascendstep config`: flags for building against the simulator."""

from __future__ import annotations

import argparse
import shlex

from ascendstep import paths
from ascendstep.cli import EXIT_OK
from ascendstep.errors import ArgumentError
from ascendstep.project.compiler import simulator_link_flags


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cflags", action="store_true", help="print the compiler's flags")
    parser.add_argument("--libs", action="store_true", help="print the linker's flags")


def run(arguments: argparse.Namespace) -> int:
    flags = []
    if arguments.cflags:
        # Programs written for CANN test this macro to choose between tikicpulib.h and a launch on the chip.
        flags += [f"-I{paths.INCLUDE}", "-DASCENDC_CPU_DEBUG=1"]
    if arguments.libs:
        flags += simulator_link_flags()
    if not flags:
        raise ArgumentError("give --cflags, --libs or both")
    print(shlex.join(flags))
    return EXIT_OK
