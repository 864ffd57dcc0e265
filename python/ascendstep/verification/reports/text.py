"""The sentences and table cells that every report shares, as plain text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

from ascendstep.verification.comparison.result import Comparison, Element
from ascendstep.verification.notation import printable
from ascendstep.verification.reports.report import Report, Result

MAX_EXPLAINED_TENSORS = 4
ELEMENT_HEADER = ("worst at", "expected", "actual", "error", "ULP")


@dataclass(frozen=True)
class Table:
    """The first two columns name a row, the last is its verdict, and those between are numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def number(value: float) -> str:
    if value == 0 or 0.01 <= value < 1000:
        return f"{value:.3g}"
    return f"{value:.1e}" if math.isfinite(value) else str(value)


def errors_line(comparison: Comparison) -> str:
    line = (
        f"largest error: absolute {number(comparison.max_absolute)}, relative {number(comparison.max_relative)}, "
        f"{number(comparison.max_ulp)} ULP; MERE {number(comparison.mere)}, MARE {number(comparison.mare)}"
    )
    return line if comparison.update_error is None else f"{line}; update {number(comparison.update_error)}"


def headline(comparison: Comparison) -> str:
    name = printable(comparison.name)
    if not comparison.compared:
        return f"{name}: {'empty' if comparison.passed else 'cannot be compared'}"
    counts = f"{comparison.mismatched:,} of {comparison.compared:,} {comparison.unit}"
    return f"{name}: {counts} out of tolerance ({comparison.tolerance})"


def element_cells(element: Element) -> list[str]:
    values = [
        f"{value:.9g}" if isinstance(value, float) else str(value) for value in (element.expected, element.actual)
    ]
    if values[0] == values[1]:
        values = [repr(element.expected), repr(element.actual)]
    return [str(list(element.index)), *values, number(element.absolute), number(element.ulp)]


def explain_comparison(comparison: Comparison) -> list[str]:
    lines = [f"- {finding.text}" for finding in comparison.findings]
    lines += [f"note: {note}" for note in comparison.notes]
    lines += [errors_line(comparison)] if comparison.histogram else []
    if comparison.worst:
        rows = [ELEMENT_HEADER, *map(element_cells, comparison.worst)]
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        lines += ["  ".join(map(str.rjust, row, widths)) for row in rows]
    return [headline(comparison), *(f"  {line}" for line in lines)]


def explain_result(result: Result) -> list[str]:
    """Why a result did not pass."""
    messages = [result.refusal] if result.refusal else [fault.text for fault in result.faults]
    lines = [printable(line) for message in messages for line in message.splitlines()]
    failed = [comparison for comparison in result.comparisons if not comparison.passed]
    for comparison in failed[:MAX_EXPLAINED_TENSORS]:
        lines += explain_comparison(comparison)
    if len(failed) > MAX_EXPLAINED_TENSORS:
        lines.append(f"and {len(failed) - MAX_EXPLAINED_TENSORS} more tensors")
    lines += [f"shrunk to: {printable(result.shrunk)}"] if result.shrunk else []
    return lines + ([f"replay: {printable(result.replay)}"] if result.replay else [])


def tables(report: Report) -> list[Table]:
    """The worst errors: by tensor for `compare`, and by operator and dtype for `verify`."""
    sections: dict[str, dict[tuple[str, str], list[Result]]] = {}
    for result in report.results:
        rows = sections.setdefault(printable(f"{result.target} against {result.reference}"), {})
        rows.setdefault((printable(result.operator or result.name), result.dtype), []).append(result)
    if report.command == "verify":
        header = ["operator", "dtype", "cases", "absolute", "relative", "ULP", "update", "result"]
    else:
        header = ["tensor", "dtype", "mismatched", "absolute", "relative", "ULP", "MERE", "MARE", "result"]
    return [
        Table(title, header, [_row(header, *key, results) for key, results in rows.items()])
        for title, rows in sections.items()
    ]


def _measured(results: Sequence[Result]) -> list[Comparison]:
    return [comparison for result in results for comparison in result.comparisons if comparison.histogram]


def _row(header: Sequence[str], name: str, dtype: str, results: Sequence[Result]) -> list[str]:
    measured = _measured(results)
    # One rounding of a huge special value would drown every other absolute error.
    ordinary = _measured([result for result in results if not result.special or result.status != "passed"])

    def worst(attribute: str, among: Sequence[Comparison] = measured) -> str:
        values = [value for comparison in among if (value := getattr(comparison, attribute)) is not None]
        return number(max(values)) if values else "-"

    statuses = {result.status for result in results}
    cells = {
        "cases": f"{sum(result.status == 'passed' for result in results)}/{len(results)}",
        "mismatched": f"{sum(comparison.mismatched for comparison in measured):,}" if measured else "-",
        "absolute": worst("max_absolute", ordinary),
        "relative": worst("max_relative"),
        "ULP": worst("max_ulp"),
        "update": worst("update_error"),
        "MERE": worst("mere"),
        "MARE": worst("mare"),
        "result": "FAILED" if "failed" in statuses else "REFUSED" if "refused" in statuses else "ok",
    }
    return [name, dtype, *(cells[column] for column in header[2:])]
