"""torch_npu's generators, which are a Philox seed and an offset."""

from __future__ import annotations

import torch
import torch_npu

# What each of torch_npu's random operators adds to the offset.
_OFFSET_STEP = 12


def next_philox_position(device: torch.device, generator: torch.Generator | None = None) -> tuple[int, int]:
    """The seed, as the int64 that aclnn takes, and the offset. The generator moves on."""
    if generator is None:
        torch_npu.npu.init()
        index = torch_npu.npu.current_device() if device.index is None else device.index
        generator = torch_npu.npu.default_generators[index]
    if generator.device.type != "npu":
        raise RuntimeError(f"Expected a 'npu' device type for generator but found '{generator.device.type}'")
    offset = generator.get_offset()
    generator.set_offset(offset + _OFFSET_STEP)
    return (generator.initial_seed() + 2**63) % 2**64 - 2**63, offset
