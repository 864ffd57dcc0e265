"""A case that a release saved still opens, stands for the same inputs, and passes."""

import json
from pathlib import Path

import numpy as np
import pytest

from ascendstep.cli import main
from ascendstep.verification.cases.foreign import Binding
from ascendstep.verification.cases.selection import Catalogue, select_cases
from ascendstep.verification.running.inputs import make_arguments

RELEASES = sorted((Path(__file__).parents[1] / "reference/cases").iterdir())


def magnitudes(argument):
    items = argument if isinstance(argument, list) else [argument]
    return [np.nan_to_num(np.abs(np.asarray(item, np.float64)), posinf=1).sum() for item in items]


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
def test_saved_cases(folder, tmp_path):
    file = str(folder / "cases.yaml")
    cases = select_cases([file], Catalogue(Binding()), None, [], [], False)
    for case, recorded in zip(cases, json.loads((folder / "inputs.json").read_text()), strict=True):
        arguments = make_arguments(case)
        for name, expected in recorded.items():
            assert magnitudes(arguments[name]) == pytest.approx(expected, rel=1e-6), (case.operator.name, name)
    assert main(["verify", file, "--device", "cpu", "--failures", str(tmp_path)]) == 0
