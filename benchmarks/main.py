"""Measures device cpu beside its peers, and prints a Markdown table."""

from __future__ import annotations

import argparse
import gc
import importlib
import os
import pkgutil
from pathlib import Path

import torch
from harness import ROWS, PeerMissingError, Ratio, Result, Row, measure

from ascendstep.runtime.devices import supported_instruction_sets


def main() -> None:
    for module in pkgutil.iter_modules([str(Path(__file__).with_name("rows"))]):
        importlib.import_module(f"rows.{module.name}")
    parser = argparse.ArgumentParser(prog="benchmarks/run", description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(ROWS)}; default: all")
    parser.add_argument("--scale", type=float, default=1, help="multiplies the size of the work (default: 1)")
    arguments = parser.parse_args()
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
    print("| Work | Peer | Peer's time | Ours | Speed-up | Target | Limit | Share of the limit |\n" + "|---" * 8 + "|")
    for name in arguments.rows or ROWS:
        row = ROWS[name]
        torch.manual_seed(0)
        try:
            cells = _cells(row, measure(row.build(arguments.scale)))
        except PeerMissingError as error:
            cells = [str(error), *[""] * 5]
        print("| " + " | ".join([row.work, row.peer, *cells]) + " |", flush=True)
        gc.collect()


def _cells(row: Row, result: Result) -> list[str]:
    verdict = "" if row.target is None else f"{row.target:g}x" + ", missed" * (result.against_peer.median < row.target)
    return [
        _time(result.peer),
        _time(result.ours),
        _spread(result.against_peer, "{:.3g}", "x"),
        verdict,
        _time(result.limit) if result.limit else "",
        _spread(result.against_limit, "{:.0%}", "") if result.against_limit else "",
    ]


def _time(seconds: float) -> str:
    unit, size = next((u for u in (("s", 1), ("ms", 1e-3)) if seconds >= u[1]), ("µs", 1e-6))
    return f"{seconds / size:.3g} {unit}"


def _spread(ratio: Ratio, style: str, unit: str) -> str:
    return f"{style.format(ratio.median)}{unit} ({style.format(ratio.low)} to {style.format(ratio.high)})"


if __name__ == "__main__":
    main()
