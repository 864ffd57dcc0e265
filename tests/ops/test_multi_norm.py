import math

import numpy as np
import pytest
from ml_dtypes import bfloat16

import ascendstep
from ascendstep import golden, ops

DTYPES = [np.float32, np.float16, bfloat16]


def normal(size, dtype=np.float32, scale=1.0, seed=0):
    return (np.random.default_rng(seed).standard_normal(size) * scale).astype(dtype)


def exact_norm(tensors):
    return math.sqrt(sum(np.square(tensor.astype(np.float64)).sum() for tensor in tensors))


def test_three_four_five(device):
    sums = ops.multi_norm([np.array([3.0], np.float16), np.array(-4.0, np.float32)], device=device)
    assert sums.tolist() == [25, 0]
    assert ops.norm_of(sums) == golden.norm_of(sums) == 5


def test_long_lists_of_mixed_dtypes_add_up_and_repeat(device):
    tensors = [normal(i % 70, DTYPES[i % 5 % 3 if i % 2 else 0], seed=i) for i in range(400)]
    sums = ops.multi_norm(tensors, np.full(2, np.nan, np.float32), device=device)
    assert ops.norm_of(sums) == pytest.approx(exact_norm(tensors), rel=1e-6)
    assert ops.multi_norm(tensors, device=device).tobytes() == sums.tobytes()


@pytest.mark.parametrize("dtype", [np.float32, bfloat16])
@pytest.mark.parametrize("scale", [1e-12, 1e12, 1e12 * 65536, 1e25, 5e37])
def test_finite_values_are_no_overflow(device, dtype, scale):
    tensors = [normal(5000, dtype), normal(3001, dtype, scale)][scale < 1 :]
    assert ops.norm_of(ops.multi_norm(tensors, device=device)) == pytest.approx(exact_norm(tensors), rel=1e-6, abs=0)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("value", [np.inf, -np.inf, np.nan])
def test_one_bad_element_is_flagged_and_stays_flagged(device, dtype, value):
    tensor = normal(4099, dtype)
    tensor[-1] = value
    sums = ops.multi_norm([tensor], device=device)
    ops.multi_norm([normal(5)], sums, accumulate=True, device=device)
    np.testing.assert_equal(ops.norm_of(sums), abs(value))


def test_sums_of_different_ranks_can_be_added(device):
    parts = [normal(100, scale=1e13), normal(100, scale=1e15, seed=1)]
    first, second = (ops.multi_norm([part], device=device) for part in parts)
    assert first[1] == second[0] == 0
    assert ops.norm_of(first + second) == pytest.approx(exact_norm(parts), rel=1e-6)


def test_a_long_sum_loses_no_precision():
    tensor = np.full(1 << 23, 0.1, np.float32)
    assert ops.norm_of(ops.multi_norm([tensor], device="cpu")) == pytest.approx(exact_norm([tensor]), rel=1e-6)


def test_the_result_stays_on_the_device(device):
    sums = ops.multi_norm([ascendstep.to_device(np.ones(49, np.float32), device)])
    assert isinstance(sums, ascendstep.Tensor)
    assert ops.norm_of(sums) == 7


def test_no_tensors_have_norm_zero(device):
    assert ops.multi_norm([], np.ones(2, np.float32), device=device).tolist() == [0, 0]


def test_bad_arguments_are_named(device):
    with pytest.raises(ValueError, match="sums is None, but is required with accumulate"):
        ops.multi_norm([normal(3)], accumulate=True, device=device)
    with pytest.raises(ValueError, match="sums has 1 elements, but must have 2"):
        ops.multi_norm([normal(3)], np.zeros(1, np.float32), device=device)
    with pytest.raises(ValueError, match="must be two float32 numbers"):
        ops.norm_of(np.zeros(3, np.float32))
