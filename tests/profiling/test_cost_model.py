"""The cost model, on kernels small enough to time by hand and on the vendor's published timings."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from profiles import profile, profile_all, total

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs/profile.md").read_text()
PARAMETERS = (ROOT / "sim/timing/parameters.h").read_text()
# Ascend910B4's.
MEGAHERTZ, CORES = 1500, 40
COPY_BYTES = 4096 * 4


def parameter(name):
    return float(re.search(rf"{name} = ([\d.]+)", PARAMETERS)[1])


COPY = parameter("readLatency") + COPY_BYTES / parameter("kReadBytesPerCycle")
COMPUTE = 20 * (64 + parameter("vectorStartCycles"))


def cycles(kernel):
    """Without the launch."""
    return kernel["microseconds"] * (1 - kernel["shares"]["launch"]) * MEGAHERTZ


def roughly(expected):
    """Leaves room for the scalar pipe to issue a dozen calls."""
    return pytest.approx(expected, abs=12 * parameter("issueCycles"))


@pytest.fixture(scope="module")
def kernels(compile_with, tmp_path_factory):
    program = tmp_path_factory.mktemp("profiled") / "kernels"
    built = compile_with(ROOT / "tests/profiling/profiled_kernels.cpp", "-o", program)
    assert (built.returncode, built.stderr) == (0, "")
    return profile_all("--soc", "Ascend910B4", "--run", program)


def test_pipes_overlap_as_far_as_the_flags_allow(kernels):
    assert cycles(kernels["overlapped"]) == roughly(COMPUTE)
    assert cycles(kernels["in_turn"]) == roughly(COPY + COMPUTE)
    assert kernels["in_turn"]["bottleneck"] == "V"


@pytest.mark.parametrize(("name", "passes"), [("banks_apart", 1), ("reads_collide", 2), ("write_collides", 2)])
def test_a_bank_conflict_halves_the_speed(kernels, name, passes):
    assert cycles(kernels[name]) == roughly(64 * passes + parameter("vectorStartCycles"))


def test_a_masked_repeat_takes_as_long_as_a_full_one(kernels):
    assert cycles(kernels["few_lanes"]) == roughly(2 * 100 + parameter("vectorStartCycles"))


def test_a_second_copy_hides_its_latency(kernels):
    assert cycles(kernels["cached"]) == roughly(2 * COPY - parameter("readLatency"))


@pytest.mark.parametrize(
    ("name", "from_hbm"), [("cached", COPY_BYTES), ("bypassed", 2 * COPY_BYTES), ("misaligned", COPY_BYTES + 512)]
)
def test_what_reaches_hbm(kernels, name, from_hbm):
    kernel = kernels[name]
    assert (kernel["bytes_read"], kernel["distinct_bytes"], kernel["hbm_bytes"]) == (
        2 * COPY_BYTES,
        COPY_BYTES,
        from_hbm,
    )


def test_cores_wait_for_each_other_only_in_sync_all(kernels):
    assert cycles(kernels["side_by_side"]) == roughly(COMPUTE)
    assert cycles(kernels["meeting"]) == roughly(2 * COMPUTE + 2 * parameter("readLatency"))
    assert kernels["meeting"]["bottleneck"] == "idle"


def test_a_block_waits_for_a_free_core(kernels):
    assert kernels["two_waves"]["cores"] == CORES
    assert cycles(kernels["two_waves"]) == roughly(2 * COMPUTE)


def test_a_product_takes_the_matrix_core(compile_with, tmp_path):
    assert compile_with(ROOT / "examples/multiply_matrices.cpp", "-o", tmp_path / "multiply").returncode == 0
    kernel = profile("--run", tmp_path / "multiply")
    assert (kernel["bytes_written"], total(kernel, "bytes", "MTE3")) == (300 * 200 * 4, 0)
    assert kernel["distinct_bytes"] == (300 * 200 + 300 * 100 + 100 * 200) * 4
    assert kernel["shares"]["M"] > kernel["shares"]["S"]
    assert kernel["hbm_bytes"] == pytest.approx(kernel["distinct_bytes"], rel=0.01)


def test_skipped_products_take_as_long_and_give_zeros(capfd):
    script = (
        "import numpy as np; from ascendstep import ops; sides = [np.zeros((3, 3), 'f')], [np.zeros((3, 3), 'f')]; "
        "ops.shampoo_statistics([np.ones((3, 3), 'f')], *sides); print('sum', sides[0][0].sum())"
    )
    times = [
        profile(*skip, "--run", sys.executable, "-c", script)["microseconds"] for skip in ([], ["--skip-products"])
    ]
    assert times[0] == pytest.approx(times[1], rel=0.01)
    assert re.findall(r"sum (\S+)", capfd.readouterr().out) == ["27.0", "0.0"]


def test_the_published_timings_are_met_as_the_page_says(compile_with, tmp_path):
    source = ROOT / "benchmarks/modelled/fit.cpp"
    includes = [f"-I{ROOT / folder}" for folder in ("sim", "sim/checks", "ascendc/src")]
    built = compile_with(*includes, source, "-o", tmp_path / "fit")
    assert (built.returncode, built.stderr) == (0, "")
    tables = subprocess.check_output([tmp_path / "fit", "--committed"], text=True, timeout=300).split("\n\n")[1:]
    adds, products = ([row.split(" | ") for row in table.splitlines()[2:]] for table in tables)
    assert (len(adds), len(products)) == (6, 12)
    assert all(float(row[3]) == pytest.approx(float(row[2]), rel=0.15) for row in adds + products[:9])
    assert all(table in PAGE for table in tables)
