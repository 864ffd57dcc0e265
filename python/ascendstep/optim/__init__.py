"""Optimizers for NumPy arrays, torch tensors and device tensors, whose state stays on the device."""

from ascendstep.optim._shampoo import Shampoo, StepReport
from ascendstep.optim._sides import Fallback

__all__ = ["Fallback", "Shampoo", "StepReport"]
