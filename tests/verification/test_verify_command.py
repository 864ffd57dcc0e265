"""`ascendstep verify`: every operator passes, and operators spoiled on purpose fail with the right explanation."""

import doctest
import json
import re
import shlex
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from ascendstep import Device, KernelError, OutOfMemoryError, golden, ops
from ascendstep.cli import main
from ascendstep.verification.cases.case import LAYOUTS, our_operators
from ascendstep.verification.cases.random_cases import random_case

DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def verify(words):
    status = main(["verify", *shlex.split(words), "--json", "report.json"])
    return status, json.loads(Path("report.json").read_text())["results"]


def verify_case(fields, options="--device cpu"):
    Path("case.yaml").write_text(f"{{{fields}}}")
    status, [result] = verify(f"case.yaml {options}")
    findings = [*result["faults"], *(item for output in result["comparisons"] for item in output["findings"])]
    return status, result, {item["kind"]: item["text"] for item in findings}


def spoil(monkeypatch, function, damage):
    """`damage` gets the arguments after the real call, and copies of the tensors from before it."""
    real = getattr(ops, function)

    def spoiled(**arguments):
        before = {name: value.copy() for name, value in arguments.items() if isinstance(value, np.ndarray)}
        real(**arguments)
        damage(arguments, before)

    monkeypatch.setattr(ops, function, spoiled)


def add_one(name, where):
    def damage(arguments, _):
        arguments[name].reshape(-1)[where(arguments[name].size)] += 1

    return damage


@pytest.mark.parametrize("cases", ["", "--random 12 --max-elements 70000"], ids=["standard", "random"])
@pytest.mark.parametrize("operator", our_operators())
def test_every_operator_passes(operator, devices, cases):
    # The devices share the golden model's runs. Between its small products, more BLAS threads would only spin.
    with threadpool_limits(1, "blas"):
        status, results = verify(f"{operator} {cases} --device {' --device '.join(devices)}")
    assert status == 0
    checked = {result["target"] for result in results if any(output["compared"] for output in result["comparisons"])}
    assert len(checked) == len(devices)
    assert not Path("ascendstep-failures").exists()


def test_the_default_devices(monkeypatch):
    words = "dropout_do_mask --only scalar --dtype half"
    assert [result["target"] for result in verify(words)[1]][:2] == ["sim", "cpu"]
    monkeypatch.setenv("ASCENDSTEP_DEVICE", "sim:Ascend910B4")
    assert [result["target"] for result in verify(words)[1]] == ["sim:Ascend910B4"]


def test_two_devices_against_each_other():
    status, results = verify("aclnnApplyAdamW --only 'max*' --against cpu --standard exact")
    assert (status, {(result["target"], result["reference"]) for result in results}) == (0, {("sim", "cpu")})


@pytest.mark.parametrize(
    ("size", "where", "kind", "words"),
    [
        (4099, lambda size: slice(size - size % 8, None), "tail", "last partial block"),
        (294912, lambda size: slice(5 * size // 48, 6 * size // 48), "core", "core 5 if 48"),
        (4099, lambda size: slice(0, None, 16), "periodic", "every 16th element"),
    ],
)
def test_a_spoiled_result_is_explained(size, where, kind, words, monkeypatch):
    spoil(monkeypatch, "dropout_do_mask", add_one("out", where))
    status, _, findings = verify_case(f"op: dropout_do_mask, dtype: fp32, shape: {size}")
    assert (status, list(findings)) == (1, [kind])
    assert words in findings[kind]


@pytest.mark.parametrize("function", ["dropout_do_mask", "dropout_gen_mask_v2"])
def test_an_output_that_was_never_written(function, monkeypatch):
    spoil(monkeypatch, function, lambda arguments, before: np.copyto(arguments["out"], before["out"]))
    status, _, findings = verify_case(f"op: {function}, dtype: fp16, shape: 999")
    assert (status, findings["never_written"].startswith("never written")) == (1, True)


def test_a_core_s_range_across_the_tensors_of_a_list(monkeypatch):
    def damage(arguments, _):
        if len(arguments["data"]) == 6:
            arguments["data"][0][1024:] += 1
            arguments["data"][3][:512] += 1

    spoil(monkeypatch, "multi_mp_sgd_update", damage)
    _, _, findings = verify_case("op: multi_mp_sgd_update, dtype: fp32, shapes: [[1500], [2560]]")
    assert "core 1 if 4" in findings["core"]


@pytest.mark.parametrize(
    ("fields", "name", "wrong", "words"),
    [
        ("op: dropout_gen_mask_v2, shape: 50000", "out", slice(1152, 1664, 9), "13,311 belong to core 2 if 12"),
        ("op: multi_mp_sgd_update, shape: 2040", "data", slice(0, 1024, 9), "0 to 1,023 belong to core 0 if 2"),
    ],
)
def test_a_few_mismatches_in_a_core_s_range(fields, name, wrong, words, monkeypatch):
    def damage(arguments, _):
        tensor = arguments[name][0] if name == "data" else arguments[name]
        tensor[wrong] += 1

    spoil(monkeypatch, re.match(r"op: (\w+)", fields)[1], damage)
    assert words in verify_case(f"{fields}, dtype: fp32")[2]["core"]


@pytest.mark.parametrize(("dtype", "lr"), [("float32", 1e-6), ("float16", 5e-4), ("bfloat16", 4e-3)])
def test_an_optimizer_that_leaves_the_weights_unchanged(dtype, lr, monkeypatch):
    fields = f"op: apply_adam_w, dtype: {dtype}, shape: 999, lr: {lr}, var: {{uniform: [1, 2]}}, standard: vendor"
    assert verify_case(fields)[0] == 0
    spoil(monkeypatch, "apply_adam_w", lambda arguments, before: np.copyto(arguments["var"], before["var"]))
    status, result, findings = verify_case(fields)
    assert (status, list(findings)) == (1, ["unchanged"])
    assert result["comparisons"][0]["mismatched"] < 10


def test_writes_to_inputs_and_outside_outputs(monkeypatch):
    def damage(arguments, _):
        arguments["x"][0] += 1
        np.lib.stride_tricks.as_strided(arguments["out"], (arguments["out"].size + 3,))[-3:] = 0

    spoil(monkeypatch, "dropout_do_mask", damage)
    status, _, findings = verify_case("op: dropout_do_mask, dtype: fp32, shape: 5")
    assert (status, findings) == (
        1,
        {"input_changed": "cpu changed the input x", "outside": "cpu wrote to 3 elements outside out"},
    )


def test_a_kernel_s_fault_is_a_failure_and_is_shrunk(monkeypatch):
    def damage(arguments, _):
        if arguments["x"].size >= 1000:
            raise KernelError("read past the end")

    spoil(monkeypatch, "dropout_do_mask", damage)
    status, result, findings = verify_case("op: dropout_do_mask, dtype: fp32, shape: [70, 99]")
    assert (status, findings, result["shrunk"]) == (1, {"kernel": "read past the end"}, "[1000]")


def test_a_failure_is_shrunk_saved_and_replayed(monkeypatch, capsys):
    def damage(arguments, _):
        if arguments["maximize"] and arguments["m"].size > 64:
            arguments["m"].flat[-1] += 1

    with monkeypatch.context() as patch:
        spoil(patch, "apply_adam_w", damage)
        fields = "name: '../$(x) <b>', op: apply_adam_w, dtype: bf16, shape: [31, 77], layout: strided, rtol: 1e-2"
        _, result, _ = verify_case(
            f"{fields}, maximize: yes, lr: 0.05", "--device sim --failures 'my folder' --junit j"
        )
        assert result["shrunk"] == "[65], maximize=True"
        assert result["replay"] in capsys.readouterr().out
        assert next(ElementTree.parse("j").iter("testcase")).get("name") == "../$(x) <b>"
        command = shlex.split(result["replay"])
        status, [again] = verify(shlex.join(command[2:]))
        assert (status, again["target"], again["comparisons"][1]["tolerance"]) == (1, "sim", "rtol 0.01")
    [folder] = Path("my folder").iterdir()
    assert main(["compare", f"{folder}/expected", f"{folder}/actual"]) == 1
    assert np.load(folder / "actual/m.npy").shape == np.load(folder / "inputs/grad.npy").shape == (65,)
    assert main(command[1:]) == 0


def test_a_case_is_not_shrunk_around_its_file(monkeypatch):
    def damage(arguments, _):
        arguments["out"][arguments["x"] == 7] += 1

    np.save("x.npy", np.arange(99, dtype=np.float32))
    spoil(monkeypatch, "dropout_do_mask", damage)
    status, result, _ = verify_case("op: dropout_do_mask, x: x.npy")
    assert (status, result["shrunk"]) == (1, None)


@pytest.mark.parametrize("error", [OutOfMemoryError("no room"), MemoryError()])
def test_a_lack_of_memory_is_not_the_kernels_fault(error, monkeypatch):
    def fail(**_):
        raise error

    monkeypatch.setattr(ops, "dropout_do_mask", fail)
    status, result, findings = verify_case("op: dropout_do_mask, dtype: fp32, shape: 99, prob: 0.5")
    assert (status, result["refusal"], findings) == (2, str(error) or "out of memory", {})


def test_your_own_golden_model():
    Path("mine.py").write_text("def unscaled(x, mask, prob, out): return x\ndef broken(**_): return 1 / 0")
    fields = "op: dropout_do_mask, dtype: fp32, shape: 99, mask: 255, prob: 0.5"
    _, result, findings = verify_case(fields, "--device cpu --golden mine.py:unscaled")
    assert ("2 times" in findings["scaled"], result["replay"].endswith("--golden mine.py:unscaled")) == (True, True)
    status, result, _ = verify_case(fields, "--device cpu --golden mine.py:broken")
    assert (status, result["status"], "ZeroDivisionError" in result["refusal"]) == (2, "refused", True)


def test_the_vendor_s_known_differences_are_allowed(monkeypatch):
    def other_generator(out, seed, implementation=None, **arguments):
        out[:] = golden.dropout_gen_mask_v2(**arguments, seed=seed + 1)

    def in_half_precision(x, mask, prob, out, implementation=None, device=None):
        scale = np.float16(1) / np.float16(1 - prob)
        out[:] = golden.dropout_do_mask(x * scale, mask, 1e-9)

    monkeypatch.setattr(Device, "vendor_library", lambda device: device.library)
    monkeypatch.setattr(ops, "dropout_gen_mask_v2", other_generator)
    monkeypatch.setattr(ops, "dropout_do_mask", in_half_precision)
    for function in ("dropout_gen_mask_v2", "dropout_do_mask"):
        fields = f"op: {function}, dtype: fp16, shape: 50000"
        assert verify_case(fields)[0] == 1
        assert verify_case(fields, "--device cpu --implementation vendor")[0] == 0
        assert verify_case(fields, "--device cpu --implementation vendor --standard exact")[0] == 1


def test_random_cases_aim_at_the_boundaries():
    operator = our_operators()["apply_adam_w"]
    cases = [random_case(operator, index, 0, ["float16"], 2**20) for index in range(600)]
    sizes = {int(np.prod(case.shapes[0])) for case in cases}
    assert {0, 1, 15, 16, 17, 255, 256, 257, 2047, 2048, 2049} <= sizes
    assert sizes & {128 * 40**2 - 255, 128 * 48**2 - 255}
    assert 48 * 8192 < max(sizes) <= 2**20
    assert {len(case.shapes[0]) for case in cases} == set(range(9))
    assert {case.layout for case in cases} == set(LAYOUTS)
    assert any(case.special and case.samples.get("amsgrad") for case in cases)
    assert (
        cases[7] == random_case(operator, 7, 0, ["float16"], 2**20) != random_case(operator, 7, 1, ["float16"], 2**20)
    )


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("aply_adamw", "did you mean 'apply_adam_w'"),
        ("--only nothing", "no case is selected"),
        ("--only scalar --only scaler", "no case is selected by --only 'scaler'"),
        ("--max-elements 5", "is for --random"),
        ("--dtype int8,int16", "no case is selected"),
        ("--dtype int8 --random 5", "no case is selected"),
        ("--seed 5", "is for --random"),
        ("--random 0", "must be from 1"),
        ("--random 1 --max-elements 99999999999", "must be from 1"),
        ("--device tpu", "must be cpu"),
        ("--device cpu --against cpu", "with itself"),
        ("multi_mp_sgd_update --implementation vendor", "CANN has no aclnnMultiMpSgdUpdate"),
        ("--implementation vendor --device cpu", "only on device npu"),
        ("--golden mine.py --against cpu", "give one"),
        ("apply_adam_w --outputs var", "named as in C"),
        ("absent.yaml", "No such file"),
        ("cases.xlsx", "must end in one of"),
        ("--golden absent.py", "no such file"),
        ("--html .", "is a folder"),
    ],
)
def test_bad_usage_is_refused_in_one_line(words, message, capsys):
    assert main(["verify", *words.split()]) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert re.search(message, printed.err), printed.err


@pytest.mark.parametrize(("language", "count"), [("yaml", 6), ("csv", 3)])
def test_the_manual_s_cases_pass(language, count):
    np.save("activations.npy", np.ones((4, 5), np.float16))
    manual = (DOCS / "case-files.md").read_text("utf-8")
    Path(f"cases.{language}").write_text(re.search(f"```{language}\n(.*?)```", manual, re.DOTALL)[1])
    status, results = verify(f"cases.{language} --device cpu")
    assert (status, len(results)) == (0, count)


def test_the_manual_s_python_runs():
    outcome = doctest.testfile(str(DOCS / "compare.md"), module_relative=False, encoding="utf-8")
    assert (outcome.failed, outcome.attempted > 0) == (0, True)
