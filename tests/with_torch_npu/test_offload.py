"""State on the host. The simulator's streams are lazy, so a missing wait changes the results."""

import copy
import gc

import pytest
import torch

import ascendstep
from ascendstep.launch.counts import counting
from ascendstep.torch import SGD, AdamW, Shampoo, offload
from torch_steps import ELEMENTWISE, KINDS, assert_same

# With these loads, two weights are cut into pieces, the others share two loads, and a piece ends inside a group.
LOAD_BYTES = 8192
SHAPES = [(), (0, 3), (65, 67), (7,), (30, 40), (900,), (2, 64, 33), (600,)]


@pytest.fixture(autouse=True)
def short_loads(monkeypatch):
    monkeypatch.setattr(offload, "LOAD_BYTES", LOAD_BYTES)


def parameters(dtype=torch.bfloat16):
    torch.manual_seed(0)
    return [torch.nn.Parameter(torch.randn(shape).to(dtype).npu()) for shape in SHAPES]


def train(optimizer, steps, grad_dtype=None):
    params = [param for group in optimizer.param_groups for param in group["params"]]
    for step in steps:
        torch.manual_seed(step + 1)
        for param in params:
            grad = torch.randn(param.shape) * (torch.inf if step == 1 else 1)
            param.main_grad = grad.to(grad_dtype or param.dtype).npu()
        if step == 2:
            params[2].data[-1].fill_(3)
        optimizer.step()
    return [{name: t.detach().cpu() for name, t in {"weight": p, **optimizer.state[p]}.items()} for p in params]


def places(optimizer):
    return {tensor.device.type for state in optimizer.state.values() for tensor in state.values()}


@pytest.mark.parametrize(("kind", "options"), [*((k, KINDS[k]) for k in ELEMENTWISE), ("AdamW", {"compact": True})])
@pytest.mark.parametrize(
    ("dtype", "grad_dtype"), [(torch.float32, None), (torch.bfloat16, None), (torch.float16, torch.float32)], ids=str
)
def test_the_results_are_the_ordinary_steps(kind, options, dtype, grad_dtype):
    make = getattr(ascendstep.torch, kind)
    lr = torch.tensor(0.01).npu()
    offloaded, plain = (make(parameters(dtype), lr, **options, max_grad_norm=1, offload=on) for on in (True, False))
    assert_same(train(offloaded, range(3), grad_dtype), train(plain, range(3), grad_dtype))
    assert (places(offloaded), places(plain)) == ({"cpu"}, {"npu"})
    assert {state["step"].item() for state in offloaded.state.values()} == {2}


def test_transposed_gapped_and_shared_weights():
    ends = []
    for on in (True, False):
        torch.manual_seed(0)
        first, second, third = (torch.randn(50, 60).npu() for _ in range(3))
        params = list(map(torch.nn.Parameter, [first.t(), second[:, ::2], third, third]))
        ends.append([train(AdamW(params, max_grad_norm=1, offload=on), range(3)), second.cpu()])
    assert_same(*ends)


def test_the_card_holds_no_state_and_a_steady_step_makes_no_plan():
    optimizer = AdamW(params := parameters(), max_grad_norm=1, offload=True)
    for param in params:
        param.grad = torch.ones_like(param)
    gc.collect()
    start = torch.npu.memory_allocated()
    torch.npu.reset_peak_memory_stats()
    optimizer.step()
    with counting("cpu") as counts:
        optimizer.step()
    assert counts.plans == 0 and counts.launches > 6
    # The state would take 12 bytes an element. The card gets only the norm's few numbers.
    assert torch.npu.memory_allocated() - start <= 2048


def test_copies_are_under_way_while_the_host_computes(monkeypatch):
    events = []
    optimizer = AdamW([torch.nn.Parameter(torch.ones(3 * LOAD_BYTES // 8).npu())], offload=True)
    train(optimizer, [0])
    record, wait = torch.npu.Stream.record_event, torch.npu.Event.synchronize
    monkeypatch.setattr(torch.npu.Stream, "record_event", lambda *given: events.append("fetch") or record(*given))
    monkeypatch.setattr(torch.npu.Event, "synchronize", lambda event: events.append("compute") or wait(event))
    train(optimizer, [0])
    assert events[:-1] == ["fetch", "fetch", "compute", "fetch", "compute", "compute"]


def test_a_scaler_with_float16_weights():
    weight = torch.nn.Parameter(torch.zeros(4, dtype=torch.float16).npu())
    optimizer, scaler = SGD([weight], lr=1, offload=True), torch.npu.amp.GradScaler(init_scale=2.0**16)
    for _ in range(2):
        optimizer.zero_grad()
        scaler.scale(weight.float().sum()).backward()
        scaler.step(optimizer)
        scaler.update()
    assert (weight.tolist(), scaler.get_scale()) == ([-1] * 4, 2**15)


@pytest.mark.parametrize("first", [True, False])
def test_checkpoints_and_the_option_move_the_state_either_way(first):
    expected = train(AdamW(parameters(), max_grad_norm=1), range(4))
    params = parameters()
    saving, loading = (AdamW(params, max_grad_norm=1, offload=on) for on in (first, not first))
    train(saving, range(2))
    loading.load_state_dict(copy.deepcopy(saving.state_dict()))
    assert places(loading) == {"npu" if first else "cpu"}
    train(loading, [2])
    loading.param_groups[0]["offload"] = first
    assert_same(train(loading, [3]), expected)
    assert places(loading) == {"cpu" if first else "npu"}


def test_overlapping_weights_are_refused_before_any_changes():
    memory = torch.ones(10).npu()
    optimizer = AdamW([torch.nn.Parameter(memory[:6]), torch.nn.Parameter(memory[4:])], offload=True)
    with pytest.raises(ascendstep.ArgumentError, match=r"parameter . of group 0.* parameter . of group 0"):
        train(optimizer, [0])
    assert memory.tolist() == [1] * 10


def test_bad_options_are_refused():
    with pytest.raises(ascendstep.ArgumentError, match="offload is 'cpu'"):
        AdamW(parameters(), offload="cpu")
    with pytest.raises(ascendstep.ArgumentError, match="only an elementwise update"):
        Shampoo([{"params": parameters(), "offload": True}])
