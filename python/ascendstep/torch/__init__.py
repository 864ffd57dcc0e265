"""Drop-in PyTorch optimizers, dropout and a scheduler, for CPU and NPU tensors."""

from ascendstep.torch._dropout import Dropout, dropout
from ascendstep.torch.adam_w import AdamW
from ascendstep.torch.schedule_lr import ScheduleLR
from ascendstep.torch.sgd import SGD
from ascendstep.torch.shampoo import Shampoo

__all__ = ["SGD", "AdamW", "Dropout", "ScheduleLR", "Shampoo", "dropout"]
