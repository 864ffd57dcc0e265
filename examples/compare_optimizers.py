"""Compares optimizers by the held-out loss that they reach on a small transformer and a small CNN.

python examples/compare_optimizers.py
python examples/compare_optimizers.py --task cnn --seeds 5
python examples/compare_optimizers.py --task transformer --plot losses.png

To compare another optimizer, add a row to TUNED.
"""

from __future__ import annotations

import argparse
import functools
import itertools
import math
import statistics
import time
from collections.abc import Callable
from dataclasses import astuple, dataclass
from pathlib import Path
from pydoc_data.topics import topics

import numpy as np
import torch
from sklearn.datasets import load_digits
from torch import nn
from torch.nn import functional
from train_transformer import BATCH, CONTEXT, Transformer

from ascendstep.torch import AdamW, Muon, Shampoo

Batch = tuple[torch.Tensor, torch.Tensor]
MakeOptimizer = Callable[..., torch.optim.Optimizer]

WARM_UP = 20
MEASURE_EVERY = 25
FIRST_RATE = 0.02
MOST_RATES = 12


def on_all_parameters(kind: MakeOptimizer, **options: object) -> MakeOptimizer:
    return lambda model, **rate: kind(model.parameters(), **options, **rate)


def muon(model: nn.Module, lr: float) -> Muon:
    """The embeddings, the last layer and the vectors take AdamW. The two share its rate and its default decay."""
    hidden = [layer.weight for layer in model.modules() if isinstance(layer, nn.Linear | nn.Conv2d)][:-1]
    others = [param for param in model.parameters() if param not in set(hidden)]
    groups = [{"params": hidden}, {"params": others, "use_muon": False}]
    return Muon(groups, lr=lr, weight_decay=0.01, adjust_lr_fn="match_rms_adamw")


# These run as they are, at a constant rate.
UNTUNED: dict[str, MakeOptimizer] = {
    "torch.optim.AdamW": on_all_parameters(torch.optim.AdamW),
    "Shampoo": on_all_parameters(Shampoo),
}
# Each of these gets its rate from the same search.
TUNED: dict[str, MakeOptimizer] = {
    "torch.optim.AdamW": on_all_parameters(torch.optim.AdamW),
    "AdamW, compact": on_all_parameters(AdamW, compact=True),
    "Shampoo, grafted": on_all_parameters(Shampoo, graft="adam", momentum=0.9),
    "Muon": muon,
}


class Text:
    """The model and the text of train_transformer.py, in float32."""

    batch_size, held_out_size = BATCH, 8 * BATCH

    def __init__(self) -> None:
        text = torch.tensor(list("\n".join(topics.values()).encode()))
        self.train, self.held_out = text.tensor_split([len(text) * 9 // 10])

    def model(self) -> nn.Module:
        return nn.Sequential(Transformer(width=64), nn.Flatten(0, 1))

    def batch(self, size: int, held_out: bool = False) -> Batch:
        text = self.held_out if held_out else self.train
        windows = text[torch.randint(len(text) - CONTEXT, (size, 1)) + torch.arange(CONTEXT + 1)]
        return windows[:, :-1], windows[:, 1:].flatten()


class Digits:
    """Classifies scikit-learn's digits. Each is shifted and given noise, as the plain ones are soon learnt by heart."""

    batch_size, held_out_size = 32, 1024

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
class Point:
    """`seconds` is the CPU time of the training so far, without these measurements."""

    step: int
    seconds: float
    held_out_loss: float


Run = list[Point]


def train(task: Text | Digits, make: MakeOptimizer, rate: float | None, steps: int, seed: int) -> Run:
    """Trains one model. A given rate warms up, and then falls linearly to 0."""
    torch.manual_seed(0)
    held_out = task.batch(task.held_out_size, held_out=True)
    torch.manual_seed(seed)
    model = task.model()
    optimizer = make(model) if rate is None else make(model, lr=rate)
    scheduler = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: 1 if rate is None else min((step + 1) / WARM_UP, 1) * (1 - step / steps)
    )
    run, seconds = [], 0.0
    for step in range(1, steps + 1):
        start = time.process_time()
        optimizer.zero_grad()
        loss_on(model.train(), task.batch(task.batch_size)).backward()
        optimizer.step()
        scheduler.step()
        seconds += time.process_time() - start
        if step % MEASURE_EVERY == 0 or step == steps:
            with torch.no_grad():
                run.append(Point(step, seconds, loss_on(model.eval(), held_out).nan_to_num(math.inf).item()))
    return run


def loss_on(model: nn.Module, batch: Batch) -> torch.Tensor:
    inputs, targets = batch
    return functional.cross_entropy(model(inputs), targets)


def mean_loss(runs: list[Run]) -> float:
    return statistics.fmean(run[-1].held_out_loss for run in runs)


def search(runs_at: Callable[[float], list[Run]]) -> tuple[float, dict[float, list[Run]]]:
    """Halves and doubles the best rate until neither helps. Returns that rate, and the runs at each that was tried."""
    best, tried = FIRST_RATE, {FIRST_RATE: runs_at(FIRST_RATE)}
    while len(tried) < MOST_RATES and (untried := [rate for rate in (best / 2, best * 2) if rate not in tried]):
        tried[untried[0]] = runs_at(untried[0])
        best = min(tried, key=lambda rate: mean_loss(tried[rate]))
    return best, tried


def report(name: str, setting: str, runs: list[Run], note: str = "") -> None:
    losses, seconds = [run[-1].held_out_loss for run in runs], statistics.median(run[-1].seconds for run in runs)
    result = f"loss {mean_loss(runs):.3f} ({min(losses):.3f} to {max(losses):.3f}) in {seconds:.1f} s"
    print(f"  {name:20}{setting:14}{result}{note}", flush=True)


def compare(task: Text | Digits, steps: int, seeds: range, search_seeds: int | None) -> dict[str, list[Run]]:
    """Prints the results, and returns the runs of each tuned optimizer at its best rate."""

    def runs_of(make: MakeOptimizer, rate: float | None, seeds: range) -> list[Run]:
        return [train(task, make, rate, steps, seed) for seed in seeds]

    for name, make in UNTUNED.items():
        report(name, "no arguments", runs_of(make, None, seeds))
    tuned = {}
    for name, make in TUNED.items():
        best, tried = search(functools.partial(runs_of, make, seeds=seeds[:search_seeds]))
        found = ", ".join(f"{mean_loss(tried[rate]):.3f} at {rate}" for rate in sorted(tried))
        runs = tuned[f"{name}, lr={best}"] = tried[best] + runs_of(make, best, seeds[len(tried[best]) :])
        report(name, f"lr={best}", runs, f"; the search had {found}")
    return tuned


def plot(results: dict[str, dict[str, list[Run]]], path: Path) -> None:
    """Each task has a row. A line is the mean of the seeds, and its band is their range."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(10, 4 * len(results)), layout="constrained")
    rows = figure.subplots(len(results), 2, sharey="row", squeeze=False)
    for (task, tuned), (by_steps, by_seconds) in zip(results.items(), rows, strict=True):
        for (label, runs), style in zip(tuned.items(), itertools.cycle(["-", "--", "-.", ":"])):
            steps, seconds, losses = np.transpose([list(map(astuple, run)) for run in runs])
            for axes, x in ((by_steps, steps[:, 0]), (by_seconds, np.median(seconds, axis=1))):
                axes.plot(x, losses.mean(axis=1), style, label=label)
                axes.fill_between(x, losses.min(axis=1), losses.max(axis=1), alpha=0.2)
        by_steps.set(xlabel="Steps", ylabel=f"Held-out loss of the {task}", xlim=0)
        by_seconds.set(xlabel="CPU seconds on one thread", xlim=0)
        by_steps.legend()
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--task", choices=TASKS, help="default: both")
    parser.add_argument("--steps", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--search-seeds", type=int, help="how many of the seeds choose the rate (default: all)")
    parser.add_argument("--plot", type=Path, help="draw the tuned optimizers' losses into this picture")
    arguments = parser.parse_args()
    # On one thread, CPU time is about the time that a quiet machine would take.
    torch.set_num_threads(1)
    results = {}
    for name in [arguments.task] if arguments.task else TASKS:
        print(name)
        results[name] = compare(TASKS[name](), arguments.steps, range(arguments.seeds), arguments.search_seeds)
    if arguments.plot:
        plot(results, arguments.plot)


if __name__ == "__main__":
    main()
