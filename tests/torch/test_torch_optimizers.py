"""The optimizers as a training loop uses them."""

import copy
import gc
import inspect
import tracemalloc
import weakref

import pytest
import torch
from torch.optim import lr_scheduler

import ascendstep
from ascendstep.launch.counts import counting
from ascendstep.launch.grouping import MAX_ARGUMENT_BYTES
from ascendstep.torch import SGD, AdamW
from torch_steps import (
    ELEMENTWISE,
    IN_PYTORCH,
    KINDS,
    assert_close,
    assert_same,
    give_gradients,
    ours,
    parameters,
    snapshot,
    theirs,
    train,
)

each_kind = pytest.mark.parametrize("kind", KINDS)
MIXED = (torch.float32, torch.bfloat16, torch.float16)

OPTIONS = [
    ("AdamW", {}),
    ("AdamW", {"lr": 0.01, "betas": (0.8, 0.9999), "eps": 1e-3, "weight_decay": 0.3}),
    ("AdamW", {"lr": 0.01, "betas": (0.0, 0.9), "amsgrad": True, "maximize": True, "weight_decay": 0}),
    ("AdamW", {"lr": torch.tensor(0.003), "max_grad_norm": 21.5}),
    ("SGD", {}),
    ("SGD", {"lr": 0.01, "momentum": 0.9, "dampening": 0.4, "weight_decay": 0.1}),
    ("SGD", {"lr": 0.01, "momentum": 0.8, "nesterov": True, "maximize": True}),
    ("SGD", {"lr": torch.tensor(0.03), "momentum": 0.5, "weight_decay": 0.01, "max_grad_norm": 2}),
]


@pytest.mark.parametrize(("kind", "options"), OPTIONS)
def test_two_hundred_steps_follow_pytorch(device, kind, options):
    actual, expected = parameters(), parameters()
    train(getattr(ascendstep.torch, kind)(actual, **options, device=device), range(200))
    options = dict(options)
    clip = options.pop("max_grad_norm", None)
    train(getattr(torch.optim, kind)(expected, **options), range(200), clip)
    assert_close(actual, expected)


@pytest.mark.parametrize("kind", IN_PYTORCH)
def test_the_arguments_and_defaults_are_pytorchs(kind):
    found, expected = (inspect.signature(getattr(home, kind)).parameters for home in (ascendstep.torch, torch.optim))
    described = [[(p.name, p.kind, p.default) for p in arguments.values()] for arguments in (found, expected)]
    assert described[0][: len(expected)] == described[1]


@pytest.mark.parametrize("kind", [AdamW, SGD])
def test_small_updates_add_up_in_the_master(device, kind):
    params = [torch.nn.Parameter(torch.ones(3, dtype=dtype)) for dtype in (torch.float32, torch.float16)]
    optimizer = kind(params, lr=2e-5, weight_decay=0, device=device)
    for _ in range(40):
        for param in params:
            param.grad = torch.ones_like(param)
        optimizer.step()
    assert_close(params[0].detach(), torch.full((3,), 1 - 8e-4))
    assert_same(optimizer.state[params[1]]["master"], params[0].detach())
    assert params[1].tolist() == [1 - 2**-10] * 3


def test_bfloat16_tells_betas_near_one_apart(device):
    masters = []
    for beta2 in (0.999, 0.9999):
        params = parameters([torch.bfloat16], [(300,)])
        optimizer = AdamW(params, lr=0.01, betas=(0.9, beta2), device=device)
        train(optimizer, range(60))
        masters.append((params[0], optimizer.state[params[0]]["master"]))
        assert params[0].isfinite().all()
    assert not any(map(torch.equal, *masters))


@each_kind
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_a_master_goes_the_way_of_a_float32_weight(kind, dtype):
    narrow = parameters([dtype])
    wide = [torch.nn.Parameter(param.detach().float()) for param in narrow]
    mixed, plain = ours(kind, narrow), ours(kind, wide)
    for step in range(20):
        give_gradients(narrow, step)
        for a, b in zip(narrow, wide, strict=True):
            b.grad = a.grad.float()
        mixed.step(), plain.step()
    assert_same([mixed.state[param]["master"] for param in narrow], [param.detach() for param in wide])
    assert_same([param.detach() for param in narrow], [param.detach().to(dtype) for param in wide])


@each_kind
@pytest.mark.parametrize("bad", [torch.inf, torch.nan])
def test_a_skipped_step_changes_nothing(device, kind, bad):
    params, untroubled = parameters(MIXED), ours(kind, parameters(MIXED), max_grad_norm=1, device=device)
    optimizer = ours(kind, [{"params": params[:2]}, {"params": params[2:]}], max_grad_norm=1, device=device)
    for step in range(3):
        give_gradients(params, step)
        params[-1].grad[0, 0, 0, 0] = bad
        before = snapshot(optimizer)
        optimizer.step()
        assert not optimizer.grad_norm.isfinite()
        if step:
            assert_same(snapshot(optimizer), before)
        train(optimizer, [step])
    train(untroubled, range(3))
    torch.testing.assert_close(snapshot(optimizer), snapshot(untroubled))


@each_kind
@pytest.mark.parametrize("clip", [None, 0.5])
def test_grad_scaler_with_float16_gradients(device, kind, clip):
    params = parameters([torch.float16], [(5,), (3, 7)])
    reference = [torch.nn.Parameter(param.detach().float()) for param in params]
    optimizer, peer = ours(kind, params, max_grad_norm=clip, device=device), theirs(kind, reference)
    scaler = torch.amp.GradScaler("cpu", init_scale=2.0**17)
    for step in range(1, 9):
        optimizer.zero_grad()
        scaler.scale(sum(param.float().sum() for param in params) * (step % 3 + 1) / 4).backward()
        scaler.step(optimizer)
        scaler.update()
        if params[0].grad.isfinite().all():
            for param in reference:
                param.grad = torch.full_like(param, (step % 3 + 1) / 4)
            torch.nn.utils.clip_grad_norm_(reference, clip or torch.inf)
            peer.step()
    assert (scaler.get_scale(), optimizer.state[params[0]]["step"].item()) == (2.0**16, 7)
    assert_close([optimizer.state[param]["master"] for param in params], [param.detach() for param in reference])


@each_kind
def test_gradients_that_the_user_has_unscaled_are_not_unscaled_again(kind):
    actual, expected = parameters(), parameters()
    optimizer, scaler = ours(kind, actual), torch.amp.GradScaler("cpu")
    for step in range(4):
        give_gradients(actual, step, scale=scaler.scale(torch.ones(())))
        if step % 2:
            scaler.unscale_(optimizer)
        scaler.step(optimizer)
        scaler.update()
    train(optimizer, [4])
    train(theirs(kind, expected), range(5))
    assert_close(actual, expected)


def test_the_norm_is_global_and_the_gradients_are_left_alone(device):
    params = parameters(MIXED)
    optimizer = AdamW([{"params": params[:3]}, {"params": params[3:]}], max_grad_norm=1, device=device)
    assert optimizer.grad_norm is None
    give_gradients(params, 0, scale=8)
    before = [param.grad.clone() for param in params]
    optimizer.grad_scale = torch.tensor(8.0)
    optimizer.step()
    assert optimizer.grad_norm.item() == pytest.approx(torch.cat([g.double().ravel() for g in before]).norm() / 8)
    assert_same([param.grad for param in params], before)


@pytest.mark.parametrize(
    ("count", "dtypes", "groups", "clip", "expected"),
    [(120, 1, 1, None, 1), (120, 1, 1, 1, 2), (120, 2, 1, 1, 4), (120, 1, 2, 1, 4)],
)
@pytest.mark.parametrize("kind", ELEMENTWISE)
def test_launches(device, kind, count, dtypes, groups, clip, expected):
    params = parameters(MIXED[:dtypes], [(index % 9,) for index in range(1, count + 1)])
    optimizer = ours(kind, [{"params": params[i::groups]} for i in range(groups)], max_grad_norm=clip, device=device)
    with counting(device) as counts:
        train(optimizer, range(2))
    assert counts.launches == 2 * expected


@each_kind
def test_a_scheduled_step_with_moving_tensors_makes_no_plan(device, kind):
    actual, expected = parameters(), parameters()
    optimizer, peer = ours(kind, actual, max_grad_norm=3, device=device), theirs(kind, expected)
    schedulers = [lr_scheduler.OneCycleLR(each, 0.05, total_steps=7) for each in (optimizer, peer)]
    old_tensors, plans = [], []
    for step in range(6):
        give_gradients(actual, step)
        old_tensors += [(param.grad, param.data) for param in actual]
        if step == 3:
            move_weights(actual, optimizer), move_state(actual, optimizer)
        with counting(device) as counts:
            optimizer.step()
        plans.append(counts.plans)
        train(peer, [step], clip=3)
        for scheduler in schedulers:
            scheduler.step()
            scheduler.optimizer.param_groups[0]["weight_decay"] = 0.1 * step
    assert plans[0] > 0 and plans[1:] == [0] * 5
    assert_close(actual, expected)


@each_kind
def test_gradients_that_come_and_go_in_a_pattern_need_no_more_plans(kind):
    params = parameters()
    optimizer = ours(kind, [{"params": params[:2]}, {"params": params[2:]}], max_grad_norm=1)
    for _ in range(2):
        with counting("cpu") as counts:
            for first in range(4):
                give_gradients(params[first:], first)
                optimizer.step()
                optimizer.zero_grad()
    assert counts.plans == 0


@each_kind
def test_no_launch_passes_canns_limit_on_arguments(kind):
    params = parameters([torch.bfloat16], [(1, 2, 1, 2)] * 256)
    with counting("cpu") as counts:
        train(ours(kind, params, max_grad_norm=1), [0])
    assert MAX_ARGUMENT_BYTES / 2 < counts.argument_bytes <= MAX_ARGUMENT_BYTES


def test_a_step_allocates_nothing_like_the_size_of_the_parameters():
    params = parameters(MIXED, [(1 << 18,)] * 3)
    optimizer = AdamW(params, max_grad_norm=1)
    train(optimizer, [0])
    give_gradients(params, 1)
    tracemalloc.start()
    with torch.profiler.profile(profile_memory=True) as profile:
        tracemalloc.reset_peak()
        before, _ = tracemalloc.get_traced_memory()
        optimizer.step()
        _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak - before < 1 << 16
    assert max(event.cpu_memory_usage for event in profile.events()) < 1 << 10


def test_groups_that_step_in_turn_as_under_deepspeed_need_no_more_plans():
    params = parameters(shapes=[(3,)] * 12)
    optimizer = AdamW([{"params": [param]} for param in params])
    groups = optimizer.param_groups
    for step in range(2):
        with counting("cpu") as counts:
            for group in groups:
                optimizer.param_groups = [group]
                train(optimizer, [step])
    assert (counts.plans, counts.launches) == (0, 12)


def test_plans_keep_no_tensor_alive_and_free_themselves():
    live_objects = ascendstep.get_device("cpu").library.ascendstepLiveObjects
    gc.collect()
    before = live_objects()
    params = parameters(MIXED)
    optimizer = AdamW(params, max_grad_norm=1)
    give_gradients(params, 0)
    optimizer.step()
    watched = [weakref.ref(t.untyped_storage()) for t in (params[1].grad, optimizer.state[params[1]]["exp_avg"])]
    optimizer.zero_grad()
    optimizer.state.clear()
    assert [reference() for reference in watched] == [None, None]
    del optimizer
    gc.collect()
    assert live_objects() == before


@each_kind
@pytest.mark.parametrize("lr", [0.01, torch.tensor(0.01, dtype=torch.float64)])
@pytest.mark.parametrize(
    "schedule",
    [lambda o: lr_scheduler.OneCycleLR(o, 0.05, total_steps=31), lambda o: lr_scheduler.CosineAnnealingLR(o, 30)],
)
def test_groups_schedulers_and_closures(kind, lr, schedule):
    results = []
    for make in (ours, theirs):
        params = parameters()
        optimizer = make(kind, [{"params": params[:2], "weight_decay": 0}], lr=copy.deepcopy(lr))
        optimizer.add_param_group({"params": params[2:], "lr": 0.002, "maximize": True})
        scheduler = schedule(optimizer)

        def closure(optimizer=optimizer, params=params):
            optimizer.zero_grad()
            loss = sum(param.cos().mean() for param in params if param.numel())
            loss.backward()
            return loss

        losses = []
        for _ in range(30):
            losses.append(optimizer.step(closure))
            scheduler.step()
        results.append([*params, *losses])
    assert_close(*results)


@each_kind
def test_missing_gradients_and_a_group_added_later(device, kind):
    results = []
    for make, options in ((ours, {"device": device}), (theirs, {})):
        params = parameters()
        optimizer = make(kind, params[1:], **options)
        for step in range(40):
            if step == 11:
                optimizer.add_param_group({"params": params[0]})
            give_gradients(params, step)
            for index, param in enumerate(params):
                if step * 7 >> index & 1:
                    param.grad = None
            optimizer.step()
        results.append(params)
    assert_close(*results)


@each_kind
@pytest.mark.parametrize(
    "arrange",
    [
        lambda t: t.contiguous(memory_format=torch.channels_last),
        lambda t: t.transpose(0, 3),
        lambda t: t[:, :, ::2],
        lambda t: t[1:],
        lambda t: t[:, :1].contiguous(memory_format=torch.channels_last),
    ],
)
def test_any_layout_with_gradients_in_another(device, kind, arrange):
    actual, expected = ([torch.nn.Parameter(arrange(parameters()[-1].detach())), parameters()[1]] for _ in range(2))
    strides = actual[0].stride()
    train(ours(kind, actual, max_grad_norm=2, device=device), range(5))
    train(theirs(kind, expected), range(5), clip=2)
    assert_close(actual, expected)
    assert actual[0].stride() == strides


@each_kind
def test_a_tied_parameter_takes_one_step(kind):
    actual, expected = parameters(), parameters()
    with pytest.warns(UserWarning, match="duplicate parameters"):
        optimizer = ours(kind, [*actual, actual[3]], max_grad_norm=1)
    give_gradients(actual, 0)
    optimizer.step()
    train(theirs(kind, expected), [0], clip=1)
    assert_close(actual, expected)


@each_kind
def test_two_parameters_on_one_memory_each_take_a_step(kind):
    actual, expected = ([param, torch.nn.Parameter(param.data)] for param in (parameters()[3], parameters()[3]))
    train(ours(kind, actual), range(5))
    train(theirs(kind, expected), range(5))
    assert_close(actual, expected)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16])
def test_weights_that_the_user_writes_replace_their_masters(device, dtype):
    (param,) = parameters([dtype], [(100,)])
    optimizer = SGD([param], lr=1e-3, device=device)
    train(optimizer, range(3))
    expected = optimizer.state[param]["master"].clone()
    param.data[::2] = expected[::2] = 3
    param.grad = torch.zeros_like(param)
    optimizer.step()
    assert_same(optimizer.state[param]["master"], expected)
    assert_same(param.detach(), expected.to(dtype))


def move_weights(params, optimizer):
    for param in params:
        param.data = param.data.clone()


def make_channels_last(params, optimizer):
    params[-1].data = params[-1].data.contiguous(memory_format=torch.channels_last)


def transpose_in_place(params, optimizer):
    params[-1].data = params[-1].data.as_strided((2, 3, 4, 5), (1, 2, 6, 24))


def move_state(params, optimizer):
    for index, state in enumerate(optimizer.state.values()):
        for name, tensor in state.items():
            if index % 2:
                state[name] = tensor.clone()
            else:
                tensor.data = tensor.clone()


def reset_state(params, optimizer):
    del optimizer.state[params[3]]


def prune(params, optimizer):
    params[3].data = params[3].data[:2]
    state = optimizer.state[params[3]]
    state.update({name: tensor[:2] for name, tensor in state.items() if tensor.dim()})
    if type(optimizer).__name__ not in ELEMENTWISE:
        state.clear()


def reorder(params, optimizer):
    optimizer.param_groups[0]["params"].reverse()


def change_options(params, optimizer):
    optimizer.param_groups[0].update(weight_decay=0.5, maximize=True, amsgrad=False, momentum=0)


@each_kind
@pytest.mark.parametrize(
    "change",
    [move_weights, make_channels_last, transpose_in_place, move_state, reset_state, prune, reorder, change_options],
)
def test_changes_between_steps_are_noticed(kind, change):
    results = []
    for make in (ours, theirs):
        params = parameters()
        optimizer = make(kind, params)
        train(optimizer, range(3))
        change(params, optimizer)
        train(optimizer, range(3, 6))
        results.append(params)
    assert_close(*results)


def test_momentum_that_is_turned_on_later_starts_undampened():
    results = []
    for make in (ours, theirs):
        results.append(parameters())
        optimizer = make("SGD", results[-1], momentum=0)
        train(optimizer, range(2))
        optimizer.param_groups[0]["momentum"] = 0.9
        train(optimizer, range(2, 5))
    assert_close(*results)


def test_a_model_may_change_its_dtype():
    model = torch.nn.Linear(3, 3, bias=False)
    optimizer = SGD(model.parameters(), lr=0.25, momentum=1)
    torch.nn.init.zeros_(model.weight)
    for dtype in (torch.float32, torch.bfloat16, torch.float16, torch.float32):
        model.to(dtype).weight.grad = torch.ones(3, 3, dtype=dtype)
        optimizer.step()
        assert ("master" in optimizer.state[model.weight]) == (dtype != torch.float32)
    assert model.weight.unique().tolist() == [-0.25 * (1 + 2 + 3 + 4)]


def test_autograd_sees_that_a_weight_was_written():
    (param,) = parameters(shapes=[(3,)])
    loss = (param * param).sum()
    train(SGD([param]), [0])
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def sparse_gradient(param):
    param.grad = param.grad.to_sparse()


def double_weight(param):
    param.data, param.grad.data = param.data.double(), param.grad.double()


def other_gradient(param):
    param.grad.data = param.grad.half()


def shorter_gradient(param):
    param.grad.data = param.grad[:2]


def shorter_weight(param):
    param.data, param.grad.data = param.data[:2], param.grad[:2]


def repeated_elements(param):
    param.data = param.data[:1].expand(7)


@each_kind
@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (sparse_gradient, "the gradient of b is sparse, but must be dense"),
        (double_weight, "b is torch.float64, but must be float32, float16 or bfloat16"),
        (other_gradient, r"the gradient of b is torch.float16 of .*, but must be torch.bfloat16 or torch.float32"),
        (shorter_gradient, r"the gradient of b is torch.bfloat16 of shape \(2,\)"),
        (shorter_weight, r"of b has shape \(7,\), but must have shape \(2,\)"),
        (repeated_elements, "b has byte strides .* that repeat elements"),
    ],
)
def test_unusable_tensors_are_named_and_nothing_changes(device, kind, spoil, message):
    a, b = parameters(MIXED, [(5,), (7,)])
    optimizer = ours(kind, [{"params": [("a", a)]}, {"params": [("b", b)]}], device=device)
    train(optimizer, [0])
    give_gradients([a, b], 1)
    spoil(b)
    before = snapshot(optimizer)
    with pytest.raises(ascendstep.ArgumentError, match=f"^{kind}: .*{message}"):
        optimizer.step()
    assert_same(snapshot(optimizer), before)


@pytest.mark.parametrize(
    ("kind", "options", "message"),
    [
        (AdamW, {"lr": -1}, r"lr is -1.0, but must be in \[0, inf\)"),
        (AdamW, {"lr": "1e-3"}, "lr is '1e-3', but must be a number"),
        (AdamW, {"lr": torch.ones(2)}, "lr has 2 elements"),
        (AdamW, {"betas": (0.9, 1.0)}, r"betas\[1\] is 1.0, but must be in \[0, 1\)"),
        (AdamW, {"betas": (0.9,)}, "betas has 1 items"),
        (AdamW, {"eps": torch.nan}, "eps is nan"),
        (AdamW, {"differentiable": True}, "differentiable is True"),
        (SGD, {"max_grad_norm": 0}, "max_grad_norm is 0, but must be positive, or None"),
        (SGD, {"process_group": -100}, "process_group is -100, but must be None or a process group"),
        (SGD, {"momentum": -0.1}, "momentum is -0.1"),
        (SGD, {"nesterov": True}, "nesterov needs a momentum and no dampening"),
        (SGD, {"device": "gpu"}, "device is 'gpu'"),
    ],
)
def test_bad_options_are_refused(kind, options, message):
    with pytest.raises(ValueError, match=message):
        kind(parameters(), **options)


def test_one_ranks_norm_is_not_taken_for_that_of_an_fsdp1_model():
    from torch.distributed.fsdp._common_utils import _set_fsdp_flattened

    params = parameters()
    _set_fsdp_flattened(params[1])
    train(AdamW(params), [0])
    with pytest.raises(ValueError, match="an FSDP1 model has clip_grad_norm_"):
        train(AdamW(params, max_grad_norm=1), [0])


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind not in ELEMENTWISE])
def test_an_optimizer_of_matrices_refuses_fsdp1_from_the_start(kind):
    from torch.distributed.fsdp._common_utils import _set_fsdp_flattened

    params = parameters()
    _set_fsdp_flattened(params[1])
    with pytest.raises(ValueError, match=f"^{kind}: .* FSDP1's flat pieces, .* Use FSDP2"):
        ours(kind, params)


@pytest.mark.parametrize("size", [0, 1e-12, 1e14, 1e30])
def test_the_reported_norm_does_not_overflow(size):
    (param,) = parameters(shapes=[(2,)])
    param.grad = torch.tensor([3.0, 4.0]) * size
    optimizer = SGD([param], max_grad_norm=torch.inf)
    optimizer.step()
    assert optimizer.grad_norm.item() == pytest.approx(5 * size, rel=1e-6, abs=0)


def test_an_option_that_goes_bad_stops_the_step_before_any_group(device):
    params = parameters()
    optimizer = AdamW([{"params": params[:2]}, {"params": params[2:]}], device=device)
    train(optimizer, [0])
    before = snapshot(optimizer)
    optimizer.param_groups[1]["lr"] = torch.nan
    with pytest.raises(ValueError, match="lr is nan, but must be finite"):
        train(optimizer, [1])
    assert_same(snapshot(optimizer), before)
