"""What the reports lead with, and that each of them says what was not checked."""

import json
import re
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from ascendstep import ops
from ascendstep.cli import main
from ascendstep.verification.running import runner
from ascendstep.verification.tensor_files.pairs import Pair

REPORTS = ["--json", "r.json", "--junit", "r.xml", "--html", "r.html"]
THREE_CASES = "verify dropout_do_mask --device cpu --only partial_block"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for side in ("a", "b"):
        Path(side).mkdir()
        for name in "xyz":
            np.save(f"{side}/{name}.npy", np.ones(9))


def run(words):
    return main([*words.split(), *REPORTS])


def counts():
    return tuple(json.loads(Path("r.json").read_text())["counts"].values())


def assert_every_file_says(words):
    report = json.loads(Path("r.json").read_text())
    assert not report["passed"]
    assert any(words in (result["refusal"] or "") for result in report["results"])
    assert any(words in error.text for error in ElementTree.parse("r.xml").iter("error"))
    assert words in Path("r.html").read_text().partition("Not checked</h2>")[2]


def interrupt(monkeypatch, owner, name, after):
    real, calls = getattr(owner, name), iter(range(after))

    def interrupted(*arguments, **keywords):
        if next(calls, None) is None:
            raise KeyboardInterrupt
        return real(*arguments, **keywords)

    monkeypatch.setattr(owner, name, interrupted)


def test_one_row_for_each_operator_unless_it_failed(monkeypatch, capsys):
    words = "verify dropout_do_mask apply_adam_w --device cpu --only partial_block"
    monkeypatch.setattr(ops, "dropout_do_mask", lambda **_: None)
    assert run(words) == 1
    printed = capsys.readouterr().out
    assert len(re.findall(r"^apply_adam_w +fp32 fp16 bf16 +\d+% +3/3 +ok", printed, re.MULTILINE)) == 1
    assert re.findall(r"^dropout_do_mask +(\w+) .* 0/1 +FAILED", printed, re.MULTILINE) == ["fp32", "fp16", "bf16"]


@pytest.mark.parametrize(("error", "shown"), [(0, "0%"), (2**-20, "1%"), (0.25, "50%"), (0.5001, "101%"), (20, "40x")])
def test_the_share_of_the_tolerance(error, shown, capsys):
    np.save("b/x.npy", np.ones(9) + error)
    run("compare a/x.npy b/x.npy --rtol 0 --atol 0.5")
    assert re.search(r"x.npy +float64 +(\S+)", capsys.readouterr().out)[1] == shown


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("compare a absent", "no such file"),
        ("compare a b --rtol -1", "rtol is -1"),
        ("verify no_such_operator", "unknown operator"),
    ],
)
def test_an_error_replaces_the_last_report(words, reason):
    assert (run("compare a b"), run(words)) == (0, 2)
    assert_every_file_says(reason)


def test_a_misspelt_option_replaces_the_last_report():
    run("compare a b")
    with pytest.raises(SystemExit):
        run("compare a b --tolerance 1")
    assert_every_file_says("not understood")


def test_a_crash_replaces_the_last_report(monkeypatch):
    run(THREE_CASES)
    monkeypatch.setattr(ops, "dropout_do_mask", lambda **_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        run(THREE_CASES)
    assert_every_file_says("has not finished")


def test_a_report_never_replaces_a_case_file():
    Path("cases.json").write_text(text := '{"op": "dropout_do_mask", "shape": [3]}')
    assert (main(["verify", "--json", "cases.json"]), Path("cases.json").read_text()) == (2, text)


@pytest.mark.parametrize(
    ("words", "owner", "name"), [(THREE_CASES, ops, "dropout_do_mask"), ("compare a b", Pair, "compare")]
)
def test_ctrl_c_gives_the_results_so_far(words, owner, name, monkeypatch, capsys):
    interrupt(monkeypatch, owner, name, after=1)
    assert (run(words), counts()) == (130, (1, 0, 2))
    assert "1 passed, 2 not checked (interrupted)" in capsys.readouterr().out
    assert_every_file_says("interrupted")


def test_ctrl_c_while_a_failure_is_shrunk_keeps_the_failure(monkeypatch):
    monkeypatch.setattr(ops, "dropout_do_mask", lambda **_: None)
    interrupt(monkeypatch, runner, "shrink", after=0)
    assert (run(THREE_CASES), counts()) == (130, (0, 1, 2))


@pytest.mark.parametrize(
    ("words", "name", "reason"),
    [
        (f"{THREE_CASES} --dtype fp16,int8", "int8", "no selected case"),
        ("verify apply_adam_w dropout_do_mask --device cpu --only keep_all", "apply_adam_w", "no selected case"),
        (f"{THREE_CASES} --device sim --against cpu", "cpu", "the same device"),
    ],
)
def test_what_the_command_line_names_is_checked_or_listed(words, name, reason, capsys):
    assert run(words) == 2
    assert f"NOT CHECKED {name}\n" in capsys.readouterr().out
    assert_every_file_says(reason)


@pytest.mark.parametrize(("name", "reason"), [("w.h5", "must end in"), ("w.npy", "damaged"), ("log.txt", "line 1")])
def test_a_file_that_cannot_be_read_is_listed_unless_ignored(name, reason, capsys):
    Path("b", name).write_text("words")
    assert (run("compare a b"), counts()) == (2, (3, 0, 1))
    assert_every_file_says(reason)
    assert run(f"compare a b --ignore {name}") == 0
    assert f"--ignore left out {name}" in capsys.readouterr().out


def test_a_report_inside_a_compared_folder_is_no_input():
    assert main(["compare", "a", "b", "--json", "b/report.json"]) == 0
