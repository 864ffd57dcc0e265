"""The example that fine-tunes DistilGPT2, whose float32 weights come unaligned from the hub."""

import runpy
from pathlib import Path

import pytest
import torch


class AdamWOnMasters:
    """PyTorch's AdamW on float32 copies of the weights, which is the usual way to train in bfloat16."""

    def __init__(self, params, lr, max_grad_norm):
        self.params, self.max_grad_norm = list(params), max_grad_norm
        self.masters = [param.detach().float() for param in self.params]
        self.optimizer = torch.optim.AdamW(self.masters, lr, fused=True)

    def step(self):
        for param, master in zip(self.params, self.masters, strict=True):
            master.grad = param.grad.float()
        torch.nn.utils.clip_grad_norm_(self.masters, self.max_grad_norm)
        self.optimizer.step()
        for param, master in zip(self.params, self.masters, strict=True):
            param.data.copy_(master)

    def zero_grad(self):
        for param in self.params:
            param.grad = None


def test_pretrained_gpt2_follows_pytorch_and_learns(monkeypatch, capsys):
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples/fine_tune_gpt2.py"))
    example["RUNS"]["torch bfloat16"] = (torch.bfloat16, AdamWOnMasters, {"max_grad_norm": example["MAX_GRAD_NORM"]})
    monkeypatch.setattr("sys.argv", ["fine_tune_gpt2.py"])
    example["main"]()
    table = capsys.readouterr().out
    print(table)
    rows = [line.split()[-5:] for line in table.splitlines() if line.startswith(("step", "validation"))]
    theirs32, ours32, ours16, compact, theirs16 = (list(map(float, column)) for column in zip(*rows, strict=True))
    assert ours32 == pytest.approx(theirs32, abs=1e-3)
    # GPT-2's logits are near -100, where bfloat16 has steps of 0.5, so the last bit of a weight shows in the loss.
    assert ours16 == pytest.approx(theirs16, rel=0.03)
    assert compact == pytest.approx(theirs16, rel=0.03)
    assert all(losses[-1] < losses[0] for losses in (ours32, ours16, compact))
