"""Prints the modelled table of docs/performance.md, and draws its chart. Takes a few minutes and 4 GiB of memory."""

from __future__ import annotations

import functools
import json
import shlex
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt

HERE = Path(__file__).parent
CHART = HERE.parents[1] / "docs/modelled.svg"
ASCENDSTEP = [sys.executable, "-m", "ascendstep"]

BEST_ADD = "L2-bypass"
ADD_ROW_BYTES = 3 * 8192 * 2
# The vendor's size, at which the results fit in L2, and one at which they do not.
SIZES = {"0.4 GB": 8192 * ADD_ROW_BYTES, "1.6 GB": 4 * 8192 * ADD_ROW_BYTES}
GPT2 = "GPT-2 small"


@dataclass(frozen=True)
class Work:
    operator: str
    dtype: str
    bytes_per_element: float
    gpt2_shape: str = "gpt2-small"


# Dropout meets a model's activations, here of 8 sequences of 1,024 tokens.
WORK = [
    Work("apply_adam_w", "float32", 28),
    Work("apply_adam_w", "bfloat16", 14),
    Work("multi_adam_w", "float32", 28),
    Work("multi_adam_w", "bfloat16", 30),
    Work("multi_sgd", "float32", 20),
    Work("multi_sgd", "bfloat16", 22),
    Work("multi_mp_sgd_mom_update", "float16", 20),
    Work("multi_norm", "float32", 4),
    Work("multi_norm", "bfloat16", 2),
    Work("dropout_do_mask", "bfloat16", 4.125, "8x1024x768"),
]


def profile(folder: Path, *arguments: str) -> dict[str, Any]:
    report = folder / "profile.json"
    subprocess.run([*ASCENDSTEP, "profile", "--json", str(report), *arguments], check=True, stdout=subprocess.DEVNULL)
    (kernel,) = json.loads(report.read_text(encoding="utf-8"))["kernels"]
    return dict(kernel)


def moved(kernel: dict[str, Any]) -> int:
    return int(kernel["bytes_read"] + kernel["bytes_written"])


def terabytes_per_second(kernel: dict[str, Any]) -> float:
    return float(moved(kernel) / kernel["microseconds"] / 1e6)


def build_add(folder: Path) -> None:
    flags = subprocess.check_output([*ASCENDSTEP, "config", "--cflags", "--libs"], text=True)
    subprocess.run(["c++", "-std=c++17", HERE / "add.cpp", *shlex.split(flags), "-o", folder / "add"], check=True)


@functools.cache
def add_rate(folder: Path, rows: int) -> float:
    return terabytes_per_second(profile(folder, "--run", str(folder / "add"), BEST_ADD, str(rows)))


def print_row(folder: Path, work: Work) -> list[float]:
    """Returns the rates as shares of Add's, on as many bytes."""
    shapes = [*(str(round(size / work.bytes_per_element)) for size in SIZES.values()), work.gpt2_shape]
    cells, shares = [], []
    for shape in shapes:
        kernel = profile(folder, work.operator, "--dtype", work.dtype, "--shape", shape)
        rate = terabytes_per_second(kernel)
        shares.append(rate / add_rate(folder, round(moved(kernel) / ADD_ROW_BYTES)))
        cells.append(f"{rate:.2f} ({shares[-1]:.0%})")
    roofline = kernel["roofline_microseconds"] / kernel["microseconds"]
    cells += [f"{kernel['microseconds']:,.0f}", f"{roofline:.0%}"]
    print(f"| `{work.operator}` | {work.dtype} | {work.bytes_per_element} | {' | '.join(cells)} |", flush=True)
    return shares


def draw(shares: list[list[float]]) -> None:
    plt.rcParams.update({"svg.hashsalt": "modelled", "svg.fonttype": "none"})
    figure, panels = plt.subplots(1, 3, figsize=(10, 3.8), sharex=True, sharey=True, layout="constrained")
    labels = [f"{work.operator}, {work.dtype}" for work in WORK]
    for column, (panel, title) in enumerate(zip(panels, [*SIZES, GPT2], strict=True)):
        values = [100 * row[column] for row in shares]
        bars = panel.barh(labels, values, color="#3572a5")
        panel.bar_label(bars, fmt="%.0f", label_type="center", color="white")
        panel.axvline(100, color="black", linestyle="--", linewidth=1)
        panel.set_title(title, fontsize=10)
        panel.spines[["top", "right"]].set_visible(False)
    panels[0].invert_yaxis()
    figure.suptitle("Modelled, not measured: rate on Ascend910B1, in % of the best Add on as many bytes")
    figure.savefig(CHART, metadata={"Date": None})


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build_add(folder)
        print(f"| Modelled | dtype | Bytes per element | {' | '.join([*SIZES, GPT2])} | Its µs | Of its roofline |")
        print("|---|---|--:|--:|--:|--:|--:|--:|")
        rates = (f"{add_rate(folder, size // ADD_ROW_BYTES):.2f}" for size in SIZES.values())
        print(f"| Add, {BEST_ADD} | float16 | 6 | {' | '.join(rates)} | | | |")
        draw([print_row(folder, work) for work in WORK])

        elements = 2**24
        mask = profile(folder, "dropout_gen_mask_v2", "--shape", str(elements))
        passes = sum(call["repeats"] for call in mask["calls"]) * 64 / elements
        print(
            f"\nModelled mask of 2^24 elements: {mask['microseconds']:.0f} µs, vector pipe {mask['shares']['V']:.0%} "
            f"busy, {passes:.0f} lane operations per element, "
            f"{mask['roofline_microseconds'] / mask['microseconds']:.0%} of its roofline"
        )


if __name__ == "__main__":
    main()
