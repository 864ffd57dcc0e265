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


def read_csv_records(text: str, is_column: Callable[[str], bool]) -> list[Node]:
    """The header is the row that names the most known columns. That also decides the delimiter."""
    candidates = [
        (sum(map(is_column, cells)), -number, delimiter == ",", delimiter)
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
        for cell in cells:
            if cell.startswith(("[", "(", "{")) and sum(map(cell.count, "[({")) > sum(map(cell.count, "])}")):
                raise LineError(line, f"the cell {quote(cell)} has an open bracket; {advice}")
        fields = {}
        for column, cell in itertools.zip_longest(header, cells, fillvalue=""):
            if cell and not column:
                raise LineError(line, f"the cell {quote(cell)} is under no column's name; {advice}")
            if cell:
                fields[column] = Node(cell, line)
        records.append(Node(fields, line))
    return records


def _rows(text: str, delimiter: str, skipped: int) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(itertools.islice(io.StringIO(text), skipped, None), delimiter=delimiter, skipinitialspace=True)
    line = skipped + 1
    try:
        for cells in reader:
            if any("\n" in cell.strip() for cell in cells):
                raise LineError(line, "a cell runs on past the end of the line; is a closing quote missing?")
            yield line, [cell.strip() for cell in cells]
            line = skipped + reader.line_num + 1
    except csv.Error as error:
        raise LineError(line, str(error)) from None
