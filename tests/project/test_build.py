"""Building operator projects for the simulator, and calling them."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import ascendstep
from ascendstep import aclnn, cli, golden, paths
from ascendstep.project.build import Project

ROOT = Path(__file__).parents[2]
EXAMPLE = ROOT / "examples/scale_add"
SAMPLE = Path(__file__).parent / "sample"


def command(capsys, *words):
    status = cli.main([str(word) for word in words])
    return status, "".join(capsys.readouterr())


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    return shutil.copytree(EXAMPLE, tmp_path_factory.mktemp("projects") / "my op's #1 $folder")


@pytest.fixture
def project(copy):
    """The example, as it was before any test edited it. Its host code stays built."""
    return shutil.copytree(EXAMPLE, copy, dirs_exist_ok=True)


def scale_add(project):
    x, y, z = np.arange(5, dtype=np.float32), np.ones(5, np.float32), np.empty(5, np.float32)
    aclnn.bind("aclnnScaleAdd", project=project)(x, y, 3.0, z)
    return z.tolist()


def test_the_tutorial_goes_from_a_race_to_a_pass_and_a_profile(project, capsys, tmp_path, monkeypatch):
    page = (ROOT / "docs/first-operator.md").read_text()
    files = dict(re.findall(r"`([\w/.]+)`[^`]*:\n\n```(?:cpp|python)\n(.*?)```", page, re.DOTALL))
    for name in ("op_host/scale_add.cpp", "op_kernel/scale_add.cpp", "golden.py"):
        (project / name).write_text(files[name])
    monkeypatch.chdir(tmp_path)
    verify = ("verify", "--project", project, "--golden", project / "golden.py", "--dtype", "fp32")
    status, text = command(capsys, *verify, "--only", "partial_block")
    assert status == 1
    assert re.search(r"scale_add.cpp:\d+: Muls reads", page)[0] in text

    edit(project / "op_kernel/scale_add.cpp", "        // Something is missing here.\n", files["EnQue"])
    assert all((project / name).read_text() == (EXAMPLE / name).read_text() for name in files if "." in name)
    assert command(capsys, *verify)[0] == 0
    status, text = command(capsys, "profile", "--project", project, "--shape", "100000")
    assert status == 0
    assert "DataCopyPad, scale_add.cpp:27" in text


def test_a_second_call_compiles_nothing_and_an_edit_only_the_kernel(project):
    def objects():
        return {file: file.stat().st_mtime_ns for file in Project(project).build().folder.parent.rglob("*.o")}

    assert scale_add(project) == [1, 4, 7, 10, 13]
    before = objects()
    assert scale_add(project) == [1, 4, 7, 10, 13]
    assert objects() == before

    edit(project / "op_kernel/scale_add.cpp", "Add(out", "Sub(out")
    assert scale_add(project) == [-1, 2, 5, 8, 11]
    assert [file.name for file, time in objects().items() if before.get(file) != time] == ["entry.o"]
    assert not any("ScaleAdd-1" in file.parts for file in before)
    assert {file.suffix for file in project.rglob("*") if file.is_file()} <= {".cpp", ".py"}


def test_an_edit_of_the_host_code_takes_effect_in_the_same_process(project):
    assert scale_add(project) == [1, 4, 7, 10, 13]
    edit(project / "op_host/scale_add.cpp", "set_alpha(*", "set_alpha(-*")
    assert scale_add(project) == [1, -2, -5, -8, -11]


def test_verify_counts_what_is_tolerated_and_waived(project, capsys, tmp_path, monkeypatch):
    kernel, waivers = project / "op_kernel/scale_add.cpp", project / "ascendstep-waivers.txt"
    edit(kernel, "DataCopyPad(zGlobal[start], out, copy)", "DataCopy(zGlobal[start], out, (count + 7) / 8 * 8)")
    edit(kernel, "        inputs.FreeTensor(in);\n", "")
    edit(kernel, "Add(out,", "inputs.FreeTensor(in); Add(out,")
    monkeypatch.chdir(tmp_path)
    verify = ("verify", "--project", project, "--golden", project / "golden.py", "--dtype", "fp32", "--json", "r.json")
    verify += ("--only", "one_element", "--only", "partial_block")
    status, text = command(capsys, *verify)
    assert (status, text.count("use-after-free in kernel")) == (1, 1)

    waivers.write_text("op_kernel/scale_add.cpp:34: use-after-free: nothing loads the buffer in time")
    try:
        status, text = command(capsys, *verify)
        assert (status, text.splitlines()[-1]) == (0, "2 passed; reports: 1 tolerated, 1 waived")
        assert "reason: nothing loads the buffer in time" in text
        assert [each["kind"] for each in json.loads(Path("r.json").read_text())["remarks"]] == ["tolerated", "waived"]
    finally:
        waivers.unlink()


def test_auto_sync_is_on_unless_the_project_turns_it_off(project):
    options = project / "op_kernel/CMakeLists.txt"
    options.write_text("add_ops_compile_options(ALL OPTIONS --cce-auto-sync=off)")
    try:
        with pytest.raises(ascendstep.KernelError, match=r"(?s)pipe-race.*Add .*Muls"):
            scale_add(project)
    finally:
        options.unlink()


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("op_kernel", "Muls(", "Mulls(", r"op_kernel/scale_add.cpp:33:\d+: error: .*Mulls"),
        ("op_kernel", "GM_ADDR workspace, ", "", "the kernel must take x, y, z, workspace, tiling"),
        ("op_kernel", "void scale_add", "void add", "no __global__ function scale_add, only add"),
        ("op_host", "tiling.set_alpha", "tiling.set_beta", r"op_host/scale_add.cpp:20:\d+: error: .*set_beta"),
    ],
)
def test_the_first_error_is_shown(project, capsys, file, old, new, message):
    edit(project / file / "scale_add.cpp", old, new)
    status, text = command(capsys, "build", project)
    assert status == 2
    assert re.search(message, text)
    assert text.count("error:") <= 1


def test_a_stray_copy_of_the_host_code_is_refused(project, capsys):
    stray = shutil.copy(project / "op_host/scale_add.cpp", project / "op_host/old.cpp")
    status, text = command(capsys, "build", project)
    stray.unlink()
    assert status == 2
    assert "two files have OP_ADD(ScaleAdd)" in text


def test_a_key_behind_a_name_is_checked_as_the_kernel_runs(project):
    kernel = project / "op_kernel/scale_add.cpp"
    edit(kernel, "    TPipe pipe;", "    if (!TILING_KEY_IS(kTile)) return;\n    TPipe pipe;")
    kernel.write_text(kernel.read_text() + "#ifndef __CCE_KT_TEST__\nvoid go() { scale_add<<<1, 0, 0>>>(); }\n#endif\n")
    with pytest.raises(ascendstep.KernelError, match=r"scale_add.cpp:15: TILING_KEY_IS .* none matched 0"):
        scale_add(project)


def test_a_report_names_the_header_of_a_repository_s_other_operator(tmp_path):
    operator, header = shutil.copytree(EXAMPLE, tmp_path / "math/scale_add"), tmp_path / "norm/base/op_kernel/base.h"
    for folder in (tmp_path / "cmake", tmp_path / "common/inc", header.parent):
        folder.mkdir(parents=True)
    host = (operator / "op_host/scale_add.cpp").rename(operator / "op_host/scale_add_def.cpp")
    host.write_text('#include "lib/math/sin_tiling.h"\n' + host.read_text())
    header.write_text("inline void Stop() { AscendC::Trap(); }")
    edit(operator / "op_kernel/scale_add.cpp", "using namespace", '#include "../base/base.h"\nusing namespace')
    edit(operator / "op_kernel/scale_add.cpp", "    TPipe pipe;", "    Stop();\n    TPipe pipe;")
    with pytest.raises(ascendstep.KernelError, match=re.escape(f"{header}:1: Trap")):
        scale_add(operator)


def test_mistakes_in_a_call_are_named(project, tmp_path):
    with pytest.raises(ascendstep.ArgumentError, match="it has no op_host/"):
        aclnn.bind("aclnnScaleAdd", project=tmp_path)
    with pytest.raises(ascendstep.ArgumentError, match="has no aclnnScale, only aclnnScaleAdd"):
        aclnn.bind("aclnnScale", project=project)
    operator, x = aclnn.bind("aclnnScaleAdd", project=project), np.ones(2, np.float32)
    with pytest.raises(ascendstep.ArgumentError, match="y is float16, but here it must be float32"):
        operator(x, x.astype(np.float16), 1.0, x.copy())
    with pytest.raises(ascendstep.DeviceError, match="built for the simulator, and cannot run on cpu"):
        operator(x, x, 1.0, x.copy(), device="cpu")


def test_the_pairs_have_the_signatures_that_cann_gives():
    inputs = "const aclTensor* x, const aclIntArray* allSides, const aclScalar* scale, const aclTensor* unusedOptional"
    attributes = "char* modeOptional, const aclBoolArray* flags"
    assert [str(pair) for pair in Project(SAMPLE).build().pairs] == [
        f"aclnnGatherFacts({inputs}, {attributes}, const aclTensor* out)",
        f"aclnnGatherFactsV2({inputs}, {attributes}, int64_t key, const aclTensor* out)",
        "aclnnPick(aclTensor* stateRef, int64_t step)",
    ]


def test_everything_that_tiling_is_given_reaches_the_kernel():
    out = np.zeros(9, np.float32)
    x, scale = np.ones(17, np.float16), np.float32(0.1)
    aclnn.bind("gather_facts", project=SAMPLE)(x, [4, 5, 6], scale, None, None, [True] * 2, out)
    assert out.tolist() == [2, ord("m"), 6, 48, 3, np.float16(0.1), 102, 10, 7]


def test_tiling_s_own_errors_and_unhandled_keys_are_reported():
    operator = aclnn.bind("aclnnGatherFactsV2", project=SAMPLE)
    x, out = np.ones(17, np.float32), np.zeros(9, np.float32)
    with pytest.raises(ascendstep.DeviceError, match=r"tiling failed\s+gather_facts.cpp:\d+: 2 sides are not 3"):
        operator(x, [4, 5], 1.0, None, "sum", [], 1, out)
    with pytest.raises(ascendstep.DeviceError, match="key 77, but the kernel has a TILING_KEY_IS only for 1, 2"):
        operator(x, [4, 5, 6], 1.0, None, "sum", [], 77, out)


def test_a_template_key_selects_the_kernel_s_instance():
    pick, state = aclnn.bind("aclnnPick", project=SAMPLE), np.array([2**40, 0])
    pick(state, 9)
    assert state.tolist() == [2**40, 2**40 + 9]
    with pytest.raises(ascendstep.DeviceError, match=r"no ASCENDC_TPL_ARGS_SEL .* step = 11"):
        pick(state, 11)


def test_one_of_our_operators_builds_as_a_project(tmp_path):
    sources = paths.SHARE / "sources"
    others = [file.name for file in sources.glob("op_host/*.cpp") if not file.name.startswith("dropout_do_mask")]
    for part in ("op_host", "op_kernel"):
        shutil.copytree(sources / part, tmp_path / part, ignore=lambda *_: others)
    x, mask, out = np.arange(99, dtype=np.float32), np.arange(16, dtype=np.uint8), np.empty(99, np.float32)
    aclnn.bind("aclnnAscendstepDropoutDoMask", project=tmp_path)(x, mask, 0.5, 2.0, False, False, out)
    assert np.array_equal(out, golden.dropout_do_mask(x, mask, 0.5))
