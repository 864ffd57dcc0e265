"""Drop-in PyTorch optimizers, dropout and a scheduler, for CPU and NPU tensors."""

from ascendstep.torch._dropout import Dropout, dropout
from ascendstep.torch.schedule_lr import ScheduleLR

__all__ = ["Dropout", "ScheduleLR", "dropout"]
