"""Runs `ascendstep profile` in this process."""

import json
import tempfile
from pathlib import Path

from ascendstep.cli import main


def profile_all(*arguments):
    """The kernels of the JSON report, by name."""
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "report.json"
        assert main(["profile", "--json", str(report), *map(str, arguments)]) == 0
        return {kernel["kernel"]: kernel for kernel in json.loads(report.read_text())["kernels"]}


def profile(*arguments):
    (kernel,) = profile_all(*arguments).values()
    return kernel


def total(kernel, field, pipe):
    return sum(call[field] for call in kernel["calls"] if call["pipe"] == pipe)
