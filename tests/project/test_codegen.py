import shutil
from pathlib import Path

import pytest

from ascendstep import ArgumentError
from ascendstep.project.codegen.reader import read_documents
from ascendstep.project.codegen.render import render

ROOT = Path(__file__).parents[2]


def test_the_committed_reference_page_is_the_generated_one():
    generated = render(read_documents(ROOT / "specs"))["operators.md"]
    assert (ROOT / "docs/operators.md").read_text(encoding="utf-8") == generated


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("version: 1", "version: 2", "at $.version"),
        ("like: self", "liek: self", "'liek' was unexpected"),
        ("like: self", "like: x", "there is no parameter x"),
        (" like: self,", "", "the shape of the output out cannot be inferred"),
        ("dtype: uint8", "dtype: bit", "at $.parameters[1].dtype"),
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
