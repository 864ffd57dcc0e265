"""`ascendstep profile`, as its users meet it."""

import json
import math
import os
import sys
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import pytest

from ascendstep.cli import main
from ascendstep.profiling.workloads import PRESETS
from ascendstep.verification.cases.case import our_operators
from profiles import profile

PAGE = (Path(__file__).parents[2] / "docs/profile.md").read_text()


@pytest.mark.parametrize("operator", our_operators())
def test_every_operator_is_profiled(operator, capsys):
    kernel = profile(operator, "--shape", "33x33", "--shape", "2@5x5", "--soc", "Ascend910B3")
    assert kernel["launches"] == (1 if our_operators()[operator].takes_lists else 3)
    assert 0 < kernel["roofline_microseconds"] < kernel["microseconds"]
    assert all(0 <= share <= 1 for share in kernel["shares"].values())
    assert "on Ascend910B3" in capsys.readouterr().out
    assert not any(name.startswith("ASCENDSTEP_PROFILE") for name in os.environ)


def test_the_page_shows_what_is_printed(capsys):
    command = "ascendstep profile dropout_do_mask --shape 8x1024x768 --dtype bfloat16"
    assert main(command.split()[1:]) == 0
    summary = capsys.readouterr().out.split("us/core")[0]
    assert f"$ {command}\n{summary}" in PAGE


def test_the_preset_is_gpt2_small():
    shapes = PRESETS["gpt2-small"]
    assert (len(shapes), sum(map(math.prod, shapes))) == (148, 124_439_808)


def test_a_long_list_takes_two_launches():
    kernel = profile("aclnnMultiNorm", "--shape", "300@10")
    assert (kernel["launches"], kernel["bytes_read"]) == (2, 300 * 10 * 4)


def test_the_trace_agrees_with_the_report(tmp_path):
    path = tmp_path / "new/trace.json"
    kernel = profile("apply_adam_w", "--shape", "2@400000", "--trace", path, "--trace-cores", 48)
    events = json.loads(path.read_text())["traceEvents"]
    names = {(e["pid"], e["tid"]): e["args"]["name"] for e in events if e["name"] == "thread_name"}
    tracks = defaultdict(list)
    for event in (event for event in events if event["ph"] == "X"):
        tracks[event["pid"], event["tid"]].append(event)
    assert len(tracks) == 1 + 48 * 4
    for slices in tracks.values():
        assert all(one["ts"] + one["dur"] <= other["ts"] + 1e-9 for one, other in pairwise(slices))
    assert sum(event["dur"] for event in tracks[0, 0]) == pytest.approx(kernel["microseconds"], abs=0.002)
    copying = sum(event["dur"] for track in tracks if names[track] == "MTE2" for event in tracks[track])
    assert copying / 48 == pytest.approx(kernel["shares"]["MTE2"] * kernel["microseconds"], rel=0.001)


def test_a_python_program_is_profiled_on_the_chosen_chip():
    script = "from ascendstep import ops; ops.dropout_gen_mask_v2([1024], 0.5, 1, 0)"
    kernel = profile("--soc", "Ascend910B4", "--run", sys.executable, "-c", script)
    assert (kernel["soc"], kernel["bytes_written"]) == ("Ascend910B4", 128)


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("", "either an operator or --run"),
        ("apply_adam_w --run true", "either an operator or --run"),
        ("--shape 8 --run true", "do not go with --run"),
        ("--run true", "no kernel was launched"),
        ("--run false", "false ended with status 1"),
        ("--run ./absent", "No such file"),
        ("apply_adam", "did you mean 'apply_adam_w'"),
        ("apply_adam_w --soc Ascend310", "Ascend910B1"),
        ("apply_adam_w --shape gpt2", "did you mean 'gpt2-small'"),
        ("apply_adam_w --shape 4,096", "is not a shape"),
        ("apply_adam_w --shape 0@8", "from 1 to 1024"),
        ("apply_adam_w --shape 0", "no kernel was launched"),
        ("apply_adam_w --shape 8 --shape 1000000000", "14.9 GiB, and the limit is 8 GiB"),
        ("apply_adam_w --shape 99999999x99999999", "the limit is"),
        ("apply_adam_w --dtype int8", "takes float32, float16, bfloat16"),
        ("apply_adam_w --set amsgrad", "NAME=VALUE"),
        ("apply_adam_w --set amsgard=1", "did you mean 'amsgrad'"),
        ("dropout_do_mask --set prob=7", "--set prob: 7 is not in [0, 1]"),
        ("apply_adam_w --trace .", "is a folder"),
        ("apply_adam_w --trace a --json a", "a file of their own"),
        ("apply_adam_w --trace-cores 0", "at least 1"),
    ],
)
def test_bad_input_is_named(arguments, complaint, capsys):
    assert main(["profile", *arguments.split()]) == 2
    assert complaint in capsys.readouterr().err
