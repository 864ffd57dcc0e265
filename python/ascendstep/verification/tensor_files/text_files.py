"""Reads text as `numpy.savetxt` writes it."""

from __future__ import annotations

import contextlib
import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ascendstep.errors import ArgumentError
from ascendstep.verification.notation import Array, DType, Shape, is_float, quote
from ascendstep.verification.tensor_files.stored import StoredTensor

MAX_TEXT_BYTES = 1 << 28
# Both would read without an error: the first as a comment, and the second as two whole numbers.
_SPREADSHEET_ERROR = re.compile(r"#(N/A|DIV/0!|VALUE!|NUM!|REF!|NAME\?|NULL!)")
_DECIMAL_COMMA = re.compile(r"^-?\d+,0\d+$", re.MULTILINE)
_THOUSANDS = re.compile(r"(?<![\d.])[1-9]\d{0,2}\.\d{3}(?![\deE])")


@dataclass(frozen=True, eq=False)
class TextFile:
    """Rows of numbers. The text keeps neither the tensor's dtype, nor more than two of its dimensions."""

    path: Path
    rows: Array
    grouped: str | None = None
    """The line and the text of a number whose dot may separate thousands."""

    def read_as(self, dtype: DType | None, shape: Shape | None, rounds: bool = False) -> StoredTensor:
        """Takes `dtype` if that changes no value or if `rounds`, and `shape` if the rows could have come from it."""
        values = self.rows
        if dtype is not None:
            with np.errstate(all="ignore"):
                converted = values.astype(dtype.name)
                unchanged = np.array_equal(converted.astype(values.dtype), values, equal_nan=True)
            same_signs = np.array_equal(converted < 0, values < 0)
            if (unchanged and same_signs) or (rounds and is_float(dtype)):
                values = converted
            elif is_float(dtype):
                values = values.astype(np.float64)
            elif self.grouped:
                raise ArgumentError(
                    f"{self.path}: {self.grouped} is no {dtype.name}; save whole numbers without thousands separators"
                )
        is_flat = 1 in values.shape
        if shape is None or math.prod(shape) != values.size or not (is_flat or len(values) in _row_counts(shape)):
            shape = (values.size,) if is_flat else values.shape
        return StoredTensor.in_memory(str(self.path), values.reshape(shape))


def _row_counts(shape: Shape) -> list[int]:
    return [math.prod(shape[:axis]) for axis in range(1, len(shape))]


def read_text_file(path: Path) -> TextFile:
    if path.stat().st_size > MAX_TEXT_BYTES:
        raise ArgumentError(f"{path}: a text file may have at most {MAX_TEXT_BYTES:,} bytes; save it as .npy")
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ArgumentError(f"{path}: is not UTF-8 text") from None
    for pattern, fault in ((_SPREADSHEET_ERROR, "is not a number"), (_DECIMAL_COMMA, "seems to have a decimal comma")):
        if found := pattern.search(text):
            line_number = text.count("\n", 0, found.start()) + 1
            raise ArgumentError(f"{path}: line {line_number}: {quote(found[0])} {fault}")
    stripped = (line.partition("#")[0].strip() for line in text.split("\n"))
    lines = {number: line for number, line in enumerate(stripped, 1) if line.strip(",;")}
    if not lines:
        raise ArgumentError(f"{path}: holds no numbers")
    first = next(iter(lines.values()))
    delimiter = next((mark for mark in ";," if mark in first), None)
    # Whole numbers are read as such, since float64 would lose the last digits of large ones.
    whole = not any(re.search(r"[.a-zA-Z]|-0\b", line) for line in lines.values())
    dotted = ((number, _THOUSANDS.search(line)) for number, line in lines.items())
    grouped = next((f"line {number}: {quote(found[0])}" for number, found in dotted if found), None)
    for dtype in (np.int64, np.uint64, np.float64) if whole else (np.float64,):
        with contextlib.suppress(ValueError, OverflowError):
            return TextFile(path, np.loadtxt(list(lines.values()), dtype, delimiter=delimiter, ndmin=2), grouped)
    raise ArgumentError(f"{path}: {_first_fault(lines, delimiter, len(first.split(delimiter)))}")


def _first_fault(lines: dict[int, str], delimiter: str | None, columns: int) -> str:
    for number, line in lines.items():
        cells = line.split(delimiter)
        for cell in cells:
            try:
                float(cell)
            except ValueError:
                return f"line {number}: {quote(cell.strip())} is not a number; a header must start with #"
        if len(cells) != columns:
            return f"line {number}: has {len(cells)} numbers, but the first row has {columns}"
    return "is not a table of numbers"
