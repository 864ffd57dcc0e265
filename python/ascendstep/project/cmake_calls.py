"""Reads the calls in a CMakeLists.txt, without running it."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_STRING = r'"(?:\\.|[^"\\])*"'
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|#\[\[.*?\]\]|#[^\n]*", re.DOTALL)
_CALL = re.compile(rf'^[ \t]*(\w+)[ \t]*\(((?:{_STRING}|[^()"]|\([^()]*\))*)\)', re.MULTILINE)
_KEYWORD = re.compile(r"[A-Z][A-Z_]+")


@dataclass(frozen=True)
class Call:
    name: str
    words: Sequence[str]

    def values(self, keyword: str) -> list[str]:
        """Returns the words between `keyword` and the next keyword."""
        found: list[str] = []
        is_inside = False
        for word in self.words:
            if _KEYWORD.fullmatch(word) and word not in ("TRUE", "FALSE", "ON", "OFF"):
                is_inside = word == keyword
            elif is_inside:
                found.append(word)
        return found


def read_calls(file: Path) -> list[Call]:
    """Returns the calls outside any `if`, with the variables that the file itself sets. A missing file has none."""
    if not file.is_file():
        return []
    text = _STRING_OR_COMMENT.sub(r"\1", file.read_text(encoding="utf-8-sig", errors="replace"))
    variables = dict.fromkeys(("CMAKE_CURRENT_SOURCE_DIR", "CMAKE_CURRENT_LIST_DIR"), str(file.parent))
    calls, depth = [], 0
    for name, arguments in _CALL.findall(text):
        words: list[str] = []
        for word in re.findall(rf'(?:{_STRING}|[^\s"])+', arguments):
            expanded = re.sub(r"\$\{(\w+)\}", lambda found: variables.get(found[1], ""), word.replace('"', ""))
            words += filter(None, expanded.split(";"))
        name = name.lower()
        depth += (name == "if") - (name == "endif")
        if depth == 0 and name == "set" and words:
            variables[words[0]] = ";".join(words[1:])
        elif depth == 0:
            calls.append(Call(name, words))
    return calls
