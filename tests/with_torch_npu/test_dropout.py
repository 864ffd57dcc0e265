"""`ascendstep.torch.Dropout` on torch_npu's tensors."""

import numpy as np
import pytest
import torch
import torch_npu

import ascendstep
from ascendstep.runtime.torch_stream import view_of
from ascendstep.torch import dropout


def test_an_activation_in_a_private_format():
    values = np.arange(2 * 20 * 3 * 4, dtype="f2").reshape(2, 20, 3, 4)
    torch.npu.config.allow_internal_format = True
    try:
        x = torch_npu.empty_with_format(values.shape, dtype=torch.float16, device="npu", acl_format=3)
    finally:
        torch.npu.config.allow_internal_format = False
    stored = view_of(x, ascendstep.get_device("npu")).as_strided((2, 2, 3, 4, 16))
    stored.copy_from(np.moveaxis(np.pad(values, [(0, 0), (0, 12), (0, 0), (0, 0)]).reshape(2, 2, 16, 3, 4), 2, 4))
    torch.manual_seed(1)
    expected = dropout(torch.from_numpy(values).npu())
    torch.manual_seed(1)
    assert torch.equal(dropout(x).cpu(), expected.cpu())


@pytest.mark.filterwarnings("ignore")
def test_a_trace_follows_the_cards_generator():
    x = torch.ones(1000).npu()
    traced = torch.jit.trace(lambda x: dropout(x), x, check_trace=False)
    torch.npu.manual_seed(1)
    first, second = traced(x).cpu(), traced(x).cpu()
    torch.npu.manual_seed(1)
    assert torch.equal(traced(x).cpu(), first)
    assert not torch.equal(first, second)
    assert 900 < first.sum() < 1100
