"""AdamW with compact state, beside AdamW with float32 state."""

import copy
import io

import pytest
import torch

import ascendstep
from ascendstep.launch.counts import counting
from ascendstep.torch import AdamW
from torch_steps import assert_same, give_gradients, parameters, snapshot, train

MIXED = (torch.bfloat16, torch.float32, torch.float16)
# The last is too small for compact state.
SHAPES = [(65, 64), (4099,), (3, 40, 40), (5, 67)]
LENGTH = 4096

SPREAD = 10 ** -(4 * torch.rand(LENGTH, generator=torch.Generator().manual_seed(0)))
EVERY_OTHER = torch.arange(LENGTH) % 2
# Each gives the factors of a step's gradients.
HARD_GRADIENTS = {
    "span": lambda step: SPREAD,
    "span_and_sparse": lambda step: SPREAD * (torch.rand(LENGTH) < 0.1),
    "half_vanish": lambda step: SPREAD * (1 - EVERY_OTHER * (100 <= step < 1100)),
    "all_vanish": lambda step: SPREAD * (not 100 <= step < 1100),
    "half_fall": lambda step: SPREAD * (1 - 0.99 * EVERY_OTHER * (step >= 100)),
    "half_are_always_zero": lambda step: EVERY_OTHER,
    "tiny": lambda step: SPREAD * 1e-12,
    "huge": lambda step: SPREAD * 1e12,
}


def trained(kind=AdamW, steps=5, **options):
    optimizer = kind(parameters(MIXED, SHAPES), **options)
    train(optimizer, range(steps))
    return optimizer


def params_of(optimizer):
    return optimizer.param_groups[0]["params"]


def resumed(optimizer, **options):
    """The weights arrive after the state, which must make no difference."""
    file = io.BytesIO()
    torch.save(optimizer.state_dict(), file)
    other = AdamW(parameters(MIXED, SHAPES), **options)
    other.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    for param, source in zip(params_of(other), params_of(optimizer), strict=True):
        param.data.copy_(source)
    return other


def has_compact_state(optimizer):
    return ["ratio" in optimizer.state[param] for param in params_of(optimizer)]


def assert_moves_alike(optimizer, reference):
    """Without the moments, or the part of the master that a weight lacks, the two would be far further apart."""
    starts = [param.detach().float().clone() for param in params_of(reference)]
    for each in (optimizer, reference):
        train(each, range(10, 13))
    for start, actual, expected in zip(starts, params_of(optimizer), params_of(reference), strict=True):
        assert (actual.float() - expected.float()).norm() < 0.15 * (expected.float() - start).norm()


@pytest.mark.parametrize("beta2", [0.999, 0.95])
def test_hard_gradients_give_adam_w_s_steps(beta2):
    torch.manual_seed(0)
    weights = torch.zeros(2, len(HARD_GRADIENTS), LENGTH)
    optimizers = [
        AdamW(list(rows), lr=1, betas=(0.9, beta2), compact=c) for rows, c in zip(weights, (True, False), strict=True)
    ]
    largest, path, net = (torch.zeros_like(weights) for _ in range(3))
    for step in range(1300):
        noise = torch.randn(LENGTH) + 0.2
        for index, factors in enumerate(HARD_GRADIENTS.values()):
            params_of(optimizers[0])[index].grad = params_of(optimizers[1])[index].grad = noise * factors(step)
        for optimizer in optimizers:
            optimizer.step()
        torch.maximum(largest, weights.abs(), out=largest)
        path += weights.abs()
        net += weights
        weights.zero_()
    for index, name in enumerate(HARD_GRADIENTS):
        assert largest[0, index].max() < 2 * largest[1, index].max(), name
        # Each element counts with its own error, so that errors cannot cancel.
        for ours, exact in (path[:, index], net[:, index]):
            assert (ours - exact).norm() < 0.1 * exact.norm(), name


@pytest.mark.parametrize("direction", [1, -1])
@pytest.mark.parametrize(("dtype", "lr"), [(torch.bfloat16, 1e-5), (torch.float16, 2e-6)], ids=str)
def test_updates_far_below_a_weight_s_last_place_add_up(dtype, lr, direction):
    param = torch.ones(LENGTH, dtype=dtype)
    param.grad = torch.full_like(param, -direction)
    optimizer = AdamW([param], lr=lr, weight_decay=0, compact=True)
    for _ in range(1000):
        optimizer.step()
    optimizer.param_groups[0].update(compact=False, lr=0)
    optimizer.step()
    moved = optimizer.state[param]["master"] - 1
    torch.testing.assert_close(moved, torch.full_like(moved, direction * 1000 * lr), rtol=0.02, atol=0)
    assert_same(param, optimizer.state[param]["master"].to(dtype))


@pytest.mark.parametrize("value", [0.0, -0.0, 1.0, -1.99, 1e-7, torch.inf])
def test_weights_that_the_user_overwrites_are_kept(device, value):
    optimizer = trained(compact=True, device=device, steps=2)
    optimizer.param_groups[0]["lr"] = 0
    for param in params_of(optimizer):
        param.data.fill_(value)
    train(optimizer, range(2))
    assert_same(params_of(optimizer), [torch.full_like(param, value) for param in params_of(optimizer)])


def test_a_gradient_that_is_not_finite_spoils_only_its_own_weight(device):
    param = torch.ones(LENGTH, dtype=torch.bfloat16)
    param.grad = torch.ones_like(param)
    param.grad[:3] = torch.tensor([torch.nan, torch.inf, 1e30])
    optimizer = AdamW([param], lr=0.125, weight_decay=0, compact=True, device=device)
    for _ in range(2):
        optimizer.step()
    assert param[:2].isnan().all()
    assert param[2:].tolist() == [1] + [0.75] * (LENGTH - 3)


@pytest.mark.parametrize(("dtype", "most"), [(torch.bfloat16, 3.25), (torch.float16, 3.25), (torch.float32, 2.25)])
def test_bytes_of_state(dtype, most):
    optimizer = AdamW(parameters([dtype], SHAPES[:-1]), compact=True)
    train(optimizer, range(1))
    for param, state in optimizer.state.items():
        assert sum(tensor.untyped_storage().nbytes() for tensor in state.values()) <= most * param.numel()


def test_it_follows_float32_state_with_every_control(device):
    options = {"lr": 0.02, "weight_decay": 0.3, "maximize": True, "max_grad_norm": 1e-6, "device": device}
    assert_moves_alike(trained(steps=0, compact=True, **options), trained(steps=0, **options))


def test_a_skipped_step_changes_nothing():
    optimizer = trained(compact=True, max_grad_norm=1.0)
    before = snapshot(optimizer)
    give_gradients(params_of(optimizer), 0, scale=torch.inf)
    optimizer.step()
    assert_same(snapshot(optimizer), before)


def test_a_steady_step_makes_no_plan():
    optimizer = trained(compact=True)
    optimizer.param_groups[0].update(lr=0.1, betas=(0.8, 0.9))
    with counting("cpu") as counts:
        train(optimizer, range(2))
    assert counts.plans == 0


def test_a_group_has_its_own_choice():
    first, second = parameters(shapes=[(LENGTH,)] * 2)
    optimizer = AdamW([{"params": [first]}, {"params": [second], "compact": True}])
    train(optimizer, range(1))
    optimizer.load_state_dict(copy.deepcopy(optimizer.state_dict()))
    train(optimizer, range(1))
    assert ["ratio" in optimizer.state[param] for param in (first, second)] == [False, True]


def test_a_run_resumes_bit_for_bit():
    first = trained(compact=True)
    second = resumed(first, compact=True)
    for optimizer in (first, second):
        train(optimizer, range(5, 9))
    assert_same(snapshot(second), snapshot(first))


@pytest.mark.parametrize(("saved", "loading"), [(False, True), (True, False)])
def test_either_kind_of_state_loads_into_the_other(saved, loading):
    first = trained(compact=saved, lr=3e-3)
    second = resumed(first, compact=loading)
    assert has_compact_state(second) == [loading] * 3 + [False]
    assert_moves_alike(second, first)
    assert list(map(sorted, snapshot(second))) == list(map(sorted, snapshot(trained(compact=loading))))


def test_pytorch_s_state_loads():
    first = trained(torch.optim.AdamW, lr=3e-3, eps=1e-4)
    second = resumed(first, compact=True)
    assert has_compact_state(second) == [True] * 3 + [False]
    assert_moves_alike(second, resumed(first))


def test_the_option_can_change_in_mid_run():
    changing, reference = (AdamW(parameters(MIXED[:1], [(3,), (LENGTH,)]), lr=0.02) for _ in range(2))
    for compact in (False, True, False):
        changing.param_groups[0]["compact"] = compact
        assert_moves_alike(changing, reference)
        assert has_compact_state(changing) == [False, compact]


def test_a_parameter_that_becomes_channels_last_goes_on_in_float32():
    changing, reference = (AdamW(parameters(shapes=[(16, 32, 3, 3)]), compact=True) for _ in range(2))
    assert_moves_alike(changing, reference)
    (param,) = params_of(changing)
    param.data = param.data.to(memory_format=torch.channels_last)
    assert_moves_alike(changing, reference)
    assert has_compact_state(changing) == [False]


@pytest.mark.parametrize("compact", [False, True])
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda state: state.pop("root_low"), "lacks root_low"),
        (
            lambda state: state.update(ratio_unit=torch.zeros(3)),
            r"ratio_unit of parameter 2 of group 0 has shape \(3,\)",
        ),
    ],
)
def test_a_damaged_checkpoint_is_refused_whole(compact, spoil, message):
    saved, optimizer = trained(compact=True, steps=1).state_dict(), trained(compact=compact)
    spoil(saved["state"][2])
    before = snapshot(optimizer)
    with pytest.raises(ascendstep.ArgumentError, match=message):
        optimizer.load_state_dict(saved)
    assert_same(snapshot(optimizer), before)


def test_a_full_state_dict_with_float32_moments_is_refused():
    """PyTorch merges it with the optimizer's own state, whose moments would then pass for the saved ones."""
    from torch.distributed.checkpoint.state_dict import StateDictOptions, get_state_dict, set_optimizer_state_dict

    model, options = torch.nn.Linear(64, 64), StateDictOptions(full_state_dict=True)
    plain, compact, loading = (AdamW(model.parameters(), compact=on) for on in (False, True, True))
    for optimizer in (plain, compact):
        train(optimizer, range(2))
    set_optimizer_state_dict(model, loading, get_state_dict(model, compact, options=options)[1], options=options)
    assert_same(snapshot(loading), snapshot(compact))
    with pytest.raises(ascendstep.ArgumentError, match="both compact and float32 moments"):
        set_optimizer_state_dict(model, loading, get_state_dict(model, plain, options=options)[1], options=options)


@pytest.mark.parametrize(
    ("options", "message"),
    [({"compact": True, "amsgrad": True}, "no room for its maximum"), ({"compact": "no"}, "must be True or False")],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(ascendstep.ArgumentError, match=message):
        AdamW(parameters(), **options)
