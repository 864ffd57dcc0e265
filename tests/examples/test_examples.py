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


def test_the_three_optimizers_are_plotted_at_their_best_rates(tmp_path):
    output = output_of(sys.executable, EXAMPLES / "train_digits.py", "--compare", tmp_path / "a.png", "--epochs", "2")
    rows = re.findall(r"(\w+) +best rate [\d.]+ +last loss ([\d.]+)", output)
    assert [(name, float(loss) < 0.5) for name, loss in rows] == [("adamw", True), ("sgd", True), ("shampoo", True)]
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_a_client_written_for_cann_builds_and_runs(tmp_path):
    flags = shlex.split(output_of(sys.executable, "-m", "ascendstep", "config", "--cflags", "--libs"))
    output_of("c++", "-Wall", "-Wextra", "-Werror", EXAMPLES / "adam_w_client.cpp", *flags, "-o", tmp_path / "client")
    assert output_of(tmp_path / "client").split() == ["0.9000", "2.1000", "2.9000", "4.1000"]
