"""Which operators ran where."""

from __future__ import annotations

import atexit
import os
import sys
from collections import Counter

from ascendstep.torch_npu import _libraries

REPORT_VARIABLE = "ASCENDSTEP_PLACEMENTS"
_OUR_PREFIX = "Ascendstep"

cpu_calls: Counter[str] = Counter()
definition_calls: Counter[str] = Counter()


def placements() -> dict[str, dict[str, int]]:
    """Returns this process's calls so far, by operator.

    "simulator" has our kernels, "cpu" has PyTorch's operators, and "definition" has those that a CPU definition ran.
    """
    launches = {
        "aclnn" + name.removeprefix(_OUR_PREFIX): count for name, count in _libraries.launch_counts().items() if count
    }
    return {
        "simulator": launches,
        "cpu": dict(cpu_calls.most_common()),
        "definition": dict(definition_calls.most_common()),
    }


def print_at_exit_if_asked() -> None:
    if os.environ.get(REPORT_VARIABLE):
        atexit.register(_print)


def _print() -> None:
    rows = [(place, name, count) for place, calls in placements().items() for name, count in calls.items()]
    if rows:
        lines = [f"{'ran on':<10} {'calls':>7}  operator (process {os.getpid()})"]
        lines += [f"{place:<10} {count:>7}  {name}" for place, name, count in rows]
        # One write, so that the tables of several processes do not mix.
        sys.stderr.write("\n".join(lines) + "\n")
