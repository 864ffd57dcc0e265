"""hccl's collectives and the Llama example, under torchrun. One launch serves every test, as starting is slow."""

import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pytest
import torch
import torch_npu
from torch.nn import functional

HERE = Path(__file__).parent
CHECKS = """reductions movements point_to_point stream_order refusals a_group_for_both_devices sync_batch_norm
zero_saves_its_whole_state coalescing npu_as_the_default_device"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("two_cards")
    torchrun = ["-m", "torch.distributed.run", "--nproc-per-node", "2"]
    torchrun += ["--rdzv-backend", "c10d", "--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1"]
    command = [sys.executable, "-m", "ascendstep", "run", *torchrun, HERE / "programs/two_cards.py", folder]
    variables = {"ASCENDSTEP_SIM_DEVICES": "", "ASCEND_RT_VISIBLE_DEVICES": "4,6", "GLOO_SOCKET_IFNAME": "lo"}
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True, timeout=600)
    assert result.returncode == 0, result.stderr
    (folder / "resumed.txt").write_text(result.stdout)
    return folder


def losses(file):
    return [float(line.split()[-1]) for line in file.read_text().splitlines() if line.startswith("step")]


@pytest.mark.parametrize("check", CHECKS.split())
def test_collectives(folder, check):
    for rank in range(2):
        failure = json.loads((folder / f"failures{rank}.json").read_text())[check]
        assert failure is None, failure


def test_the_llama_example_resumes_exactly(folder):
    assert len(losses(folder / "resumed.txt")) == 6
    assert losses(folder / "resumed.txt") == losses(folder / "straight0.txt")


def test_the_llama_example_matches_plain_pytorch_on_the_cpu(folder, monkeypatch):
    def attention(query, key, value, heads, layout, atten_mask, scale):
        tensors = (tensor.transpose(1, 2) for tensor in (query, key, value))
        return [functional.scaled_dot_product_attention(*tensors, is_causal=True, enable_gqa=True).transpose(1, 2)]

    plain = {
        "npu_fusion_attention": attention,
        "npu_rms_norm": lambda x, weight: [functional.rms_norm(x, weight.shape, weight, 1e-6)],
        "npu_rotary_mul": lambda x, cos, sin: x * cos + torch.cat([-x[..., 4:], x[..., :4]], -1) * sin,
        "npu_swiglu": lambda x: functional.silu(x.chunk(2, -1)[0]) * x.chunk(2, -1)[1],
        "npu_cross_entropy_loss": lambda logits, labels: [functional.cross_entropy(logits, labels)],
    }
    for name, function in plain.items():
        monkeypatch.setattr(torch_npu, name, function)
    example = runpy.run_path(str(HERE.parents[1] / "examples/train_llama_on_npus.py"))
    model = example["make_model"]()
    optimizer, expected = example["make_optimizer"](model), []
    for step in range(1, 7):
        loss = model(example["make_batch"](step))
        loss.backward()
        optimizer.step()
        optimizer.zero_grad()
        expected.append(loss.item())
    # bfloat16 keeps eight bits, and the plain operators round more often.
    assert losses(folder / "resumed.txt") == pytest.approx(expected, rel=2**-8)
    assert expected[-1] < 0.8 * expected[0]
