"""The exceptions that ascendstep raises."""

from __future__ import annotations

PARAM_NULLPTR = 161001
PARAM_INVALID = 161002


class Error(Exception):
    """Base of all our errors. `status` is the aclnn or ACL status, where there is one."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class ArgumentError(Error, ValueError):
    """An argument or an input file is not acceptable. Nothing was changed."""


class BuildError(Error):
    """Operators could not be built. The message has the first error."""


class DeviceError(Error, RuntimeError):
    """A device is missing, or its runtime failed."""


class OutOfMemoryError(DeviceError, MemoryError):
    """A device has no room for an allocation."""


class KernelError(DeviceError):
    """A kernel failed while it ran. On `sim` the message is the simulator's report."""


class error_context:
    """Puts the name of `function` in front of the message of an `ArgumentError`."""

    # This is a class because every call of an operator enters one, and a generator would cost three times as much.
    def __init__(self, function: str) -> None:
        self._function = function

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, ArgumentError):
            raise ArgumentError(f"{self._function}: {error}", error.status) from None
