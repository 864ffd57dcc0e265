"""torch's own operators on the simulated `npu`, which run on the CPU."""

import copy
import os

import cffi
import pytest
import torch
import torch_npu
from torch import nn

from ascendstep import ArgumentError, paths
from ascendstep.torch_npu import placements, register

MODELS = {
    "convolution": lambda: nn.Sequential(nn.Conv1d(3, 4, 2), nn.BatchNorm1d(4), nn.ReLU(True), nn.MaxPool1d(2)),
    "image": lambda: nn.Sequential(nn.Unflatten(2, (2, 4)), nn.Conv2d(3, 4, 2), nn.Upsample(scale_factor=2)),
    "norms": lambda: nn.Sequential(nn.RMSNorm(8), nn.SiLU(), nn.GroupNorm(1, 3), nn.GELU()),
    "lstm": lambda: nn.LSTM(8, 5, 2),
    "gru": lambda: nn.GRU(8, 5, bidirectional=True),
    "gru without bias": lambda: nn.GRU(8, 5, bias=False),
}


@pytest.mark.parametrize("name", MODELS)
def test_modules_match_the_cpu(name):
    def outcome(model, x):
        y = model(x)
        y = y[0] if isinstance(y, tuple) else y
        y.sin().sum().backward()
        return [y, *(parameter.grad for parameter in model.parameters()), *model.buffers()]

    model, x = MODELS[name](), torch.randn(2, 3, 8)
    on_npu = outcome(copy.deepcopy(model).npu(), x.npu())
    assert all(tensor.is_npu for tensor in on_npu)
    torch.testing.assert_close([tensor.cpu() for tensor in on_npu], outcome(model, x))


def test_writes_through_views_land():
    def edit(x):
        x[:, 1].mul_(2)
        x[x > 9] = 0
        torch.add(x[0], 1, out=x[2])
        return x.t().to(torch.bfloat16)

    x = torch.arange(12.0).reshape(3, 4)
    assert torch.equal(edit(x.npu()).cpu(), edit(x))


def test_conjugates_copy():
    x = torch.randn(3, 4, dtype=torch.complex64)
    assert torch.equal(x.npu().t().conj().clone().cpu(), x.t().conj())


def test_random_numbers_come_from_the_npus_generator():
    on_cpu = torch.get_rng_state()
    torch.npu.manual_seed(3)
    first, second = torch.rand(2, device="npu"), torch.rand(2, device="npu")
    torch.npu.manual_seed(3)
    assert torch.equal(torch.rand(2, device="npu"), first)
    assert not torch.equal(first, second)
    assert torch.equal(torch.get_rng_state(), on_cpu)


def test_mixing_devices_fails_as_on_an_npu():
    with pytest.raises(RuntimeError, match="same device"):
        torch.ones(2).npu() + torch.ones(2)
    assert (torch.ones(2).npu() + torch.tensor(1.0)).tolist() == [2, 2]


def test_calls_are_counted():
    before = placements()["cpu"].get("aten::cos", 0)
    torch.ones(2).npu().cos()
    assert placements()["cpu"]["aten::cos"] == before + 1


def test_a_private_format_leaves_the_tensor_plain():
    x = torch.randn(16, 16)
    cast = torch_npu.npu_format_cast(x.npu(), 29)
    assert torch_npu.get_npu_format(cast) == 2
    assert torch.equal(cast.cpu(), x)


def test_a_missing_operator_points_to_register_which_adds_it():
    x = torch.randn(5)
    on_npu = x.npu().requires_grad_()
    with pytest.raises(NotImplementedError, match=r'register\("npu::npu_mish", function\)'):
        torch_npu.npu_mish(on_npu)
    register("npu::npu_mish", nn.functional.mish)
    y = torch_npu.npu_mish(on_npu)
    assert torch.equal(y.cpu(), nn.functional.mish(x))
    register("npu::npu_mish_backward", torch.ops.aten.mish_backward)
    y.sum().backward()
    assert torch.equal(on_npu.grad.cpu(), torch.ops.aten.mish_backward(torch.ones(5), x))
    assert placements()["definition"]["npu::npu_mish"] == 1


@pytest.mark.parametrize(("name", "message"), [("npu_mish", "must be a name"), ("npu::npu_none", "no operator")])
def test_register_refuses_an_unknown_operator(name, message):
    with pytest.raises(ArgumentError, match=message):
        register(name, abs)


def test_labels_and_indices_may_be_int32():
    def outcome(x, labels):
        x.requires_grad_()
        loss = nn.functional.cross_entropy(x, labels) + nn.functional.cross_entropy(x[..., None], labels[:, None])
        loss = loss + (x.gather(1, labels[:, None]) * nn.functional.one_hot(labels, 4)).sum()
        loss.backward()
        return loss.cpu(), x.grad.cpu()

    x, labels = torch.randn(3, 4), torch.tensor([3, 0, 1])
    torch.testing.assert_close(outcome(x.npu(), labels.int().npu()), outcome(x, labels))


def test_index_fill_takes_int32_and_masks_may_be_uint8():
    x, mask = torch.tensor([1.0, 2, 3]).npu(), torch.tensor([1, 0, 1], dtype=torch.uint8).npu()
    assert x.index_fill(0, mask.int(), 9).tolist() == [9, 9, 3]
    assert x.masked_select(mask).tolist() == [1, 3]
    assert x.clone().masked_scatter_(mask, -x).tolist() == [-1, 2, -2]


def test_histc_counts_integers():
    counts = torch.histc(torch.tensor([0, 3, 3, 1], dtype=torch.int32).npu(), 4, 0, 3)
    assert (counts.tolist(), counts.dtype) == ([1, 1, 0, 2], torch.int32)


@pytest.mark.skipif(
    "aten::mm.dtype" not in torch._C._dispatch_get_registrations_for_dispatch_key("PrivateUse1"),
    reason="this torch_npu has no out_dtype",
)
def test_products_take_an_out_dtype():
    a, b = torch.randn(2, 4, 4).bfloat16()
    assert torch.equal(torch.mm(a.npu(), b.npu(), out_dtype=torch.float32).cpu(), a.float() @ b.float())


def test_a_dtype_that_the_cpu_lacks_is_blamed_on_the_simulator():
    with pytest.raises(RuntimeError, match=r"the simulator runs aten::avg_pool3d\S* on the CPU.*register"):
        nn.functional.avg_pool3d(torch.ones(1, 1, 2, 2, 2).half().npu(), 2)
    with pytest.raises(RuntimeError, match=r"the simulator runs aten::mm on the CPU.*same dtype"):
        torch.mm(torch.ones(2, 2).npu(), torch.ones(2, 2).half().npu())


def test_compile_runs_eagerly_and_says_so_once(capsys):
    model, x = nn.Linear(3, 2).npu(), torch.randn(3).npu()
    compiled = torch.compile(model, mode="max-autotune")
    model.register_forward_hook(lambda module, inputs, y: -y)
    assert torch.equal(compiled(x), model(x))
    assert list(compiled.state_dict()) == ["_orig_mod.weight", "_orig_mod.bias"]
    assert torch.equal(torch.compile(dynamic=True)(lambda x: x.cos())(x), x.cos())
    assert capsys.readouterr().err.count("torch.compile runs eagerly") == 1


def test_an_unmodelled_entry_point_is_named():
    ffi = cffi.FFI()
    ffi.cdef("int aclmdlInitDump(void); const char* aclGetRecentErrMsg(void);")
    runtime = ffi.dlopen(str(paths.TOOLKIT / "lib64/libascendcl.so"), os.RTLD_NOW | os.RTLD_NOLOAD)
    assert runtime.aclmdlInitDump() != 0
    assert ffi.string(runtime.aclGetRecentErrMsg()).startswith(b"aclmdlInitDump: the ascendstep simulator does not")
