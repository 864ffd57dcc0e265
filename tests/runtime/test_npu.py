"""Device `npu`, on the simulator's libraries laid out as a toolkit. None of this is hardware."""

import gc
import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import ascendstep
from ascendstep import ArgumentError, DeviceError, OutOfMemoryError, aclnn, get_device, golden, ops, paths
from ascendstep.launch.call import forget_calls
from ascendstep.runtime.binding import Library, ffi
from ascendstep.runtime.cann.toolkit import find_toolkit
from atlas_machine import TESTS, Machine

X = np.linspace(-1, 1, 300, dtype=np.float32)
MASK = golden.dropout_gen_mask_v2([300], 0.25, 7, 0)
DROPPED = golden.dropout_do_mask(X, MASK, 0.25).tolist()
WITH_PACKAGE = {
    "ASCEND_HOME_PATH": paths.TOOLKIT,
    "ASCENDSTEP_PACKAGE": paths.SIMULATED_PACKAGE,
    "LD_LIBRARY_PATH": None,
}


@pytest.fixture
def machine(tmp_path):
    return Machine(tmp_path)


def dropped(**where):
    return ops.dropout_do_mask(X, MASK, 0.25, **where).tolist()


def adam_w_step(**where):
    arguments = [X.copy(), X / 2, X * X, 0.9, 0.999, 0.01, 0.1, 0.9, 0.999, 1e-8, X[::-1].copy()]
    expected = golden.apply_adam_w(*arguments)
    np.testing.assert_allclose(ops.apply_adam_w(*arguments, **where), expected, rtol=1e-5, atol=1e-7)


def counters():
    """The simulator behind the toolkit, for its counts of launches and live objects."""
    return Library([find_toolkit().library("ascendstep_toolkit")])


def current_context(runtime):
    context = ffi.new("aclrtContext*")
    runtime.aclrtGetCurrentContext(context)
    return context[0]


def use_three_cards():
    assert get_device() is get_device("npu") is get_device("npu:0")
    for name in ("npu:3", "npu:-1", "npu:first"):
        with pytest.raises(DeviceError, match=f"no device {name}: CANN sees 3 card"):
            get_device(name)

    def work(index):
        x, mask = (ascendstep.to_device(array, f"npu:{index % 3}") for array in (X, MASK))
        out = ops.dropout_do_mask(x, mask, 0.25)
        assert (out.device.name, out.numpy().tolist()) == (f"npu:{index % 3}", DROPPED)

    # Each thread starts with no context, and moves from card to card.
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(24)))
    with pytest.raises(ArgumentError, match="mask is on npu:2, but must be on npu:1"):
        ops.dropout_do_mask(ascendstep.to_device(X, "npu:1"), ascendstep.to_device(MASK, "npu:2"), 0.25)

    # A call's plan is kept for the next one, and nothing else may be.
    forget_calls()
    gc.collect()
    before = counters().ascendstepLiveObjects()
    adam_w_step(device="npu:2")
    forget_calls()
    gc.collect()
    assert counters().ascendstepLiveObjects() == before


def test_several_cards_from_several_threads(machine):
    machine.call(use_three_cards, **WITH_PACKAGE, ASCENDSTEP_SIM_DEVICES=3)


def join_a_framework():
    # As torch_npu may have it: every name is global, and the thread is on a card of its choice.
    everything = ffi.dlopen(str(find_toolkit().library("ascendstep_toolkit")), ffi.RTLD_GLOBAL)
    assert everything.aclInit(ffi.NULL) == everything.aclrtSetDevice(1) == 0
    context, stream = current_context(everything), ffi.new("aclrtStream*")
    assert everything.aclrtCreateStream(stream) == 0

    sim = get_device("sim").library
    assert dropped(device="npu:0") == dropped(device="npu:1") == DROPPED
    assert (everything.ascendstepLaunchCount(), sim.ascendstepLaunchCount()) == (2, 0)
    assert dropped(device="sim") == dropped(device="cpu") == DROPPED
    assert (everything.ascendstepLaunchCount(), sim.ascendstepLaunchCount()) == (2, 1)
    gc.collect()
    assert current_context(everything) == context
    assert everything.aclrtSynchronizeStream(stream[0]) == 0
    assert everything.aclInit(ffi.NULL) == 100002


def test_a_runtime_that_a_framework_started_is_left_as_it_was(machine):
    machine.call(join_a_framework, **WITH_PACKAGE, ASCENDSTEP_SIM_DEVICES=2)


def run_out_of_memory():
    held = ascendstep.empty(40_000_000, "uint8", "npu")
    weights = [np.ones(4_000_000, np.float32) for _ in range(4)]
    with pytest.raises(OutOfMemoryError) as caught:
        ops.apply_adam_w(*weights[:3], 1, 1, 0.1, 0, 0.9, 0.999, 1e-8, weights[3])
    assert caught.value.status == 207001
    assert all((array == 1).all() for array in weights)
    del held, caught
    gc.collect()
    assert ascendstep.empty(60_000_000, "uint8", "npu").nbytes == 60_000_000
    assert dropped() == DROPPED


def test_out_of_memory_changes_nothing_and_can_be_survived(machine):
    machine.call(run_out_of_memory, **WITH_PACKAGE, ASCENDSTEP_SIM_MEMORY=64_000_000)


def use_only_the_vendor_s_operators():
    with pytest.raises(DeviceError, match=r'Run `ascendstep package`.* Or pass implementation="vendor"'):
        dropped()
    with pytest.raises(DeviceError, match=r"Run `ascendstep package`\.$"):
        ops.multi_norm([X])
    assert counters().ascendstepLaunchCount() == 0
    assert dropped(implementation="vendor") == DROPPED
    assert ops.dropout_gen_mask_v2(300, 0.25, 7, 0, implementation="vendor").tolist() == MASK.tolist()
    adam_w_step(implementation="vendor")

    cast, out = aclnn.bind("aclnnCast"), np.empty(300, np.float16)
    cast(X, "float16", out)
    assert out.tolist() == X.astype(np.float16).tolist()
    with pytest.raises(ArgumentError, match=r"out must have the shape of self.*161002"):
        cast(X, "float16", out[:5])
    with pytest.raises(ArgumentError, match=r"no header in /.+ declares it"):
        aclnn.bind("aclnnAdd")
    with pytest.raises(DeviceError, match="Run `ascendstep package`"):
        aclnn.bind("aclnnMultiNorm").get_workspace_size()


def test_the_vendor_s_operators_need_no_build_and_are_never_a_fallback(machine):
    machine.call(use_only_the_vendor_s_operators)


def miss_the_vendor_s_adam_w():
    with pytest.raises(DeviceError, match=r"this CANN has no aclnnApplyAdamW\. Use ours: run `ascendstep package`"):
        adam_w_step(implementation="vendor")
    assert dropped(implementation="vendor") == DROPPED


def test_a_toolkit_without_adam_w(machine):
    shutil.copy(machine.libraries / "without_adam_w/libopapi.so", machine.libraries)
    machine.call(miss_the_vendor_s_adam_w)


def miss_the_vendor_s_library():
    with pytest.raises(DeviceError, match=r"libopapi\.so is missing\. Install CANN's kernels"):
        dropped(implementation="vendor")


def test_a_toolkit_without_its_operators(machine):
    (machine.libraries / "libopapi.so").unlink()
    machine.call(miss_the_vendor_s_library)


def miss_the_runtime():
    assert get_device().name == "cpu"
    with pytest.raises(DeviceError, match=r"no device npu: CANN's runtime does not load: .*libnnopbase.*set_env\.sh"):
        dropped(device="npu")


def test_a_toolkit_whose_runtime_does_not_load(machine):
    (machine.libraries / "libnnopbase.so").write_text("not a library")
    machine.call(miss_the_runtime)


def miss_the_cards():
    assert get_device().name == "cpu"
    with pytest.raises(DeviceError, match=r"CANN sees 0 card.*npu-smi"):
        dropped(device="npu")


def test_a_toolkit_without_cards(machine):
    machine.call(miss_the_cards, ASCENDSTEP_SIM_DEVICES=0)


def test_the_vendor_s_operators_are_only_on_npu():
    with pytest.raises(DeviceError, match="run only on device npu, and this is cpu"):
        dropped(device="cpu", implementation="vendor")
    with pytest.raises(ArgumentError, match="implementation is 'cann'"):
        dropped(device="cpu", implementation="cann")


def test_one_option_runs_the_operator_tests_on_an_npu(machine):
    command = [sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", "--device", "npu"]
    tests = [TESTS / "ops/test_multi_norm.py", __file__, "-k", "three_four_five or only_on_npu"]
    finished = machine.run(*command, *tests, **WITH_PACKAGE)
    assert "test_three_four_five[npu] PASSED" in finished.stdout and " 1 passed" in finished.stdout, finished.stdout
    assert "there is no device npu" in machine.run(*command, *tests, ASCEND_HOME_PATH=None).stderr
