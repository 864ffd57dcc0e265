"""What the YAML and CSV readers both produce: text in lists and mappings, each piece with its line."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ascendstep.errors import ArgumentError

MAX_DEPTH = 16
MAX_VALUES = 100_000


class LineError(ArgumentError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"line {line}: {message}")
        self.reason = message


@dataclass(frozen=True)
class Node:
    """Scalars stay text until the parameter's type is known, so that `1e-8` is a number and `no` can be a name."""

    value: str | list[Node] | dict[str, Node]
    line: int

    @property
    def text(self) -> str:
        if not isinstance(self.value, str):
            raise LineError(self.line, "expected a single value, not a list or a mapping")
        return self.value

    @property
    def mapping(self) -> dict[str, Node]:
        if not isinstance(self.value, dict):
            raise LineError(self.line, "expected a mapping, as in `key: value`")
        return self.value

    @property
    def items(self) -> list[Node]:
        """A single value counts as a list of one."""
        return self.value if isinstance(self.value, list) else [self]


def to_node(value: Any, line: int) -> Node:
    """Plain Python values, as if they had been read from that line."""
    if isinstance(value, dict):
        return Node({str(key): to_node(item, line) for key, item in value.items()}, line)
    return Node([to_node(item, line) for item in value] if isinstance(value, list) else str(value), line)


@contextlib.contextmanager
def at_line(line: int, subject: str = "") -> Iterator[None]:
    try:
        yield
    except LineError:
        raise
    except (ArgumentError, OSError) as error:
        raise LineError(line, f"{subject}: {error}" if subject else str(error)) from None
