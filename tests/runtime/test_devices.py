"""Devices, tensors, streams and executors: how they are chosen, ordered and freed."""

import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ascendstep
from ascendstep import aclnn, golden, ops

KEEP_ALL = np.full(16, 255, "u1")


def doubling(x, out):
    """Phase one of out = 2 * x."""
    return aclnn.aclnnDropoutDoMaskGetWorkspaceSize(x, ascendstep.to_device(KEEP_ALL, x.device), 0.5, out)


def ones(device):
    return ascendstep.to_device(np.ones(8, "f4"), device)


def peek(tensor):
    """The first element, without waiting for the device."""
    first = np.empty(1, tensor.dtype)
    tensor.memory.read(0, first)
    return first[0]


def live_objects(device):
    gc.collect()
    return ascendstep.get_device(device).library.ascendstepLiveObjects()


def test_the_device_is_the_tensors_then_the_environments(monkeypatch):
    monkeypatch.setenv("ASCENDSTEP_DEVICE", "sim:Ascend910B4")
    assert ascendstep.empty(3).device.soc == "Ascend910B4"
    assert ops.dropout_do_mask(ones("cpu"), KEEP_ALL, 0.5).device.name == "cpu"
    with pytest.raises(ValueError, match="x is on cpu, but must be on sim"):
        ops.dropout_do_mask(ones("cpu"), KEEP_ALL, 0.5, device="sim")


@pytest.mark.parametrize("name", ["gpu", "sim:Ascend310", "cpu:mmx", "npu:99"])
def test_a_device_that_is_not_there_is_an_error(name):
    with pytest.raises(ascendstep.Error, match=name.partition(":")[0]):
        ops.dropout_gen_mask_v2([1], 0.5, 0, 0, device=name)


def test_views_stay_inside_their_memory(device):
    tensor = ascendstep.to_device(np.arange(6, dtype="i4"), device)
    column = tensor.as_strided([3], [2], 1)
    column.copy_from([-1, -3, -5])
    assert tensor.numpy().tolist() == [0, -1, 2, -3, 4, -5]
    with pytest.raises(ValueError, match="reach outside a memory of 6 elements"):
        tensor.as_strided([3], [2], 2)
    with pytest.raises(ValueError, match="must have shape"):
        column.copy_from([1])


def test_the_pair_takes_strided_inputs_through_its_workspace(device):
    x = ascendstep.to_device(np.arange(16, dtype="f4"), device).as_strided([8], [2])
    out = ones(device)
    size, executor = doubling(x, out)
    with pytest.raises(ValueError, match=f"workspace has 0 bytes, but must have {size}"):
        aclnn.aclnnDropoutDoMask(None, size, executor)
    aclnn.aclnnDropoutDoMask(ascendstep.empty(size, "uint8", device), size, executor)
    assert out.numpy().tolist() == list(range(0, 32, 4))


def test_an_executor_runs_once_unless_it_is_repeatable(device):
    x = ones(device)
    size, once = doubling(x, x)
    aclnn.aclnnDropoutDoMask(None, size, once)
    with pytest.raises(ValueError, match="already run"):
        aclnn.aclnnDropoutDoMask(None, size, once)
    repeatable = doubling(x, x)[1].set_repeatable()
    for _ in range(3):
        repeatable.launch()
    assert x.numpy()[0] == 16
    with pytest.raises(ValueError, match="executor must be from its phase one"):
        aclnn.aclnnApplyAdamW(None, 0, repeatable)


def test_sim_runs_work_only_when_something_waits_for_it():
    first, second = ascendstep.Stream("sim"), ascendstep.Stream("sim")
    x, y = ones("sim"), ones("sim")
    doubling(x, x)[1].launch(first)
    second.wait(first.record())
    doubling(x, y)[1].launch(second)
    assert (peek(x), peek(y)) == (1, 1)
    second.synchronize()
    assert (peek(x), peek(y)) == (2, 4)


def test_enqueued_work_keeps_its_tensors(device):
    out, stream = ones(device), ascendstep.Stream(device)
    ops.dropout_do_mask(ones(device), KEEP_ALL, 0.5, out=out, stream=stream)
    del stream
    gc.collect()
    assert out.numpy()[0] == 2


def test_running_out_of_memory_is_an_error_and_no_more():
    with pytest.raises(ascendstep.OutOfMemoryError):
        ascendstep.empty(33 << 30, "uint8", "sim:Ascend910B4")
    assert ones("sim:Ascend910B4").numpy()[0] == 1


@pytest.mark.parametrize("device", ["sim", "cpu"])
def test_everything_frees_itself(device):
    def use():
        x, stream = ones(device), ascendstep.Stream(device)
        stream.wait(stream.record())
        doubling(x, x)
        doubling(x, x)[1].set_repeatable().launch(stream)
        ops.multi_mp_sgd_update([x, ones(device), None], [0.1], [0], stream=stream)
        with pytest.raises(ValueError, match="must have shape"):
            ops.dropout_do_mask(x, KEEP_ALL, 0.5, out=np.empty(3, "f4"))

    use()
    before = live_objects(device)
    use()
    assert live_objects(device) == before


LEAK_CHECK = """
import resource, sys, numpy as np, ascendstep
from ascendstep import ops
device = ascendstep.get_device(sys.argv[1])
x, mask = ascendstep.to_device(np.ones(8, "f4"), device), ascendstep.to_device(np.ones(16, "u1"), device)
def usage(calls):
    for call in range(calls):
        ops.dropout_do_mask(x, mask, call / calls, out=x)
    device.synchronize()
    return device.library.ascendstepLiveObjects(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
before, after = usage(2_000), usage(100_000)
print(after[0] - before[0], after[1] - before[1])
"""


@pytest.mark.parametrize("device", ["sim", "cpu"])
def test_100_000_calls_leak_nothing(device):
    objects, kibibytes = map(int, subprocess.check_output([sys.executable, "-c", LEAK_CHECK, device]).split())
    assert objects == 0
    # The smallest allocation, leaked on each call, would come to 3 MiB.
    assert kibibytes < 1024


def test_calls_from_several_threads(device):
    def masks_match(seed):
        shape = [50_000 * (seed % 2) + 100]
        mask = ops.dropout_gen_mask_v2(shape, 0.3, seed, 0, device=device)
        with pytest.raises(ValueError, match=f"prob is {seed + 2},"):
            ops.dropout_gen_mask_v2(shape, seed + 2, 0, 0, device=device)
        return np.array_equal(mask, golden.dropout_gen_mask_v2(shape, 0.3, seed, 0))

    with ThreadPoolExecutor(6) as pool:
        assert all(pool.map(masks_match, range(120)))


@pytest.mark.parametrize("threads", [1, 3])
def test_cpu_honours_omp_num_threads(threads):
    code = (
        "import os; from ascendstep import ops; count = lambda: len(os.listdir('/proc/self/task')); before = count(); "
        "ops.dropout_gen_mask_v2([1 << 22], 0.5, 0, 0, device='cpu'); print(count() - before)"
    )
    started = subprocess.check_output([sys.executable, "-c", code], env={**os.environ, "OMP_NUM_THREADS": str(threads)})
    assert int(started) == threads - 1


def test_any_kind_of_tensor_can_be_copied_to_a_device():
    torch = pytest.importorskip("torch")
    weights = torch.tensor([1, -2], dtype=torch.bfloat16, requires_grad=True)
    tensor = ascendstep.to_device(ascendstep.to_device(weights, "cpu"), "sim")
    assert (tensor.dtype.name, tensor.numpy().tolist()) == ("bfloat16", [1, -2])
    tensor.copy_from(2 * weights)
    assert tensor.numpy().tolist() == [2, -4]
    tensor.device.default_stream.write(tensor, 3 * weights)
    assert tensor.numpy().tolist() == [3, -6]
    with pytest.raises(ascendstep.ArgumentError, match="values is a list that cannot be read"):
        ascendstep.to_device([[1], [1, 2]], "sim")
    with pytest.raises(ascendstep.ArgumentError, match="x is a lazy negation"):
        ascendstep.ops.dropout_do_mask(torch.tensor([1j]).conj().imag, np.zeros(16, np.uint8), 0.5)
