"""The training step for Ascend NPUs: optimizers, dropout and schedules, on a chip, a simulator or a CPU."""

from ascendstep.errors import ArgumentError, DeviceError, Error, KernelError, OutOfMemoryError

__all__ = ["ArgumentError", "DeviceError", "Error", "KernelError", "OutOfMemoryError"]
