"""The options that `verify` and `compare` share: tolerances and reports."""

from __future__ import annotations

import argparse
from pathlib import Path

from ascendstep.cli import EXIT_BAD_INPUT, EXIT_MISMATCH, EXIT_OK
from ascendstep.errors import ArgumentError
from ascendstep.verification.cases import case_file
from ascendstep.verification.comparison.tolerance import STANDARDS, Criteria
from ascendstep.verification.reports.html_report import to_html
from ascendstep.verification.reports.json_report import to_json
from ascendstep.verification.reports.junit_report import to_junit
from ascendstep.verification.reports.report import Report
from ascendstep.verification.reports.terminal import print_report
from ascendstep.verification.tensor_files import formats

_RENDERERS = {"json": to_json, "junit": to_junit, "html": to_html}


def add_judging_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group(
        "tolerance", "An element matches if |actual - expected| <= atol + rtol*|expected|."
    )
    group.add_argument("--standard", choices=STANDARDS, help="exact: bit for bit; vendor: CANN's precision standard")
    group.add_argument("--rtol", type=float, help="the relative tolerance")
    group.add_argument("--atol", type=float, help="the absolute tolerance")
    group = parser.add_argument_group("reports")
    group.add_argument("--json", type=Path, metavar="FILE", help="write versioned JSON")
    group.add_argument("--junit", type=Path, metavar="FILE", help="write JUnit XML")
    group.add_argument("--html", type=Path, metavar="FILE", help="write one self-contained page with charts")


def criteria(arguments: argparse.Namespace) -> Criteria:
    return Criteria(arguments.standard, arguments.rtol, arguments.atol)


def prepare_reports(arguments: argparse.Namespace) -> None:
    """So that a wrong path shows before a long run, and not after it."""
    paths = _report_paths(arguments)
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise ArgumentError("each report needs a file of its own")
    for name, path in paths.items():
        if path.is_dir():
            raise ArgumentError(f"--{name} takes a file, but {path} is a folder")
        # Catches a forgotten file name, where the option would swallow an input and overwrite it.
        if path.suffix.lower() in (*case_file.SUFFIXES, *formats.SUFFIXES, ".py"):
            raise ArgumentError(f"--{name} would write over {path}, which is named like an input")
        path.parent.mkdir(parents=True, exist_ok=True)


def finish(report: Report, arguments: argparse.Namespace) -> int:
    """Prints and writes the reports, and returns the exit status."""
    print_report(report)
    for name, path in _report_paths(arguments).items():
        path.write_text(_RENDERERS[name](report), encoding="utf-8")
    if report.counts["failed"]:
        return EXIT_MISMATCH
    return EXIT_OK if report.passed else EXIT_BAD_INPUT


def _report_paths(arguments: argparse.Namespace) -> dict[str, Path]:
    return {name: getattr(arguments, name) for name in _RENDERERS if getattr(arguments, name) is not None}
