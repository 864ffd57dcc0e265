"""Fine-tunes a pretrained GPT-2 with ascendstep's AdamW, in float32, bfloat16 and compact, beside torch.optim.AdamW.

pip install transformers
python examples/fine_tune_gpt2.py

It downloads distilbert/distilgpt2 (350 MB) from the Hugging Face hub, and fails if the float32 losses differ.
"""

from __future__ import annotations

import argparse
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from transformers import AutoModelForCausalLM, AutoTokenizer

from ascendstep.torch import AdamW

MAX_GRAD_NORM = 1.0
TOLERANCE = 1e-3

# Each run has the weights' dtype, the optimizer and its options.
RUNS = {
    "torch float32": (torch.float32, torch.optim.AdamW, {}),
    "ours float32": (torch.float32, AdamW, {"max_grad_norm": MAX_GRAD_NORM}),
    "ours bfloat16": (torch.bfloat16, AdamW, {"max_grad_norm": MAX_GRAD_NORM}),
    "ours compact": (torch.bfloat16, AdamW, {"max_grad_norm": MAX_GRAD_NORM, "compact": True}),
}


class Float32Products(TorchDispatchMode):
    """Multiplies bfloat16 matrices in float32 and rounds the result, as bfloat16 hardware does.

    PyTorch's own bfloat16 product is many times slower on a CPU that lacks such hardware.
    """

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func.overloadpacket in (torch.ops.aten.mm, torch.ops.aten.addmm) and args[0].dtype == torch.bfloat16:
            return func(*(matrix.float() for matrix in args), **(kwargs or {})).bfloat16()
        return func(*args, **(kwargs or {}))


def load_batches(options: argparse.Namespace) -> tuple[torch.Tensor, torch.Tensor]:
    """Returns a batch of tokens for each step, and the validation batches, from the last tenth of the text."""
    # The Python language reference comes with Python.
    text = options.text.read_text(encoding="utf-8") if options.text else "\n".join(topics.values())
    tokens = torch.tensor(AutoTokenizer.from_pretrained(options.model)(text, verbose=False)["input_ids"])
    if len(tokens) < 10 * options.context:
        raise SystemExit(f"The text has {len(tokens)} tokens, but needs at least {10 * options.context}")
    windows = tokens.unfold(0, options.context, options.context)
    generator = torch.Generator().manual_seed(options.seed)

    def draw(rows: torch.Tensor, count: int) -> torch.Tensor:
        return rows[torch.randint(len(rows), (count, options.batch), generator=generator)]

    split = len(windows) * 9 // 10
    validation = draw(windows[split:], options.validation_batches)
    return draw(windows[:split], options.steps), validation


def fine_tune(
    model: torch.nn.Module, optimizer: torch.optim.Optimizer, batches: torch.Tensor, clip: bool
) -> list[float]:
    """Returns the loss of each step. `clip` is for an optimizer that does not clip by itself."""
    losses = []
    for batch in batches:
        with Float32Products():
            loss = model(batch, labels=batch).loss
            loss.backward()
        if clip:
            torch.nn.utils.clip_grad_norm_(model.parameters(), MAX_GRAD_NORM)
        optimizer.step()
        optimizer.zero_grad()
        losses.append(loss.item())
    return losses


@torch.no_grad()
def validation_loss(model: torch.nn.Module, batches: torch.Tensor) -> float:
    with Float32Products():
        return sum(model(batch, labels=batch).loss.item() for batch in batches) / len(batches)


def run(name: str, options: argparse.Namespace, training: torch.Tensor, validation: torch.Tensor) -> list[float]:
    """Returns the validation loss before training, the loss of each step, and the validation loss afterwards."""
    dtype, make_optimizer, extras = RUNS[name]
    # The model stays in evaluation mode, without dropout, so that the runs differ only in optimizer and dtype.
    model = AutoModelForCausalLM.from_pretrained(options.model, dtype=dtype)
    optimizer = make_optimizer(model.parameters(), lr=options.lr, **extras)
    before = validation_loss(model, validation)
    losses = fine_tune(model, optimizer, training, clip="max_grad_norm" not in extras)
    return [before, *losses, validation_loss(model, validation)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", default="distilbert/distilgpt2", help="a name on the hub, or a folder")
    parser.add_argument("--text", type=Path, help="a UTF-8 file to train on, in place of Python's language reference")
    parser.add_argument("--steps", type=int, default=6)
    parser.add_argument("--batch", type=int, default=2)
    parser.add_argument("--context", type=int, default=32)
    parser.add_argument("--validation-batches", type=int, default=2)
    parser.add_argument("--lr", type=float, default=5e-5)
    parser.add_argument("--seed", type=int, default=0, help="draws the training and validation batches")
    parser.add_argument("--runs", nargs="+", choices=RUNS, default=list(RUNS), help="default: all")
    options = parser.parse_args()

    batches = load_batches(options)
    losses = {name: run(name, options, *batches) for name in options.runs}
    labels = ["validation before", *(f"step {step + 1}" for step in range(options.steps)), "validation after"]
    print(f"{'loss':18}" + "".join(f"{name:>16}" for name in losses))
    for label, *row in zip(labels, *losses.values(), strict=True):
        print(f"{label:18}" + "".join(f"{loss:16.5f}" for loss in row))
    if not {"ours float32", "torch float32"} <= losses.keys():
        return
    gap = (torch.tensor(losses["ours float32"]) - torch.tensor(losses["torch float32"])).abs().max().item()
    print(f"largest difference in float32: {gap:.1e}")
    if not gap <= TOLERANCE:
        raise SystemExit(f"That is more than {TOLERANCE}")


if __name__ == "__main__":
    main()
