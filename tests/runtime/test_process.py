"""What the runtime must leave working in its process: forks, the environment, and life after a lack of memory."""

import os
import subprocess
import sys

import numpy as np
import pytest

import ascendstep
from ascendstep import ops

FORKS = """
import os, signal, threading, cffi
ffi = cffi.FFI()
ffi.cdef("void GOMP_parallel(void (*)(void*), void*, unsigned, unsigned); void free(void*);")
ffi.dlopen("libgomp.so.1").GOMP_parallel(ffi.dlopen(None).free, ffi.NULL, 2, 0)  # As torch does.
environment = dict(os.environ)
from ascendstep import ops

def mask(count, device):
    return ops.dropout_gen_mask_v2([count], 0.3, 1, 0, device=device)

def in_a_child(*arguments):
    if not (child := os.fork()):
        signal.alarm(30)
        os._exit(0 if mask(*arguments).any() else 1)
    assert os.waitpid(child, 0)[1] == 0

in_a_child(1 << 20, "cpu")
mask(8, "sim")
busy = threading.Thread(target=lambda: [mask(200_000, "sim") for _ in range(4)])
busy.start()
while busy.is_alive():
    in_a_child(8, "sim")
assert environment == dict(os.environ)
"""

NO_ROOM = """
import resource, sys, numpy as np, ascendstep
from ascendstep import optim
weight = np.ones((130, 2), "f4")
optimizer = optim.Shampoo([weight], device=sys.argv[1])
for mebibytes in range(20, 400, 15):
    used = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + (mebibytes << 20), resource.RLIM_INFINITY))
    try:
        optimizer.step([weight + 1])
        break
    except ascendstep.OutOfMemoryError:
        print("no room")
print("stepped" if (weight < 1).all() else "stuck")
"""

RESULTS_IN_A_LOOP = """
import re, numpy as np, ascendstep
from ascendstep import ops
x, mask = (ascendstep.to_device(array, "sim") for array in (np.ones(1 << 18, "f4"), np.ones(1 << 15, "u1")))
for _ in range(8):
    for _ in range(32):
        y = ops.dropout_do_mask(x, mask, 0.5)
    y.numpy()
    print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""

COLLECTED_WHILE_CFFI_PARSES = """
import gc, signal, ascendstep
from ascendstep.runtime.binding import ffi
gc.disable()
stream = ascendstep.Stream("cpu")
count = stream.device.library.ascendstepLiveObjects
before = count()
other = ascendstep.Stream("cpu")
garbage = [other, other.empty(4), other.record()]
garbage.append(garbage)
del other, garbage
made = count() - before
signal.alarm(20)
with ffi._lock:
    gc.collect()
print(made, count() - before)
"""


def run(code, *arguments):
    environment = {name: value for name, value in os.environ.items() if name != "ASCENDSTEP_BLAS"}
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.check_output(command, env=environment | {"OMP_NUM_THREADS": "2"}, text=True, timeout=120)


def test_a_child_works_whatever_its_parents_threads_were_doing():
    assert run(FORKS) == ""


def test_shampoo_without_memory_raises_and_works_once_there_is_some():
    lines = run(NO_ROOM, "cpu").splitlines()
    assert (lines[0], lines[-1]) == ("no room", "stepped")


def test_finalizers_run_while_cffi_holds_its_lock():
    assert run(COLLECTED_WHILE_CFFI_PARSES).split() == ["3", "0"]


def test_dead_results_are_freed_while_nobody_waits():
    stream, peak = ascendstep.Stream("sim"), 0
    x = stream.empty(1)
    before = stream.device.library.ascendstepLiveObjects()
    for _ in range(30):
        stream.copy(stream.empty(16 << 20).as_strided([1]), x)
        peak = max(peak, stream.device.library.ascendstepLiveObjects() - before)
    assert peak <= 6


def test_freed_results_are_reused():
    peaks = [int(kibibytes) >> 10 for kibibytes in run(RESULTS_IN_A_LOOP).split()]
    # Each round makes 32 MiB of results. The second still holds a result of the first.
    assert peaks[-1] - peaks[1] < 8, peaks


def test_torch_tensors_can_still_be_resized():
    torch = pytest.importorskip("torch")
    x, mask = torch.ones(8, dtype=torch.bfloat16), np.full(16, 255, "u1")
    results = [ops.dropout_do_mask(x, mask, 0.5), ascendstep.golden.dropout_do_mask(x, mask, 0.5)]
    assert [result.tolist() for result in results] == [[2] * 8] * 2
    for tensor in (x, *results):
        tensor.untyped_storage().resize_(0)
    with pytest.raises(ascendstep.ArgumentError, match="has been freed"):
        ops.dropout_do_mask(x, mask, 0.5)
