"""`ascendstep run FILE.asc`, and the debugging aids that a learner meets there."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from ascendstep.errors import BuildError
from ascendstep.project.asc import translate

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/simulator.md").read_text()

PROGRAM = r"""
#include "acl/acl.h"
#include "tiling/tiling_api.h"
#include "tikicpulib.h"
#include "lib/math/sin.h"
struct Job { half* values; };
namespace mine {
template <typename T, bool BIG> __global__ __mix__(1, 2) void show(Job job) {
    AscendC::GlobalTensor<T> values;
    values.SetGlobalBuffer(job.values);
    printf("%d:%d %.2f %d|", AscendC::GetBlockIdx(), block_idx, values.GetValue(0), BIG ? int64_t{1} << 40 : 0);
}
}
__global__ __vector__ void dump(half* values) {
    AscendC::LocalTensor<half> local(AscendC::TPosition::VECCALC, 0, 16);
    local.SetValue(2, *values);
    const uint32_t shape[] = {2, 2};
    AscendC::DumpTensor(local, 7, 4, {2, shape});
}
int main(int, char** arguments) {
    aclInit(nullptr);
    aclrtSetDevice(0);
    half* device;
    const half value = 2.5f;
    aclrtMalloc((void**)&device, 2, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(device, 2, &value, 2, ACL_MEMCPY_HOST_TO_DEVICE);
    mine::show<half, (2 > 1)> <<<1, 0,
                                 nullptr>>> (Job{device});
    printf("%s k<<<1>>>(x) 100%% %5.1f|", arguments[1], float(bfloat16_t(1.5f)));
    aclrtSynchronizeDevice();
    ICPU_RUN_KF(dump, 1, device);
    aclrtFree(device);
    mine::show<half, false><<<1>>>(Job{device});
    aclrtSynchronizeDevice();
}
"""


def run(*arguments, cwd, **variables):
    command = [sys.executable, "-m", "ascendstep", "run", *arguments]
    return subprocess.run(command, cwd=cwd, env=os.environ | variables, capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(("flags", "status"), [("", 0), ("-DNO_WAIT", 1)])
def test_example_prints_what_the_page_shows(flags, status):
    result = run("add.asc", cwd=ROOT / "examples", CXXFLAGS=flags)
    assert result.returncode == status
    assert f"ascendstep run add.asc\n{result.stdout}{result.stderr}```" in PAGE


def test_launches_wait_in_their_stream_and_reach_device_memory(tmp_path):
    (tmp_path / "my first.asc").write_text(PROGRAM)
    result = run("my first.asc", "host", cwd=tmp_path)
    assert result.stdout.splitlines() == [
        "host k<<<1>>>(x) 100%   1.5|0:0 2.50 1099511627776|1:0 2.50 1099511627776|"
        "DumpTensor: desc=7, data_type=float16, position=UB, dump_size=4, core=0",
        "[?, ?]",
        "[2.500000, ?]",
    ], result.stderr
    assert result.returncode == 1
    assert "out-of-bounds in kernel mine::show" in result.stderr
    assert "my first.asc:11: GetValue" in result.stderr
    assert [file.name for file in tmp_path.iterdir()] == ["my first.asc"]


def test_errors_name_the_users_line(tmp_path):
    (tmp_path / "broken.asc").write_text("__global__ void k() {}\nvoid f() { k<<<1,\n0>>>(); }\nint main() { oops; }\n")
    result = run("broken.asc", cwd=tmp_path)
    assert result.returncode == 2
    assert "broken.asc:4:" in result.stderr
    assert "absent.asc is not a file" in run("absent.asc", cwd=tmp_path).stderr


def test_only_launches_are_rewritten():
    text = """friend S& operator<<<T<U<V>>>(S&, T); auto s = R"x(a"<<<1>>>())x"; char c = '"';"""
    assert translate(text) == text
    with pytest.raises(BuildError, match="names no kernel"):
        translate("; <<<1>>>();")
