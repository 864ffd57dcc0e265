"""Measures device cpu beside its peers, and prints a Markdown table."""

from __future__ import annotations

import argparse
import gc
import importlib
import os
import pkgutil
from pathlib import Path

import torch
from harness import ROWS, PeerMissingError, Ratio, Result, measure

from ascendstep.runtime.devices import supported_instruction_sets

PAGE = Path(__file__).parents[1] / "docs/performance.md"
ROWS_OF_THE_PAGE = (
    "adam_w",
    "many_tensors",
    "moving_gradients",
    "one_cycle",
    "call_overhead",
    "clipped",
    "clipped_bfloat16",
    "through_trainer",
    "compact_beside_bitsandbytes",
    "compact_beside_torchao",
    "compact_beside_float32",
    "mp_sgd",
    "mask",
    "dropout",
    "muon_step",
    "shampoo_200_steps",
    "shampoo_step",
    "shampoo_refresh",
)
HEADER = "| Work | Peer | Peer's time | Ours | Speed-up | Share of the limit |\n|---|---|--:|--:|--:|--:|\n"


def main() -> None:
    for module in pkgutil.iter_modules([str(Path(__file__).with_name("rows"))]):
        importlib.import_module(f"rows.{module.name}")
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; default: all")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of the work (default: 1)")
    parser.add_argument("--write", action="store_true", help="measures and replaces the table of docs/performance.md")
    arguments = parser.parse_args()
    if arguments.write and (arguments.rows or arguments.scale != 1):
        parser.error("--write takes no rows and no --scale")
    if unknown := [name for name in arguments.rows if name not in ROWS]:
        parser.error(f"there is no row {unknown[0]}; choose from {', '.join(ROWS)}")
    if not arguments.scale > 0:
        parser.error("--scale must be above 0")

    # Everybody gets the same threads: torch's, which follow OMP_NUM_THREADS too.
    os.environ["OMP_NUM_THREADS"] = str(torch.get_num_threads())
    os.environ["ASCENDSTEP_DEVICE"] = os.environ.get("ASCENDSTEP_DEVICE") or "cpu"
    print(
        f"Measured on device {os.environ['ASCENDSTEP_DEVICE']} (best instruction set: "
        f"{supported_instruction_sets()[-1]}), {torch.get_num_threads()} threads, torch {torch.__version__}, "
        f"scale {arguments.scale:g}. In brackets: quartiles.\n"
    )
    print(HEADER, end="")
    lines = []
    for name in ROWS_OF_THE_PAGE if arguments.write else arguments.rows or ROWS:
        row = ROWS[name]
        torch.manual_seed(0)
        try:
            cells = _cells(measure(row.build(arguments.scale)))
        except PeerMissingError as error:
            cells = [str(error), *[""] * 3]
        lines.append("| " + " | ".join([row.work, row.peer, *cells]) + " |\n")
        print(lines[-1], end="", flush=True)
        gc.collect()
    if arguments.write:
        before, after = PAGE.read_text(encoding="utf-8").split(HEADER)
        PAGE.write_text(before + HEADER + "".join(lines) + after[after.index("\n\n") + 1 :], encoding="utf-8")


def _cells(result: Result) -> list[str]:
    return [
        _time(result.peer),
        _time(result.ours),
        _spread(result.against_peer, "{:.3g}", "x"),
        _spread(result.against_limit, "{:.0%}", "") if result.against_limit else "",
    ]


def _time(seconds: float) -> str:
    unit, size = next((u for u in (("s", 1), ("ms", 1e-3)) if seconds >= u[1]), ("µs", 1e-6))
    return f"{seconds / size:.3g} {unit}"


def _spread(ratio: Ratio, style: str, unit: str) -> str:
    return f"{style.format(ratio.median)}{unit} ({style.format(ratio.low)} to {style.format(ratio.high)})"


if __name__ == "__main__":
    main()
