"""The one comparison: its numbers, its verdicts and its explanations."""

import math

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ascendstep import ArgumentError
from ascendstep.testing import assert_close
from ascendstep.verification.comparison.comparator import CHUNK, Rules, compare_arrays, compare_pieces
from ascendstep.verification.comparison.mask_statistics import compare_statistics
from ascendstep.verification.comparison.tolerance import Criteria

BF16 = ml_dtypes.bfloat16
FLOATS = [np.float32, np.float16, BF16]
DEFAULT = Rules(Criteria())


def weights(size, dtype=np.float32):
    return np.random.RandomState(0).uniform(1, 2, size).astype(dtype)


def kinds(comparison):
    return [finding.kind for finding in comparison.findings]


def passes(actual, expected, **options):
    try:
        assert_close(actual, expected, **options)
    except AssertionError:
        return False
    return True


def test_the_errors_are_as_defined():
    found = compare_arrays("x", np.float16([[1, 0], [-4, 2]]), np.float16([[1, 2**-24], [-4.5, 2]]), DEFAULT)
    assert (found.max_absolute, found.max_relative, found.max_ulp) == (0.5, 0.125, 128)
    terms = [2**-24 / 1e-7, 0.5 / (4 + 1e-7)]
    assert (found.mere, found.mare) == pytest.approx((sum(terms) / 4, max(terms)), rel=1e-12)
    assert (found.passed, found.mismatched, found.worst[0].index, found.worst[0].actual) == (False, 1, (1, 0), -4.5)
    assert {index: count for index, count in enumerate(found.histogram) if count} == {0: 2, 1: 1, 8: 1}
    assert np.flatnonzero(found.mismatched_histogram).tolist() == [8]
    assert (found.ulp_by_position, found.mismatched_by_position) == ([0, 1, 128, 0], [0, 0, 1, 0])


@pytest.mark.parametrize("dtype", [*FLOATS, np.float64])
def test_a_neighbouring_value_is_one_ulp_away(dtype):
    info = ml_dtypes.finfo(dtype)
    for value in (0, info.smallest_subnormal, info.tiny, 1, 1.5, -3, info.max / 2):
        expected = np.array([value], dtype)
        neighbour = (expected.view(f"u{expected.itemsize}") + 1).view(dtype)
        assert compare_arrays("x", expected, neighbour, DEFAULT).max_ulp == 1


@pytest.mark.parametrize("standard", ["default", "exact", "vendor"])
@pytest.mark.parametrize("dtype", FLOATS)
def test_nan_and_infinities_match_by_position(dtype, standard):
    values = [math.nan, math.inf, -math.inf, 1]
    for wanted in values:
        for found in values:
            expected, actual = np.ones(1000, dtype), np.ones(1000, dtype)
            expected[7], actual[7] = wanted, found
            assert passes(actual, expected, standard=standard, atol=100) == (wanted is found)


def test_exact_tells_zeros_apart_but_not_nans():
    assert passes(np.float32([-0.0]), np.float32([0]))
    assert not passes(np.float32([-0.0]), np.float32([0]), standard="exact")
    assert passes(np.uint32([0xFFC00001]).view(np.float32), np.float32([math.nan]), standard="exact")


def test_large_integers_are_told_apart():
    assert not passes(np.int64([2**62 + 1]), np.int64([2**62]), standard="vendor")
    assert passes(np.int8([-128, 5]), np.int64([-127, 5]), atol=1)
    assert compare_arrays("x", np.int64([-(2**63)]), np.int64([2**63 - 1]), DEFAULT).max_absolute == 2.0**64


def test_shapes_never_broadcast_and_kinds_never_mix():
    assert kinds(compare_arrays("x", np.ones(3), np.ones((1, 3)), DEFAULT)) == ["shape"]
    assert kinds(compare_arrays("x", np.ones(3), np.ones(3, int), DEFAULT)) == ["dtype"]
    assert kinds(compare_arrays("x", np.ones(3, np.float16), np.ones(3, BF16), DEFAULT)) == ["dtype"]
    assert passes(np.ones((0, 3)), np.ones((0, 3)))


@pytest.mark.parametrize("dtype", [np.float16, BF16])
def test_a_wider_golden_is_judged_as_the_narrower(dtype):
    expected = np.array([0.1, 1e300])
    assert passes(np.array([0.1, math.inf], dtype), expected)
    assert not passes(np.array([0.1, math.inf], dtype), expected, standard="exact")
    assert passes(np.array([0.5, math.inf], dtype), np.array([0.5, math.inf]), standard="exact")
    assert not passes(np.array([0.11, math.inf], dtype), expected)


@pytest.mark.parametrize(("dtype", "bound"), [(np.float32, 2**-13), (np.float16, 2**-10), (BF16, 2**-7)])
def test_the_vendor_s_standard_lets_one_in_a_hundred_miss(dtype, bound):
    expected = np.ones(200, dtype)
    actual = expected + dtype(2 * bound)
    assert passes(actual, expected, standard="vendor")
    actual[:2] = 1 + 3 * bound
    assert passes(actual, expected, standard="vendor")
    actual[2] = 1 + 3 * bound
    assert not passes(actual, expected, standard="vendor")


def test_the_vendor_s_standard_has_a_ceiling():
    for value, error, passed in ((1, 0.09, True), (1, 0.11, False), (1024, 32, True), (1024, 33, False)):
        expected = np.full(200, value, np.float16)
        actual = expected.copy()
        actual[0] += error
        assert passes(actual, expected, standard="vendor") == passed


@pytest.mark.parametrize(
    ("size", "spoiled", "kind", "words"),
    [
        (4099, slice(4096, None), "tail", "last partial block of 32 bytes: positions 4,096 to 4,098"),
        (4096 + 50, slice(4096, None), "tail", "last partial vector repeat"),
        (48 * 2048, slice(17 * 2048, 18 * 2048), "core", "core 17 if 48"),
        (40 * 2048, slice(39 * 2048, None), "core", "core 39 if 40"),
        (48 * 2048 + 300, slice(2304, 4608), "core", "core 1 if 48"),
        (100_000, slice(3840, 7680, 50), "core", "core 1 if 27"),
        (80_000, slice(30_000, 40_000), "core", "core 3 if 8"),
        (100_000, slice(3, None, 7), "periodic", "every 7th element, from position 3"),
        (100_000, slice(1, None, 2), "periodic", "every 2nd element"),
        (100_000, np.arange(100_000) % 4000 >= 3992, "periodic", "runs of up to 8 in every 4,000"),
        (100_000, slice(32_000, 33_111), "stretch", "32,000 to 33,110"),
        (100_000, [5], "single", "position 5"),
        (100_000, [4, 10, 5000, 70_002], "scattered", "no pattern"),
        (100, slice(None), "everywhere", "every position"),
    ],
)
def test_the_pattern_is_named(size, spoiled, kind, words):
    expected = weights(size)
    actual = expected.copy()
    actual[spoiled] += 1
    [finding] = compare_arrays("x", expected, actual, DEFAULT).findings
    assert (finding.kind, words in finding.text) == (kind, True), finding


def test_what_the_wrong_positions_hold_is_named():
    expected, before = weights(1000), -weights(1000)
    wrong = np.arange(1000) >= 930
    assert "never written: the wrong" in str(
        compare_arrays("x", expected, np.where(wrong, before, expected), DEFAULT, before)
    )
    assert "all wrong positions hold 0" in str(compare_arrays("x", expected, expected * ~wrong, DEFAULT))
    assert "is 0.5 times the expected" in str(compare_arrays("x", expected, expected / 2, DEFAULT))


def test_masks_are_compared_by_bit():
    expected = np.zeros(16, np.uint8)
    actual = expected.copy()
    actual[2] = 0b10000010
    found = compare_arrays("mask", expected, actual, Rules(Criteria("vendor", atol=255), mask=True))
    assert (found.passed, found.compared, [element.index for element in found.worst]) == (False, 128, [(17,), (23,)])


def test_masks_from_other_generators_are_judged_by_statistics():
    def mask(bits):
        return np.packbits(bits, bitorder="little")

    one, other = np.random.RandomState(0).rand(2, 100_000)
    assert compare_statistics("mask", mask(one > 0.3), mask(other > 0.3), 100_000).passed
    assert not compare_statistics("mask", mask(one > 0.3), mask(other > 0.33), 100_000).passed
    assert not compare_statistics("mask", mask(one > 0.3), mask(np.sort(other) > 0.3), 100_000).passed


@pytest.mark.parametrize("dtype", FLOATS)
def test_an_update_of_one_ulp_is_judged_though_the_value_would_pass(dtype):
    before = weights(1000, dtype)
    expected = before + ml_dtypes.finfo(dtype).eps
    assert passes(before, expected)
    with pytest.raises(AssertionError, match="left unchanged"):
        assert_close(before, expected, before=before)
    rounded_otherwise = np.where(np.arange(1000) % 200, expected, before)
    assert passes(rounded_otherwise, expected, before=before)


def test_a_wrong_update_is_explained():
    before = weights(1000)
    step, noise = np.random.RandomState(1).normal(0, 1e-5, (2, 1000)).astype(np.float32)
    with pytest.raises(AssertionError, match=r"update is 0\.9 times"):
        assert_close(before + 0.9 * step, before + step, before=before, rtol=1e-3)
    with pytest.raises(AssertionError, match="update is off by"):
        assert_close(before + step + noise, before + step, before=before, rtol=1e-3)


def test_the_share_of_the_tolerance_is_that_of_the_worst_element():
    def used(actual, rules):
        return compare_arrays("x", np.ones(200), actual, rules).tolerance_used

    actual = np.ones(200)
    assert used(actual, DEFAULT) == 0
    actual[:2] = 1.25, 0.5
    assert [used(actual, Rules(Criteria(rtol=0, atol=atol))) for atol in (2, 0.25, 0)] == [0.25, 2, math.inf]
    assert used(actual[:5], DEFAULT) == math.inf
    one_miss = np.float32([1.005, *[1] * 199])
    assert used(one_miss, Rules(Criteria("vendor"))) == 0.5


def test_the_default_atol_does_not_hide_small_values():
    noise, other = np.random.RandomState(0).normal(size=(2, 4096)).astype(np.float32)
    moment = 1e-7 * noise**2
    assert not passes(0 * moment, moment)
    assert not passes(moment, 0 * moment)
    assert passes(0 * moment, moment, atol=1e-5)
    with_outlier = np.append(moment, np.float32(1))
    assert not passes(np.floor(with_outlier), with_outlier)
    # The errors of a sum are as large where it cancels, at any magnitude.
    for size in (1, 1e-10):
        assert passes(size * (noise + 1e-6 * other), size * noise)


def test_the_default_atol_does_not_depend_on_how_the_tensors_are_cut():
    expected = np.append(weights(CHUNK), np.float32(1e-9))
    actual = expected + np.float32(1e-7)
    form = (expected.shape, expected.dtype)
    pieces = [(expected[part], actual[part], None) for part in (slice(5), slice(5, -1), slice(-1, None))]
    found = compare_pieces("x", form, form, pieces, DEFAULT)
    assert (found.passed, found.compared) == (True, CHUNK + 1)


@pytest.mark.parametrize("size", [1, 100])
def test_nothing_but_nan_is_no_match(size):
    nans = np.full(size, np.nan, np.float32)
    assert kinds(compare_arrays("x", nans, nans, DEFAULT)) == ["all_nan"]
    assert passes(nans, nans, standard="exact")
    assert passes(np.full(size, -np.inf), np.full(size, -np.inf))


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 299), st.integers(1, 40)), max_size=5), st.lists(st.integers(0, 300)))
def test_the_result_does_not_depend_on_how_the_tensors_are_cut(runs, cuts):
    expected = weights(300)
    actual = expected.copy()
    for start, length in runs:
        actual[start : start + length] += 1
    pieces = zip(np.split(expected, sorted(cuts)), np.split(actual, sorted(cuts)), strict=True)
    form = (expected.shape, expected.dtype)
    cut = compare_pieces("x", form, form, [(*piece, None) for piece in pieces], DEFAULT)
    whole = compare_arrays("x", expected, actual, DEFAULT)
    assert vars(cut) == {**vars(whole), "mere": pytest.approx(whole.mere)}


def test_assert_close_walks_lists_and_mappings():
    with pytest.raises(AssertionError, match=r"tensor\['w'\]\[1\]: 1 of 2"):
        assert_close({"w": [np.ones(2), np.array([1.0, 2]), None]}, {"w": (np.ones(2), [1.0, 1.0], None)})
    with pytest.raises(AssertionError, match=r"only one .* tensor\[1\]"):
        assert_close([np.ones(2)], [np.ones(2), np.ones(2)])
    assert passes(np.arange(6, dtype=">f4").reshape(2, 3), np.asfortranarray(np.arange(6.0).reshape(2, 3)))


def test_assert_close_takes_torch_tensors():
    torch = pytest.importorskip("torch")
    tensor = torch.tensor([[1.0, 2.0]], dtype=torch.bfloat16, requires_grad=True).T
    assert passes(tensor, np.array([[1], [2]], BF16), standard="exact")
    assert not passes(tensor.float(), np.float32([[1], [3]]))


@pytest.mark.parametrize(
    "options", [{"rtol": -1}, {"rtol": "1"}, {"atol": math.nan}, {"standard": "vendr"}, {"mask": True}, {"before": 1}]
)
def test_assert_close_refuses_bad_options(options):
    with pytest.raises(ArgumentError):
        assert_close(np.ones(2), np.ones(2), **options)


@pytest.mark.parametrize("value", [None, "text", np.ones(1, complex)])
def test_assert_close_refuses_what_is_no_tensor(value):
    with pytest.raises(ArgumentError):
        assert_close(value, value)
