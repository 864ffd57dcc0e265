"""Sizes on either side of each block, tile and core boundary, with guard bytes around every tensor on the device."""

import numpy as np
import pytest
from test_reference_vectors import assert_within_epsilons
from threadpoolctl import threadpool_limits

import ascendstep
from ascendstep import golden
from ascendstep.runtime.binding import ffi
from ascendstep.runtime.devices import supported_instruction_sets
from ascendstep.spec import specs
from ascendstep.verification.comparison.work_split import GRANULE, MASK, VECTOR_CORES, Work
from ascendstep.verification.running.targets import as_keywords
from operator_calls import (
    arguments_for,
    contents,
    main_dtype,
    operator_of,
    phase_one,
    run_pair,
    small_arguments,
    upload,
)

# Every operator that runs on the tile pipeline.
OPERATORS = [name for name, spec in specs().items() if not spec.matrix_unit]
IN_EACH_DTYPE = [(name, dtype) for name in OPERATORS for dtype in specs()[name].dtypes]
# A sum over a list rounds differently on each number of cores, and has no positions.
ELEMENTWISE = [name for name in OPERATORS if not all(output.elements for output in specs()[name].outputs)]
SOCS = {
    **dict.fromkeys(["910B1", "910B2", "910_9381", "910_9382", "910_9391", "910_9392"], 48),
    **dict.fromkeys(["910B3", "910B4", "910_9372", "910_9362"], 40),
}
GUARD, FILLER = 67, 0xA5
# The start of op_kernel/elementwise/work_split.h's WorkSplit, with which each of these operators' tiling data begins.
WORK_SPLIT = np.dtype([("elements", "i8"), ("granules", "i8"), ("extra", "i8"), ("tile_length", "u4")])


def real_split(spec, dtype, device, sizes):
    """The real tiling's core count and WorkSplit, and how many of the caller's elements one of its own stands for."""
    _, executor = phase_one(spec, upload(arguments_for(spec, dtype, [(size,) for size in sizes]), device), device)
    cores, data = ffi.new("uint32_t*"), ffi.new("char[]", WORK_SPLIT.itemsize)
    assert executor.pair.library.ascendstepGetTiling(executor._handle, cores, data, len(data)) == 0
    return cores[0], np.frombuffer(ffi.buffer(data), WORK_SPLIT)[0], 4 if spec.name == "dropout_gen_mask_v2" else 1


def tiling(spec, dtype, device, elements):
    """The core count, and the tile length in the caller's elements."""
    cores, split, unit = real_split(spec, dtype, device, [elements])
    return cores, int(split["tile_length"]) * unit


def guarded(array, device, guard=GUARD):
    buffer = np.full((array.size + 2 * guard) * array.itemsize, FILLER, np.uint8).view(array.dtype)
    buffer[guard:-guard] = array.ravel()
    whole = ascendstep.to_device(buffer, device)
    return whole.as_strided(array.shape, offset=guard)


def unguarded(tensor, guard=GUARD):
    whole = tensor.as_strided([tensor.size + 2 * guard], offset=-guard).numpy()
    assert (np.concatenate([whole[:guard], whole[-guard:]]).view(np.uint8) == FILLER).all()
    return whole[guard:-guard].reshape(tensor.shape)


def golden_outputs(spec, arguments):
    operator = operator_of(spec)
    outputs = getattr(golden, operator.name)(**as_keywords(operator, arguments))
    return outputs if isinstance(outputs, tuple) else (outputs,)


def as_list(value):
    return value if isinstance(value, list) else [value]


def with_guards(spec, arguments, device, guard=GUARD):
    placed = dict(arguments)
    present = [parameter for parameter in spec.tensors if arguments[parameter.python] is not None]
    for parameter in present:
        tensors = [guarded(array, device, guard) for array in as_list(arguments[parameter.python])]
        placed[parameter.python] = tensors if parameter.type == "tensors" else tensors[0]
    return placed


def check(spec, dtype, shapes, device, guard=GUARD):
    arguments = arguments_for(spec, dtype, shapes)
    placed = with_guards(spec, arguments, device, guard)
    run_pair(spec, placed, device)

    names = [parameter.python for parameter in spec.tensors if parameter.is_output]
    for name, expected in zip(names, golden_outputs(spec, arguments), strict=True):
        if arguments[name] is None:
            continue
        for tensor, wanted, before in zip(*map(as_list, (placed[name], expected, arguments[name])), strict=True):
            if spec.tolerance[wanted.dtype.name]:
                assert_within_epsilons(unguarded(tensor, guard), wanted, before)
            else:
                assert unguarded(tensor, guard).tobytes() == wanted.tobytes(), (name, shapes)


def around(*sizes):
    return [size + step for size in sizes for step in (-1, 0, 1)]


@pytest.mark.parametrize(("name", "dtype"), IN_EACH_DTYPE)
@pytest.mark.parametrize("device", ["sim", *(f"cpu:{name}" for name in supported_instruction_sets())])
def test_block_and_granule_boundaries(device, name, dtype):
    for size in around(1, 4, 8, 16, 32, 64, 128, 256, 1024, 2048, 8192, 32768):
        check(specs()[name], dtype, [(size,)], device)


@pytest.mark.parametrize("guard", [64, 72, GUARD], ids=["on a cache line", "on 16 bytes", "unaligned"])
@pytest.mark.parametrize(("name", "dtype"), [("multi_mp_sgd_update", "float16"), ("dropout_do_mask", "float32")])
@pytest.mark.parametrize("instruction_set", supported_instruction_sets())
def test_results_large_enough_to_bypass_the_cpu_s_cache(instruction_set, name, dtype, guard):
    device = ascendstep.get_device(f"cpu:{instruction_set}")
    with threadpool_limits(2, "openmp"):
        check(specs()[name], dtype, [(2 * (4 << 20) // np.dtype(dtype).itemsize + 1029,)], device, guard)


@pytest.mark.parametrize("name", OPERATORS)
@pytest.mark.parametrize("soc", SOCS)
def test_core_and_tile_boundaries(soc, name):
    spec, device = specs()[name], f"sim:Ascend{soc}"
    # Every dtype meets both core counts.
    dtype = spec.dtypes[list(SOCS).index(soc) % len(spec.dtypes)]
    cores, tile = tiling(spec, dtype, device, 300_000)
    assert cores == SOCS[soc]
    for size in around(128 * cores**2 - 256, 2 * tile * cores):
        check(spec, dtype, [(size,)], device)


@pytest.mark.parametrize("name", ELEMENTWISE)
@pytest.mark.parametrize("soc", ["910B1", "910B4"])
def test_verify_knows_each_core_s_range(soc, name):
    assert set(VECTOR_CORES) == set(SOCS.values())
    spec = specs()[name]
    lists = [[size] for size in (1, 2047, 2048, 8191, 8192, 12_544, 12_545, 50_000, 204_545, 294_657)]
    lists += [[999] * 30, [70_000, 0, 1, 300]] if operator_of(spec).takes_lists else []
    for sizes in lists:
        cores, split, unit = real_split(spec, spec.dtypes[0], f"sim:Ascend{soc}", sizes)
        size = int(split["elements"]) * unit
        starts = [(core * split["granules"] + min(core, split["extra"])) * GRANULE * unit for core in range(cores)]
        work = MASK if name == "dropout_gen_mask_v2" else Work(len(sizes))
        assert work.bounds(size, SOCS[soc]) == [*starts, size], sizes


@pytest.mark.parametrize("name", OPERATORS)
def test_a_fourth_tile_reuses_the_first_buffer(name):
    cores, tile = tiling(specs()[name], specs()[name].dtypes[-1], "sim:Ascend910B4", 300_000)
    check(specs()[name], specs()[name].dtypes[-1], [((3 * tile + 1024) * cores - 1,)], "sim:Ascend910B4")


@pytest.mark.parametrize("name", [name for name in OPERATORS if operator_of(specs()[name]).takes_lists])
def test_a_full_list_whose_tensors_straddle_the_cores(device, name):
    sizes = np.random.default_rng(0).choice([0, 1, 255, 256, 257, 1500, 9000], 256)
    check(specs()[name], main_dtype(specs()[name]), [(int(size),) for size in sizes], device)


@pytest.mark.parametrize("name", OPERATORS)
def test_zero_to_eight_dimensions(device, name):
    for rank in range(9):
        check(specs()[name], main_dtype(specs()[name]), [(3, 1, 2, 5, 1, 2, 2, 3)[:rank]], device)


@pytest.mark.parametrize(("name", "dtype"), [pair for pair in IN_EACH_DTYPE if pair[0] in ELEMENTWISE])
def test_the_same_bits_on_any_number_of_cores_and_any_instruction_set(name, dtype):
    spec = specs()[name]
    flags = {parameter.python: True for parameter in spec.parameters if parameter.type == "bool"}
    arguments = arguments_for(spec, dtype, [(100_003,)], **flags)
    results = set()
    for device in ["sim", "sim:Ascend910B4", *(f"cpu:{name}" for name in supported_instruction_sets())]:
        placed = upload(arguments, device)
        run_pair(spec, placed, device)
        results.add(tuple(contents(placed)))
    assert len(results) == 1


@pytest.mark.parametrize("name", [name for name in specs() if name not in OPERATORS])
def test_a_matrix_operator_stays_in_its_tensors_and_gives_the_same_bits_on_either_chip(name):
    spec = specs()[name]
    arguments = small_arguments(spec, main_dtype(spec))
    results = set()
    for device in ("sim:Ascend910B1", "sim:Ascend910B4"):
        placed = with_guards(spec, arguments, device)
        run_pair(spec, placed, device)
        tensors = [as_list(placed[p.python]) for p in spec.tensors if placed[p.python] is not None]
        results.add(tuple(unguarded(tensor).tobytes() for items in tensors for tensor in items))
    assert len(results) == 1
