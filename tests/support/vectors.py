"""Loads the vectors in tests/reference, whose README describes them."""

import json
from functools import cache
from pathlib import Path

import ml_dtypes
import numpy as np

FOLDER = Path(__file__).parents[1] / "reference"
BFLOAT16_SUFFIX = "_bf16_bits"


@cache
def document(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


@cache
def _archive(name):
    with np.load(FOLDER / f"{name}.npz") as archive:
        return dict(archive)


def arrays(name, case):
    """Fresh copies of one case's arrays, by field, with bfloat16 restored from its bits."""
    fields = {}
    for key, array in _archive(name).items():
        owner, _, field = key.partition(".")
        if owner == case["name"]:
            dtype = ml_dtypes.bfloat16 if field.endswith(BFLOAT16_SUFFIX) else array.dtype
            fields[field.removesuffix(BFLOAT16_SUFFIX)] = array.view(dtype).copy()
    return fields


def case_name(case):
    return case["name"]
