"""The report on standard output."""

from __future__ import annotations

import io
import re
import sys
from collections import Counter

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table as RichTable
from rich.text import Text

from ascendstep.verification.notation import printable
from ascendstep.verification.reports.report import Report, Result
from ascendstep.verification.reports.text import Table, explain_result, tables, unchecked

MAX_EXPLAINED = 10
# So that the first operator to fail leaves room for the others.
_MAX_EXPLAINED_ALIKE = 3
_MAX_NOTES = 10
_MAX_REASONS = 20
# In a simulator's report, a rule and its kernel, or a line of the source.
_RULE_OR_PLACE = re.compile(r"[\w-]+ in kernel \S+|^  .*?:\d+:", re.MULTILINE)
_UNLIMITED_WIDTH = 10_000


def progress_bar() -> Progress:
    console = Console(stderr=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)


def print_report(report: Report) -> None:
    """Users' words go through `Text`, which Rich does not read as markup."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = _UNLIMITED_WIDTH
    for table in tables(report):
        console.print(Text(table.title, "bold"), soft_wrap=True)
        console.print(_rich_table(table, console.width))
        console.print()
    _print_failures(report, console)
    _print_unchecked(report, console)
    for remark in report.remarks:
        console.print(Text("\n".join(map(printable, remark.text.splitlines())) + "\n", "yellow"), soft_wrap=True)

    passed = [result for result in report.results if result.status == "passed"]
    notes: dict[tuple[str, str], str] = {}
    for result in passed:
        for note in (note for comparison in result.comparisons for note in comparison.notes):
            notes.setdefault((result.operator, note), f"note: {printable(result.title)}: {note}")
    for line in [*(f"note: {printable(note)}" for note in report.notes), *list(notes.values())[:_MAX_NOTES]]:
        console.print(Text(line, "yellow"), soft_wrap=True)
    console.print(Text(report.summary, "bold green" if report.passed else "bold red"))


def _print_failures(report: Report, console: Console) -> None:
    alike: Counter[tuple[str, str]] = Counter()
    shown: list[Result] = []
    failures = [result for result in report.results if result.status == "failed"]
    reported: set[tuple[str, ...]] = set()
    for result in failures:
        # A kernel that breaks a rule usually does so in every case.
        texts = [fault.text for fault in result.faults if fault.kind == "kernel"]
        if places := tuple(_RULE_OR_PLACE.findall("\n".join(texts))):
            if places in reported:
                continue
            reported.add(places)
        key = (result.operator or result.name, result.target)
        alike[key] += 1
        shown += [result] if alike[key] <= _MAX_EXPLAINED_ALIKE and len(shown) < MAX_EXPLAINED else []
    for result in shown:
        title = printable(f"{result.title}: {result.description}" if result.description else result.title)
        console.print(Text.assemble((result.status.upper(), "bold red"), " ", title), soft_wrap=True)
        console.print(Text("".join(f"  {line}\n" for line in explain_result(result))), soft_wrap=True)
    if len(shown) < len(failures):
        console.print(f"{len(failures) - len(shown):,} more failed; --html, --json and --junit explain them all.")


def _print_unchecked(report: Report, console: Console) -> None:
    groups = unchecked(report)
    for names, reason in groups[:_MAX_REASONS]:
        console.print(Text.assemble(("NOT CHECKED", "bold red"), " ", names), soft_wrap=True)
        console.print(Text("".join(f"  {line}\n" for line in reason)), soft_wrap=True)
    if len(groups) > _MAX_REASONS:
        console.print(
            f"There are {len(groups) - _MAX_REASONS:,} more reasons; --html, --json and --junit list them all."
        )


def _rich_table(table: Table, width: int) -> RichTable:
    roomy = sum(max(map(len, column)) + 2 for column in zip(table.header, *table.rows, strict=True)) <= width
    rich = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, int(roomy), 0, 0))
    for index, title in enumerate(table.header):
        rich.add_column(title, justify="right" if 2 <= index < len(table.header) - 1 else "left", overflow="fold")
    for *cells, verdict in table.rows:
        rich.add_row(*map(Text, cells), Text(verdict, "green" if verdict == "ok" else "bold red"))
    return rich
