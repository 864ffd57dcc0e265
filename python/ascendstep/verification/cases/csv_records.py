"""Reads a table of cases, as spreadsheets save it, into nodes."""

from __future__ import annotations

import csv
import io
import itertools
from collections.abc import Callable, Iterator

from ascendstep.errors import ArgumentError
from ascendstep.verification.cases.records import LineError, Node
from ascendstep.verification.notation import quote

_DELIMITERS = ",;\t|"
_LINES_BEFORE_HEADER = 50


def read_csv_records(text: str, meaning: Callable[[str], str | None]) -> list[Node]:
    """The header is the row that names the most columns with a `meaning`. That also decides the delimiter."""
    candidates = [
        (sum(meaning(cell) is not None for cell in cells), -number, delimiter == ",", delimiter)
        for number, line in enumerate(itertools.islice(io.StringIO(text), _LINES_BEFORE_HEADER))
        for delimiter in _DELIMITERS
        for cells in [[cell.strip(' "\n') for cell in line.split(delimiter)]]
    ]
    known, skipped, _, delimiter = max(candidates, default=(0, 0, True, ","))
    if not known:
        raise ArgumentError("found no header row, with columns such as op, dtype and shape")
    rows = _rows(text, delimiter, -skipped)
    header_line, header = next(rows)
    for index, column in enumerate(header):
        if column and column in header[:index]:
            raise LineError(header_line, f"the column {quote(column)} is given twice")

    records = []
    advice = f"quote any cell that contains {delimiter!r}"
    for line, cells in rows:
        if not any(cells) or cells == header or (cells[0].startswith("#") and not any(cells[1:])):
            continue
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
        if pairs:
            records.append(Node({column: Node(cell, line) for column, cell in pairs}, line))
    return records


def _rows(text: str, delimiter: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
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
