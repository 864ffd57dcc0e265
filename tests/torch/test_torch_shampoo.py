"""`ascendstep.torch.Shampoo` against `optim.Shampoo`, and what PyTorch's users do with an optimizer."""

import copy
import io
import signal

import pytest
import torch

import ascendstep
from ascendstep import optim
from ascendstep.launch.pair import Executor, Pair
from ascendstep.torch import Shampoo

SHAPES = [(5, 6), (7,), (), (4, 2, 2, 3), (0, 3)]
EXTRAS = {"block_size": 4, "graft": "adam", "statistics_decay": 0.9, "weight_decay": 0.1, "momentum": 0.5}


def normals(seed, dtype=torch.float32):
    generator = torch.Generator().manual_seed(seed)
    return [torch.randn(shape, generator=generator).to(dtype) for shape in SHAPES]


def parameters(dtype=torch.float32):
    return [torch.nn.Parameter(weight) for weight in normals(0, dtype)]


def train(params, optimizer, steps):
    for step in steps:
        for param, grad in zip(params, normals(step, params[0].dtype), strict=True):
            param.grad = grad
        if step == 2:
            params[1].grad = None
        optimizer.step()
    return params


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
@pytest.mark.parametrize("options", [{}, EXTRAS], ids=["plain", "extras"])
def test_it_takes_the_steps_of_optim_shampoo(device, options, dtype):
    options = {**options, "initial_refreshes": 1, "update_preconditioner_every": 3, "device": device}
    params, weights = parameters(dtype), normals(0, dtype)
    train(params, Shampoo(params, lr=0.1, **options), range(1, 5))
    plain = optim.Shampoo(weights, 0.1, **options)
    for step in range(1, 5):
        plain.step([None if (step, i) == (2, 1) else grad for i, grad in enumerate(normals(step, dtype))])
    assert_same([param.detach() for param in params], weights)


def test_groups_have_their_own_options_and_share_one_norm():
    params, apart = parameters(), parameters()
    optimizer = Shampoo(params[:2], lr=0.1, eps=1, max_grad_norm=1.5)
    optimizer.add_param_group({"params": params[2:], "lr": torch.tensor(0.25), "block_size": 3, "maximize": True})
    train(params, optimizer, [1])

    for param, grad, sign in zip(apart, normals(1), [1, 1, -1, -1, -1], strict=True):
        param.grad = sign * grad
    norm = torch.nn.utils.clip_grad_norm_(apart, 1.5)
    Shampoo(apart[:2], lr=0.1, eps=1).step()
    Shampoo(apart[2:], lr=0.25, eps=1, block_size=3).step()
    torch.testing.assert_close(params, apart)
    assert optimizer.last_step.grad_norm == pytest.approx(norm.item()) == optimizer.grad_norm.item()


def test_a_closure_and_a_scheduler_fit_a_linear_map():
    torch.manual_seed(0)
    model, inputs, wanted = torch.nn.Linear(6, 3), torch.randn(32, 6), torch.randn(6, 3)
    optimizer = Shampoo(model.parameters(), lr=1.0)
    scheduler = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 60)

    def closure():
        optimizer.zero_grad()
        loss = (model(inputs) - inputs @ wanted).square().mean()
        loss.backward()
        return loss

    losses = []
    for _ in range(61):
        losses.append(optimizer.step(closure).item())
        scheduler.step()
    assert losses[-1] < 1e-4 * losses[0]
    assert losses[-1] == closure().item()


def test_channels_last_and_weights_that_are_loaded_or_moved():
    params, plain = parameters(torch.bfloat16), parameters(torch.bfloat16)
    optimizer, reference = Shampoo(params, lr=0.1), Shampoo(plain, lr=0.1)
    train(params, optimizer, [1])
    train(plain, reference, [1])
    params[3].data = params[3].data.contiguous(memory_format=torch.channels_last)
    params[1].data = params[1].data.clone()
    for weights in (params, plain):
        weights[0].data.fill_(100)
    assert_same(train(params, optimizer, [2, 3]), train(plain, reference, [2, 3]))
    assert params[0].min() > 99


@pytest.mark.parametrize("unscale_first", [False, True])
def test_grad_scaler_unscales_and_skips(unscale_first):
    dtype = torch.float32 if unscale_first else torch.float16
    params, plain = parameters(dtype), parameters(dtype)
    optimizer, scaler = Shampoo(params, lr=0.1, max_grad_norm=2), torch.amp.GradScaler("cpu", init_scale=64)
    for step, spoiler in [(1, 1), (5, torch.inf), (3, 1)]:
        optimizer.zero_grad()
        loss = sum((param.float() * grad).sum() for param, grad in zip(params, normals(step, dtype), strict=True))
        scaler.scale(loss * spoiler).backward()
        if unscale_first:
            scaler.unscale_(optimizer)
        scaler.step(optimizer)
        scaler.update()
        assert optimizer.last_step.applied == (spoiler == 1)
    assert_same(params, train(plain, Shampoo(plain, lr=0.1, max_grad_norm=2), [1, 3]))
    assert scaler.get_scale() == 32


def test_a_nan_skips_the_step_without_a_scaler(device):
    params = parameters()
    optimizer = Shampoo(params, device=device, **EXTRAS)
    before = copy.deepcopy([train(params, optimizer, [1]), optimizer.state_dict()["state"]])
    params[3].grad[0] = torch.nan
    optimizer.step()
    assert not optimizer.last_step
    assert_same([params, optimizer.state_dict()["state"]], before)


@pytest.mark.parametrize("saved_at", [1, 2, 3, 4])
def test_state_dict_resumes_bit_for_bit(saved_at):
    params = parameters(torch.bfloat16)
    optimizer = Shampoo(params, lr=0.1, initial_refreshes=0, update_preconditioner_every=3, **EXTRAS)
    train(params, optimizer, range(1, saved_at))
    file = io.BytesIO()
    torch.save([params, optimizer.state_dict()], file)
    train(params, optimizer, range(saved_at, 6))

    resumed, state = torch.load(io.BytesIO(file.getvalue()), weights_only=True)
    other = Shampoo(resumed)
    other.load_state_dict(state)
    assert_same(train(resumed, other, range(saved_at, 6)), params)
    assert_same(other.state_dict()["state"], optimizer.state_dict()["state"])


def test_a_deep_copy_goes_its_own_way():
    params = parameters()
    optimizer = Shampoo(params, lr=0.1)
    twins, twin = copy.deepcopy((train(params, optimizer, [1]), optimizer))
    assert_same(train(twins, twin, [2, 3]), train(params, optimizer, [2, 3]))


def test_other_state_and_changed_blocks_are_refused_with_nothing_changed():
    params, others = parameters(), parameters()[::-1]
    optimizer, other = Shampoo(params, momentum=0.5), Shampoo(others)
    train(others[::-1], other, [1])
    before = copy.deepcopy([train(params, optimizer, [1]), optimizer.state_dict()["state"]])
    with pytest.raises(ascendstep.ArgumentError, match="smoothed of parameter 0 of group 0 has shape"):
        optimizer.load_state_dict(other.state_dict())
    with pytest.raises(ascendstep.ArgumentError, match="another optimizer's"):
        optimizer.load_state_dict(torch.optim.SGD(params).state_dict())
    optimizer.param_groups[0]["block_size"] = 2
    with pytest.raises(ascendstep.ArgumentError, match="but must have shape"):
        optimizer.step()
    assert_same([params, optimizer.state_dict()["state"]], before)


def test_a_scheduled_step_makes_no_plan_and_reads_no_tensor(monkeypatch):
    params = parameters()
    optimizer = Shampoo(params, max_grad_norm=1, initial_refreshes=1, update_preconditioner_every=3, **EXTRAS)
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.1, total_steps=10)
    train(params, optimizer, [1])
    for step in range(2, 8):
        scheduler.step()
        optimizer.param_groups[0].update(weight_decay=1 / step, graft_beta2=1 / step, statistics_decay=1 / step)
        params[0].grad *= 2
        with monkeypatch.context() as patch:
            patch.delattr(Pair, "plan")
            for method in ("item", "tolist", "__float__", "__bool__"):
                patch.setattr(torch.Tensor, method, None)
            optimizer.step()
        assert optimizer.last_step.refreshed == (step % 3 == 0)


def test_ctrl_c_waits_for_the_end_of_the_step(monkeypatch):
    params, plain = parameters(), parameters()
    optimizer, launch = Shampoo(params), Executor.launch
    train(plain, Shampoo(plain), [1])

    def interrupted(*arguments):
        monkeypatch.undo()
        launch(*arguments)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(Executor, "launch", interrupted)
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            train(params, optimizer, [1])
    finally:
        signal.signal(signal.SIGINT, previous)
    assert_same(params, plain)


@pytest.mark.parametrize("saved", ["never", "before the change", "after the change"])
@pytest.mark.parametrize(
    ("option", "old", "new"),
    [
        ("graft", "sgd", "adam"),
        ("statistics_decay", 1, 0.999),
        ("statistics_decay", 0.5, 0.999),
        ("statistics_decay", 0.9, 1),
    ],
)
def test_a_changed_option_keeps_the_size_of_the_step(option, old, new, saved):
    torch.manual_seed(0)
    param = torch.zeros(16, 16)
    optimizer = Shampoo([param], lr=0.01, initial_refreshes=1, update_preconditioner_every=20, **{option: old})

    def step():
        param.zero_().grad = torch.randn(16, 16)
        optimizer.step()
        return param.norm().item()

    last = [step() for _ in range(39)][-1]
    if saved == "before the change":
        optimizer.load_state_dict(optimizer.state_dict())
    optimizer.param_groups[0][option] = new
    if saved == "after the change":
        optimizer.load_state_dict(optimizer.state_dict())
    assert 0.5 < step() / last < 1.5


def test_defaults_follow_each_groups_own_options():
    options = [
        {},
        {"lr": 0.3},
        {"graft": "adam"},
        {"statistics_decay": 0.9, "block_size": 512},
        {"graft": "sgd", "eps": 1},
    ]
    optimizer = Shampoo([{"params": [param], **own} for param, own in zip(parameters(), options, strict=True)])
    assert [(group["lr"], group["eps"], group["diagonal_threshold"]) for group in optimizer.param_groups] == [
        (0.1, 1e-4, 256),
        (0.3, 1e-4, 256),
        (1e-3, 1e-12, 256),
        (1e-3, 1e-4, 512),
        (1e-3, 1, 256),
    ]


@pytest.mark.parametrize("scheduled", [False, True])
@pytest.mark.parametrize("change", [{"graft": "adam"}, {"graft": "sgd"}, {"statistics_decay": 0.9}])
def test_plain_shampoos_default_rate_does_not_carry_over(change, scheduled):
    params = parameters()
    optimizer = Shampoo(params)
    if scheduled:
        torch.optim.lr_scheduler.LinearLR(optimizer)
    before = copy.deepcopy(train(params, optimizer, [1]))
    optimizer.param_groups[0].update(change)
    with pytest.raises(ascendstep.ArgumentError, match="Give the group its own lr"):
        optimizer.step()
    assert_same(params, before)
    optimizer.param_groups[0].update(lr=1e-3, initial_lr=1e-3)
    optimizer.step()
    assert optimizer.last_step.applied


def test_grafting_preconditions_gradients_as_small_as_real_ones():
    param = torch.zeros(2, 2)
    param.grad = torch.diag(torch.tensor([1e-3, 1e-4]))
    Shampoo([param], graft="adam").step()
    torch.testing.assert_close(param, -1e-3 * torch.eye(2), rtol=1e-3, atol=0)


def test_fallbacks_count_parameters_across_groups():
    params = parameters()
    optimizer = Shampoo([{"params": params[:1]}, {"params": params[1:]}])
    train(params, optimizer, [1])
    optimizer.state[params[3]]["left"].fill_(torch.nan)
    train(params, optimizer, [3])
    assert [fallback for fallback in optimizer.fallbacks() if not fallback.ridge] == [
        optim.Fallback(3, "left", 0, None)
    ]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"momentum": 1}, "momentum is 1"),
        ({"graft": True}, "graft is True"),
        ({"share_roots": True}, "share_roots is True"),
    ],
)
def test_a_bad_option_is_refused(options, message):
    with pytest.raises(ascendstep.ArgumentError, match=f"^Shampoo: {message}"):
        Shampoo(parameters(), **options)
