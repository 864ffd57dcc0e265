"""The options that `verify` and `compare` share: tolerances and reports."""

from __future__ import annotations

import argparse
import contextlib
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from ascendstep.cli import EXIT_BAD_INPUT, EXIT_INTERRUPTED, EXIT_MISMATCH, EXIT_OK
from ascendstep.errors import ArgumentError, Error
from ascendstep.verification.cases import case_file
from ascendstep.verification.comparison.tolerance import STANDARDS, Criteria
from ascendstep.verification.reports.html_report import to_html
from ascendstep.verification.reports.json_report import to_json
from ascendstep.verification.reports.junit_report import to_junit
from ascendstep.verification.reports.report import INTERRUPTED, Report, Result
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
    _add_report_arguments(parser)
    parser.set_defaults(on_usage_error=_report_usage_error)


def _add_report_arguments(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reports")
    group.add_argument("--json", type=Path, metavar="FILE", help="write versioned JSON")
    group.add_argument("--junit", type=Path, metavar="FILE", help="write JUnit XML")
    group.add_argument("--html", type=Path, metavar="FILE", help="write one self-contained page with charts")


def criteria(arguments: argparse.Namespace) -> Criteria:
    return Criteria(arguments.standard, arguments.rtol, arguments.atol)


def run_and_report(
    command: str, arguments: argparse.Namespace, check: Callable[[argparse.Namespace, Report], None]
) -> int:
    """Lets `check` fill a report, and returns the exit status. However it ends, no earlier run's report is left."""
    try:
        _check_report_paths(arguments)
    except ArgumentError as error:
        _replace_reports(Report(command, [Result.unchecked(command, str(error))]), arguments)
        raise
    # This is what stays if the process is killed, or if an operator crashes it.
    unfinished = Report(command, [Result.unchecked(command, "the run has not finished")])
    _write(unfinished, {name: path for name, path in report_paths(arguments).items() if not _is_stream(path)})
    report = Report(command)
    try:
        check(arguments, report)
    except KeyboardInterrupt:
        report.interrupted = True
        report.results.append(Result.unchecked(command, INTERRUPTED))
    except (Error, OSError) as error:
        report.results.append(Result.unchecked(command, str(error)))
        _write(report, report_paths(arguments))
        raise
    if not report.results:
        report.results.append(Result.unchecked(command, "there was nothing to check"))
    _write(report, report_paths(arguments))
    print_report(report)
    if report.interrupted:
        return EXIT_INTERRUPTED
    if report.counts["failed"]:
        return EXIT_MISMATCH
    return EXIT_OK if report.passed else EXIT_BAD_INPUT


def report_paths(arguments: argparse.Namespace) -> dict[str, Path]:
    return {name: getattr(arguments, name) for name in _RENDERERS if getattr(arguments, name) is not None}


def _report_usage_error(words: Sequence[str]) -> None:
    """Replaces the earlier reports that a command line names, though the rest of it could not be parsed."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    _add_report_arguments(parser)
    with contextlib.suppress(argparse.ArgumentError, OSError):
        report = Report(words[0], [Result.unchecked(words[0], "the command line was not understood")])
        _replace_reports(report, parser.parse_known_args(words)[0])


def _replace_reports(report: Report, arguments: argparse.Namespace) -> None:
    _write(report, {name: path for name, path in report_paths(arguments).items() if _is_report(path)})


def _check_report_paths(arguments: argparse.Namespace) -> None:
    paths = report_paths(arguments)
    if len({path.resolve() for path in paths.values()}) < len(paths):
        raise ArgumentError("each report needs a file of its own")
    for name, path in paths.items():
        if path.is_dir():
            raise ArgumentError(f"--{name} takes a file, but {path} is a folder")
        # With its file name forgotten, the option would take an input for it.
        like_input = path.suffix.lower() in (*case_file.SUFFIXES, *formats.SUFFIXES, ".py", ".h", ".so")
        if like_input and path.is_file() and path.stat().st_size and not _is_report(path):
            raise ArgumentError(f"--{name} would write over {path}, which is no report and is named like an input")


def _is_report(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return bool(re.search(rb'"ascendstep-report"|(<testsuites name="|<title>)ascendstep ', file.read(1024)))


def _is_stream(path: Path) -> bool:
    return path.exists() and not path.is_file()


def _write(report: Report, paths: dict[str, Path]) -> None:
    for name, path in paths.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(_RENDERERS[name](report), encoding="utf-8")
