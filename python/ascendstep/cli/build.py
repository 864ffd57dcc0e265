"""`ascendstep build`: an unchanged operator project, for the simulator."""

from __future__ import annotations

import argparse
from pathlib import Path

from ascendstep.cli import EXIT_OK
from ascendstep.project import asc
from ascendstep.project.build import Project


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT", help="a folder with op_host/ and op_kernel/, or a .asc file")


def run(arguments: argparse.Namespace) -> int:
    if arguments.project.endswith(asc.SUFFIX):
        print(asc.build(Path(arguments.project)))
        return EXIT_OK
    project = Project(arguments.project)
    build = project.build()
    for definition in build.definitions.values():
        project.build_kernel(build, definition)
    for pair in build.pairs:
        definition = pair.definition
        options = project.layout.kernel_options(definition)
        leader = (definition.inputs or definition.outputs)[0]
        print(pair)
        print(f"  {leader.name} is {', '.join(dict.fromkeys(leader.dtypes))}")
        print(f"  {options.file.relative_to(project.folder)} has auto-sync {'on' if options.auto_sync else 'off'}")
    print(f"Headers and library: {build.include.parent}")
    return EXIT_OK
