"""Saves a failing case, so that one command runs it again."""

from __future__ import annotations

import hashlib
import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ascendstep.verification.cases.case import Case
from ascendstep.verification.cases.case_file import case_to_yaml
from ascendstep.verification.running.inputs import Arguments, tensors_of
from ascendstep.verification.running.targets import Outcome


def save_case(case: Case, failures: Path, options: Sequence[str]) -> tuple[Path, str]:
    """Returns the case's folder, and the command that replays it."""
    text = case_to_yaml(case)
    digest = hashlib.sha256(repr((text, options)).encode()).hexdigest()[:8]
    folder = failures / f"{case.operator.name}-{re.sub('[^A-Za-z0-9_]+', '_', case.name)[:40]}-{digest}"
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "case.yaml"
    path.write_text(text, encoding="utf-8")
    return folder, shlex.join(["ascendstep", "verify", f"./{path}" if str(path)[0] == "-" else str(path), *options])


def save_tensors(folder: Path, case: Case, arguments: Arguments, outcomes: Mapping[str, Outcome]) -> None:
    """For a closer look, with NumPy or `ascendstep compare`. A replay makes its inputs again."""
    parameters = case.operator.parameters
    inputs = {
        name: tensors_of(arguments[name]) for name, p in parameters.items() if p.is_tensor and p.access != "write"
    }
    for side, tensors in {"inputs": inputs, **{side: outcome.outputs for side, outcome in outcomes.items()}}.items():
        (folder / side).mkdir(exist_ok=True)
        for name, items in tensors.items():
            for index, item in enumerate(items):
                suffix = f"_{index}" if parameters[name].type == "tensors" else ""
                np.save(folder / side / f"{name}{suffix}.npy", item)
