"""Prints the modelled figures of docs/performance.md. Muon's last row takes ten minutes and 4 GiB of memory."""

from __future__ import annotations

import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).parent
ASCENDSTEP = [sys.executable, "-m", "ascendstep"]

LARGE = "4096x4096"
# An operator, a dtype, and its shapes in GPT-2 small. Dropout meets the activations, here of 8 sequences.
ELEMENTWISE = [
    ("apply_adam_w", "float32", "gpt2-small"),
    ("apply_adam_w", "bfloat16", "gpt2-small"),
    ("multi_adam_w", "float32", "gpt2-small"),
    ("multi_adam_w", "bfloat16", "gpt2-small"),
    ("multi_compact_adam_w", "float32", "gpt2-small"),
    ("multi_compact_adam_w", "bfloat16", "gpt2-small"),
    ("multi_sgd", "float32", "gpt2-small"),
    ("multi_sgd", "bfloat16", "gpt2-small"),
    ("multi_mp_sgd_mom_update", "float16", "gpt2-small"),
    ("multi_norm", "float32", "gpt2-small"),
    ("multi_norm", "bfloat16", "gpt2-small"),
    ("dropout_do_mask", "bfloat16", "8x1024x768"),
]
# M, N and K. An N of 0 stands for A A^T.
PRODUCTS = [(8192, 8192, 8192), (8192, 0, 8192), (2048, 2048, 2048)]
OTHERS = [
    "inverse_fourth_root --shape 1024",
    "inverse_fourth_root --shape 48@256",
    "shampoo_statistics --shape 4@1024x1024",
    "shampoo_update --shape 4@1024x1024 --set graft=true",
    "dropout_gen_mask_v2 --shape 4096x4096",
]
# The matrices of each model, as a count, rows and columns.
MUON = {
    "Four layers of GPT-2 small": [(4, 2304, 768), (4, 768, 768), (4, 3072, 768), (4, 768, 3072)],
    "One layer of Llama 2 7B": [(4, 4096, 4096), (2, 11008, 4096), (1, 4096, 11008)],
}
NEWTON_SCHULZ_STEPS = 5
# The vendor's best product, of side 8192 in 4,012 µs.
BEST_FLOPS_PER_MICROSECOND = 274e6


def profile(folder: Path, *arguments: object) -> dict[str, Any]:
    report = folder / "profile.json"
    command = [*ASCENDSTEP, "profile", "--json", str(report), *map(str, arguments)]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    (kernel,) = json.loads(report.read_text(encoding="utf-8"))["kernels"]
    return dict(kernel)


def print_row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def time_and_share(kernel: dict[str, Any]) -> tuple[str, str]:
    return f"{kernel['microseconds']:,.0f}", f"{kernel['roofline_microseconds'] / kernel['microseconds']:.0%}"


def print_elementwise(folder: Path) -> None:
    print("| Modelled | dtype | 4096 x 4096, µs | TB/s | GPT-2 small, µs | TB/s |\n|---|---|--:|--:|--:|--:|")
    for operator, dtype, gpt2 in ELEMENTWISE:
        cells = []
        for shape in (LARGE, gpt2):
            kernel = profile(folder, operator, "--dtype", dtype, "--shape", shape)
            rate = (kernel["bytes_read"] + kernel["bytes_written"]) / kernel["microseconds"] / 1e6
            cells += [f"{kernel['microseconds']:,.0f}", f"{rate:.2f}"]
        print_row(f"`{operator}`", dtype, *cells)


def print_arithmetic(folder: Path) -> None:
    flags = shlex.split(subprocess.check_output([*ASCENDSTEP, "config", "--cflags", "--libs"], text=True))
    flags += [f"-I{HERE.parents[1] / name}" for name in ("op_host", "op_kernel")]
    subprocess.run(["c++", "-std=c++17", "-O1", HERE / "product.cpp", *flags, "-o", folder / "product"], check=True)
    print("\n| Modelled | µs | Of its roofline |\n|---|--:|--:|")
    for m, n, k in PRODUCTS:
        kernel = profile(folder, "--skip-products", "--run", folder / "product", m, n, k)
        print_row(f"{'A B' if n else 'A Aᵀ'} in bfloat16, side {m}", *time_and_share(kernel))
    for call in OTHERS:
        print_row(f"`{call}`", *time_and_share(profile(folder, *call.split())))


def plain_muon_flops(rows: int, columns: int) -> int:
    """Each step multiplies X X^T, squares that, and multiplies by X again."""
    short, long = sorted((rows, columns))
    return NEWTON_SCHULZ_STEPS * 2 * short**2 * (2 * long + short)


def print_muon(folder: Path) -> None:
    print("\n| Modelled | `muon_momentum`, µs | `muon_update`, µs | Plain products, µs | Speed-up |")
    print("|---|--:|--:|--:|--:|")
    for model, matrices in MUON.items():
        options = ["--dtype", "bfloat16", "--skip-products", *(f"--shape={n}@{r}x{c}" for n, r, c in matrices)]
        ours = [profile(folder, operator, *options)["microseconds"] for operator in ("muon_momentum", "muon_update")]
        plain = sum(count * plain_muon_flops(*sides) for count, *sides in matrices) / BEST_FLOPS_PER_MICROSECOND
        print_row(model, *(f"{time:,.0f}" for time in (*ours, plain)), f"{plain / sum(ours):.2f}x")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        print_elementwise(Path(name))
        print_arithmetic(Path(name))
        print_muon(Path(name))


if __name__ == "__main__":
    main()
