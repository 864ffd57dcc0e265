"""`optim.Shampoo` against Meta's trajectories, and against the paper's equations in float64."""

import gc
import pickle
import signal
import weakref

import numpy as np
import pytest
import torch

import ascendstep
from ascendstep.dtypes import bfloat16
from ascendstep.launch.pair import Executor, Pair
from ascendstep.optim import Fallback, Shampoo, StepReport
from ascendstep.runtime.memory import Memory
from torch_steps import unaligned
from vectors import arrays, case_name, document

EXTRAS = {"block_size": 4, "graft": "adam", "statistics_decay": 0.9, "weight_decay": 0.1, "momentum": 0.5, "clip": 3}


def normals(shapes, seed=0, dtype=np.float32):
    random = np.random.default_rng(seed)
    return [np.asarray(random.standard_normal(shape)).astype(dtype) for shape in shapes]


def trained(shapes, steps, device, **options):
    weights = normals(shapes)
    optimizer = Shampoo(weights, device=device, **{"learning_rate": 0.1, **options})
    for step in range(1, steps + 1):
        assert optimizer.step(normals(shapes, step))
    return weights, optimizer


def bits(tensors):
    return [tensor.tobytes() for tensor in tensors]


def assert_travels_like(actual, expected, start, share=3e-4):
    assert abs(actual - expected).max() <= share * abs(expected - start).max()


def paper(shapes, steps, momentum=0, clip=np.inf, threshold=256, refreshes=lambda step: True, decay=1, graft=None):
    """The weights after `trained`'s gradients, with a rate of 0.1 and an eps of 0.01."""

    def root(statistic):
        values, basis = np.linalg.eigh(statistic if len(statistic) <= threshold else np.diag(np.diag(statistic)))
        return (basis * (values + 0.01) ** -0.25) @ basis.T

    history = [normals(shapes, step) for step in range(1, steps + 1)]
    scales = [min(1, clip / np.sqrt(sum(np.sum(np.square(g, dtype=float)) for g in grads))) for grads in history]
    weights = [weight.astype(float) for weight in normals(shapes)]
    for index, weight in enumerate(weights):
        g = left = right = squares = 0
        for step, (grads, scale) in enumerate(zip(history, scales, strict=True), 1):
            clipped = scale * grads[index].astype(float).reshape(weight.shape[0] if weight.ndim else 1, -1)
            g, squares = (1 - momentum) * clipped + momentum * g, 0.999 * squares + 0.001 * clipped**2
            left, right = decay * left + g @ g.T, decay * right + g.T @ g
            if refreshes(step):
                total = 1 if decay == 1 else sum(decay**age for age in range(step))
                roots = root(left / total), root(right / total)
            direction = roots[0] @ g @ roots[1]
            adam = g / (1 - momentum**step) / (np.sqrt(squares / (1 - 0.999**step)) + 1e-8)
            size = np.linalg.norm({None: direction, "sgd": g, "adam": adam}[graft])
            weight -= 0.1 * size * (direction / np.linalg.norm(direction)).reshape(weight.shape)
    return weights


@pytest.mark.parametrize("case", document("shampoo")["cases"], ids=case_name)
def test_metas_trajectories(device, case):
    given = arrays("shampoo", case)
    weight = given["w_in"].copy()
    optimizer = Shampoo([weight], case["lr"], eps=case["eps"], update_preconditioner_every=1, device=device)
    for grad in given["grad"]:
        optimizer.step([grad])
    assert_travels_like(weight, given["w_out"][-1], given["w_in"], max(3e-4, 5 * case["same_library_float32_error"]))


def test_lamps_example_follows_the_paper(device):
    example = document("shampoo")["lamp_test"]
    weight = np.array(example["w_in"], np.float32)
    optimizer = Shampoo([weight], example["learningRate"], device=device)
    for expected in example["algorithm_1"]:
        optimizer.step([np.array(example["grad_both_steps"], np.float32)])
        np.testing.assert_allclose(weight, expected, atol=2e-6)


@pytest.mark.parametrize(
    ("ours", "papers"),
    [
        ({"momentum": 0.7}, {"momentum": 0.7}),
        ({"clip": 2.5}, {"clip": 2.5}),
        ({"clip": 1000}, {}),
        ({"diagonal_threshold": 5}, {"threshold": 5}),
        ({"diagonal_threshold": 0}, {"threshold": 0}),
        ({"initial_refreshes": 2, "update_preconditioner_every": 4}, {"refreshes": lambda step: step in (1, 2, 4)}),
        ({"initial_refreshes": 0, "update_preconditioner_every": 5}, {"refreshes": lambda step: step in (1, 5)}),
        ({"statistics_decay": 0.8}, {"decay": 0.8}),
        ({"graft": "sgd", "momentum": 0.5}, {"graft": "sgd", "momentum": 0.5}),
        ({"graft": "adam", "momentum": 0.5, "clip": 2.5}, {"graft": "adam", "momentum": 0.5, "clip": 2.5}),
    ],
    ids=lambda options: "-".join(options),
)
def test_an_option_follows_its_equations(device, ours, papers):
    shapes = [(5, 6), (7,), (), (6, 2, 2), (1, 5)]
    weights, _ = trained(shapes, 6, device, eps=0.01, **ours)
    for weight, expected, start in zip(weights, paper(shapes, 6, **papers), normals(shapes), strict=True):
        assert_travels_like(weight, expected, start)


def test_roots_are_refreshed_on_the_first_100_steps_and_then_on_every_100th():
    optimizer = Shampoo(normals([(2, 2)]), device="cpu")
    refreshed = [step for step in range(1, 302) if optimizer.step(normals([(2, 2)], step)).refreshed]
    assert refreshed == [*range(1, 101), 200, 300]


@pytest.mark.parametrize("threshold", [256, 0])
def test_each_block_is_a_parameter_of_its_own(device, threshold):
    shapes = [(9, 10), (10,)]
    options = {**EXTRAS, "clip": None, "diagonal_threshold": threshold}
    weights, _ = trained(shapes, 3, device, **options)

    def blocks(tensors):
        matrix, vector = tensors
        cuts = [slice(start, start + 4) for start in (0, 4, 8)]
        return [matrix[rows, columns] for rows in cuts for columns in cuts] + [vector[rows] for rows in cuts]

    apart = normals(shapes)
    optimizer = Shampoo(blocks(apart), 0.1, device=device, **{**options, "block_size": None})
    for step in range(1, 4):
        optimizer.step(blocks(normals(shapes, step)))
    for weight, expected, start in zip(weights, apart, normals(shapes), strict=True):
        assert_travels_like(weight, expected, start)


def test_tags_and_the_schedule_factor_choose_the_numbers(device):
    weights = [normals([(3, 4)])[0] for _ in range(2)]
    optimizer = Shampoo(
        zip(weights, ["matrix", "bias"], strict=True),
        learning_rate={"matrix": 0.2, "bias": 0.8},
        momentum=lambda tag: 0.5 if tag == "bias" else 0,
        device=device,
    )
    for step in (1, 2):
        optimizer.step(normals([(3, 4)], step) * 2, schedule_factor=0.5)
    alone = [trained([(3, 4)], 2, device, learning_rate=lr, momentum=m)[0][0] for lr, m in ((0.1, 0), (0.4, 0.5))]
    assert bits(weights) == bits(alone)


def test_weight_decay_is_decoupled(device):
    weight = np.ones((2, 3), np.float32)
    Shampoo([weight], 0.5, weight_decay=0.5, device=device).step([np.zeros_like(weight)], schedule_factor=0.5)
    assert (weight == 0.875).all()


def test_a_parameter_without_a_gradient_waits(device):
    shapes, options = [(3, 4)], {**EXTRAS, "clip": None, "initial_refreshes": 0}
    early, late = normals(shapes) + normals(shapes)
    optimizer = Shampoo([early, late, np.empty((0, 3), np.float32)], 0.1, device=device, **options)
    for step in (1, 2):
        optimizer.step([*normals(shapes, step), None, np.empty((0, 3), np.float32)])
        optimizer.step([None] * 3)
    for step in (1, 2):
        optimizer.step([None, *normals(shapes, step), None])
    assert bits([early, late]) == bits(trained(shapes, 2, device, **options)[0] * 2)
    assert optimizer.step_count == 6


def test_a_scalar_parameter_takes_numpys_scalar_gradient(device):
    weight = np.array(2, np.float32)
    Shampoo([weight], 0.5, eps=9, device=device).step([2 * weight])
    assert weight == pytest.approx(2 - 0.5 * 4 / 5)


def test_gradients_are_only_read(device):
    grads = normals([(3, 4)], 1)
    grads[0].flags.writeable = False
    Shampoo(normals([(3, 4)]), clip=0.1, momentum=0.5, device=device).step(grads)
    assert bits(grads) == bits(normals([(3, 4)], 1))


def test_16_bit_weights_follow_float32_ones_through_their_masters(device):
    dtypes = [np.float32, np.float16, bfloat16]
    weights = [np.ones((3, 4), dtype) for dtype in dtypes]
    optimizer = Shampoo(weights, 2e-4, device=device)
    for _ in range(40):
        optimizer.step([np.eye(3, 4, dtype=dtype) for dtype in dtypes])
    assert bits(weights) == bits(weights[0].astype(dtype) for dtype in dtypes)
    assert weights[2][0, 0] < 1


@pytest.mark.parametrize("kind", ["device", "torch", "transposed", "unaligned torch"])
def test_other_kinds_of_tensor(device, kind):
    convert = {
        "device": lambda array: ascendstep.to_device(array, device),
        "torch": torch.from_numpy,
        "transposed": np.asfortranarray,
        "unaligned torch": lambda array: unaligned(torch.from_numpy(array)),
    }[kind]
    shapes = [(5, 6), (7,)]
    weights = list(map(convert, normals(shapes)))
    optimizer = Shampoo(weights, 0.1, device=None if kind == "device" else device, **EXTRAS)
    for step in (1, 2, 3):
        optimizer.step(list(map(convert, normals(shapes, step))))
    results = [weight if kind == "transposed" else weight.numpy() for weight in weights]
    assert bits(results) == bits(trained(shapes, 3, device, **EXTRAS)[0])


def test_more_parameters_than_one_launch_takes():
    weights = [np.ones((2, 2), np.float32) for _ in range(300)]
    report = Shampoo(weights, 1, clip=300**0.5, eps=0.5, device="cpu").step([np.eye(2, dtype=np.float32)] * 300)
    assert report.grad_norm == pytest.approx(600**0.5)
    np.testing.assert_allclose(weights, [1 - np.eye(2) * 0.5**0.5] * 300, atol=1e-6)


@pytest.mark.parametrize("options", [{}, {**EXTRAS, "clip": None}], ids=["plain", "extras"])
@pytest.mark.parametrize("scale", [0, 1e-12, 1e12])
def test_weights_stay_finite_at_any_scale(device, scale, options):
    shapes = [(12, 5), (9,), (300, 3)]
    weights = normals(shapes)
    optimizer = Shampoo(weights, 0.1, device=device, **{**options, "block_size": None})
    for step in range(1, 5):
        assert optimizer.step([grad * np.float32(scale) for grad in normals(shapes, step)])
        assert all(fallback.ridge for fallback in optimizer.fallbacks())
    # No step of Shampoo or Adam is much longer than the rate.
    assert all(abs(weight - start).max() < 5 for weight, start in zip(weights, normals(shapes), strict=True))
    assert scale > 1 or not optimizer.fallbacks()


def test_10_000_equal_low_rank_gradients_need_a_ridge_and_say_so():
    weight, rows, columns = normals([(12, 9), (12, 2), (2, 9)])
    start, grad = weight.copy(), rows @ columns
    optimizer = Shampoo([weight], 0.01, device="cpu")
    for _ in range(10_000):
        optimizer.step([grad])
    assert {(fallback.side, fallback.ridge <= 1e-3) for fallback in optimizer.fallbacks()} == {
        ("left", True),
        ("right", True),
    }
    # Each step is the gradient with its singular values set to 1 / sqrt(the step of the last refresh).
    u, _, vt = np.linalg.svd(grad.astype(float))
    distance = 0.01 * sum((step if step <= 100 else step // 100 * 100) ** -0.5 for step in range(1, 10_001))
    assert_travels_like(weight, start - distance * u[:, :2] @ vt[:2], start, 0.02)


def test_a_kept_root_is_reported(device):
    (weight,), optimizer = trained([(4, 2)], 1, device, block_size=2)
    state = optimizer.state()
    state[4][0, 2:] = -100 * np.eye(2)
    optimizer.load(state)
    optimizer.step(normals([(4, 2)], 2))
    assert optimizer.fallbacks() == [Fallback(parameter=0, side="left", matrix=1, ridge=None)]
    np.testing.assert_array_equal(optimizer.state()[5][0, 2:], state[5][0, 2:])
    assert np.isfinite(weight).all()


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, 1e30])
def test_a_bad_gradient_changes_nothing(device, bad):
    shapes = [(5, 6), (7,)]
    weights, optimizer = trained(shapes, 2, device, **{**EXTRAS, "clip": None})
    before, grads = bits(weights + optimizer.state()), normals(shapes)
    grads[1][3] = bad
    report = optimizer.step(grads)
    assert (bool(report), report.applied, report.refreshed) == (False, False, False)
    np.testing.assert_allclose(report.grad_norm, abs(bad), rtol=1e-6)
    assert bits(weights + optimizer.state()) == before


def test_clipping_rescues_a_huge_gradient(device):
    huge, plain = np.zeros((2, 2), np.float32), np.zeros((2, 2), np.float32)
    for weight, scale in ((huge, 2.0**100), (plain, 1)):
        assert Shampoo([weight], clip=1, device=device).step([np.eye(2, dtype=np.float32) * np.float32(scale)])
    np.testing.assert_allclose(huge, plain, rtol=1e-6)


@pytest.mark.parametrize("options", [{"momentum": 0.5}, EXTRAS], ids=["plain", "extras"])
def test_resuming_at_any_step_continues_bit_for_bit(device, options, tmp_path):
    shapes = [(5, 6), (7,)]
    options = {**options, "initial_refreshes": 1, "update_preconditioner_every": 3, "device": device}

    def run(weights, optimizer, steps):
        for step in steps:
            # Large enough for the vector to need a ridge, which is state too.
            optimizer.step([normals(shapes, step)[0], normals(shapes, step)[1] * 1e4 if step != 2 else None])
        return bits(weights + optimizer.state())

    weights = [normals(shapes)[0].astype(bfloat16), normals(shapes)[1]]
    optimizer, saved = Shampoo(weights, 0.1, **options), []
    for step in range(5):
        np.savez(tmp_path / f"{step}.npz", *optimizer.state())
        saved.append([weight.copy() for weight in weights])
        expected = run(weights, optimizer, [step])
    for step, weights in enumerate(saved):
        optimizer = Shampoo(weights, 0.1, **options)
        with np.load(tmp_path / f"{step}.npz") as archive:
            optimizer.load(archive.values())
        assert optimizer.step_count == step
        assert run(weights, optimizer, range(step, 5)) == expected


def test_format_2_keeps_its_layout():
    optimizer = Shampoo([np.ones((5, 3), np.float16)], block_size=4, diagonal_threshold=3, graft="adam", device="cpu")
    optimizer.step([np.ones((5, 3), np.float16)])
    state = optimizer.state()
    assert [tensor.tolist() for tensor in state[:3]] == [1, 2, [1]]
    assert state[-1].tolist() == [1e-12, 3, 4, 1, 2]
    assert [t.shape for t in state[3:-1]] == [(5, 3), (5, 3), (5,), (5,), (1,), (2, 3, 3), (2, 3, 3), (2,), (5, 3)]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda s: s[:3] + s[4:], "the state has 17 tensors, but these parameters and options have 18"),
        (lambda s: s[:-1], "the state must end with its options"),
        (
            lambda s: [*s[:-2], np.zeros(2, "f4"), s[-1]],
            "right_ridge of parameters[1], is float32 of shape (2,), but must",
        ),
        (lambda s: [*s[:3], s[3].T, *s[4:]], "smoothed of parameters[0], is float32 of shape (6, 5), but must"),
        (lambda s: [*s[:-2], s[-2].astype("f2"), s[-1]], "is float16 of shape (1,), but must be float32"),
        (lambda s: [np.int64(-1), *s[1:]], "the step count, must not be negative"),
        (lambda s: [s[0], np.int64(3)], "the state has format 3, but this ascendstep reads 1 to 2"),
        (lambda s: [*s[:-1], None], "state[17] is None"),
    ],
)
def test_wrong_state_is_refused_with_nothing_changed(device, spoil, message):
    shapes = [(5, 6), (7,)]
    (_, optimizer), (_, other) = trained(shapes, 1, device), trained(shapes, 2, device)
    before = bits(optimizer.state())
    with pytest.raises(ascendstep.ArgumentError) as raised:
        optimizer.load(spoil(other.state()))
    assert message in str(raised.value)
    assert bits(optimizer.state()) == before


@pytest.mark.parametrize(
    "options", [{"statistics_decay": 0.9}, {"graft": "sgd"}, {"eps": 0.1}, {"block_size": 8}], ids=str
)
def test_state_made_under_other_options_is_refused(options):
    (_, optimizer), (_, other) = trained([(5, 6)], 1, "cpu", **options), trained([(5, 6)], 2, "cpu")
    before, (name,) = bits(optimizer.state()), options
    with pytest.raises(ascendstep.ArgumentError, match=f"saved with {name}=.*this optimizer has {name}="):
        optimizer.load(other.state())
    assert bits(optimizer.state()) == before


@pytest.mark.parametrize("threshold", [256, 0])
@pytest.mark.parametrize("first", [0, 1e-5])
def test_roots_from_a_blank_gradient_are_refreshed_early(device, first, threshold):
    def second_step(initial_refreshes):
        weight = np.zeros((6, 6), np.float32)
        optimizer = Shampoo([weight], diagonal_threshold=threshold, initial_refreshes=initial_refreshes, device=device)
        optimizer.step([np.full_like(weight, first)])
        optimizer.step(normals([(6, 6)]))
        return weight

    np.testing.assert_array_equal(second_step(0), second_step(2))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_waits_for_the_end_of_the_step(number, monkeypatch):
    expected, reference = trained([(3, 4)], 2, "cpu")
    weights, optimizer = trained([(3, 4)], 1, "cpu")
    launch, signals = Executor.launch, [None, None, number]

    def interrupted(*arguments):
        launch(*arguments)
        if signals and signals.pop(0):
            signal.raise_signal(number)

    monkeypatch.setattr(Executor, "launch", interrupted)
    previous = signal.signal(number, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            optimizer.step(normals([(3, 4)], 2))
    finally:
        assert signal.signal(number, previous) is signal.default_int_handler
    assert bits(weights + optimizer.state()) == bits(expected + reference.state())


def test_a_steady_step_makes_no_plan(monkeypatch):
    weights, grads = normals([(5, 6), (7,)]), normals([(5, 6), (7,)], 1)
    optimizer = Shampoo(weights, initial_refreshes=1, update_preconditioner_every=3, device="cpu", **EXTRAS)
    optimizer.step(grads)
    monkeypatch.delattr(Pair, "plan")
    for step in range(2, 8):
        grads[0] *= 2
        assert optimizer.step(grads, schedule_factor=1 / step).refreshed == (step % 3 == 0)


def test_a_step_does_not_wait_and_each_report_keeps_its_own_step(monkeypatch):
    device = ascendstep.get_device("sim")
    weight, *grads = (ascendstep.to_device(np.full((2, 2), value, np.float32), device) for value in (0, 1, np.nan, 3))
    optimizer = Shampoo([weight], initial_refreshes=1)
    with monkeypatch.context() as patch:
        patch.delattr(ascendstep.Stream, "synchronize")
        reports = [optimizer.step([grad], schedule_factor=factor) for factor, grad in enumerate(grads)]
    assert device.default_stream.busy
    assert pickle.loads(pickle.dumps(reports[0])) == StepReport(applied=True, grad_norm=2, refreshed=True)
    assert not reports[1]
    assert repr(reports[2]) == "StepReport(applied=True, grad_norm=6.0, refreshed=False)"
    assert optimizer.step_count == 2


def test_an_embedding_needs_memory_linear_in_its_long_side(monkeypatch):
    sizes, allocate = [], Memory.allocate
    monkeypatch.setattr(Memory, "allocate", lambda device, nbytes: sizes.append(nbytes) or allocate(device, nbytes))
    weight, grad = np.zeros((50_000, 768), np.float32), np.zeros((50_000, 768), np.float32)
    grad[[3, 49_999], [0, 767]] = 2
    optimizer = Shampoo([weight], 0.5, eps=5, device="cpu")
    optimizer.step([grad])
    assert sum(tensor.size for tensor in optimizer.state()) == weight.size + 2 * (50_000 + 768) + 10
    assert np.count_nonzero(weight) == 2
    np.testing.assert_allclose(weight[[3, 49_999], [0, 767]], -1 / 3, rtol=1e-6)
    # Workspaces included.
    assert weight.nbytes < sum(sizes) < 1.5 * weight.nbytes


def test_release_frees_the_state_and_ends_the_optimizer(device):
    weights, optimizer = trained([(3, 4)], 1, device)
    state, memory = optimizer.state(), weakref.ref(optimizer._held[0].state["left"].memory)
    optimizer.release()
    optimizer.release()
    gc.collect()
    assert memory() is None
    for use in (lambda: optimizer.step(weights), optimizer.state, lambda: optimizer.load(state), optimizer.fallbacks):
        with pytest.raises(ascendstep.Error, match="has been released"):
            use()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"learning_rate": -1}, "learning_rate is -1.0, but must be in [0, "),
        ({"learning_rate": {"a": 1}}, "learning_rate has no entry for the tag None"),
        ({"momentum": lambda tag: 1}, "momentum(None) is 1.0, but must be in [0, 1)"),
        ({"clip": 0}, "clip is 0.0"),
        ({"eps": 0}, "eps is 0.0"),
        ({"eps": "1e-4"}, "eps is '1e-4', but must be a number"),
        ({"update_preconditioner_every": 0}, "update_preconditioner_every is 0, but must be a whole number"),
        ({"block_size": 2.5}, "block_size is 2.5"),
        ({"graft": "lion"}, "graft is 'lion'"),
        ({"statistics_decay": float("nan")}, "statistics_decay is nan"),
        ({"parameters": [np.zeros(3)]}, "parameters[0] is float64, but must be float32"),
        ({"parameters": np.zeros((3, 3), "f4")}, "parameters is one tensor"),
        ({"parameters": normals([3]) * 2}, "parameters[0] and parameters[1] overlap"),
        ({"parameters": normals([9000]), "diagonal_threshold": 10**6}, "a full side of 9000, and the limit is 8192"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(ascendstep.ArgumentError, match=r"^Shampoo: ") as raised:
        Shampoo(**{"parameters": normals([(3, 4)]), "device": "cpu", **options})
    assert message in str(raised.value)


@pytest.mark.parametrize(
    ("last", "factor", "message"),
    [
        ([], 1, "gradients has 1 items, but must have 2"),
        (normals([(7, 1)]), 1, "gradients[1] has shape (7, 1), but must have shape (7,) like parameters[1]"),
        ([np.zeros(7)], 1, "gradients[1] is float64"),
        ([[0.0] * 7], 1, "gradients[1] is a list"),
        (normals([7]), float("nan"), "schedule_factor is nan"),
    ],
)
def test_a_refused_step_changes_nothing(device, last, factor, message):
    weights, optimizer = trained([(5, 6), (7,)], 1, device)
    before = bits(weights + optimizer.state())
    with pytest.raises(ascendstep.ArgumentError) as raised:
        optimizer.step(normals([(5, 6)]) + last, factor)
    assert message in str(raised.value)
    assert bits(weights + optimizer.state()) == before
