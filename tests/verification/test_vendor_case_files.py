"""TTK tables and ATK lists. The samples are our own, in the vendor's formats."""

import csv
import json
from pathlib import Path

import numpy as np
import pytest

from ascendstep import ArgumentError, aclnn, ops
from ascendstep.cli import main
from ascendstep.runtime.memory import Memory
from ascendstep.verification.cases.case import Skipped
from ascendstep.verification.cases.case_file import case_to_yaml
from ascendstep.verification.cases.foreign import Binding
from ascendstep.verification.cases.selection import Catalogue, select_cases
from ascendstep.verification.comparison.tolerance import Criteria
from ascendstep.verification.running.inputs import make_arguments
from atlas_machine import PHASE_ONE

ADAM = {
    "testcase_name": "adam",
    "op_name": "apply_adam_w",
    "input_shapes": str(((5, 41),) * 3 + ((1,),) * 7 + ((5, 41), None)),
    "input_dtypes": "('float16',)",
    "attributes": "{'amsgrad': False, 'maximize': True}",
    "input_data_ranges": "((3, 4), (-7, -6), (1, 2), (0.5, 0.5), (0.25, 0.25), (0.125, 0.125), (0.1, 0.9))",
    "precision_tolerances": "((0.004, 0.01), (0.002, 0.02))",
    "absolute_precision": "3e-4",
}
DO_MASK = {
    "testcase_name": "mask",
    "op_name": "drop_out_do_mask",
    "input_shapes": "((3, 50), (32,), (1,))",
    "input_dtypes": "('bfloat16', 'uint8', 'bfloat16')",
    "input_data_ranges": "((None, None, nan, float('-inf')), (254, 255), (0.75, 0.75))",
    "output_shapes": "((3, 50),)",
    "output_dtypes": "('bfloat16',)",
}
JOIN = "const aclTensorList* parts, const aclTensor* biasOptional, const aclScalar* alpha, int64_t dim, aclTensor* out"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def ttk(*rows):
    with Path("ttk.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list({column: None for row in rows for column in row}))
        writer.writeheader()
        writer.writerows(rows)
    return "ttk.csv"


def atk(operator, *inputs, **fields):
    Path("atk.json").write_text(json.dumps([{"id": 7, "aclnn_name": operator, "inputs": inputs, **fields}]))
    return "atk.json"


def given(name, kind, dtype, values, shape=None):
    return {"name": name, "type": kind, "dtype": dtype, "shape": shape, "range_values": values}


def read(*subjects, header=None):
    return select_cases(subjects, Catalogue(Binding(header)), None, [], [], vendor=False)


def test_a_kernel_table_gives_tensors_by_position_and_attributes_by_name():
    [case] = read(ttk(ADAM))
    arguments = make_arguments(case)
    assert (case.name, case.dtype, case.criteria) == ("adam", "float16", Criteria(None, 0.002, 3e-4, 0.01))
    assert (arguments["m"].shape, round(arguments["m"].min()), round(arguments["m"].max())) == ((5, 41), -7, -6)
    assert [arguments[name].item() for name in ("beta1_power", "beta2_power", "lr")] == [0.5, 0.25, 0.125]
    assert (arguments["maximize"], arguments["max_grad_norm"]) == (True, None)


def test_the_dropout_kernel_takes_the_chance_of_keeping():
    [case] = read(ttk(DO_MASK))
    arguments = make_arguments(case)
    x = arguments["x"].astype(float)
    assert (arguments["prob"], set(arguments["mask"])) == (0.25, {254, 255})
    assert (np.isnan(x).any(), x[~np.isnan(x)].min(), round(np.nanmax(x))) == (True, -np.inf, 2)


def test_an_atk_list_gives_arguments_by_name_and_then_by_position():
    shape = [given("size", "attrs", "int", side) for side in (3, [40, 50])]
    others = [given("offset", "attr", "int", 8), given("p", "attr", "double", [0.2, 0.3]), given("", "attr", "int", 5)]
    dtype = given("probDataType", "attr", "torch_dtype", ["bfloat16"])
    [case] = read(atk("DropoutGenMaskV2", shape, *others, dtype, standard={"acc": "md5"}))
    arguments = make_arguments(case)
    assert (case.name, case.criteria.standard, arguments["prob_dtype"]) == ("id_7", "exact", "bfloat16")
    assert (arguments["shape"][0], arguments["seed"], arguments["offset"]) == (3, 5, 8)
    assert 40 <= arguments["shape"][1] <= 50
    assert 0.2 <= arguments["prob"] <= 0.3


def test_a_converted_case_can_be_saved_and_replayed():
    for case in read(ttk(ADAM, DO_MASK)):
        Path("saved.yaml").write_text(case_to_yaml(case))
        [saved] = read("saved.yaml")
        assert (str(make_arguments(saved)), saved.criteria) == (str(make_arguments(case)), case.criteria)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"input_shapes": "((9000, 9000), (10125008,), (1,))"}, "the limit is 67,108,864"),
        ({"input_shapes": "((3, 50),)"}, "no value for mask"),
        ({"input_shapes": "((-1, 50), (32,), (1,))"}, "is not a shape"),
        ({"input_dtypes": "('int8', 'uint8', 'float32')"}, "takes float32"),
        ({"input_formats": "('FRACTAL_NZ',)"}, "only ND"),
        ({"attributes": "{'axis': 1}"}, "'axis' matches no parameter"),
        ({"attributes": "dict(a=1)"}, "not a Python literal"),
        ({"manual_input_binaries": "('x.bin',)"}, "manual_input_binaries"),
        ({"op_name": ""}, "names no operator"),
        ({"op_name": "no_such_kernel"}, "aclnnNoSuchKernel"),
    ],
)
def test_a_case_that_cannot_run_is_listed_and_the_others_remain(change, reason):
    good, bad = read(ttk(DO_MASK | change | {"testcase_name": "bad"}, ADAM))
    assert (good.name, type(bad), bad.name) == ("adam", Skipped, "bad")
    assert reason in bad.reason


def test_a_misspelt_column_is_refused():
    with pytest.raises(ArgumentError, match="did you mean 'precision_tolerances'"):
        read(ttk(DO_MASK | {"precision_tolerance": "((0, 0),)"}))


def test_a_disabled_case_is_a_note(capsys):
    assert main(["verify", ttk(ADAM | {"is_enabled": "False"}, DO_MASK), "--device", "cpu"]) == 0
    assert "1 case(s) did not run, since ttk.csv turns them off" in capsys.readouterr().out


@pytest.mark.parametrize(("wrong", "status"), [(2, 0), (3, 1)])
def test_ptol_is_the_share_that_may_miss(wrong, status, monkeypatch):
    def spoiled(real=ops.dropout_do_mask, **arguments):
        real(**arguments)
        arguments["out"].reshape(-1)[:wrong] = 99

    monkeypatch.setattr(ops, "dropout_do_mask", spoiled)
    row = DO_MASK | {"precision_tolerances": "((0.01, 0.015),)", "input_data_ranges": "((0, 1), (0, 255), (0.5, 0.5))"}
    assert main(["verify", ttk(row), "--device", "cpu"]) == status


@pytest.mark.parametrize("kind", ["ttk", "atk"])
def test_an_operator_that_is_not_ours(kind, monkeypatch):
    calls = []

    def join(_, parts, bias, alpha, dim, out, device):
        calls.append(([(part.shape, part.dtype.name) for part in parts], bias, alpha, dim))
        values = alpha * np.concatenate([part.numpy() for part in parts], dim)
        Memory(out.device, out.address, values.nbytes).write(0, values)

    monkeypatch.setattr(aclnn.Operator, "__call__", join)
    Path("join.h").write_text(PHASE_ONE.format("aclnnJoinCustom", JOIN))
    Path("golden.py").write_text("import numpy\ndef join_custom(x, b, a, dim): return a * numpy.concatenate(x, dim)")
    if kind == "ttk":
        row = {"api_name": "aclnnJoin", "tensor_view_shapes": "(((2, 3), (2, 5)), None, (2, 8))"}
        row |= {"tensor_dtypes": "('fp16',)", "attributes": "{'dim': 1}", "output_tensor_indexes": "(-1,)"}
        file = ttk(row | {"scalar_dtypes": "('float32',)", "scalar_data_ranges": "((4, 4),)"})
    else:
        normal = {"name": "nd", "mean": [-9, 9], "std": [1, 2]}
        parts = [given("x", "tensors", "fp16", normal, [2, 3]), given("x", "tensors", "fp16", [-1, 1], [2, 5])]
        file = atk("Join", parts, given("dim", "attr", "int", 1), given("", "scalar", "fp32", 4))
    assert main(f"verify aclnnJoinCustom {file} --header join.h --golden golden.py --device sim".split()) == 0
    assert calls == [([((2, 3), "float16"), ((2, 5), "float16")], None, 4, 1)]
