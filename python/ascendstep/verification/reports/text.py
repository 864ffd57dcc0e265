"""The sentences and table cells that every report shares, as plain text."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ascendstep.verification.comparison.result import Comparison, Element
from ascendstep.verification.notation import printable
from ascendstep.verification.reports.report import Report, Result

MAX_EXPLAINED_TENSORS = 4
_MAX_NAMES = 3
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


def unchecked(report: Report) -> list[tuple[str, list[str]]]:
    """Returns what was not checked and the lines of the reason, once for each reason."""
    by_reason: dict[str, list[Result]] = {}
    for result in report.results:
        if result.refusal is not None:
            by_reason.setdefault(result.refusal, []).append(result)
    groups = []
    for reason, results in by_reason.items():
        names = [printable(result.title) for result in results[:_MAX_NAMES]]
        names += [f"and {len(results) - _MAX_NAMES:,} more"] if len(results) > _MAX_NAMES else []
        groups.append(("; ".join(names), [printable(line) for line in reason.splitlines()]))
    return groups


def tolerance_used(comparisons: Sequence[Comparison]) -> str:
    """Formats the largest share of a tolerance that any of them used."""
    if not comparisons:
        return "-"
    if (share := max(comparison.tolerance_used for comparison in comparisons)) > 1000:
        return "over 1,000x"
    if share >= 10:
        return f"{share:,.0f}x"
    # Rounding up keeps a small error from reading as none, and a miss from reading as 100%.
    return f"{math.ceil(round(100 * share, 9))}%"


def tables(report: Report) -> list[Table]:
    """One table for each pair of targets. An operator has one row, or one for each dtype if it failed."""
    sections: dict[str, dict[str, list[Result]]] = {}
    for result in report.results:
        if result.target and result.reference:
            rows = sections.setdefault(printable(f"{result.target} against {result.reference}"), {})
            rows.setdefault(printable(result.operator or result.name), []).append(result)
    # Cases that could run on no target count against their operator on each.
    for result in report.results:
        for rows in sections.values() if result.operator and not result.target else ():
            rows.setdefault(printable(result.operator), []).append(result)
    if report.command == "verify":
        header, make_rows = ["operator", "dtype", "tolerance used", "cases passed", "result"], _operator_rows
    else:
        header, make_rows = ["tensor", "dtype", "tolerance used", "mismatched", "largest error", "result"], _tensor_rows
    return [
        Table(title, header, [row for name, results in rows.items() for row in make_rows(name, results)])
        for title, rows in sections.items()
    ]


def _operator_rows(name: str, results: Sequence[Result]) -> Iterator[list[str]]:
    dtypes = list(dict.fromkeys(result.dtype for result in results))
    failed = any(result.status == "failed" for result in results)
    for group in [[dtype] for dtype in dtypes] if failed else [dtypes]:
        among = [result for result in results if result.dtype in group]
        used = tolerance_used([comparison for result in among for comparison in result.comparisons])
        passed = f"{sum(result.status == 'passed' for result in among):,}/{len(among):,}"
        yield [name, " ".join(map(_short_dtype, group)).strip(), used, passed, _verdict(among)]


def _tensor_rows(name: str, results: Sequence[Result]) -> Iterator[list[str]]:
    for result in results:
        measured = [comparison for comparison in result.comparisons if comparison.histogram]
        figures = [f"{measured[0].mismatched:,}", number(measured[0].max_absolute)] if measured else ["-", "-"]
        yield [name, result.dtype, tolerance_used(measured), *figures, _verdict([result])]


def _short_dtype(name: str) -> str:
    return name.replace("bfloat", "bf").replace("float", "fp")


def _verdict(results: Sequence[Result]) -> str:
    statuses = {result.status for result in results}
    if "failed" in statuses:
        return "FAILED"
    return "ok" if statuses == {"passed"} else "INCOMPLETE" if "passed" in statuses else "NOT CHECKED"
