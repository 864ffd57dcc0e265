"""A small transformer learns to reverse sequences on device `npu`.

On an Atlas machine: python examples/train_on_npu.py
Anywhere else:       ascendstep run --placements examples/train_on_npu.py
"""

from __future__ import annotations

import argparse

import torch
import torch_npu  # noqa: F401
from torch import nn

from ascendstep.torch import AdamW

TOKENS, LENGTH, WIDTH, BATCH = 8, 6, 32, 32


class Reverser(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.tokens = nn.Embedding(TOKENS, WIDTH)
        self.positions = nn.Parameter(torch.randn(LENGTH, WIDTH))
        self.layer = nn.TransformerEncoderLayer(WIDTH, 4, 2 * WIDTH, dropout=0.05, batch_first=True)
        self.head = nn.Linear(WIDTH, TOKENS)

    def forward(self, tokens: torch.Tensor) -> torch.Tensor:
        return self.head(self.layer(self.tokens(tokens) + self.positions))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--steps", type=int, default=50)
    steps = parser.parse_args().steps

    torch.manual_seed(0)
    model = Reverser().to("npu", torch.bfloat16)
    optimizer = AdamW(model.parameters(), lr=1e-2, max_grad_norm=1.0)
    for step in range(1, steps + 1):
        tokens = torch.randint(TOKENS, (BATCH, LENGTH)).to("npu")
        loss = nn.functional.cross_entropy(model(tokens).float().flatten(0, 1), tokens.flip(1).flatten())
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if step in (1, steps) or step % 10 == 0:
            print(f"step {step:3}  loss {loss.item():.3f}")


if __name__ == "__main__":
    main()
