import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"


def output_of(*command, cwd=None):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, cwd=cwd).stdout


@pytest.mark.parametrize("optimizer", ["adamw", "sgd", "shampoo"])
def test_digits_reach_95_percent(device, optimizer):
    output = output_of(sys.executable, EXAMPLES / "train_digits.py", "--optimizer", optimizer, "--device", device)
    assert float(re.search(r"held-out accuracy .*: ([\d.]+)%", output)[1]) >= 95


def test_the_comparison_reports_every_optimizer(tmp_path):
    command = [EXAMPLES / "compare_optimizers.py", "--task", "cnn", "--steps", "3", "--seeds", "1"]
    command += ["--plot", tmp_path / "losses.png"]
    losses = re.findall(r"loss ([\d.]+)", output_of(sys.executable, *command))
    # Three steps leave each of them near chance, which is log(10).
    assert list(map(float, losses)) == pytest.approx([2.3] * 6, abs=0.1)
    assert (tmp_path / "losses.png").read_bytes().startswith(b"\x89PNG")


def test_a_client_written_for_cann_builds_and_runs(tmp_path):
    flags = shlex.split(output_of(sys.executable, "-m", "ascendstep", "config", "--cflags", "--libs"))
    output_of("c++", "-Wall", "-Wextra", "-Werror", EXAMPLES / "adam_w_client.cpp", *flags, "-o", tmp_path / "client")
    assert output_of(tmp_path / "client").split() == ["0.9000", "2.1000", "2.9000", "4.1000"]
