"""Drop-in PyTorch optimizers, dropout and a scheduler, for CPU and NPU tensors."""

import torch

from ascendstep.runtime.torch_versions import require_supported

require_supported("torch", torch.__version__)

# ruff: noqa: E402
from ascendstep.torch._dropout import Dropout, dropout
from ascendstep.torch.adam_w import AdamW
from ascendstep.torch.muon import Muon
from ascendstep.torch.schedule_lr import ScheduleLR
from ascendstep.torch.sgd import SGD
from ascendstep.torch.shampoo import Shampoo

__all__ = ["SGD", "AdamW", "Dropout", "Muon", "ScheduleLR", "Shampoo", "dropout"]
