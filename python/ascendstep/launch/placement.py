"""Chooses the device and the stream of a call."""

from __future__ import annotations

from collections.abc import Sequence

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.operands import Operand
from ascendstep.runtime.device import Device
from ascendstep.runtime.devices import get_device
from ascendstep.runtime.streams import Stream


def place(operands: Sequence[Operand], device: Device | str | None, stream: Stream | None) -> tuple[Device, Stream]:
    """Chooses where a call on these operands runs."""
    _check_type(stream)
    placed = [operand for operand in operands if operand.device is not None]
    # To torch, plain "npu" is whichever card is current.
    if device is None or (str(device) == "npu" and placed and placed[0].needs_default_stream):
        device = placed[0].device if placed else stream.device if stream else None
    chosen = get_device(device)
    for operand in placed:
        if operand.device is not chosen:
            raise ArgumentError(f"{operand.name} is on {operand.device}, but must be on {chosen}", PARAM_INVALID)
    return chosen, choose_stream(chosen, stream, any(operand.needs_default_stream for operand in placed))


def choose_stream(device: Device, stream: Stream | None, needs_default: bool) -> Stream:
    default = device.default_stream
    if stream is None or stream is default:
        return default
    _check_type(stream)
    if needs_default:
        raise ArgumentError(
            "stream is given, but torch's NPU tensors use torch's current stream. Choose it with torch.npu.stream()",
            PARAM_INVALID,
        )
    return stream


def _check_type(stream: object) -> None:
    if stream is not None and not isinstance(stream, Stream):
        raise ArgumentError(f"stream is a {type(stream).__name__}, but must be a Stream", PARAM_INVALID)
