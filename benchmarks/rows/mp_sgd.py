"""Mixed-precision SGD, beside MXNet in a process of its own."""

from __future__ import annotations

import subprocess
from pathlib import Path

import torch
from bare_loop import bare_loop
from harness import Contest, PeerMissingError, Work, row

from ascendstep import ops

BENCHMARKS = Path(__file__).parents[1]
MXNET_ENVIRONMENT = BENCHMARKS.parent / ".venv-mxnet"


def _mxnet(count: int) -> Work:
    if not (MXNET_ENVIRONMENT / "installed").exists():
        raise PeerMissingError("MXNet is not installed")
    command = [MXNET_ENVIRONMENT / "bin/python", BENCHMARKS / "mxnet_peer.py", str(count)]
    # It ends when its input does.
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0)

    def step() -> None:
        assert process.stdin and process.stdout
        process.stdin.write(b"\n")
        if not process.stdout.readline():
            raise PeerMissingError("MXNet does not run here")

    return step


@row("float16 SGD with master weights, 2^24 elements", "MXNet 1.9.1")
def mp_sgd(scale: float) -> Contest:
    count = int(scale * 2**24)
    peer, master = _mxnet(count), torch.randn(count)
    data = [master.half(), torch.randn(count).half(), master]
    limit = bare_loop(count, read=[2], update=[4], write=[2])
    # A single call right after another process's turn is erratic.
    return Contest(lambda: ops.multi_mp_sgd_update(data, [0.01], [1e-4]), peer, limit, calls=5)
