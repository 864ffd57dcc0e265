"""Rewrites the table of covered calls in docs/simulator.md, from what the headers declare. It needs only `c++`."""

from __future__ import annotations

import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs/simulator.md"

# The headers that declare calls, in the table's order.
AREAS = {
    "kernel.h": "The launch",
    "tensor.h": "Tensors",
    "kernel_operator_list_tensor_intf.h": "Tensor lists",
    "queue.h": "Buffers and queues",
    "sync.h": "Synchronisation",
    "copy.h": "Copies",
    "elementwise.h": "Elementwise",
    "math_routines.h": "Elementwise, from other instructions",
    "cast.h": "Conversions",
    "select.h": "Choosing",
    "rearrange.h": "Filling and moving",
    "transpose.h": "Transposes",
    "reduce.h": "Reductions",
    "row_routines.h": "Rows and columns",
    "sort.h": "Sorting",
    "library.h": "Broadcasts and fills",
    "lanes.h": "The mask register",
    "scalar.h": "The scalar unit",
    "floats.h": "Scalar `bfloat16_t`",
    "debug.h": "Debugging",
}

_TOKEN = re.compile(
    r'^# \d+ "(?P<file>.*)".*|"(?:\\.|[^"\\])*"|^class\s+(?P<type>\w+)(?=\s*[{:])|\w+|[{}();]', re.MULTILINE
)


def declarations(preprocessed: str) -> Iterator[tuple[str, str]]:
    """Yields the header and the name of each class and function that lies directly in namespace AscendC."""
    header, previous = "", ""
    openers: list[str] = []
    for match in _TOKEN.finditer(preprocessed):
        token = match[0]
        if match["file"]:
            header = Path(match["file"]).name
            continue
        if openers == ["AscendC"] and (match["type"] or (token == "(" and previous[0].isupper())):
            yield header, match["type"] or previous
        if token in "{(":
            openers.append(previous)
        elif token in "})":
            openers.pop()
        previous = token


def table() -> str:
    include = ROOT / "ascendc/include"
    command = ["c++", "-std=c++17", "-E", f"-I{include}", str(include / "kernel_operator_list_tensor_intf.h"), "-w"]
    names: dict[str, set[str]] = {header: set() for header in AREAS}
    for header, name in declarations(subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout):
        names[header].add(name)
    rows = [f"| {area} | {', '.join(f'`{name}`' for name in sorted(names[each]))} |" for each, area in AREAS.items()]
    return "\n".join(["| Area | Names |", "|---|---|", *rows, ""])


if __name__ == "__main__":
    PAGE.write_text(re.sub(r"\| Area \| Names \|\n(\|.*\n)*", table(), PAGE.read_text(encoding="utf-8")), "utf-8")
