"""Runs one of torch's operators on CPU copies of its NPU tensors."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Callable, Iterator
from typing import Any

import torch
import torch_npu

from ascendstep.torch_npu._placements import cpu_calls, definition_calls
from ascendstep.torch_npu._random import next_philox_position
from ascendstep.torch_npu.definitions.table import LimitError, NotSimulatedError

# Arguments that may stay on the CPU beside NPU tensors, as may any tensor with no dimensions.
_HOST_ARGUMENTS = re.compile(r"indices|scalars|batch_sizes|.*lengths")
# Batch normalisation writes these, though its schema does not say so.
_UNDECLARED_OUTPUTS = ("running_mean", "running_var")
# PyTorch's messages when the CPU lacks a kernel, or lacks one for a dtype.
_CPU_LACKS = re.compile(
    r"not implemented for|Could not run|not supported on CPU|[Ee]xpected (scalar type|dtype|a long tensor)"
    r"|the same dtype|only supports boolean"
)


class OnCpu:
    """Runs the operator's CPU kernel, or else `definition`."""

    def __init__(self, operator: Any, definition: Callable[..., Any] | None = None) -> None:
        self._operator, self._definition = operator, definition
        self._calls = cpu_calls if operator.namespace == "aten" else definition_calls

    def __call__(self, /, *arguments: Any, **keywords: Any) -> Any:
        parameters = self._operator._schema.arguments
        given = dict(zip((parameter.name for parameter in parameters), arguments, strict=False)) | keywords
        tensors = _tensors(given)
        device = given.get("device") or next(tensor.device for _, tensor in tensors if tensor.device.type == "npu")
        if not given.get("device"):
            self._check_devices(tensors, device)
        copies = _Copies(device)
        on_cpu = {name: _map(value, copies.to_cpu) for name, value in given.items()}
        is_random = self._definition is None and torch.Tag.nondeterministic_seeded in self._operator.tags
        seeding = _seeded_from(given.get("generator"), device) if is_random else contextlib.nullcontext()
        # The CPU's autocast has no say over an NPU's operators.
        with seeding, torch._C._DisableAutocast():
            result = self._run(device, list(on_cpu.values())[: len(arguments)], {k: on_cpu[k] for k in keywords})
        self._calls[self._operator.name()] += 1
        for parameter in parameters:
            if parameter.is_write or parameter.name in _UNDECLARED_OUTPUTS:
                _map(on_cpu.get(parameter.name), copies.write_back)
        return _map(result, copies.to_npu)

    def _run(self, device: torch.device, arguments: list[Any], keywords: dict[str, Any]) -> Any:
        name = self._operator.name()
        if self._definition is None:
            try:
                return self._operator(*arguments, **keywords)
            except (RuntimeError, IndexError) as error:
                if not _CPU_LACKS.search(str(error)):
                    raise
                raise type(error)(
                    f"the simulator runs {name} on the CPU, which refuses this call, though an NPU may accept it: "
                    f"{str(error).partition('. ')[0]}. ascendstep.torch_npu.register can give it a definition."
                ) from None
        try:
            with torch_npu.npu.device(device):
                result = self._definition(*arguments, **keywords)
        except LimitError as error:
            raise RuntimeError(f"{name}: {error}. That is a limit of the operator on an NPU.") from None
        except NotSimulatedError as error:
            raise NotImplementedError(f"the simulator's definition of {name} does not cover {error}") from None
        # Later releases of torch_npu add results at the end.
        count = len(self._operator._schema.returns)
        return result[:count] if isinstance(result, tuple) and count > 1 else result

    def _check_devices(self, tensors: list[tuple[str, torch.Tensor]], device: torch.device) -> None:
        """The CPU would accept tensors from different devices, but an NPU does not."""
        for name, tensor in tensors:
            may_stay = tensor.device.type == "cpu" and (tensor.dim() == 0 or _HOST_ARGUMENTS.fullmatch(name))
            if tensor.device != device and not may_stay:
                raise RuntimeError(
                    f"Expected all tensors to be on the same device, but argument {name} of {self._operator.name()} "
                    f"is on {tensor.device}, and another is on {device}"
                )


class _Copies:
    """The CPU twins of one call's tensors."""

    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._twins: dict[int, torch.Tensor] = {}
        self._originals: dict[int, torch.Tensor] = {}

    def to_cpu(self, value: Any) -> Any:
        if isinstance(value, torch.Generator):
            return None
        if isinstance(value, torch.device):
            return torch.device("cpu")
        if not isinstance(value, torch.Tensor):
            return value
        if id(value) not in self._twins:
            twin = self._twins[id(value)] = value.cpu()
            self._originals[id(twin)] = value
        return self._twins[id(value)]

    def write_back(self, twin: Any) -> None:
        original = self._originals.get(id(twin))
        if original is None or original is twin:
            return
        if original.shape != twin.shape:
            original.resize_(twin.shape)
        original.copy_(twin)

    def to_npu(self, result: Any) -> Any:
        if not isinstance(result, torch.Tensor):
            return result
        if id(result) in self._originals:
            return self._originals[id(result)]
        # `to` would lose float64, and `empty_like` warns about private formats.
        return torch.empty(result.shape, dtype=result.dtype, device=self._device).copy_(result)


def _tensors(given: dict[str, Any]) -> list[tuple[str, torch.Tensor]]:
    lists = {name: value if isinstance(value, list | tuple) else [value] for name, value in given.items()}
    return [(name, item) for name, items in lists.items() for item in items if isinstance(item, torch.Tensor)]


def _map(value: Any, function: Callable[[Any], Any]) -> Any:
    if isinstance(value, list | tuple):
        items = [_map(item, function) for item in value]
        return items if isinstance(value, list) else tuple(items)
    return function(value)


@contextlib.contextmanager
def _seeded_from(generator: torch.Generator | None, device: torch.device) -> Iterator[None]:
    """Draws as from the NPU's generator: its seed and state decide the numbers, and the CPU's is left as it was."""
    position = next_philox_position(device, generator)
    state = torch.default_generator.get_state()
    torch.default_generator.manual_seed(hash(position) % 2**63)
    try:
        yield
    finally:
        torch.default_generator.set_state(state)
