"""torch_npu's private formats, which rearrange a tensor's elements in memory."""

from __future__ import annotations

import torch
import torch_npu

from ascendstep.launch.torch_npu_operand import PLAIN_FORMATS
from ascendstep.runtime.devices import get_device
from ascendstep.runtime.torch_arrays import to_torch
from ascendstep.runtime.torch_stream import view_of

_ND, _NC1HWC0 = 2, 3
_C0 = 16


def in_plain_format(tensor: torch.Tensor) -> torch.Tensor:
    """Returns the tensor itself, or a copy in format ND if its format is private."""
    if torch_npu.get_npu_format(tensor) in PLAIN_FORMATS:
        return tensor
    plain: torch.Tensor = torch_npu.npu_format_cast(tensor.detach(), _ND)
    return plain


def simulate_cast_to_plain(tensor: torch.Tensor) -> torch.Tensor:
    """Stands in for CANN's cast out of NC1HWC0, which keeps the channels innermost, in blocks of 16."""
    layout = torch_npu.get_npu_format(tensor)
    if layout == _NC1HWC0 and tensor.dim() == 4 and tensor.is_contiguous():
        batch, channels, height, width = tensor.shape
        stored = view_of(tensor, get_device(str(tensor.device)))
        blocks = (batch, -(-channels // _C0), height, width, _C0)
        if stored.memory.nbytes == torch.Size(blocks).numel() * tensor.itemsize:
            values = to_torch(stored.as_strided(blocks).numpy()).movedim(4, 2).flatten(1, 2)[:, :channels]
            plain: torch.Tensor = values.contiguous().to(tensor.device)
            return plain
    raise NotImplementedError(f"a cast from format {layout} needs a real NPU: the simulator casts only a whole NC1HWC0")
