"""What `ops` adds to the C pairs: kinds of tensor, strides, aliasing, long lists and Python's own errors."""

import subprocess
import sys
import tracemalloc

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

import ascendstep
from ascendstep import golden, ops
from ascendstep.dtypes import bfloat16

# Exact in every dtype.
SCALARS = (0.5, 0.5, 0.125, 0.25, 0.75, 0.875, 0.0625)
RANDOM = np.random.default_rng(0)


def normal(shape, dtype="float32"):
    return np.asarray(RANDOM.standard_normal(shape)).astype(dtype)


def adam_state(shape, dtype="float32"):
    return [normal(shape, dtype), normal(shape, dtype), np.asarray(abs(normal(shape, dtype))), normal(shape, dtype)]


def adam_w(state, device=None, scalars=SCALARS):
    return ops.apply_adam_w(*state[:3], *scalars, state[3], device=device)


def stepped(state, device):
    """What the step gives for dense copies."""
    return adam_w([np.array(array, dtype=array.dtype.newbyteorder("="), order="C") for array in state], device)


def sgd_data(dtypes, size=5):
    return [item for dtype in dtypes for item in (normal(size, dtype), normal(size, dtype), normal(size))]


VIEWS = {
    "transposed": lambda array: np.asfortranarray(array),
    "every_other": lambda array: np.repeat(array, 2, axis=-1)[..., ::2],
    "reversed": lambda array: array[::-1].copy()[::-1],
    "big_endian": lambda array: array.astype(">f4"),
    "misaligned": lambda array: np.frombuffer(bytearray(b"\0" + array.tobytes()), "f4", offset=1).reshape(array.shape),
}


@settings(max_examples=25)
@given(
    st.lists(st.integers(1, 3), min_size=1, max_size=8), st.lists(st.sampled_from(list(VIEWS)), min_size=4, max_size=4)
)
def test_any_layout_gives_the_dense_result(device, shape, layouts):
    state = [VIEWS[layout](array) for layout, array in zip(layouts, adam_state(shape), strict=True)]
    expected = stepped(state, device)
    adam_w(state, device)
    for array, wanted in zip(state, expected, strict=False):
        np.testing.assert_array_equal(array, wanted)


def test_disjoint_views_of_one_buffer_are_fine(device):
    buffer = abs(normal((50, 5)))
    untouched = buffer[:, 3:].copy()
    expected = stepped(buffer.T[:4], device)
    adam_w(list(buffer.T[:4]), device)
    np.testing.assert_array_equal(buffer.T[:3], expected)
    np.testing.assert_array_equal(buffer[:, 3:], untouched)


def test_strided_device_tensors(device):
    buffer = abs(normal((50, 5)))
    whole = ascendstep.to_device(buffer, device)
    adam_w([whole.as_strided([50], [5], column) for column in range(4)])
    adam_w(list(buffer.T[:4]), device)
    np.testing.assert_array_equal(whole.numpy(), buffer)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda s: [s[0], s[0], *s[2:]], "var and m overlap"),
        (lambda s: [s[0][:-1], s[1][1:], s[2][1:], s[0][1:]], "var and grad overlap"),
        (lambda s: [s[0][::2], s[0][::-1][1::2], s[2][::2], s[3][::2]], "overlap"),
        (lambda s: [s[0], np.broadcast_to(s[1], 8), *s[2:]], "m is read-only"),
        (lambda s: [s[0], np.lib.stride_tricks.as_strided(s[1], (8,), (0,)), *s[2:]], "m has byte strides (0,)"),
        (lambda s: [*s[:3], s[3][:7]], "grad has shape [7], but must have shape [8] like var"),
        (lambda s: [*s[:3], s[3].astype("f8")], "grad is float64, but must be float32 like var"),
        (lambda s: [s[0].astype("i4"), *s[1:]], "var is int32, but must be float32, float16 or bfloat16"),
        (lambda s: [*s[:3], s[3].astype(str)], "must be a dtype that CANN has"),
        (lambda s: [*s[:3], list(s[3])], "grad is a list, but must be a NumPy array"),
        (lambda s: [*s[:3], torch.zeros(8).to_sparse()], "grad is a torch.sparse_coo tensor"),
    ],
)
def test_a_bad_tensor_is_named_and_nothing_changes(device, spoil, message):
    state = adam_state(8)
    before = np.array(state)
    with pytest.raises(ValueError, match=r"^apply_adam_w: ") as raised:
        adam_w(spoil(state), device)
    assert message in str(raised.value)
    assert isinstance(raised.value, ascendstep.Error)
    assert raised.value.status == 161002
    np.testing.assert_array_equal(state, before)


def test_a_missing_tensor_is_a_null_pointer(device):
    state = adam_state(8)
    with pytest.raises(ValueError, match="max_grad_norm is None, but is required with amsgrad") as raised:
        ops.apply_adam_w(*state[:3], *SCALARS, state[3], amsgrad=True, device=device)
    assert raised.value.status == 161001


@pytest.mark.parametrize(
    ("dtype", "index", "number", "message"),
    [
        (bfloat16, 5, 0.999, "beta2 is 0.999, which becomes 1 .* mixed-precision"),
        (bfloat16, 5, 0.998, "beta2 is 0.998, which becomes 0.996094"),
        (bfloat16, 4, 0.998, "beta1 is 0.998, which becomes 0.996094"),
        ("float16", 5, 0.9997, "beta2 is 0.9997, which becomes 0.999512"),
        ("float16", 6, 1e-8, "eps is 1e-08, which becomes 0"),
        ("float16", 2, 1e-9, "lr is 1e-09, which becomes 0"),
        ("float16", 2, 1e6, "lr is 1000000.0, which becomes inf"),
        ("float32", 4, 1.0, r"beta1 is 1.0, but must be in \[0, 1\)"),
        ("float32", 2, float("nan"), "lr is nan, but must be finite"),
    ],
)
def test_a_number_that_rounds_to_a_very_different_value_is_refused(dtype, index, number, message):
    with pytest.raises(ValueError, match=message):
        adam_w(adam_state(8, dtype), "cpu", (*SCALARS[:index], number, *SCALARS[index + 1 :]))


def test_a_beta_near_one_is_taken_if_rounding_keeps_its_distance():
    state = adam_state(8, bfloat16)
    adam_w(state, "cpu", (*SCALARS[:5], 0.996, *SCALARS[6:]))
    assert all(np.isfinite(tensor.astype(np.float32)).all() for tensor in state)


def test_a_scalar_tensor_is_taken_as_it_is(device):
    state = adam_state(8, bfloat16)
    one = np.ones((), bfloat16)
    adam_w(state, device, (one, one, *SCALARS[2:4], one, one, SCALARS[6]))
    assert not np.isfinite(state[0].astype("f4")).any()


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_torch_tensors_are_updated_in_place_and_autograd_knows(device, dtype):
    tensors = [torch.from_numpy(array).to(dtype) for array in adam_state((3, 5))]
    name = str(dtype).removeprefix("torch.")
    expected = stepped([tensor.float().numpy().astype(name) for tensor in tensors], device)
    loss = (tensors[0].requires_grad_() ** 2).sum()
    adam_w(tensors, device)
    np.testing.assert_array_equal(tensors[0].detach().float().numpy(), expected[0].astype("f4"))
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_result_is_of_the_inputs_kind(device):
    x = normal((4, 9))
    mask = ops.dropout_gen_mask_v2(x.shape, 0.5, 1, 0, device=device)
    expected = golden.dropout_do_mask(x, mask, 0.5)
    assert type(mask) is np.ndarray
    for value in (x, torch.from_numpy(x), ascendstep.to_device(x, device)):
        result = ops.dropout_do_mask(value, mask, 0.5, device=device)
        assert type(result) is type(value)
        np.testing.assert_array_equal(result if value is x else result.numpy(), expected)


def test_dropout_in_place_and_into_a_strided_output(device):
    x, out = normal(100), np.zeros(200, "f4")
    mask = ops.dropout_gen_mask_v2(100, 0.25, 2**64 - 1, 0, device=device)
    np.testing.assert_array_equal(mask, golden.dropout_gen_mask_v2([100], 0.25, -1, 0))
    expected = golden.dropout_do_mask(x, mask, 0.25)
    ops.dropout_do_mask(x, mask, 0.25, out=out[::2], device=device)
    assert ops.dropout_do_mask(x, mask, 0.25, out=x, device=device) is x
    np.testing.assert_array_equal([x, out[::2], out[1::2]], [expected, expected, np.zeros(100)])


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16"])
def test_the_scale_and_threshold_come_from_the_double_probability(device, dtype):
    x, keep = np.ones(8, dtype), np.full(16, 255, "u1")
    for prob in [*np.arange(1, 100) / 100, 1e-17, 1e-7, 1 - 1e-7, 1 - 1e-16]:
        assert ops.dropout_do_mask(x, keep, prob, device=device)[0] == golden.dropout_do_mask(x, keep, prob)[0]
        arguments = ([1024], prob, 3, 0, dtype)
        assert (ops.dropout_gen_mask_v2(*arguments, device=device) == golden.dropout_gen_mask_v2(*arguments)).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (([3, -1], 0.5, 0, 0), "shape is"),
        (([1 << 40] * 2, 0.5, 0, 0), "at most 2"),
        (([3], "0.5", 0, 0), "prob is '0.5', but must be a number"),
        (([3], 0.5, 1.5, 0), "seed is 1.5, but must be a 64-bit integer"),
        (([3], 0.5, 0, 1 << 64), "offset is"),
        (([3], 0.5, 0, 0, "float64"), "prob_dtype is float64, but must be float32, float16 or bfloat16"),
    ],
)
def test_a_bad_attribute_is_named(arguments, message):
    with pytest.raises(ascendstep.ArgumentError, match=message):
        ops.dropout_gen_mask_v2(*arguments, device="cpu")


def test_long_mixed_lists_take_as_few_launches_as_can_be(device):
    data = sgd_data(["float16"] * 300 + ["float32", bfloat16] * 3)
    data[3 * 300 + 2] = None
    lrs, wds = list(RANDOM.random(306)), list(RANDOM.random(306))
    expected = golden.multi_mp_sgd_update(data, lrs, wds)
    library = ascendstep.get_device(device).library
    launches = getattr(library, "ascendstepLaunchCount", None)
    before = launches and launches()
    weights = ops.multi_mp_sgd_update(data, lrs, wds, device=device)
    assert launches is None or launches() - before == 4
    assert all(weight is given for weight, given in zip(weights, data[::3], strict=True))
    for actual, wanted in zip(data[::3] + data[2::3], expected.weights + expected.weights32, strict=True):
        np.testing.assert_array_equal(actual, wanted)


def test_a_fault_in_the_last_launch_stops_the_first(device):
    data = sgd_data(["float16"] * 300 + [bfloat16])
    data[-2] = normal(6, bfloat16)
    before = [array.tobytes() for array in data]
    with pytest.raises(
        ValueError, match=r"grads\[300\] has shape \[6\], but must have shape \[5\] like weights\[300\]"
    ):
        ops.multi_mp_sgd_update(data, [0.1] * 301, [0] * 301, device=device)
    assert [array.tobytes() for array in data] == before


def test_sgd_with_out_leaves_the_weights(device):
    data = sgd_data(["float16", "float32"])
    weights, out = [weight.copy() for weight in data[::3]], [np.zeros_like(weight) for weight in data[::3]]
    expected = golden.multi_mp_sgd_update(data, [0.1, 0.2], [0.3, 0.4])
    ops.multi_mp_sgd_update(data, [0.1, 0.2], [0.3, 0.4], num_weights=2, out=out, device=device)
    for actual, wanted in zip(
        out + data[::3] + data[2::3], expected.weights + weights + expected.weights32, strict=True
    ):
        np.testing.assert_array_equal(actual, wanted)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: {"data": data[:-1]}, "data has 5 items, but must repeat weights, grads, weights32"),
        (lambda data: {"data": [*data[:-1], None]}, r"weights32\[1\] is None"),
        (lambda data: {"data": data[:3] * 2}, "overlap"),
        (lambda _: {"num_weights": 1}, "num_weights is 1, but data holds 2"),
        (lambda _: {"lrs": [0.1]}, "lrs has 1 items, but must have 2"),
        (lambda _: {"wds": 0.1}, "wds is 0.1, but must be a sequence"),
        (lambda data: {"out": data[:1]}, "out has 1 items"),
        (lambda data: {"out": data[2::3]}, r"out\[0\] is float32 of shape \(5,\), but must be float16"),
    ],
)
def test_sgd_lists_that_do_not_fit_are_refused(change, message):
    data = sgd_data(["float16"] * 2)
    with pytest.raises(ascendstep.ArgumentError, match=message):
        ops.multi_mp_sgd_update(**{"data": data, "lrs": [0.1] * 2, "wds": [0] * 2, **change(data)}, device="cpu")


def test_no_weights_is_no_work(device):
    assert ops.multi_mp_sgd_update([], [], [], device=device) == []


def test_cpu_copies_no_tensor():
    state = adam_state(1 << 20)
    adam_w(adam_state(1), "cpu")
    tracemalloc.start()
    adam_w(state, "cpu")
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < state[0].nbytes / 50


def test_the_library_imports_no_extras():
    extras = "{'torch', 'torch_npu', 'matplotlib', 'safetensors', 'sklearn'}"
    code = f"import sys; from ascendstep import aclnn, golden, ops, schedules; assert not {extras} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
