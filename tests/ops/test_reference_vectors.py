"""Our implementations against the outputs of the systems that they follow."""

import hashlib
import math
from functools import partial

import ml_dtypes
import numpy as np
import pytest

import vectors
from ascendstep import golden, ops
from ascendstep.golden.dropout_gen_mask_v2 import philox4x32_10

DROPOUT = vectors.document("dropout_mask")
# MXNet zeroes the gradient at clip_gradient = 0, against its own documentation.
SGD_CASES = [case for case in vectors.document("multi_mp_sgd")["cases"] if case["clip_gradient"] != 0]


class OnDevice:
    """`ops` with the golden models' manners: it works on copies, and returns every output."""

    def __init__(self, device):
        self.dropout_gen_mask_v2 = partial(ops.dropout_gen_mask_v2, device=device)
        self.dropout_do_mask = partial(ops.dropout_do_mask, device=device)
        self.multi_mp_sgd_update = partial(self._sgd, ops.multi_mp_sgd_update, 3)
        self.multi_mp_sgd_mom_update = partial(self._sgd, ops.multi_mp_sgd_mom_update, 4)
        self._device = device

    def apply_adam_w(self, var, m, v, *arguments, **options):
        return ops.apply_adam_w(var.copy(), m.copy(), v.copy(), *arguments, **options, device=self._device)

    def _sgd(self, function, width, data, *arguments, **options):
        data = [tensor.copy() for tensor in data]
        function(data, *arguments, **options, device=self._device)
        return [data[start::width] for start in (0, *range(2, width))]


def pytest_generate_tests(metafunc):
    if "implementation" in metafunc.fixturenames:
        devices = metafunc.config.getoption("--device") or ["sim", "cpu"]
        metafunc.parametrize("implementation", [golden, *map(OnDevice, devices)], ids=["golden", *devices])


def assert_same_bits(actual, expected):
    """Any NaN matches any NaN."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    nan = np.isnan(expected)
    np.testing.assert_array_equal(np.isnan(actual), nan)
    bits = f"u{expected.itemsize}"
    np.testing.assert_array_equal(actual.view(bits)[~nan], expected.view(bits)[~nan])


def assert_within_epsilons(actual, expected, before):
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    allowed = float(ml_dtypes.finfo(expected.dtype).eps) * (8 if expected.dtype == np.float32 else 1)
    actual, expected, before = (array.astype(np.float64) for array in (actual, expected, before))
    finite = np.isfinite(expected)
    np.testing.assert_array_equal(actual[~finite], expected[~finite])
    scale = np.fmax(np.abs(before), np.abs(expected))[finite]
    assert (np.abs(actual[finite] - expected[finite]) <= allowed * scale).all()


@pytest.mark.parametrize("case", vectors.document("adam_w")["cases"], ids=vectors.case_name)
def test_adam_w(implementation, case):
    arrays = vectors.arrays("adam_w", case)
    state = [arrays["var_in"], arrays["m_in"], arrays["v_in"]]
    for step in range(case["steps"]):
        scalars = [np.array([scalar]) for scalar in arrays["scalars"][step]]
        maximum = arrays["max_grad_norm"][step] if case["has_max_grad_norm"] else None
        outputs = implementation.apply_adam_w(
            *state, *scalars, arrays["grad"][step], maximum, amsgrad=case["amsgrad"], maximize=case["maximize"]
        )
        expected = [arrays[field][step] for field in ("var_out", "m_out", "v_out")]
        for output, wanted, before in zip(outputs, expected, state, strict=True):
            assert_within_epsilons(output, wanted, before)
        state = expected


@pytest.mark.parametrize("case", SGD_CASES, ids=vectors.case_name)
def test_sgd(implementation, case):
    arrays = vectors.arrays("multi_mp_sgd", case)
    ends = np.cumsum([math.prod(shape) for shape in case["shapes"]])[:-1]

    def split(joined):
        return [part.reshape(shape) for part, shape in zip(np.split(joined, ends), case["shapes"], strict=True)]

    fields = [field for field in ("weight", "mom", "weight32") if f"{field}_in" in arrays]
    options = {key: case[key] for key in ("momentum", "rescale_grad", "clip_gradient", "num_weights") if key in case}
    state = [split(arrays[f"{field}_in"]) for field in fields]
    for step in range(case["steps"]):
        groups = zip(state[0], split(arrays["grad"][step]), *state[1:], strict=True)
        data = [tensor for group in groups for tensor in group]
        state = getattr(implementation, case["op"])(data, case["lrs"], case["wds"], **options)
        for field, tensors in zip(fields, state, strict=True):
            for actual, expected in zip(tensors, split(arrays[f"{field}_out"][step]), strict=True):
                assert_same_bits(actual, expected)


@pytest.mark.parametrize("prob_dtype", ["float32", "float16", "bfloat16"])
def test_dropout_gen_mask(implementation, prob_dtype):
    for case in DROPOUT["cases"]:
        mask = implementation.dropout_gen_mask_v2(case["shape"], case["prob"], case["seed"], case["offset"], prob_dtype)
        assert (mask.dtype, mask.shape) == (np.uint8, (case["out_bytes"],))
        if "api_fill_byte" in case:
            assert (mask == case["api_fill_byte"]).all()
        bits = np.unpackbits(mask, count=case["n"], bitorder="little")
        packed = np.packbits(bits, bitorder="little").tobytes()
        found = {"kept": bits.sum(), "hex": packed.hex(), "sha256": hashlib.sha256(packed).hexdigest()}
        expected = case[f"dsa_{prob_dtype}"]
        assert {key: found[key] for key in expected} == expected, case


@pytest.mark.parametrize("case", DROPOUT["do_mask_cases"], ids=vectors.case_name)
def test_dropout_do_mask(implementation, case):
    arrays = vectors.arrays("dropout_do_mask", case)
    assert_same_bits(implementation.dropout_do_mask(arrays["self"], arrays["mask"], case["prob"]), arrays["out"])


@pytest.mark.parametrize("answer", DROPOUT["philox4x32_10_known_answers"])
def test_golden_philox_gives_the_known_answers(answer):
    counter = [np.array([int(word, 16)], np.uint64) for word in answer["counter"]]
    words = philox4x32_10(counter, [int(word, 16) for word in answer["key"]])
    assert [f"{word[0]:08x}" for word in words] == answer["output"]
