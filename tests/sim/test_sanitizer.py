"""Our kernels under the simulator's rules. tests/native/ascendc tests the rules themselves."""

import re
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import ascendstep
from ascendstep import golden, ops
from ascendstep.spec import specs
from operator_calls import arguments_for, run_pair, upload

ROOT = Path(__file__).parents[2]
SOCS = re.findall(r'"(Ascend\w+)"', (ROOT / "ascendc/include/ascendstep/soc.h").read_text())
# Enough for each of 48 cores to come back to its first buffer.
MANY_TILES = 1_200_001


def adam_w(size, dtype, device):
    var, m, v, grad, largest = np.ones((5, size), dtype)
    ops.apply_adam_w(var, m, v, 0.5, 0.5, 0.5, 0.5, 0.5, 0.5, 0.0, grad, largest, amsgrad=True, device=device)
    assert np.allclose(var.astype(np.float32), 0.75 - 0.5 / 0.75**0.5, rtol=0.01)


def sgd(size, dtype, device):
    weight, grad = np.ones((2, size), dtype)
    data = [weight, grad, np.ones(size, np.float32), np.ones(size, np.float32)]
    ops.multi_mp_sgd_mom_update(data, [0.5], [0.5], momentum=0.5, clip_gradient=0.25, device=device)
    assert (weight == 1.125).all()


def gen_mask(size, dtype, device):
    mask = ops.dropout_gen_mask_v2([size], 0.5, 1, 0, device=device)
    assert np.array_equal(mask[:16], golden.dropout_gen_mask_v2([128], 0.5, 1, 0))


def do_mask(size, dtype, device):
    mask = np.full(-(-size // 128) * 16, 0b01010101, np.uint8)
    assert (ops.dropout_do_mask(np.ones(size, dtype), mask, 0.5, device=device)[::2] == 2).all()


def line_of(call, files=("queue_pipeline.h", "tile.h")):
    """The one line of these kernel sources that has this text, as file:line."""
    (line,) = [
        f"{path.name}:{number}"
        for path in (path for name in files for path in (ROOT / "op_kernel").rglob(name))
        for number, text in enumerate(path.read_text().splitlines(), 1)
        if call in text
    ]
    return line


@pytest.mark.parametrize("soc", SOCS)
@pytest.mark.parametrize("run", [adam_w, sgd, gen_mask, do_mask])
def test_kernels_are_clean_on_every_soc(run, soc):
    for size, dtype in [(1, np.float16), (70_001, np.float32), (MANY_TILES, ml_dtypes.bfloat16)]:
        run(size, dtype, f"sim:{soc}")


@pytest.mark.parametrize(
    ("call", "pipes"),
    [
        (".AllocTensor<", "_MTE2"),
        (".EnQue<TPosition::GM", "MTE2_V"),
        (".DeQue<TPosition::GM", "MTE2_V"),
        ("void VectorBarrier()", "PIPE_V"),
        (".EnQue<TPosition::VECOUT", "V_MTE3"),
        (".DeQue<TPosition::VECOUT", "V_MTE3"),
        (".FreeTensor(", "_MTE2"),
    ],
)
def test_each_synchronisation_of_the_pipeline_is_missed(call, pipes, monkeypatch):
    monkeypatch.setenv("ASCENDSTEP_IGNORE_SYNC", line_of(call))
    for run in adam_w, sgd:
        with pytest.raises(ascendstep.KernelError, match=f"(?s)pipe-race.*fix: .*{pipes}"):
            run(MANY_TILES, np.float32, "sim")


@pytest.mark.parametrize(
    ("operator", "file", "call", "rule"),
    [
        ("multi_norm", "multi_norm.h", "SyncAll()", "uninitialised"),
        ("multi_adam_w", "optimizer_step.h", "SyncAll()", "core-race"),
        ("multi_sgd", "scalar_writer.h", "WaitFlag<", "pipe-race"),
        ("dropout_gen_mask_v2", "philox_unit.h", "WaitFlag<", "pipe-race"),
    ],
)
def test_each_other_synchronisation_is_missed(operator, file, call, rule, monkeypatch):
    monkeypatch.setenv("ASCENDSTEP_IGNORE_SYNC", line_of(call, [file]))
    spec = specs()[operator]
    arguments = upload(arguments_for(spec, "float32", [(MANY_TILES,)]), "sim")
    run_pair(spec, arguments, "sim")
    with pytest.raises(ascendstep.KernelError, match=f"{rule} in kernel"):
        ascendstep.get_device("sim").synchronize()


def test_the_barrier_between_tiles_is_missed(monkeypatch):
    monkeypatch.setenv("ASCENDSTEP_IGNORE_SYNC", line_of("The next tile reuses", ["queue_pipeline.h"]))
    with pytest.raises(ascendstep.KernelError, match="PipeBarrier<PIPE_V>"):
        adam_w(MANY_TILES, np.float16, "sim")


@pytest.mark.parametrize(("run", "barriers"), [(adam_w, 8), (sgd, 6), (gen_mask, 8), (do_mask, 3)])
def test_a_single_vector_barrier_is_missed(run, barriers, monkeypatch):
    for nth in range(1, barriers + 1):
        monkeypatch.setenv("ASCENDSTEP_IGNORE_SYNC", f"{line_of('void VectorBarrier()')}:{nth}")
        with pytest.raises(ascendstep.KernelError, match="PipeBarrier<PIPE_V>"):
            run(300, np.float16, "sim")


def test_report_becomes_an_error_and_the_device_stays_usable(monkeypatch):
    with monkeypatch.context() as broken, pytest.raises(ascendstep.KernelError) as raised:
        broken.setenv("ASCENDSTEP_IGNORE_SYNC", line_of(".DeQue<TPosition::GM"))
        adam_w(300, np.float32, "sim")
    assert raised.value.status == 507015
    assert "pipe-race in kernel AscendstepApplyAdamW, on core 0" in str(raised.value)
    assert len(re.findall(r"op_kernel/[\w/.]+\.\w+:\d+: ", str(raised.value))) == 2
    adam_w(300, np.float32, "sim")
