"""`ascendstep verify` on device npu, which here is the simulator laid out as a toolkit, and on operators not ours."""

import io
import json
import runpy
import shlex
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pytest

from ascendstep import aclnn, paths
from ascendstep.cli import main
from ascendstep.runtime.memory import Memory
from ascendstep.verification.cases.case import our_operators
from ascendstep.verification.cases.foreign import Binding
from atlas_machine import PHASE_ONE, Machine

HEADER = PHASE_ONE.format("aclnnCast", "const aclTensor* self, const aclDataType dtype, const aclTensor* out")
HEADER += PHASE_ONE.format("aclnnInplaceCopy", "aclTensor* selfRef, const aclTensor* src")
GOLDEN = """
import numpy as np
def cast(x, dtype): return x.astype(dtype)
def inplace_copy(target, source): return np.broadcast_to(source, target.shape)
def zero_tail(x, dtype): return np.where(np.arange(x.size).reshape(x.shape) < x.size // 8 * 8, x, 0)
def axpy(x, y, alpha, negate): return (-1 if negate else 1) * (alpha * x.astype(float) + y)
"""
CASES = """op,dtype,shape,layout,src,set
aclnnCast,fp32,3x11,transposed,,{dtype: bf16}
aclnnCast,fp16,4099,offset,,"{dtype: fp32, out: {dtype: fp32}}"
aclnnCast,fp32,99,,,"{dtype: int32, self: {normal: 100}}"
aclnnInplaceCopy,int64,5x7,strided,{shape: 1},
aclnnInplaceCopy,fp16,2x3,,"{shape: 3, value: [1, 2, 3]}",
"""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("golden.py").write_text(GOLDEN)


def results():
    return json.loads(Path("report.json").read_text())["results"]


def verify(words):
    """The exit status, and all that was printed."""
    with redirect_stdout(printed := io.StringIO()), redirect_stderr(printed):
        status = main(["verify", *shlex.split(words), "--json", "report.json"])
    return status, printed.getvalue()


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path)
    machine.write("include/aclnnop/aclnn_cast.h", HEADER)
    return machine


def test_our_operators(machine):
    places = {"ASCEND_HOME_PATH": paths.TOOLKIT, "ASCENDSTEP_PACKAGE": paths.SIMULATED_PACKAGE, "LD_LIBRARY_PATH": None}
    finished = machine.ascendstep("verify --random 3 --max-elements 500 --json report.json", **places)
    assert (finished.returncode, finished.stderr) == (0, ""), finished
    assert {result["operator"] for result in results() if result["target"] == "npu:0"} == set(our_operators())


def test_a_toolkit_without_our_package(machine):
    machine.call(on_a_bare_toolkit)


def on_a_bare_toolkit():
    """These share a process, since starting one costs more than all of them."""
    check_that_our_operators_are_missing()
    check_the_vendor_s_operators()
    check_written_and_random_cases_of_the_toolkit_s_operators()
    check_that_a_failure_in_a_library_of_your_own_is_replayed()


def check_that_our_operators_are_missing():
    status, printed = verify("dropout_do_mask --only scalar")
    assert (status, "NOT CHECKED npu" in printed, results()[0]["status"]) == (2, True, "refused"), printed
    status, printed = verify("dropout_do_mask --only scalar --device npu")
    assert (status, printed.count("--implementation vendor")) == (2, 1), printed


def check_the_vendor_s_operators():
    status, printed = verify("--implementation vendor --random 15 --max-elements 5000")
    assert status == 0, printed
    assert {(result["operator"], result["target"]) for result in results()} == {
        (name, "npu:0 (vendor)") for name in ("apply_adam_w", "dropout_do_mask", "dropout_gen_mask_v2")
    }


def check_written_and_random_cases_of_the_toolkit_s_operators():
    Path("cases.csv").write_text(CASES)
    status, printed = verify("cases.csv --golden golden.py --random 9 --max-elements 5000")
    assert (status, len(results())) == (0, 5 + 2 * 9), printed
    outputs = [(output["name"], output["dtype"], output["compared"]) for r in results() for output in r["comparisons"]]
    assert outputs[:4] == [
        ("out", "bfloat16", 33),
        ("out", "float32", 4099),
        ("out", "int32", 99),
        ("self", "int64", 35),
    ]


def check_that_a_failure_in_a_library_of_your_own_is_replayed():
    Path("mine.h").write_text(HEADER)
    where = "--header mine.h --library toolkit/lib64/libopapi.so --outputs out"
    assert verify(f"aclnnCast {where} --golden golden.py:zero_tail --only partial_block --dtype fp32")[0] == 1
    [result] = results()
    assert (result["comparisons"][0]["findings"][0]["kind"], result["shrunk"]) == ("tail", "[1]")
    assert where in result["replay"]
    assert verify(result["replay"].removeprefix("ascendstep verify"))[0] == 1
    assert results()[0]["description"] == "[1]"


@pytest.mark.parametrize(("overrun", "faults"), [(0, []), (3, ["sim wrote to 3 elements outside out"])])
def test_a_stray_write_in_the_device_s_memory(overrun, faults, monkeypatch):
    def axpy(_, x, y, alpha, negate, out, device):
        values = np.append(golden(x.numpy(), y.numpy(), alpha, negate), np.zeros(overrun)).astype(out.dtype)
        Memory(out.device, out.address, values.nbytes).write(0, values)

    golden = runpy.run_path("golden.py")["axpy"]
    monkeypatch.setattr(aclnn.Operator, "__call__", axpy)
    arguments = "const aclTensor* x, const aclTensor* y, const aclScalar* alpha, bool negate, aclTensor* out"
    Path("axpy.h").write_text(PHASE_ONE.format("aclnnAxpy", arguments))
    Path("case.yaml").write_text("{op: aclnnAxpy, dtype: half, shape: 13, alpha: 1e-1, negate: yes}")
    words = "verify case.yaml --header axpy.h --golden golden.py --device sim --json report.json"
    assert main(words.split()) == len(faults)
    [result] = results()
    assert ([fault["text"] for fault in result["faults"]], result["comparisons"][0]["passed"]) == (faults, True)


@pytest.mark.parametrize(
    ("name", "tensors", "stated", "access"),
    [
        ("aclnnA", "const gradOut, const self, gradInput", {}, "read read write"),
        ("aclnnA", "const gradOut, const x, const dxOut, const dyOutOptional", {}, "read read write write"),
        ("aclnnA", "const x, const y", {}, "read write"),
        ("aclnnA", "const varRef, mRef, const grad", {}, "update update read"),
        ("aclnnInplaceA", "const self, const other", {}, "update read"),
        ("aclnnA", "const aB, const cRef, d", {"outputs": ["c"], "updates": ["a_b"]}, "update write read"),
    ],
)
def test_which_tensors_are_outputs(name, tensors, stated, access):
    words = [tensor.split() for tensor in tensors.split(",")]
    Path("a.h").write_text(PHASE_ONE.format(name, ", ".join(" ".join([*w[:-1], "aclTensor*", w[-1]]) for w in words)))
    operator = Binding(Path("a.h"), **stated).operator(name)
    assert [parameter.access for parameter in operator.parameters.values()] == access.split()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("aclnnNothing", "cannot bind aclnnNothing"),
        ("aclnnNothing --header a.h", "does not declare aclnnNothingGetWorkspaceSize"),
        ("aclnnCast --header absent.h", "No such file"),
        ("aclnnCast --header a.h --library absent.so", "no such file"),
        ("aclnnCast --header a.h", "give yours with --golden"),
        ("aclnnCast --header a.h --outputs outt", "did you mean 'out'"),
        ("aclnnCast --header a.h --implementation vendor", "is not ours"),
        ("aclnnMuls --header a.h --golden golden.py", "needs a value for factor"),
    ],
)
def test_bad_usage_is_refused_in_one_line(words, message, capsys):
    Path("a.h").write_text(HEADER + PHASE_ONE.format("aclnnMuls", "aclTensor* selfRef, double factor"))
    assert main(["verify", *words.split()]) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n"), message in printed.err) == ("", 1, True), printed.err
