"""These tests need torch_npu, which scripts/test installs in .venv-npu."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import ascendstep.torch_npu

os.environ["ASCENDSTEP_SIM_DEVICES"] = "2"
ascendstep.torch_npu.simulate()

_SET_BY_SIMULATE = ("ASCEND_HOME_PATH", "ASCEND_OPP_PATH", "ASCEND_CUSTOM_OPP_PATH", "ASCENDSTEP_PACKAGE")
_SET_BY_SIMULATE += ("TORCH_ACL_INIT_CONFIG_PATH",)


@pytest.fixture(autouse=True)
def seeded():
    import torch

    torch.set_num_threads(1)
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def python():
    """Runs Python in programs/, as from a shell that knows nothing of the simulation."""
    shell = {name: value for name, value in os.environ.items() if name not in _SET_BY_SIMULATE}
    shell["PYTHONPATH"] = shell["PYTHONPATH"].partition(os.pathsep)[2]

    def run(*arguments, **variables):
        folder = Path(__file__).parent / "programs"
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, env=shell | variables, cwd=folder, capture_output=True, text=True, timeout=300)

    return run


@pytest.fixture
def launches():
    """Counts the launches of one of our kernels since the test began."""
    before = ascendstep.torch_npu.placements()["simulator"]
    return lambda name: ascendstep.torch_npu.placements()["simulator"].get(name, 0) - before.get(name, 0)
