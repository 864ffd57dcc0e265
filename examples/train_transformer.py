"""Trains a small transformer on text, in bfloat16, with ascendstep's optimizer, dropout and schedule.

python examples/train_transformer.py --stop-at 100 --checkpoint run.pt
python examples/train_transformer.py --checkpoint run.pt    # goes on from step 100, bit for bit
"""

from __future__ import annotations

import argparse
from pathlib import Path
from pydoc_data.topics import topics

import torch
from torch import nn
from torch.nn import functional

from ascendstep.schedules import PolySchedule, RampSchedule
from ascendstep.torch import AdamW, Dropout, ScheduleLR

BYTES = 256
CONTEXT = 64
BATCH = 16
HEADS = 4
DROPOUT = 0.1


class Block(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.before_attention = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.after_attention = nn.Sequential(nn.Linear(width, width), Dropout(DROPOUT))
        self.mlp = nn.Sequential(
            nn.LayerNorm(width), nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width), Dropout(DROPOUT)
        )

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        query, key, value = self.before_attention(x).unflatten(-1, (3, HEADS, -1)).permute(2, 0, 3, 1, 4)
        attended = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        x = x + self.after_attention(attended.transpose(1, 2).flatten(2))
        return x + self.mlp(x)


class Transformer(nn.Module):
    """Predicts each next byte."""

    def __init__(self, width: int, depth: int = 2) -> None:
        super().__init__()
        self.bytes = nn.Embedding(BYTES, width)
        self.positions = nn.Parameter(torch.randn(CONTEXT, width))
        self.layers = nn.Sequential(*(Block(width) for _ in range(depth)), nn.LayerNorm(width), nn.Linear(width, BYTES))

    def forward(self, text: torch.Tensor) -> torch.Tensor:
        return self.layers(self.bytes(text) + self.positions)


def loss_on(model: Transformer, text: torch.Tensor, starts: torch.Tensor) -> torch.Tensor:
    windows = text[starts[:, None] + torch.arange(CONTEXT + 1)].long()
    return functional.cross_entropy(model(windows[:, :-1]).flatten(0, 1).float(), windows[:, 1:].flatten())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--text", type=Path, help="default: the Python language reference, which comes with Python")
    parser.add_argument("--steps", type=int, default=300, help="the length of the whole run")
    parser.add_argument("--stop-at", type=int, help="stop early, after this step")
    parser.add_argument("--width", type=int, default=64, help=f"a multiple of {HEADS}")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--compact", action="store_true", help="keep about 3 bytes of state a parameter, not 12")
    parser.add_argument("--checkpoint", type=Path, help="resume from this file if it is there, and save to it")
    arguments = parser.parse_args()

    data = arguments.text.read_bytes() if arguments.text else "\n".join(topics.values()).encode()
    if len(data) < 20 * CONTEXT:
        parser.error(f"the text has {len(data)} bytes, but must have {20 * CONTEXT} or more")
    train, held_out = torch.frombuffer(bytearray(data), dtype=torch.uint8).tensor_split([len(data) * 9 // 10])

    torch.manual_seed(arguments.seed)
    model = Transformer(arguments.width).bfloat16()
    optimizer = AdamW(model.parameters(), max_grad_norm=1.0, compact=arguments.compact)
    scheduler = ScheduleLR(optimizer, RampSchedule(PolySchedule(1e-2, power=2, max_iter=arguments.steps), num_iter=20))
    parts = {"model": model, "optimizer": optimizer, "scheduler": scheduler}

    if arguments.checkpoint and arguments.checkpoint.exists():
        saved = torch.load(arguments.checkpoint, weights_only=True)
        for name, part in parts.items():
            part.load_state_dict(saved[name])
        # Batches and dropout masks both come from this generator.
        torch.set_rng_state(saved["generator"])
        print(f"resumed after step {scheduler.last_epoch}")

    for step in range(scheduler.last_epoch + 1, (arguments.stop_at or arguments.steps) + 1):
        loss = loss_on(model, train, torch.randint(len(train) - CONTEXT, (BATCH,)))
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        scheduler.step()
        if step % 50 == 0:
            print(f"step {step}: loss {loss.item():.3f}")

    if arguments.checkpoint:
        state = {name: part.state_dict() for name, part in parts.items()}
        torch.save({**state, "generator": torch.get_rng_state()}, arguments.checkpoint)
    with torch.no_grad():
        starts = torch.linspace(0, len(held_out) - CONTEXT - 1, 4 * BATCH).long()
        print(f"held-out loss: {loss_on(model.eval(), held_out, starts).item():.6f} nats a byte")


if __name__ == "__main__":
    main()
