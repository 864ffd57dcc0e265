"""Every test of tests/torch/test_torch_distributed.py, on `npu` tensors over hccl. It is too slow for CI."""

import pytest
from test_torch_distributed import *  # noqa: F403


@pytest.fixture(scope="module")
def backend():
    with pytest.MonkeyPatch.context() as patch:
        # torch_npu's queue threads would double the time. test_two_cards.py runs with them.
        patch.setenv("TASK_QUEUE_ENABLE", "0")
        yield "hccl"
