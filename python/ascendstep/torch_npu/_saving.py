"""Makes `torch.save` wait for copies to the CPU that are still in a stream.

PyTorch's own ZeRO does not wait for them. A card starts a copy at once, so there it is likely to be done before the
file is written. A simulated stream runs nothing until something waits, so here the file would always hold garbage.
"""

from __future__ import annotations

import functools
from typing import Any

import torch
import torch_npu


def install() -> None:
    original = torch.save

    @functools.wraps(original)
    def wait_and_save(*arguments: Any, **keywords: Any) -> None:
        if torch_npu.npu.is_initialized():
            torch_npu.npu.synchronize()
        original(*arguments, **keywords)

    torch.save = wait_and_save
