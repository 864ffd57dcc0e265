"""Collects what the simulator's cost model says of each launch."""

from __future__ import annotations

import contextlib
import json
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePath


@dataclass(frozen=True)
class Line:
    """One call in a kernel's source, on one pipe, summed over the cores."""

    call: str
    file: str
    line: int
    pipe: str
    count: int
    bytes: int
    repeats: int
    arithmetic_cycles: float
    conflict_cycles: int
    busy_cycles: float

    @property
    def place(self) -> str:
        return f"{PurePath(self.file).name}:{self.line}"


@dataclass(frozen=True)
class Launch:
    """As sim/timing/profile.cpp writes it."""

    kernel: str
    soc: str
    megahertz: int
    chip_cores: int
    blocks: int
    cycles: float
    launch_cycles: float
    idle_cycles: float
    write_back_cycles: float
    hbm_cycles: float
    memory_floor_cycles: float
    hbm_bytes: int
    product_bytes_written: int
    distinct_bytes: int
    pipe_cycles: Mapping[str, float]
    lines: Sequence[Line]
    spans: Sequence[tuple[int, int, float, float]]
    """The core, the index of the line, and the first and last cycle."""

    @property
    def cores(self) -> int:
        return min(self.blocks, self.chip_cores)


@contextlib.contextmanager
def collect_launches(traced_cores: int = 0, skip_products: bool = False) -> Iterator[list[Launch]]:
    """Profiles this process and its children. The list is filled on leaving, when their launches must have ended."""
    launches: list[Launch] = []
    with tempfile.TemporaryDirectory(prefix="ascendstep-profile-") as folder:
        settings = {"ASCENDSTEP_PROFILE_FOLDER": folder, "ASCENDSTEP_PROFILE_CORES": str(traced_cores)}
        if skip_products:
            settings["ASCENDSTEP_PROFILE_SKIPS_PRODUCTS"] = "1"
        os.environ.update(settings)
        try:
            yield launches
        finally:
            for name in settings:
                del os.environ[name]
        launches += map(_read, sorted(Path(folder).iterdir()))


def _read(path: Path) -> Launch:
    fields = json.loads(path.read_text(encoding="utf-8", errors="replace"), strict=False)
    return Launch(**{**fields, "lines": [Line(**line) for line in fields["lines"]]})
