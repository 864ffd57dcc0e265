"""Which of our devices works on a torch tensor."""

from __future__ import annotations

import os

import torch

from ascendstep.runtime.device import Device


def device_for(tensor: torch.Tensor, requested: Device | str | None) -> Device | str | None:
    """None stands for the tensor's own NPU. A tensor on the host is there on purpose, so it goes to no NPU unasked."""
    return requested or ((os.environ.get("ASCENDSTEP_DEVICE") or "cpu") if tensor.is_cpu else None)
