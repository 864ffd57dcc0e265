"""Our kernels on torch's NPU tensors: behind torch_npu's calls, and behind ours."""

import runpy
import weakref
from pathlib import Path

import numpy as np
import pytest
import torch
import torch_npu
from torch.nn import functional

import ascendstep
from ascendstep import ArgumentError, aclnn, golden, ops
from ascendstep.launch.operands import as_operand

DTYPES = [torch.float32, torch.float16, torch.bfloat16]
SCALARS = (0.75, 0.875, 0.01, 0.125, 0.75, 0.875, 1e-3)


def array(tensor):
    return as_operand("tensor", tensor.detach().cpu()).array


def assert_same(tensor, expected):
    np.testing.assert_array_equal(array(tensor).astype(np.float64), expected.astype(np.float64))


def keep_all():
    return torch.full((128,), 255, dtype=torch.uint8).npu()


def adam_w_tensors(shape=(5, 9)):
    var, m, v, grad = torch.rand(4, *shape).npu()
    return var, m, v, grad


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("seed", [7, 2**63 + 11])
def test_dropout_has_the_golden_masks(dtype, seed, launches):
    torch.npu.manual_seed(seed)
    for shape in [(1000,), (3, 5, 7), (2, 3, 4, 5)]:
        x = torch.randn(shape).to("npu", dtype).requires_grad_()
        gradient = torch.randn(shape).to("npu", dtype)
        offset = torch.npu.default_generators[0].get_offset()
        y = functional.dropout(x, 0.3)
        y.backward(gradient)
        mask = golden.dropout_gen_mask_v2(shape, 0.3, seed, offset, array(x).dtype)
        assert_same(y, golden.dropout_do_mask(array(x), mask, 0.3))
        assert_same(x.grad, golden.dropout_do_mask(array(gradient), mask, 0.3))
    assert (launches("aclnnDropoutGenMaskV2"), launches("aclnnDropoutDoMask")) == (3, 6)


@pytest.mark.parametrize("parallel", [True, False])
def test_torch_npus_mask_functions(parallel):
    x = torch.randn(9, 31).npu().requires_grad_()
    mask = torch_npu._npu_dropout_gen_mask(x, x.shape, 0.25, 42, 24, parallel=parallel)
    y, _ = torch_npu.npu_dropout_do_mask(x, mask, 0.25)
    y.backward(x.detach())
    assert_same(mask, golden.dropout_gen_mask_v2((9, 31), 0.25, 42, 24))
    assert_same(y, golden.dropout_do_mask(array(x), array(mask), 0.25))
    assert_same(x.grad, array(y))


@pytest.mark.parametrize("maximize", [None, True])
def test_npu_apply_adam_w(maximize, launches):
    var, m, v, grad = adam_w_tensors()
    expected = golden.apply_adam_w(array(var), array(m), array(v), *SCALARS, array(grad), maximize=bool(maximize))
    results = torch_npu.npu_apply_adam_w(*SCALARS, grad, None, None, maximize, out=(var, m, v))
    assert results[0] is var
    for tensor, values in zip((var, m, v), expected, strict=True):
        np.testing.assert_allclose(array(tensor), values, rtol=1e-6, atol=1e-7)
    assert launches("aclnnApplyAdamW") == 1


@pytest.mark.parametrize("shape", [(), (0, 3), (7,), (2, 3, 4), (2, 3, 4, 5), (1, 2, 3, 4, 5)])
def test_tensors_are_used_where_they_are(shape):
    x = torch.randn(3, *shape).npu()[1]
    view = as_operand("x", x).in_place(ascendstep.get_device("npu"), "update")
    assert x.numel() == 0 or view.address == x.data_ptr()
    result = ops.dropout_do_mask(x, keep_all()[: 16 if x.numel() else 0], 0.5)
    assert result.device == x.device
    assert torch.equal(result.cpu(), 2 * x.cpu())


def test_strided_tensors_are_updated_and_their_gaps_are_not():
    whole = torch.rand(4, 6, 10)
    on_npu = whole.npu()
    for tensors, device in ((whole, "cpu"), (on_npu, None)):
        var, m, v, grad = tensors[:, :, ::2].transpose(1, 2)
        ops.apply_adam_w(var, m, v, *SCALARS, grad, device=device)
    torch.testing.assert_close(on_npu.cpu(), whole)


@pytest.mark.parametrize("source", ["npu", "cpu"])
def test_sgd_into_other_tensors(source):
    weight, grad, out = torch.ones(6, device=source), torch.ones(6).npu(), torch.zeros(12).npu()
    ops.multi_mp_sgd_update([weight, grad, None], [0.25], [0.0], out=[out[::2]])
    assert (weight.tolist(), out.tolist()) == ([1] * 6, [0.75, 0] * 6)


def test_workspace_and_scalars_come_from_torchs_allocator():
    var, m, v, grad = adam_w_tensors()
    ops.apply_adam_w(var, m, v, *SCALARS, grad)
    runtime = ascendstep.get_device("npu").runtime.our_operators
    live, held = runtime.ascendstepLiveObjects(), torch.npu.memory_allocated()
    requests = torch.npu.memory_stats()["allocation.all.allocated"]
    ops.apply_adam_w(var, m, v, *SCALARS, grad)
    assert torch.npu.memory_stats()["allocation.all.allocated"] > requests
    assert torch.npu.memory_allocated() == held
    assert runtime.ascendstepLiveObjects() <= live + 2  # a pinned block and its event


def test_a_call_keeps_no_tensor_alive():
    x = torch.ones(8).npu()
    storage = weakref.ref(x.untyped_storage())
    result = ops.dropout_do_mask(x, keep_all()[:16], 0.5)
    del x
    assert storage() is None
    assert result.tolist() == [2] * 8


def test_autograd_sees_a_write():
    x = torch.ones(8).npu().requires_grad_()
    loss = (x * x).sum()
    ops.dropout_do_mask(x, keep_all()[:16], 0.5, out=x)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_bind_takes_npu_tensors():
    x, out = torch.randn(2, 3, 4).npu(), torch.empty(4, 3, 2, dtype=torch.float16, device="npu")
    aclnn.bind("aclnnDropoutDoMask")(x, keep_all()[:16], 0.5, x)
    cast = aclnn.bind(
        "aclnnStatus aclnnCastGetWorkspaceSize(const aclTensor* self, aclDataType dtype, aclTensor* out, "
        "uint64_t* workspaceSize, aclOpExecutor** executor)"
    )
    cast(x.permute(2, 1, 0), "float16", out)
    assert torch.equal(out.cpu(), x.cpu().permute(2, 1, 0).half())


def test_our_own_tensors_share_torchs_stream():
    ours = ascendstep.to_device(np.zeros(8, np.float32), "npu")
    with torch.npu.stream(torch.npu.Stream()):
        mask = keep_all()[:16]
        ops.dropout_do_mask(torch.ones(8).npu().clone(), mask, 0.5, out=ours)
        ops.dropout_do_mask(ours, mask, 0.5, out=ours)
        assert ours.numpy().tolist() == [4] * 8


def test_writes_are_in_stream_order():
    stream = ascendstep.get_device("npu").default_stream
    value, seen = stream.empty(1), [stream.empty(1) for _ in range(50)]
    for index, copy in enumerate(seen):
        stream.write(value, [index])
        stream.copy(copy, value)
    assert [copy.numpy().item() for copy in seen] == list(range(50))


def test_the_second_card():
    x = torch.ones(8, device="npu:1")
    result = ops.dropout_do_mask(x, keep_all()[:16].cpu().to("npu:1"), 0.5, device="npu")
    assert (result.device, result.tolist(), torch.npu.current_device()) == (x.device, [2] * 8, 0)
    assert (torch.ones(2).npu().clone().tolist(), torch.ones(2).npu().device.index) == ([1, 1], 0)


def freed(tensor):
    tensor = tensor.clone()
    tensor.untyped_storage().resize_(0)
    return tensor


def private(tensor):
    torch.npu.config.allow_internal_format = True
    try:
        return torch_npu.empty_with_format(tensor.shape, dtype=tensor.dtype, device="npu", acl_format=29)
    finally:
        torch.npu.config.allow_internal_format = False


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda grad: {"grad": grad[1:]}, "grad has shape"),
        (lambda grad: {"grad": grad.half()}, "grad"),
        (lambda grad: {"grad": grad.cpu().to("npu:1")}, "grad is on npu:1"),
        (lambda grad: {"grad": freed(grad)}, "storage has been freed"),
        (lambda grad: {"grad": private(grad)}, "private format"),
        (lambda grad: {"grad": grad, "device": "cpu"}, "var is on npu:0, but must be on cpu"),
        (lambda grad: {"grad": grad, "stream": ascendstep.Stream("npu")}, "torch's current stream"),
    ],
)
def test_a_bad_argument_raises_at_the_call_and_spoils_nothing(spoil, message):
    var, m, v, grad = adam_w_tensors()
    expected = golden.apply_adam_w(array(var), array(m), array(v), *SCALARS, array(grad))[0]
    with pytest.raises(ArgumentError, match=message):
        ops.apply_adam_w(var, m, v, *SCALARS, **spoil(grad))
    ops.apply_adam_w(var, m, v, *SCALARS, grad)
    np.testing.assert_allclose(array(var), expected, rtol=1e-6, atol=1e-7)


def test_a_bad_argument_to_torch_npus_calls_raises_at_the_call():
    with pytest.raises(RuntimeError, match="aclnnDropoutDoMask"):
        torch.ops.npu.npu_dropout_backward(torch.ones(1000).npu(), keep_all()[:16], 0.5)
    var, m, v, grad = adam_w_tensors()
    with pytest.raises(ArgumentError, match="max_grad_norm"):
        torch_npu.npu_apply_adam_w(*SCALARS, grad, None, True, False, out=(var, m, v))
    assert set(functional.dropout(torch.ones(100).npu(), 0.5).tolist()) == {0, 2}


def test_our_calls_stay_in_order_with_torchs(capsys):
    """test_run.py does the same with the other two settings of TASK_QUEUE_ENABLE."""
    runpy.run_path(str(Path(__file__).parent / "programs/interleaved.py"))
    torch.npu.synchronize()
    assert capsys.readouterr().out.split() == ["refused", "0"] * 3
