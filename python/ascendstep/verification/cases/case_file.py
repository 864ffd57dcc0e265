"""Turns a file of cases into cases, checking all that can be checked before anything runs."""

from __future__ import annotations

import functools
import json
import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from ascendstep.errors import ArgumentError, Error
from ascendstep.verification.cases.case import LAYOUTS, Case, Operator, Skipped, our_operators
from ascendstep.verification.cases.csv_records import read_csv_records
from ascendstep.verification.cases.plan import open_input, options, plan_tensors
from ascendstep.verification.cases.records import LineError, Node, at_line, to_node
from ascendstep.verification.cases.values import read_bool, read_integer, read_number, read_sample, read_shapes
from ascendstep.verification.cases.vendor import atk, ttk
from ascendstep.verification.cases.vendor.call import VendorCase
from ascendstep.verification.cases.vendor.matching import to_entry
from ascendstep.verification.cases.yaml_records import VERSION, parse_yaml, read_yaml_records
from ascendstep.verification.comparison.tolerance import Criteria
from ascendstep.verification.notation import Shape, fold, parse_dtype, quote, unknown
from ascendstep.verification.tensor_files.stored import StoredTensor

SUFFIXES = (".yaml", ".yml", ".json", ".csv", ".tsv")
MAX_CALLS = 100
MAX_FILE_BYTES = 1 << 20
MAX_VENDOR_FILE_BYTES = 1 << 24

_KEYS = (
    "name",
    "op",
    "dtype",
    "shape",
    "seed",
    "layout",
    "special",
    "calls",
    "standard",
    "rtol",
    "atol",
    "ptol",
    "note",
    "set",
)
_SYNONYMS = {"operator": "op", "opname": "op", "casename": "name", "dtypes": "dtype", "shapes": "shape"}
_NOTES = ("note", "notes", "comment", "comments", "remark", "remarks", "description", "\u5907\u6ce8")
_SPELLINGS = {**{key: key for key in _KEYS}, **_SYNONYMS, **dict.fromkeys(_NOTES, "note")}

FindOperator = Callable[[str | None], Operator]
FindVendorOperator = Callable[[str, bool], Operator | None]


def read_case_file(path: Path, find: FindOperator, find_vendor_s: FindVendorOperator) -> Sequence[Case | Skipped]:
    """`find` gets the `op` of each case, or None where there is none.

    `find_vendor_s` gets the name in a TTK or ATK file, and whether it is the file's only one. It returns None for an
    operator that is not wanted.
    """
    with path.open("rb") as file:
        data = file.read(MAX_VENDOR_FILE_BYTES + 1)
    try:
        records, vendor_cases = _parse(data, path.suffix.lower())
        if not records and not vendor_cases:
            raise ArgumentError("holds no cases")
        if vendor_cases:
            return _convert(vendor_cases, path, find_vendor_s)
        return [case for record in records for case in _Record(record, path.parent, find).cases()]
    except ArgumentError as error:
        raise ArgumentError(f"{path}: {error}") from None


def _parse(data: bytes, suffix: str) -> tuple[list[Node], list[VendorCase]]:
    """Returns cases in our format and cases in the vendor's. A file has only one kind."""
    _check_size(data, MAX_FILE_BYTES if suffix in (".yaml", ".yml") else MAX_VENDOR_FILE_BYTES)
    text = _decode(data)
    if suffix in (".csv", ".tsv"):
        operators = {fold(name) for name in our_operators()}
        records = read_csv_records(
            text,
            functools.cache(lambda column: _SPELLINGS.get(fold(column)) or ttk.COLUMNS.get(fold(column))),
            lambda cell: fold(cell) in operators or cell.startswith("aclnn"),
        )
        if records and ttk.is_ttk(records):
            return [], list(ttk.read_ttk(records))
        _check_size(data, MAX_FILE_BYTES)
        return records, []
    if suffix == ".json":
        if atk.is_atk(document := _load_json(text)):
            return [], list(atk.read_atk(document))
        _check_size(data, MAX_FILE_BYTES)
        # The YAML reader knows the line of each value, and reads any JSON that is not indented with tabs.
        text = text.replace("\t", " ")
    return read_yaml_records(text), []


def _check_size(data: bytes, limit: int) -> None:
    if len(data) > limit:
        raise ArgumentError(f"a case file of this kind may have at most {limit:,} bytes")


def _load_json(text: str) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise LineError(error.lineno, f"this is not JSON: {error.msg}, at column {error.colno}") from None
    except (RecursionError, ValueError):
        raise ArgumentError("is nested too deeply, or holds a number with too many digits") from None


def _convert(vendor_cases: Sequence[VendorCase], path: Path, find: FindVendorOperator) -> list[Case | Skipped]:
    """Nobody wrote these files for us, so a case that we cannot run is listed and the others still run."""
    names = dict.fromkeys(case.operator for case in vendor_cases)
    operators: dict[str, Operator | Error | None] = {}
    for name in names:
        try:
            operators[name] = find(name, len(names) == 1)
        except Error as error:
            operators[name] = error
    cases: list[Case | Skipped] = []
    for case in vendor_cases:
        if (operator := operators[case.operator]) is None:
            continue
        if not case.enabled:
            cases.append(Skipped(case.name, f"{path} turns them off", disabled=True))
        elif isinstance(operator, Error):
            cases.append(Skipped(case.name, f"{path}: {operator}"))
        else:
            cases += _convert_one(case, operator, path)
    return cases


def _convert_one(case: VendorCase, operator: Operator, path: Path) -> Sequence[Case | Skipped]:
    try:
        return _Record(to_node(to_entry(case, operator), line=0), path.parent, lambda _: operator).cases()
    except ArgumentError as error:
        return [Skipped(case.name, f"{path}: {error.reason if isinstance(error, LineError) else error}", operator)]


def case_to_yaml(case: Case) -> str:
    shapes = [list(shape) for shape in case.shapes]
    fields = {
        "name": case.name,
        "op": case.operator.name,
        "dtype": case.dtype,
        **({"shapes": shapes} if case.operator.takes_lists else {"shape": shapes[0]}),
        "seed": case.seed,
        "layout": case.layout,
        "special": case.special,
        **({"calls": case.calls} if case.calls > 1 else {}),
        **case.criteria.given,
        "set": _with_seed_parameter(case),
    }
    return yaml.safe_dump({"version": int(VERSION), "cases": [fields]}, sort_keys=False, default_flow_style=None)


def _with_seed_parameter(case: Case) -> dict[str, Any]:
    """In a file, `seed` also goes to a parameter of that name, unless `set` has it."""
    parameter = case.operator.parameters.get("seed")
    return {**({"seed": parameter.sample} if parameter else {}), **case.samples}


def _decode(data: bytes) -> str:
    try:
        text = data.decode("utf-8-sig").replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeDecodeError as error:
        raise LineError(data.count(b"\n", 0, error.start) + 1, "this is not UTF-8; save the file as UTF-8") from None
    # Text from a web page has no-break spaces. Between digits one separates thousands, and is no space.
    return re.sub(r"(?<!\d)\xa0|\xa0(?!\d)", " ", text)


class _Record:
    """One entry or row. Keys that are not a case's own name parameters, as those under `set` do."""

    def __init__(self, record: Node, folder: Path, find_operator: FindOperator) -> None:
        self._line = record.line
        self._fields: dict[str, Node] = {}
        others: list[tuple[str, Node]] = []
        for key, node in record.mapping.items():
            if (own := _SPELLINGS.get(fold(key))) is None:
                others.append((key, node))
            elif own != "note" and self._fields.setdefault(own, node) is not node:
                raise LineError(node.line, f"{own} is given twice")
        if (samples := self._fields.get("set")) and samples.value != "":
            in_cell = isinstance(samples.value, str)
            others += (parse_yaml(samples.text, samples.line) if in_cell else samples).mapping.items()
        self._operator = self._read("op", lambda node: find_operator(node.text), None) or self._default(find_operator)
        self._samples = self._read_samples(others, folder)

    def _default(self, find_operator: FindOperator) -> Operator:
        with at_line(self._line):
            return find_operator(None)

    def _read(self, key: str, parse: Callable[[Node], Any], default: Any) -> Any:
        if key not in self._fields:
            return default
        with at_line(self._fields[key].line, key):
            return parse(self._fields[key])

    def _read_samples(self, given: list[tuple[str, Node]], folder: Path) -> dict[str, Any]:
        settable = {name: p for name, p in self._operator.parameters.items() if p.type != "shape"}
        spellings = {fold(name): p for p in settable.values() for name in (p.name, p.stem, p.python)}
        samples: dict[str, Any] = {}
        for key, node in given:
            if (parameter := spellings.get(fold(key))) is None:
                raise LineError(node.line, f"{self._operator.name}: {unknown('key', key, [*_KEYS, *settable])}")
            if parameter.python in samples:
                raise LineError(node.line, f"{parameter.python} is given twice")
            samples[parameter.python] = read_sample(parameter, node, folder)
        if "seed" in settable and "seed" in self._fields:
            samples.setdefault("seed", read_sample(settable["seed"], self._fields["seed"], folder))
        return samples

    def cases(self) -> list[Case]:
        """One for each dtype. What the record leaves out comes from its files, if it has any."""
        with at_line(self._line), ExitStack() as stack:
            stored = self._stored_inputs(stack)
            shapes = self._read("shape", read_shapes, tuple(tensor.shape for tensor in stored))
            self._check_shapes(shapes)
            usual = self._operator.spec.dtypes
            inferred = [tensor.dtype.name for tensor in stored[:1] if tensor.dtype.name in usual]
            case = Case(
                self._read("name", lambda node: node.text, "") or f"line_{self._line}",
                self._operator,
                "",
                shapes,
                self._samples,
                seed=self._read("seed", lambda node: read_integer(node.text), 0),
                layout=self._read("layout", _read_layout, "dense"),
                special=self._read("special", lambda node: read_bool(node.text), False),
                calls=self._read("calls", _read_calls, 1),
                criteria=Criteria(
                    self._read("standard", lambda node: node.text.lower(), None),
                    **{
                        key: self._read(key, lambda node: read_number(node.text), None)
                        for key in ("rtol", "atol", "ptol")
                    },
                ),
            )
            case.check_values()
            cases = [replace(case, dtype=dtype) for dtype in self._read("dtype", self._read_dtypes, inferred or usual)]
            for each in cases:
                plan_tensors(each, stack)
            return cases

    def _stored_inputs(self, stack: ExitStack) -> list[StoredTensor]:
        """The files of the first parameter that has the case's own shape and dtype, and comes from files."""
        for name, parameter in self._operator.parameters.items():
            sample = self._samples.get(name)
            files = [options(item).get("file") for item in (sample if isinstance(sample, list) else [sample])]
            if files and all(files) and parameter.dtype == "T" and not (parameter.elements or parameter.one_per):
                entries = [open_input(str(file), name, stack) for file in files]
                if len(stored := [entry for entry in entries if isinstance(entry, StoredTensor)]) == len(entries):
                    return stored
        return []

    def _check_shapes(self, shapes: tuple[Shape, ...]) -> None:
        if not shapes:
            raise ArgumentError("the case has no shape")
        if len(shapes) > 1 and not self._operator.takes_lists:
            raise ArgumentError(f"{self._operator.name} takes one shape, not {len(shapes)}")

    def _read_dtypes(self, node: Node) -> list[str]:
        words = [word for item in node.items for word in item.text.strip("[]").replace(",", " ").split()]
        dtypes = list(dict.fromkeys(parse_dtype(word).name for word in words))
        allowed = self._operator.spec.dtypes
        if not dtypes or (self._operator.bound is None and not set(dtypes) <= set(allowed)):
            raise ArgumentError(f"{self._operator.name} takes {', '.join(allowed)}, not {quote(' '.join(dtypes))}")
        return dtypes


def _read_calls(node: Node) -> int:
    if not 1 <= (calls := read_integer(node.text)) <= MAX_CALLS:
        raise ArgumentError(f"is {calls}, but must be from 1 to {MAX_CALLS}")
    return calls


def _read_layout(node: Node) -> str:
    if node.text.lower() not in LAYOUTS:
        raise ArgumentError(unknown("layout", node.text, LAYOUTS))
    return node.text.lower()
