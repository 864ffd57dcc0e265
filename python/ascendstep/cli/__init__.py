"""The `ascendstep` command. Each subcommand is a module here with `add_arguments(parser)` and `run(arguments)`."""

from __future__ import annotations

import argparse
import importlib
import sys
from collections.abc import Sequence

from ascendstep.errors import Error

EXIT_OK, EXIT_MISMATCH, EXIT_BAD_INPUT = 0, 1, 2
EXIT_INTERRUPTED = 130

COMMANDS = {
    "build": "an unchanged Ascend C operator project, for the simulator",
    "verify": "devices against the golden models, or against each other",
    "compare": "two files or folders of tensors against each other",
    "doctor": "what was found of CANN, NPUs and our operator package, and what to do next",
    "package": "build the operators with CANN, and install them for device npu",
    "config": "compiler flags to build a client or a kernel against the simulator",
    "run": "run an unchanged torch_npu script or .asc file on the simulator",
    "profile": "modelled time on the chip, pipe by pipe",
}


def main(argv: Sequence[str] | None = None) -> int:
    try:
        return _run(list(sys.argv[1:] if argv is None else argv))
    except KeyboardInterrupt:
        print("ascendstep: interrupted", file=sys.stderr)
        return EXIT_INTERRUPTED


def _run(words: list[str]) -> int:
    parser = argparse.ArgumentParser(prog="ascendstep", description="The training step for Ascend NPUs.")
    subparsers = parser.add_subparsers(dest="command", required=True)
    for name, summary in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=summary, description=summary)
        # Only the chosen command is imported, so that each starts quickly.
        if words[:1] == [name]:
            command = importlib.import_module(f"{__name__}.{name}")
            command.add_arguments(subparser)
    try:
        arguments = parser.parse_args(words)
    except SystemExit as stop:
        chosen = subparsers.choices.get(words[0]) if words and stop.code else None
        if chosen and (on_usage_error := chosen.get_default("on_usage_error")):
            on_usage_error(words)
        raise
    try:
        return int(command.run(arguments))
    except (Error, OSError) as error:
        print(f"ascendstep {arguments.command}: {error}", file=sys.stderr)
        return EXIT_BAD_INPUT
