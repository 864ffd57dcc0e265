"""What the specs' cases cannot say about Shampoo's operators."""

import numpy as np
import pytest

import ascendstep
from ascendstep import golden, ops
from ascendstep.dtypes import bfloat16
from ascendstep.verification.cases.draws import draw, generator

F32 = np.dtype(np.float32)


def normal(shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).astype(F32)


def positive_definite(side, condition):
    return draw({"positive_definite": condition}, (side, side), F32, generator(0, "matrix"))


def root_of(matrix, device, ridge=0.0, invert=ops.inverse_fourth_root):
    matrix = np.asarray(matrix, F32)
    (root,), (ridges,) = invert([matrix], [np.full_like(matrix, 7)], [np.array([ridge], F32)], device=device)
    return root, float(f"{ridges[0]:.6g}")


def assert_close(actual, expected, share):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=share * abs(expected).max())


@pytest.mark.parametrize("invert", [ops.inverse_fourth_root, golden.inverse_fourth_root])
def test_a_root_that_is_known_exactly(device, invert):
    root, ridge = root_of([[8.5, 7.5], [7.5, 8.5]], device, invert=invert)
    np.testing.assert_allclose(root, [[0.75, -0.25], [-0.25, 0.75]], rtol=0, atol=5e-7)
    assert ridge == 0


@pytest.mark.parametrize("condition", [1, 1e2, 1e4, 1e6])
def test_the_error_of_a_root_follows_the_condition_number(device, condition):
    matrix = positive_definite(45, condition)
    root, ridge = root_of(matrix, device)
    assert ridge == 0
    assert_close(root, root_of(matrix, None, invert=golden.inverse_fourth_root)[0], 1e-6 + 1e-7 * condition)


def test_a_matrix_longer_than_one_call_of_matmul(device):
    matrix = positive_definite(515, 4)
    assert_close(root_of(matrix, device)[0], root_of(matrix, None, invert=golden.inverse_fourth_root)[0], 4e-6)


@pytest.mark.parametrize(
    ("least", "last", "ridge"),
    [(-3e-7, 0, 1e-6), (-3e-5, 0, 1e-4), (-3e-5, 1e-4, 1e-4), (-3e-5, 1e-2, 1e-3), (-0.03, -1, 0.1), (0.5, 1e-6, 0)],
)
def test_the_smallest_ridge_that_converges_is_taken(device, least, last, ridge):
    matrix = np.diag([1, least, 0.25])
    root, used = root_of(matrix, device, last)
    assert used == ridge
    assert_close(root, np.diag((np.diag(matrix) + ridge * np.linalg.norm(matrix)) ** -0.25), 1e-5)


@pytest.mark.parametrize("corner", [-0.5, np.nan, np.inf, -np.inf])
@pytest.mark.parametrize("place", [(1, 1), (1, 0)])
def test_a_hopeless_matrix_keeps_its_root(device, corner, place):
    matrix = np.diag([1, 0.01])
    matrix[place] = matrix[place[::-1]] = corner
    root, ridge = root_of(matrix, device)
    assert (ridge, root.tolist()) == (-1, [[7, 7], [7, 7]])


def test_a_zero_matrix_keeps_its_root_and_a_zero_diagonal_stays_finite(device):
    assert root_of(np.zeros((3, 3)), device)[1] == -1
    np.testing.assert_allclose(root_of([0, 16, np.inf], device)[0], [2**31.5, 0.5, 0], rtol=1e-6)


def test_a_root_has_the_same_bits_on_one_core_as_spread_over_many():
    """One matrix of four tiles is spread. Six are quicker with a core each."""
    matrix = positive_definite(257, 2)
    ridges = [np.zeros(1, F32) for _ in range(6)]
    roots, _ = ops.inverse_fourth_root([matrix] * 6, [np.zeros_like(matrix) for _ in ridges], ridges, device="sim")
    assert {root.tobytes() for root in roots} == {root_of(matrix, "sim")[0].tobytes()}


def test_weights_that_take_turns_in_the_workspace_are_updated_as_if_alone():
    """The direction of each fills more than half of it."""
    grads = [normal((70_000, 64), seed) for seed in (1, 2)]
    sides = [normal(70_000)], [normal((64, 64))]
    together, alone = ([np.zeros_like(grad) for grad in grads] for _ in range(2))
    ops.shampoo_update(together, grads, *(side * 2 for side in sides), [1.0, 1.0], graft=True, device="cpu")
    for weight, grad, other in zip(alone, grads, together, strict=True):
        ops.shampoo_update([weight], [grad], *sides, [1.0], graft=True, device="cpu")
        assert np.array_equal(weight, other)
        assert np.linalg.norm(weight) == pytest.approx(np.linalg.norm(grad), rel=1e-3)


@pytest.mark.parametrize("dtype", [np.float16, bfloat16])
def test_a_master_gathers_small_steps_and_yields_to_a_changed_weight(device, dtype):
    weight, master = np.ones((1, 3), dtype), np.array([[1.0001, 1.0001, 0]], F32)
    weight[0, 1] = 5
    sides = [np.ones(1, F32)], [np.ones(3, F32)]
    ops.shampoo_update([weight], [np.ones((1, 3), F32)], *sides, [2e-5], masters=[master], device=device)
    np.testing.assert_array_equal(master, np.array([[1.0001, 5, 1]], F32) - F32.type(2e-5))
    assert weight.tolist() == [[1, 5, 1]]


def test_more_matrices_than_one_launch_takes(device):
    statistics = [np.eye(2, dtype=F32) * (index + 1) ** 4 for index in range(260)]
    ridges = [np.zeros(1, F32) for _ in statistics]
    roots, _ = ops.inverse_fourth_root(statistics, list(map(np.zeros_like, statistics)), ridges, device=device)
    np.testing.assert_allclose([root[1, 1] for root in roots], 1 / np.arange(1, 261), rtol=1e-6)


@pytest.mark.parametrize(
    ("left", "block_size", "message"),
    [
        ((4, 4), 0, "lefts[0] has shape [4, 4], but must have shape [5, 5], or [5] for a diagonal"),
        ((5, 5), 2, "lefts[0] has shape [5, 5], but must have shape [2, 5, 2], or [10] for a diagonal"),
        ((), 0, "lefts[0] has shape [], but must"),
    ],
)
def test_a_side_of_the_wrong_shape_is_refused(device, left, block_size, message):
    with pytest.raises(ascendstep.ArgumentError) as raised:
        ops.shampoo_statistics([normal((5, 3))], [np.zeros(left, F32)], [normal(3)], 1, block_size, device=device)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("shape", "ridges", "message"),
    [
        ((3, 2), 1, "must be [n], [n, n], or [count, n, width]"),
        ((1, 2, 3), 1, "must be [n], [n, n], or [count, n, width]"),
        ((), 1, "must be [n], [n, n], or [count, n, width]"),
        ((2, 5, 2), 2, "ridges[0] has 2 elements, but must have 6"),
        ((8193, 8193), 1, "has matrices of 8193 rows, but may have at most 8192"),
    ],
)
def test_a_root_of_the_wrong_shape_is_refused(shape, ridges, message):
    with pytest.raises(ascendstep.ArgumentError) as raised:
        ops.inverse_fourth_root([np.zeros(shape, F32)], [np.zeros(shape, F32)], [np.zeros(ridges, F32)], device="cpu")
    assert message in str(raised.value)
