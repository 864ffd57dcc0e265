"""CPU definitions, in PyTorch, of operators that only CANN has kernels for.

Each takes its operator's arguments on the CPU. It computes in float32 and rounds once, as CANN's kernels do.
A new tensor names its dtype, because programs change the default one.
torch_npu's own derivatives call the backward operators, so only what has a gradient on a card has one here.
"""

from ascendstep.torch_npu.definitions import (
    activations,
    aten,
    attention,
    batch_norm,
    loss,
    moe,
    norms,
    rotary,
    routing_map,
)
from ascendstep.torch_npu.definitions.table import DEFINITIONS

__all__ = [
    "DEFINITIONS",
    "activations",
    "aten",
    "attention",
    "batch_norm",
    "loss",
    "moe",
    "norms",
    "rotary",
    "routing_map",
]
