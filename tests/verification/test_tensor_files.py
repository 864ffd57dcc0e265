"""Files from torch.save and numpy.savetxt, and archives that hold more than tensors."""

import argparse
import json
from pathlib import Path

import numpy as np
import pytest
import torch

from ascendstep.cli import main

VALUES = np.linspace(-1, 1, 24, dtype=np.float32).reshape(2, 3, 4)


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def compare(words):
    status = main(["compare", *words.split(), "--json", "report.json"])
    return status, {result["name"]: result for result in json.loads(Path("report.json").read_text())["results"]}


def statuses(words):
    status, results = compare(words)
    return status, {name: result["status"] for name, result in results.items()}


@pytest.mark.parametrize(("dtype", "zipped"), [(torch.float, False), (torch.bfloat16, True), (torch.float8_e5m2, True)])
def test_a_strided_torch_tensor(dtype, zipped):
    tensor = torch.from_numpy(VALUES).to(dtype).permute(2, 0, 1)
    torch.save(torch.nn.Parameter(tensor), "a.pt", _use_new_zipfile_serialization=zipped)
    expected = tensor.float().numpy().copy()
    expected[3, 1, 0] = 9
    np.save("b.npy", expected)
    [found] = compare("b.npy a.pt")[1]["a.pt"]["comparisons"]
    assert (found["mismatched"], found["worst"][0]["index"]) == (1, [3, 1, 0])


def test_nested_values_pair_by_key():
    x = torch.ones(3)
    torch.save({"state": {0: {"m": x, "step": 3}}, "grads": [x, None], "betas": (0.9, 0.99), "id": "a"}, "a.pt")
    torch.save({"id": "a", "betas": (0.9, 0.99), "grads": [x, x], "state": {0: {"step": 4, "m": x}}}, "b.pth")
    expected = {"state.0.m": "passed", "state.0.step": "failed", "grads.0": "passed", "grads.1": "failed"}
    assert statuses("a.pt b.pth") == (1, expected | {"betas": "passed", "id": "refused"})
    assert statuses("a.pt:state.0 b.pth:state.0 --ignore step") == (0, {"m": "passed"})


def test_folders_of_torch_files():
    for side in "ab":
        Path(side).mkdir()
        torch.save({"w": torch.ones(3)}, f"{side}/model.pt")
        torch.save(torch.ones(3) * (side == "a"), f"{side}/out.pt")
    Path("b/model.pt").write_bytes(Path("b/model.pt").read_bytes()[:200])
    assert statuses("a b") == (1, {"model": "refused", "out": "failed"})


def test_objects_and_cycles_are_refused(capsys):
    torch.save({"args": argparse.Namespace()}, "object.pt")
    cycle = []
    cycle.append(cycle)
    torch.save(cycle, "cycle.pt")
    for name, message in (("object.pt", "pickled argparse.Namespace"), ("cycle.pt", "nested more than")):
        assert (compare(f"{name} {name}")[0], message in capsys.readouterr().err) == (2, True)


def test_an_npz_with_more_than_tensors():
    np.savez("a.npz", x=VALUES, name="run", config={"lr": 1})
    np.save("x.npy", VALUES)
    others = {"name": "refused", "config": "refused"}
    assert statuses("a.npz a.npz") == (2, {"x": "passed"} | others)
    assert statuses("a.npz x.npy") == (2, {"x.npy": "passed"} | others)
    assert compare("a.npz:x x.npy")[0] == compare("a.npz a.npz --ignore name --ignore conf*")[0] == 0


@pytest.mark.parametrize("form", [(24,), (1, 24), (6, 4), (2, 12)])
@pytest.mark.parametrize("options", [{}, {"delimiter": ",", "header": "a,b", "footer": "end"}, {"newline": "\r\n"}])
def test_text_takes_the_other_side_s_shape_and_dtype(form, options):
    np.save("a.npy", VALUES)
    np.savetxt("b.txt", VALUES.reshape(form), **options)
    status, results = compare("a.npy b.txt --standard exact")
    assert (status, results["b.txt"]["description"]) == (0, "float32 [2, 3, 4]")


@pytest.mark.parametrize(
    ("values", "text", "status"),
    [
        (np.int64([2**60, 1]), f"{2**60}\n1\n", 0),
        (np.int64([2**60, 1]), f"{2**60 + 1}\n1\n", 1),
        (np.uint8([255, 1]), "2.55e+02\n1.0\n", 0),
        (np.uint8([255, 1]), "-1\n1\n", 1),
        (np.int32([1, 1]), "1.4\n1\n", 1),
        (np.float32([np.nan, 0.1]), "nan\n0.1\n", 0),
        (np.ones((2, 3)), "1 1\n1 1\n1 1\n", 1),
    ],
)
def test_text_is_not_bent_to_fit(values, text, status):
    np.save("a.npy", values)
    Path("b.txt").write_text(text)
    assert compare("a.npy b.txt")[0] == status


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x y\n1 2\n", "line 1: 'x'"),
        ("1 2\n\n3\n", "line 3: has 1"),
        ("1,5;2\n", "'1,5'"),
        ("# no\n", "no numbers"),
        ("1\n#N/A\n", "line 2: '#N/A'"),
        ("1,5\n2,05\n", "decimal comma"),
    ],
)
def test_bad_text_gets_its_line(text, message, capsys):
    Path("a.txt").write_text(text)
    assert (compare("a.txt a.txt")[0], message in capsys.readouterr().err) == (2, True)


def test_a_dot_between_thousands_is_not_taken_for_a_mismatch(capsys):
    Path("a.txt").write_text("12\n1.304\n")
    np.save("integers.npy", [12, 1304])
    np.save("floats.npy", [12, 1.304])
    assert (compare("integers.npy a.txt")[0], "line 2: '1.304'" in capsys.readouterr().err) == (2, True)
    assert compare("floats.npy a.txt")[0] == 0


def test_a_list_of_large_integers_keeps_its_last_digits():
    torch.save([2**63 + 1, -1], "a.pt")
    torch.save([2**63 + 2, -1], "b.pt")
    assert statuses("a.pt b.pt") == (1, {"0": "failed", "1": "passed"})
