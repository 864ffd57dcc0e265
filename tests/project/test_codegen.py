import shutil
from pathlib import Path

import pytest

from ascendstep import ArgumentError
from ascendstep.project.codegen.groups import with_groups
from ascendstep.project.codegen.reader import read_documents
from ascendstep.project.codegen.render import COMMITTED, render_committed

ROOT = Path(__file__).parents[2]


@pytest.fixture(scope="module")
def documents():
    return read_documents(ROOT / "specs")


@pytest.mark.parametrize("path", COMMITTED)
def test_a_committed_file_is_the_generated_one(documents, path):
    assert (ROOT / path).read_text(encoding="utf-8") == render_committed(documents)[path], "Run scripts/generate."


def test_a_spec_places_extends_and_overrides_its_groups():
    group = {
        "dtypes": ["float16"],
        "parameters": [{"name": "a"}, {"name": "b"}, {"name": "c"}],
        "cases": [{"name": "kept"}, {"name": "replaced", "calls": 2}],
        "verify": {"random": {"set": {"a": 1, "b": {"normal": 1}}}},
    }
    own = {
        "groups": ["shared"],
        "dtypes": ["float32"],
        "parameters": ["c", {"name": "own"}, {"name": "b", "default": 1}],
        "cases": [{"name": "replaced"}],
        "verify": {"random": {"set": {"b": {"uniform": [0, 1]}}}},
    }
    assert with_groups(own, {"shared": group}) == {
        **own,
        "parameters": [{"name": "c"}, {"name": "own"}, {"name": "b", "default": 1}, {"name": "a"}],
        "cases": [{"name": "kept"}, {"name": "replaced"}],
        "verify": {"random": {"set": {"a": 1, "b": {"uniform": [0, 1]}}}},
    }


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("version: 1", "version: 2", "at $.version"),
        ("like: self", "liek: self", "'liek' was unexpected"),
        ("like: self", "like: x", "there is no parameter x"),
        (" like: self,", "", "the shape of the output out cannot be inferred"),
        ("dtype: uint8", "dtype: bit", "at $.parameters[1].dtype"),
        ("parameters:", "groups: [skip]\nparameters:", "there is no group skip"),
        ("parameters:", "parameters:\n  - lr", "none of its groups has a parameter lr"),
        ("name: scale,", "name: prob,", "there are two attributes prob"),
        ("handwritten: true", "positional: [prob]", "prob is listed as positional, but has no default"),
        ("tiling:", "cores: matmul\ntiling:", "needs `matrix_unit: true`"),
        ("parameters:", "parameters: [", "line"),
    ],
)
def test_a_faulty_spec_is_refused(tmp_path, right, wrong, message):
    shutil.copy(ROOT / "specs/schema.yaml", tmp_path)
    text = (ROOT / "specs/dropout_do_mask.yaml").read_text(encoding="utf-8")
    assert right in text
    (tmp_path / "faulty.yaml").write_text(text.replace(right, wrong), encoding="utf-8")
    with pytest.raises(ArgumentError, match=r"faulty\.yaml") as raised:
        read_documents(tmp_path)
    assert message in str(raised.value)
