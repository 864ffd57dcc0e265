"""Reads a sheet of cases, as spreadsheets save it, into nodes. A sheet may hold several tables."""

from __future__ import annotations

import csv
import io
import itertools
import re
from collections.abc import Callable, Iterator

from ascendstep.errors import ArgumentError
from ascendstep.verification.cases.records import LineError, Node
from ascendstep.verification.notation import quote

_DELIMITERS = ",;\t|"
_LINES_BEFORE_HEADER = 50

Meaning = Callable[[str], str | None]
Row = tuple[int, list[str]]


def read_csv_records(text: str, meaning: Meaning, names_operator: Callable[[str], bool]) -> list[Node]:
    """`meaning` says which key a column's name stands for, if any. Each header row starts a new table."""
    skipped, delimiter = _find_first_header(text, meaning, names_operator)
    rows = [(line, cells) for line, cells in _rows(text, delimiter, skipped) if any(cells) and not _is_comment(cells)]
    starts = [index for index, (_, cells) in enumerate(rows) if index == 0 or _is_header(cells, meaning)]
    records = []
    for start, end in itertools.pairwise([*starts, len(rows)]):
        header, *body = rows[start:end]
        _check_header(*header)
        while end < len(rows) and body and _is_title(body[-1][1], header[1]):
            body.pop()
        records += [_record(header[1], *row, meaning, delimiter) for row in body]
    return [record for record in records if record.value]


def _find_first_header(text: str, meaning: Meaning, names_operator: Callable[[str], bool]) -> tuple[int, str]:
    """Returns how many lines stand above it, and the delimiter under which some line names the most columns."""
    lines = list(itertools.islice(io.StringIO(text), _LINES_BEFORE_HEADER))

    def split(line: str, delimiters: str) -> list[str]:
        return [cell.strip().strip('"') for cell in re.split(f"[{delimiters}]", line)]

    candidates = [
        (sum(meaning(cell) is not None for cell in split(line, delimiter)), -number, delimiter == ",", delimiter)
        for number, line in enumerate(lines)
        for delimiter in _DELIMITERS
    ]
    known, fullest, _, delimiter = max(candidates, default=(0, 0, True, ","))
    if not known:
        raise ArgumentError("found no header row, with columns such as op, dtype and shape")
    for number, line in enumerate(lines[:-fullest]):
        if not line.startswith("#"):
            if _is_header(split(line, delimiter), meaning):
                return number, delimiter
            cells = split(line, _DELIMITERS)
            if any(map(names_operator, cells)) and any(re.match(r"[\d\[(]", cell) for cell in cells):
                raise LineError(number + 1, "this looks like a case, but no header row stands above it")
    return -fullest, delimiter


def _is_header(cells: list[str], meaning: Meaning) -> bool:
    """A header holds only names, whereas a case has a shape or a file."""
    keys = {meaning(cell) for cell in cells} - {None}
    only_names = not any(re.match(r"[\d\[({]|.*\.\w+(:.*)?$", cell) for cell in cells)
    return only_names and bool(keys - {"name", "note"})


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#") and not any(cells[1:])


def _is_title(cells: list[str], header: list[str]) -> bool:
    """True for a lone cell of words, which cannot be a case of a table with several columns."""
    return len(header) > 1 and not any(cells[1:]) and not re.match(r"[\d\[({]|\S*\.\w+(:.*)?$|.*\n", cells[0])


def _check_header(line: int, header: list[str]) -> None:
    for index, column in enumerate(header):
        if column and column in header[:index]:
            raise LineError(line, f"the column {quote(column)} is given twice")


def _record(header: list[str], line: int, cells: list[str], meaning: Meaning, delimiter: str) -> Node:
    advice = f"quote any cell that contains {delimiter!r}"
    pairs = list(itertools.zip_longest(header, cells, fillvalue=""))
    pairs = [(column, cell) for column, cell in pairs if cell and meaning(column) != "note"]
    for _, cell in pairs:
        if "\n" in cell:
            raise LineError(line, "a cell runs on past the end of the line; is a closing quote missing?")
        if cell.startswith(("[", "(", "{")) and sum(map(cell.count, "[({")) > sum(map(cell.count, "])}")):
            raise LineError(line, f"the cell {quote(cell)} has an open bracket; {advice}")
    for column, cell in pairs:
        if not column:
            raise LineError(line, f"the cell {quote(cell)} is under no column's name; {advice}")
    return Node({column: Node(cell, line) for column, cell in pairs}, line)


def _rows(text: str, delimiter: str, skipped: int) -> Iterator[Row]:
    lines = itertools.islice(io.StringIO(text), skipped, None)
    # Strict, or a note whose closing quote is missing would swallow the cases after it.
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = skipped + 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise LineError(line, f"{error}; is a closing quote missing, or followed by more text?") from None
