"""torch's NPU tensors as operands: used where they are, with any temporary from torch's allocator."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
import torch_npu

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.operands import TensorOperand
from ascendstep.runtime.device import Device
from ascendstep.runtime.devices import get_device
from ascendstep.runtime.tensor import Shape, Tensor
from ascendstep.runtime.torch_stream import view_of

# NCHW, NHWC, ND, NCDHW and NCL only name a plain tensor's axes. The other formats rearrange its elements.
PLAIN_FORMATS = (0, 1, 2, 30, 47)


class TorchNpuOperand(TensorOperand):
    needs_default_stream = True

    def __init__(self, name: str, value: torch.Tensor) -> None:
        if value.layout != torch.strided or value.is_conj() or value.is_neg():
            raise ArgumentError(f"{name} is sparse, or a lazy view, but must be an ordinary tensor", PARAM_INVALID)
        if (layout := torch_npu.get_npu_format(value)) not in PLAIN_FORMATS:
            raise ArgumentError(
                f"{name} has the private format {layout}. Use torch_npu.npu_format_cast(tensor, 2) to make it ND",
                PARAM_INVALID,
            )
        super().__init__(name, value, view_of(value, get_device(str(value.device)), name))
        # Sharding frees a parameter's storage and leaves its shape.
        if value.numel() and not self.tensor.memory.address:
            raise ArgumentError(f"{name} has shape {self.shape}, but its storage has been freed", PARAM_INVALID)

    def copy_to(self, device: Device) -> Tensor:
        return view_of(self.new(self.shape, self.dtype).copy_(self.value.detach()), device)

    def copy_back(self, result: Tensor) -> None:
        staged = result.memory.owner
        # A redirected result starts as a copy of its source, which need not be torch's.
        if not isinstance(staged, torch.Tensor):
            staged = self.new(self.shape, self.dtype)
            result.device.default_stream.copy(view_of(staged, result.device), result)
        self.value.detach().copy_(staged)

    def new(self, shape: Shape, dtype: np.dtype[Any]) -> Any:
        return torch.empty(shape, dtype=getattr(torch, dtype.name), device=self.value.device)

    def blank_on(self, device: Device) -> Tensor:
        return view_of(self.new(self.shape, self.dtype), device)

    def mark_written(self) -> None:
        torch.autograd.graph.increment_version(self.value)
