"""The two phases as Python functions that mirror their C signatures."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.pair import Executor, Pair
from ascendstep.runtime.device import Device
from ascendstep.runtime.devices import get_device
from ascendstep.runtime.streams import Stream
from ascendstep.runtime.tensor import Tensor


def _tensors(values: Sequence[Any]) -> Iterator[Tensor]:
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from (item for item in value if isinstance(item, Tensor))


def phase_one(name: str, pair_on: Callable[[Device], Pair]) -> Callable[..., tuple[int, Executor]]:
    def function(*values: Any, device: Device | str | None = None) -> tuple[int, Executor]:
        if device is None:
            device = next((tensor.device for tensor in _tensors(values)), None)
        executor = pair_on(get_device(device)).plan(values)
        return executor.workspace_size, executor

    function.__name__ = function.__qualname__ = f"{name}GetWorkspaceSize"
    function.__doc__ = f"Phase one of {name}: takes the C arguments, and returns (workspace size, executor)."
    return function


def phase_two(name: str) -> Callable[..., None]:
    def function(
        workspace: Tensor | None,
        size: int,
        executor: Executor,
        stream: Stream | None = None,
        *,
        device: Device | str | None = None,
    ) -> None:
        def require(condition: bool, message: str) -> None:
            if not condition:
                raise ArgumentError(f"{name}: {message}", PARAM_INVALID)

        require(isinstance(executor, Executor) and executor.pair.name == name, "executor must be from its phase one")
        planned_on = executor.pair.device
        require(device is None or get_device(device) is planned_on, f"device must be the executor's, {planned_on}")
        enough = isinstance(size, numbers.Integral) and size >= executor.workspace_size
        require(enough, f"size is {size!r}, but must be {executor.workspace_size}")
        require(
            workspace is None or (isinstance(workspace, Tensor) and workspace.is_contiguous),
            "workspace must be a contiguous device tensor or None",
        )
        require(stream is None or isinstance(stream, Stream), "stream must be a Stream or None")
        executor.launch_with(workspace, stream or planned_on.default_stream)

    function.__name__ = function.__qualname__ = name
    function.__doc__ = f"Phase two of {name}: enqueues the kernel on `stream`, or on the device's default stream."
    return function
