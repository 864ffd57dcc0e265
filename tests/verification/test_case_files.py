"""Case files as people write and save them, and the inputs that they stand for."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest
import yaml

from ascendstep import ArgumentError
from ascendstep.spec import parse_spec
from ascendstep.verification.cases import yaml_records
from ascendstep.verification.cases.case import Case, Operator, our_operators, standard_cases
from ascendstep.verification.cases.case_file import case_to_yaml
from ascendstep.verification.cases.foreign import Binding
from ascendstep.verification.cases.random_cases import random_case
from ascendstep.verification.cases.selection import Catalogue, select_cases
from ascendstep.verification.running.inputs import make_arguments

CATALOGUE = Catalogue(Binding())
CLEAN = [
    Case("a", CATALOGUE.ours["apply_adam_w"], "float16", ((3, 11),), {"eps": 1e-8, "amsgrad": True}),
    Case("no", CATALOGUE.ours["multi_mp_sgd_update"], "float32", ((7,), (2, 5)), {"lrs": [0.1, 0.2]}),
]
CSV = """name,op,dtype,shape,eps,amsgrad,lrs
a,apply_adam_w,float16,3x11,1e-8,true,
no,multi_mp_sgd_update,float32,7 | 2x5,,,"[0.1, 0.2]"
"""
YAML = """version: 1
cases:
  - name: a
    op: apply_adam_w
    dtype: float16
    shape: [3, 11]
    set: {eps: 1.0e-8, amsgrad: true}
  - {name: "no", op: multi_mp_sgd_update, dtype: float32, shapes: [[7], [2, 5]], set: {lrs: [0.1, 0.2]}}
"""
SEMICOLONS = CSV.replace(",", ";").replace("0.1;", "0.1,")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def read(text, name="cases.yaml", operators=()):
    Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return select_cases([*operators, name], CATALOGUE, None, [], [], vendor=False)


def everyday_variants(text):
    yield from (text, "\ufeff" + text, text.replace("\n", "\r\n"), text.replace("\n", "\n\n"), text.rstrip())
    yield from (text.replace("float16", word) for word in ("fp16", "FLOAT16", "half", "ACL_FLOAT16", "torch.float16"))
    yield text.replace("true", "TRUE").replace("apply_adam_w", "aclnnApplyAdamW").replace("name", "Name")
    yield "# Nightly cases\n" + text


@pytest.mark.parametrize(
    "text",
    [
        *everyday_variants(CSV),
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS.replace("1e-8", "1,00E-08").replace("3x11", "3,11"),
        SEMICOLONS.replace(";", "\t"),
        "Shape and dtype of each op,,,\n,,,\n" + CSV + ",,,,\n",
        'A title with a stray "quote\n' + CSV,
        CSV.replace("lrs", "lrs,Remarks,Comment").replace("true,", 'true,,"[see\nabove",x') + ",,,,,,,more to come\n",
        CSV.replace(",", ", ").replace("\n", ",\n"),
        CSV.replace("3x11", '"(3, 11)"').replace("7 | 2x5", '"[(7,), (2, 5)]"'),
    ],
)
def test_a_table_as_people_save_it(text):
    assert read(text, "cases.CSV") == CLEAN


@pytest.mark.parametrize(
    "text",
    [
        *everyday_variants(YAML),
        YAML.replace("1.0e-8", "1e-8").replace('"no"', "no").replace("[3, 11]", "3x11"),
        YAML.replace("version: 1\ncases:\n", "---\n"),
        YAML.replace(" ", "\xa0"),
        YAML.replace("set: {eps: 1.0e-8, amsgrad: true}", "<<: {eps: 1e-8, dtype: bf16}\n    amsgrad: on"),
    ],
)
def test_yaml_as_people_save_it(text):
    assert read(text) == CLEAN


@pytest.mark.parametrize("indent", [None, 2, "\t"])
def test_json(indent):
    assert read(json.dumps(yaml.safe_load(YAML), indent=indent), "cases.json") == CLEAN
    with pytest.raises(ArgumentError, match="line 2: this is not JSON"):
        read('{"op": "apply_adam_w",\n}', "cases.json")


def test_an_escaped_emoji_in_json_is_one_character():
    [case] = read(json.dumps({"name": "🔥", "op": "dropout_do_mask", "dtype": "fp32", "shape": [3]}), "cases.json")
    assert case.name == "🔥"


@pytest.mark.parametrize("gap", ["", "\n", ",,\nThe optimizers,,\n"])
def test_a_sheet_of_several_tables(gap):
    first, *others = read(f"op,shape,dtype\ndropout_do_mask,33,fp32\n{gap}{CSV}", "cases.csv")
    assert (first.operator.name, first.shapes, others) == ("dropout_do_mask", ((33,),), CLEAN)


BOMB = "- &a0 [x, x]\n" + "".join(f"- &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9))
DO_MASK = "- op: dropout_do_mask\n  shape: [4]\n  "


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "holds no cases"),
        ("version: 1\ncases:\n", "holds no cases"),
        (YAML.replace("version: 1", "version: 2"), "line 1: version '2' is not known"),
        (YAML.replace("cases", "casse"), "line 2: .*did you mean 'cases'"),
        (YAML.replace("shape:", "shpae:"), "line 6: .*did you mean 'shape'"),
        (YAML.replace("amsgrad", "amsgard"), "line 7: .*did you mean 'amsgrad'"),
        (YAML.replace("float16", "int8"), "line 5: dtype: apply_adam_w takes float32"),
        (YAML.replace("[3, 11]", "[3, 11"), "line 7: .* from line 6"),
        (YAML + "---\n" + YAML, "line 9: expected a single document .*, but found another"),
        (YAML.replace("[3, 11]", "[3, -11]"), "line 6: .*not a shape"),
        (YAML.replace("[3, 11]", "4,096"), "line 6: .*not a shape"),
        (YAML.replace("[3, 11]", "[99999, 99999]"), "line 3: .*the limit is 67,108,864"),
        (YAML.replace("[3, 11]", str([1] * 9)), "line 3: .*9 dimensions"),
        (YAML.replace("[3, 11]", "[[3], [11]]"), "takes one shape"),
        (YAML.replace("[0.1, 0.2]", "[0.1]"), "line 8: lrs has 1 items"),
        (YAML.replace("1.0e-8", "small"), "line 7: eps: 'small' is not a number"),
        (YAML.replace("op: apply_adam_w", "name: b"), "line 4: 'name' is given twice"),
        (YAML.replace("    op: apply_adam_w\n", ""), "line 3: the case has no op"),
        (YAML.replace("name: a", "name: \xe9").encode("latin-1"), "line 3: this is not UTF-8"),
        (DO_MASK + "prob: 2", r"line 3: prob: 2 is not in \[0, 1\]"),
        (DO_MASK + "x:", "line 3: x: needs a value"),
        (DO_MASK + "x: [1, 2]", "x has 2 values"),
        (DO_MASK + "x: {uniform: 3}", r"uniform takes \[low, high\]"),
        (DO_MASK + "x: {copy_of: x}", "no copy"),
        (DO_MASK + "x: absent.npy", "absent.npy: no such file"),
        (DO_MASK + "mask: 256", "does not fit uint8"),
        (DO_MASK + "seed: 1.23457E+17", "written in full"),
        (DO_MASK + "rtol: -1", "rtol is -1"),
        (DO_MASK + "x: !!python/object/apply:os.getcwd []", "x has 0 values"),
        ("[" * 100_000, "nested more than 16"),
        ("&a [*a]", "nested more than 16"),
        (BOMB, "aliases expand"),
        (DO_MASK + "x: five.npy", r"five.npy: has the shape \[5\], but the case says"),
        ("#" * 2**20 + "\n", "at most 1,048,576 bytes"),
    ],
    ids=lambda value: str(value)[-25:],
)
def test_bad_yaml_gets_its_line_and_cause(text, message):
    np.save("five.npy", np.ones(5))
    with pytest.raises(ArgumentError, match=f"^cases.yaml: .*{message}"):
        read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header row"),
        ("op,shape\n", "holds no cases"),
        ("dropout_do_mask,3\n" + CSV, "line 1: this looks like a case"),
        ("Title\n\nop,shape\n\ndropout_do_mask,3,11\n", "line 5: the cell '11' is under no column"),
        ("op,shape,prob\ndropout_do_mask,[3,11]\n", "line 2: .*quote"),
        ("op,shape,shape\n", "line 1: the column 'shape' is given twice"),
        ("op,shape,porb\ndropout_do_mask,3,0.5\n", "line 2: .*did you mean 'prob'"),
        ("op;shape;seed\napply_adam_w;3;2.000\n", "line 2: seed: '2.000' is ambiguous"),
        ("op;shape\napply_adam_w;16\xa0384\n", "line 2: .*not a shape"),
        ('op,shape,note\ndropout_do_mask,3,"a\ndropout_do_mask,4,b\n', "line 2: .*closing quote"),
        ("op;shape;lr\napply_adam_w;3;1,000\n", "line 2: lr: '1,000' is ambiguous"),
        ('op,shape,name\ndropout_do_mask,3,"a\ndropout_do_mask,4,b\n', "line 2: .*closing quote"),
    ],
)
def test_a_bad_table_gets_its_line_and_cause(text, message):
    with pytest.raises(ArgumentError, match=message):
        read(text, "cases.csv")


def test_the_command_line_names_or_filters_the_operator():
    cases = read("shape\n3x11\n", "cases.csv", ["dropout_do_mask"])
    assert [(case.name, case.dtype) for case in cases] == [("line_2", d) for d in ("float32", "float16", "bfloat16")]
    assert read(YAML, operators=["apply_adam_w"]) == CLEAN[:1]
    with pytest.raises(ArgumentError, match="no case is selected"):
        read(YAML, operators=["dropout_do_mask"])


def test_inputs_from_files_give_the_shape_and_dtype():
    Path("data").mkdir()
    values = np.arange(6).reshape(2, 3).astype(ml_dtypes.bfloat16)
    np.savez("data/state.npz", var=values, m=np.asfortranarray(values, ">f8"), other=values.view(np.uint16))
    values.tofile("data/grad.bin")
    text = "{op: apply_adam_w, var: state.npz, m: {file: state.npz}, v: 'state.npz:other', grad: grad.bin}"
    [case] = read(text, "data/cases.yml")
    arguments = make_arguments(case)
    for name in ("var", "m", "v", "grad"):
        assert (arguments[name].dtype, arguments[name].tolist()) == (values.dtype, values.tolist())
    np.save("data/short.npy", np.ones(5))
    with pytest.raises(ArgumentError, match=r"grad has the shape \[5\], but must have \[2, 3\]"):
        read(text.replace("grad.bin", "short.npy"), "data/cases.yml")


@pytest.mark.parametrize(("written", "passed"), [(-(2**53) - 1, -(2**53) - 1), (2**64 - 3, -3)])
def test_seed_is_also_the_parameter_of_that_name(written, passed):
    [case] = read(f"{{op: dropout_gen_mask_v2, dtype: fp32, shape: 9, seed: {written}}}")
    assert make_arguments(case)["seed"] == passed


def test_reading_stops_at_the_limit_of_values(monkeypatch):
    monkeypatch.setattr(yaml_records, "MAX_VALUES", 50)
    with pytest.raises(ArgumentError, match=r"line 3: more than [\d,]+ values"):
        read(DO_MASK + f"x: {[1] * 50}\n]]] never reached")


def fingerprint(case):
    def plain(value):
        return (
            value.tobytes()
            if isinstance(value, np.ndarray)
            else list(map(plain, value))
            if isinstance(value, list)
            else value
        )

    return hashlib.sha256(repr([plain(value) for value in make_arguments(case).values()]).encode()).hexdigest()


@pytest.mark.parametrize("name", CATALOGUE.ours)
def test_a_saved_case_gives_the_same_inputs(name):
    operator = CATALOGUE.ours[name]
    for index in range(10):
        case = random_case(operator, index, 1, operator.spec.dtypes, 200)
        [saved] = read(case_to_yaml(case))
        assert (fingerprint(saved), replace(saved, samples={})) == (fingerprint(case), replace(case, samples={}))


@pytest.mark.parametrize("name", CATALOGUE.ours)
def test_every_standard_case_can_be_saved_and_read(name):
    for case in {case.name: case for case in standard_cases(CATALOGUE.ours[name])}.values():
        [saved] = read(case_to_yaml(case))
        if sum(np.prod(shape) for shape in case.shapes) < 10_000:
            assert fingerprint(saved) == fingerprint(case), case.name


def test_what_a_seed_gives_never_changes():
    case = Case("", our_operators()["dropout_do_mask"], "float16", ((99,),), seed=7, special=True)
    assert fingerprint(case)[:16] == "016e40548cf5101a"


def test_samples_for_matrix_operators():
    def tensors(name, sample):
        return {"name": name, "type": "tensors", "dtype": "float32", "doc": "", "sample": sample}

    parameters = [
        tensors("grads", {"normal": 1}),
        tensors("twins", {"copy_of": "grads"}),
        tensors("statistics", {"positive_definite": 100, "shape": ["columns", "columns"]}),
    ]
    texts = dict.fromkeys(("aclnn", "header", "summary", "description"), "")
    rest = {"version": 1, "dtypes": ["float32"], "functions": {"f": {}}, "tolerance": {}, "cases": []}
    spec = parse_spec("f", {**texts, **rest, "parameters": parameters, "verify": {"random": {"largest_side": 40}}})
    case = Case("", Operator("f", spec), "float32", ((2, 3, 4),))
    arguments = make_arguments(case)
    assert np.array_equal(arguments["twins"], arguments["grads"])
    assert np.linalg.eigvalsh(arguments["statistics"][0]) == pytest.approx(np.geomspace(1, 100, 12), rel=1e-4)
    sides = {
        side
        for i in range(50)
        for shape in random_case(case.operator, i, 0, ["float32"], 2**20).shapes
        for side in shape
    }
    assert {1, 15, 16, 17, 33} <= sides <= set(range(1, 41))
