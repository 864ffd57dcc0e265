"""Reads YAML into nodes. Nothing is constructed from it, so its tags have no effect."""

from __future__ import annotations

import re

import yaml

from ascendstep.verification.cases.records import MAX_DEPTH, MAX_VALUES, LineError, Node
from ascendstep.verification.notation import quote, unknown

VERSION = "1"
_TOO_DEEP = f"nested more than {MAX_DEPTH} deep"
_TOO_MANY = f"more than {MAX_VALUES:,} values"


def read_yaml_records(text: str) -> list[Node]:
    """A file is `version` and `cases`, or just a list of cases, or just one."""
    document = parse_yaml(text)
    if not isinstance(document.value, dict) or not any(
        re.match("(?i)version|case(?!.?name)", key) for key in document.value
    ):
        return [] if document.value == "" else document.items
    for key, node in document.value.items():
        if key not in ("version", "cases"):
            raise LineError(node.line, unknown("key", key, ("version", "cases")))
        if key == "version" and node.text != VERSION:
            raise LineError(node.line, f"version {quote(node.text)} is not known; this release reads {VERSION}")
    cases = document.value.get("cases")
    return [] if cases is None or cases.value == "" else cases.items


def parse_yaml(text: str, line: int | None = None) -> Node:
    """`line` is where the text stands, if it is a cell of a table."""
    try:
        root = yaml.compose(text, Loader=_BoundedLoader)
    except yaml.MarkedYAMLError as error:
        mark, context = error.problem_mark, error.context_mark
        begun = f"{error.context} from line {line or context.line + 1}, " if context else ""
        raise LineError(line or (mark.line + 1 if mark else 1), f"{begun}{error.problem}") from None
    except yaml.reader.ReaderError as error:
        raise LineError(line or text.count("\n", 0, error.position) + 1, error.reason) from None
    return Node("", line or 1) if root is None else _Converter(line).convert(root, depth=0)


class _BoundedLoader(yaml.BaseLoader):
    """Stops at the limits, without reading the rest and long before Python's own limit of depth."""

    depth = values = 0

    def compose_node(self, parent: yaml.Node | None, index: yaml.Node | int | None) -> yaml.Node:
        self.depth += 1
        self.values += 1
        if self.depth > MAX_DEPTH or self.values > MAX_VALUES:
            problem = _TOO_DEEP if self.depth > MAX_DEPTH else _TOO_MANY
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=self.peek_event().start_mark)  # type: ignore[no-untyped-call]
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node


class _Converter:
    """Counts values and depth again, since aliases can multiply the one and make the other endless."""

    def __init__(self, line: int | None) -> None:
        self._line = line
        self._values = 0

    def convert(self, node: yaml.Node, depth: int, line: int | None = None) -> Node:
        line = self._line or line or node.start_mark.line + 1
        self._values += 1
        if depth > MAX_DEPTH or self._values > MAX_VALUES:
            raise LineError(line, _TOO_DEEP if depth > MAX_DEPTH else f"aliases expand to {_TOO_MANY}")
        if isinstance(node, yaml.ScalarNode):
            # JSON escapes an emoji as two halves, which PyYAML leaves apart.
            return Node(node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace").strip(), line)
        if isinstance(node, yaml.SequenceNode):
            return Node([self.convert(item, depth + 1) for item in node.value], line)
        merged: dict[str, Node] = {}
        fields: dict[str, Node] = {}
        for key_node, value_node in node.value:
            key = self.convert(key_node, depth + 1)
            value = self.convert(value_node, depth + 1, key.line)
            if key.text == "<<":
                for source in value.items:
                    merged = source.mapping | merged
            elif key.text in fields:
                raise LineError(key.line, f"{quote(key.text)} is given twice")
            else:
                fields[key.text] = value
        return Node(merged | fields, line)
