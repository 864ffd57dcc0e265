"""Every test of tests/torch/test_torch_distributed.py, on `npu` tensors over hccl."""

import pytest
from test_torch_distributed import *  # noqa: F403


@pytest.fixture(scope="module")
def backend():
    return "hccl"
