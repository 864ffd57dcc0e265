"""What the golden models promise beyond the reference vectors."""

import ml_dtypes
import numpy as np
import pytest

from ascendstep import ArgumentError, golden

ADAM_SCALARS = (1.0, 1.0, 0.01, 0.1, 0.9, 0.99, 1e-3)


def frozen(values, dtype):
    array = np.array(values, dtype)
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("shape", [(), (0, 3), (2, 3)])
def test_adam_w_rounds_numbers_to_the_dtype_and_keeps_the_shape(dtype, shape):
    var, m, v, grad = (frozen(np.full(shape, value), dtype) for value in (1.5, 0.25, 0.5, -2))
    from_numbers = golden.apply_adam_w(var, m, v, *ADAM_SCALARS, grad, device="sim")
    from_tensors = golden.apply_adam_w(var, m, v, *(frozen([x], dtype) for x in ADAM_SCALARS), grad)
    for one, other in zip(from_numbers, from_tensors, strict=True):
        assert (one.dtype, one.shape, one.tobytes()) == (dtype, shape, other.tobytes())


def test_sgd_takes_mixed_dtypes_and_no_master_for_float32():
    half = [frozen([9], ml_dtypes.bfloat16), frozen([2], ml_dtypes.bfloat16), frozen([1], np.float32)]
    single = [frozen(1, np.float32), frozen(2, np.float32), None]
    weights, weights32 = golden.multi_mp_sgd_update(half + single, [0.25, 0.5], [0, 0], clip_gradient=0)
    assert [(w.dtype, w.tolist()) for w in weights] == [(ml_dtypes.bfloat16, [0.5]), (np.float32, 0.0)]
    assert (weights32[0].tolist(), weights32[1]) == ([0.5], None)


def test_sgd_refuses_lists_that_do_not_fit():
    with pytest.raises(ArgumentError, match="2 weights need 6 tensors"):
        golden.multi_mp_sgd_update([np.ones(1, np.float32)] * 3, [1], [0], num_weights=2)


def test_mask_padding_continues_the_stream():
    short, long = (golden.dropout_gen_mask_v2([n], 0.5, 1, 2) for n in (3, 128))
    assert short.tobytes() == long.tobytes()


def test_probabilities_next_to_zero_and_one_take_the_shortcut():
    assert golden.dropout_gen_mask_v2([4096], 2**-52, 1, 0, "bfloat16").min() == 255
    assert golden.dropout_gen_mask_v2([4096], 2**-51, 1, 0, "bfloat16").min() < 255
    x, none, every = frozen([np.inf], np.float16), np.zeros(16, np.uint8), np.full(16, 255, np.uint8)
    assert golden.dropout_do_mask(x, none, 2**-52).tolist() == [np.inf]
    assert golden.dropout_do_mask(x, every, 1 - 2**-52).tolist() == [0]


@pytest.mark.parametrize("prob", [-0.1, 1.1, float("nan")])
def test_bad_probabilities_are_refused(prob):
    with pytest.raises(ArgumentError, match="prob is"):
        golden.dropout_gen_mask_v2([1], prob, 0, 0)
