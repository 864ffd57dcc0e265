"""Other people's kernels: built with `ascendstep config`, and run as docs/simulator.md says."""

import os
import re
import runpy
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/simulator.md").read_text()

ABSENT_FROM_THE_CHIP = {
    "Add(bf16, bf16, bf16, 8)": "Atlas A2 has Add only for half, float, int16_t, int32_t",
    "Mul(u32, u32, u32, 64, 1, {})": "Atlas A2 has Mul only for half, float, int16_t, int32_t",
    "Muls(i64, i64, int64_t{2}, 8)": "Atlas A2 has Muls only for",
    "Sqrt(bf16, bf16, 8)": "Atlas A2 has Sqrt only for half, float",
    "And(f32, f32, f32, 8)": "Atlas A2 has And only for int16_t, uint16_t",
    "Duplicate(u8, uint8_t{0}, 8)": "Atlas A2 has Duplicate only for",
    "ReduceSum(u32, u32, u32, 8)": "Atlas A2 has ReduceSum only for half, float",
    "PipeBarrier<PIPE_S>()": "Atlas A2 has no barrier on the scalar pipe",
}

LAUNCHER = """
#include "tikicpulib.h"
struct Tiling { int32_t factor; };
extern "C" __global__ __aicore__ void show(GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(Tiling);
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_IS(7)) {
        AscendC::printf("%d ", static_cast<int>(AscendC::GetBlockIdx()) * data.factor);
    } else if (TILING_KEY_IS(8)) {
        AscendC::SyncAll();
    }
}
int main() {
    auto* tiling = static_cast<Tiling*>(AscendC::GmAlloc(sizeof(Tiling)));
    tiling->factor = 10;
    ICPU_SET_TILING_KEY(7);
    ICPU_RUN_KF(show, 2, (GM_ADDR)tiling);
    AscendC::SetKernelMode(KernelMode::MIX_MODE);
    ICPU_RUN_KF(show, 2, (GM_ADDR)tiling);
    ICPU_SET_TILING_KEY(8);
    ICPU_RUN_KF(show, 24, (GM_ADDR)tiling);
}
"""


FLAG = """#include "tikicpulib.h"
using namespace AscendC;
__global__ __aicore__ void raise_flag(float* flags, bool raw) {
    TPipe pipe; TBuf<> buffer; pipe.InitBuffer(buffer, 32); auto v = buffer.Get<float>();
    Duplicate(v, 1.f, 8); Muls(v, v, 2.f, 8);
    GlobalTensor<float> flag; flag.SetGlobalBuffer(flags);
    if (raw) flags[GetBlockIdx()] = 5; else flag.SetValue(0, v.GetValue(0));
}
int main(int count, char**) {
    auto* flags = static_cast<float*>(GmAlloc(8));
    for (int launch = 0; launch < 3; ++launch) ICPU_RUN_KF(raise_flag, 2, flags, count > 1);
    std::printf("%g", *flags);
}
"""


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, timeout=120, **options)


@pytest.mark.parametrize(("defines", "status"), [([], 1), (["-DFIXED"], 0)])
def test_example_prints_what_the_page_shows(defines, status, compile_with, tmp_path):
    built = compile_with(*defines, "find_a_race.cpp", "-o", tmp_path / "example", cwd=ROOT / "examples")
    assert (built.returncode, built.stderr) == (0, "")
    result = run(tmp_path / "example")
    assert result.returncode == status
    assert f"./a.out\n{result.stderr if status else result.stdout}```" in PAGE


def test_matmul_example_prints_what_the_page_shows(compile_with, tmp_path):
    built = compile_with("multiply_matrices.cpp", "-o", tmp_path / "example", cwd=ROOT / "examples")
    assert (built.returncode, built.stderr) == (0, "")
    by_itself = run(tmp_path / "example", env=os.environ | {"ASCENDSTEP_BLAS": ""}, check=True)
    assert f"./a.out\n{by_itself.stdout}```" in PAGE
    result = run(tmp_path / "example", env={"ASCENDSTEP_BLAS": str(tmp_path / "absent.so")})
    assert result.returncode == 1
    assert "needs the package scipy-openblas32" in result.stderr


def test_launcher_sets_tiling_key_mode_and_soc(compile_with, tmp_path):
    built = compile_with("-xc++", "-", "-o", tmp_path / "launcher", input=LAUNCHER)
    assert built.returncode == 0, built.stderr
    result = run(tmp_path / "launcher")
    assert (result.returncode, result.stdout) == (0, "0 10 0 10 20 30 ")
    for soc, complaint in [("Ascend910B4", "waits for 48 cores, and Ascend910B4 runs 40"), ("B5", "no simulated chip")]:
        result = run(tmp_path / "launcher", env={"ASCENDSTEP_DEVICE": f"sim:{soc}"})
        assert result.returncode == 1
        assert complaint in result.stderr


def test_a_direct_launch_has_auto_sync_tolerates_and_watches_raw_stores(compile_with, tmp_path):
    built = compile_with("-xc++", "-", "-o", tmp_path / "flag", input=FLAG)
    assert built.returncode == 0, built.stderr
    result = run(tmp_path / "flag")
    assert (result.returncode, result.stdout, result.stderr.count("tolerated: core-race")) == (0, "2", 1)
    assert "pipe-race" in run(tmp_path / "flag", env={"ASCENDSTEP_AUTO_SYNC": "0"}).stderr
    result = run(tmp_path / "flag", "raw")
    assert result.returncode == 1
    assert "raise_flag: a raw pointer to an allocation writes to a 64-byte line" in result.stderr


def test_what_the_chip_lacks_does_not_compile(compile_with):
    types = {"bf16": "bfloat16_t", "f32": "float", "u8": "uint8_t", "u32": "uint32_t", "i64": "int64_t"}
    tensors = ", ".join(f"LocalTensor<{element}> {name}" for name, element in types.items())
    calls = "".join(f"{call};\n" for call in ABSENT_FROM_THE_CHIP)
    source = f'#include "kernel_operator.h"\nusing namespace AscendC;\nvoid kernel({tensors}) {{\n{calls}}}'
    errors = re.findall("error: .*", compile_with("-fsyntax-only", "-xc++", "-", input=source).stderr)
    assert len(errors) == len(ABSENT_FROM_THE_CHIP), errors
    for message in ABSENT_FROM_THE_CHIP.values():
        assert any(message in error for error in errors), message


def test_page_names_every_rule():
    names = re.findall(r'char k\w+\[\] = "(.*)"', (ROOT / "ascendc/src/report.h").read_text())
    assert names
    assert [name for name in names if f"`{name}`" not in PAGE] == []


def test_page_has_the_generated_table_of_calls():
    table = runpy.run_path(str(ROOT / "scripts/coverage_table.py"))["table"]()
    assert all(f"`{name}`" in table for name in ("Add", "Floor", "LocalTensor", "TQue", "ListTensorDesc"))
    assert table in PAGE, "run scripts/coverage_table.py"
