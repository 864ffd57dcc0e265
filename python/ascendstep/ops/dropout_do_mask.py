from __future__ import annotations

from typing import Any

from ascendstep.errors import error_context
from ascendstep.launch.call import Implementation, run
from ascendstep.launch.operands import as_operand
from ascendstep.runtime.device import Device
from ascendstep.runtime.streams import Stream
from ascendstep.spec import specs


def dropout_do_mask(
    x: Any,
    mask: Any,
    prob: float,
    out: Any = None,
    *,
    device: Device | str | None = None,
    stream: Stream | None = None,
    implementation: Implementation = "ascendstep",
) -> Any:
    """`x` / (1 - `prob`) where the mask keeps, and 0 elsewhere. `out` may be `x`."""
    with error_context("dropout_do_mask"):
        if out is None:
            source = as_operand("x", x)
            out = source.new(source.shape, source.dtype)
        run(
            specs()["dropout_do_mask"], {"x": x, "mask": mask, "prob": prob, "out": out}, device, stream, implementation
        )
    return out
