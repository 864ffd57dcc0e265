"""Collects the simulator's reports that fail no launch: what the chip tolerates, and what the user has waived."""

from __future__ import annotations

import contextlib
import os
import tempfile
from collections.abc import Iterator

from ascendstep.verification.comparison.result import Finding

_VARIABLE = "ASCENDSTEP_REMARKS_FILE"


@contextlib.contextmanager
def collect_remarks(remarks: list[Finding]) -> Iterator[None]:
    """On leaving, adds each distinct one to `remarks`. sim/checks/reports.cpp writes them, each after its identity."""
    with tempfile.NamedTemporaryFile(prefix="ascendstep-remarks-") as file:
        os.environ[_VARIABLE] = file.name
        try:
            yield
        finally:
            del os.environ[_VARIABLE]
            fields = file.read().decode(errors="replace").split("\0")
            distinct: dict[str, str] = {}
            for identity, text in zip(fields[::2], fields[1::2], strict=False):
                distinct.setdefault(identity, text)
            remarks += [Finding(text.partition(":")[0], text) for text in distinct.values()]
