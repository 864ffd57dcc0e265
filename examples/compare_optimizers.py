"""Compares optimizers by the held-out loss that they reach on a small transformer and a small CNN.

python examples/compare_optimizers.py
python examples/compare_optimizers.py --task cnn --seeds 5

To compare another optimizer, add a row to TUNED.
"""

from __future__ import annotations

import argparse
import functools
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pydoc_data.topics import topics

import torch
from sklearn.datasets import load_digits
from torch import nn
from torch.nn import functional

from ascendstep.torch import Shampoo

Batch = tuple[torch.Tensor, torch.Tensor]
MakeOptimizer = Callable[..., torch.optim.Optimizer]

CHARACTERS, CONTEXT, WIDTH = 128, 32, 32
WARM_UP = 20
FIRST_RATE = 0.02
MOST_RATES = 12

# These run as they are, at a constant rate.
UNTUNED: dict[str, MakeOptimizer] = {
    "torch.optim.AdamW": torch.optim.AdamW,
    "Shampoo": Shampoo,
}
# Each of these gets its rate from the same search.
TUNED: dict[str, MakeOptimizer] = {
    "torch.optim.AdamW": torch.optim.AdamW,
    "Shampoo, grafted": functools.partial(Shampoo, graft="adam", momentum=0.9),
}


class Transformer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.characters, self.positions = nn.Embedding(CHARACTERS, WIDTH), nn.Embedding(CONTEXT, WIDTH)
        self.blocks = nn.ModuleList(
            nn.TransformerEncoderLayer(WIDTH, 2, 4 * WIDTH, 0.0, batch_first=True, norm_first=True) for _ in range(2)
        )
        self.head = nn.Sequential(nn.LayerNorm(WIDTH), nn.Linear(WIDTH, CHARACTERS))
        self.mask = nn.Transformer.generate_square_subsequent_mask(CONTEXT)

    def forward(self, text: torch.Tensor) -> torch.Tensor:
        x = self.characters(text) + self.positions.weight
        for block in self.blocks:
            x = block(x, self.mask, is_causal=True)
        return self.head(x).flatten(0, 1)


class Text:
    """Predicts the next character of the Python language reference, which comes with Python."""

    batch_size = 16

    def __init__(self) -> None:
        text = torch.tensor(list(" ".join(" ".join(topics.values()).split()).encode("ascii", "ignore")))
        self.train, self.held_out = text.tensor_split([len(text) * 9 // 10])

    def model(self) -> nn.Module:
        return Transformer()

    def batch(self, size: int, held_out: bool = False) -> Batch:
        text = self.held_out if held_out else self.train
        windows = text[torch.randint(len(text) - CONTEXT, (size, 1)) + torch.arange(CONTEXT + 1)]
        return windows[:, :-1], windows[:, 1:].flatten()


class Digits:
    """Classifies scikit-learn's digits. Each is shifted and given noise, as the plain ones are soon learnt by heart."""

    batch_size = 32

    def __init__(self) -> None:
        digits = load_digits()
        self.images = functional.pad(torch.tensor(digits.images / 16, dtype=torch.float32), (4, 4, 4, 4))
        self.labels = torch.tensor(digits.target)

    def model(self) -> nn.Module:
        return nn.Sequential(
            *(nn.Conv2d(1, 12, 3), nn.ReLU(), nn.MaxPool2d(2), nn.Conv2d(12, 16, 3), nn.ReLU()),
            *(nn.Flatten(), nn.Linear(144, 32), nn.ReLU(), nn.Linear(32, 10)),
        )

    def batch(self, size: int, held_out: bool = False) -> Batch:
        # Every fifth digit is held out.
        chosen = 5 * torch.randint(len(self.labels) // 5, (size,)) + (0 if held_out else torch.randint(1, 5, (size,)))
        top, left = torch.randint(5, (2, size))
        crops = self.images.unfold(1, 12, 1).unfold(2, 12, 1)[chosen, top, left]
        return (crops + 0.2 * torch.randn_like(crops))[:, None], self.labels[chosen]


TASKS: dict[str, type[Text | Digits]] = {"transformer": Text, "cnn": Digits}


@dataclass
class Run:
    held_out_loss: float
    seconds: float


def train(task: Text | Digits, make: MakeOptimizer, rate: float | None, steps: int, seed: int) -> Run:
    """Trains one model. A given rate warms up, and then falls linearly to 0."""
    torch.manual_seed(seed)
    model = task.model()
    optimizer = make(model.parameters()) if rate is None else make(model.parameters(), lr=rate)
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: 1 if rate is None else min((step + 1) / WARM_UP, 1) * (1 - step / steps)
    )
    start = time.process_time()
    for _ in range(steps):
        inputs, targets = task.batch(task.batch_size)
        optimizer.zero_grad()
        functional.cross_entropy(model(inputs), targets).backward()
        optimizer.step()
        scheduler.step()
    seconds = time.process_time() - start
    torch.manual_seed(0)
    inputs, targets = task.batch(32 * task.batch_size, held_out=True)
    with torch.no_grad():
        return Run(functional.cross_entropy(model(inputs), targets).nan_to_num(math.inf).item(), seconds)


def mean_loss(runs: list[Run]) -> float:
    return statistics.fmean(run.held_out_loss for run in runs)


def search(runs_at: Callable[[float], list[Run]]) -> tuple[float, dict[float, list[Run]]]:
    """Halves and doubles the best rate until neither helps. Returns that rate, and the runs at each that was tried."""
    best, tried = FIRST_RATE, {FIRST_RATE: runs_at(FIRST_RATE)}
    while len(tried) < MOST_RATES and (untried := [rate for rate in (best / 2, best * 2) if rate not in tried]):
        tried[untried[0]] = runs_at(untried[0])
        best = min(tried, key=lambda rate: mean_loss(tried[rate]))
    return best, tried


def report(name: str, setting: str, runs: list[Run], note: str = "") -> None:
    losses, seconds = [run.held_out_loss for run in runs], statistics.median(run.seconds for run in runs)
    result = f"loss {mean_loss(runs):.3f} ({min(losses):.3f} to {max(losses):.3f}) in {seconds:.1f} s"
    print(f"  {name:20}{setting:14}{result}{note}", flush=True)


def compare(task: Text | Digits, steps: int, seeds: int) -> None:
    def runs_of(make: MakeOptimizer, rate: float | None) -> list[Run]:
        return [train(task, make, rate, steps, seed) for seed in range(seeds)]

    for name, make in UNTUNED.items():
        report(name, "no arguments", runs_of(make, None))
    for name, make in TUNED.items():
        best, tried = search(functools.partial(runs_of, make))
        others = ", ".join(f"{mean_loss(tried[rate]):.3f} at {rate}" for rate in sorted(tried) if rate != best)
        report(name, f"lr={best}", tried[best], f"; {others}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--task", choices=TASKS, help="default: both")
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()
    # On one thread, CPU time is the time that a quiet machine would take.
    torch.set_num_threads(1)
    for name in [arguments.task] if arguments.task else TASKS:
        print(name)
        compare(TASKS[name](), arguments.steps, arguments.seeds)


if __name__ == "__main__":
    main()
