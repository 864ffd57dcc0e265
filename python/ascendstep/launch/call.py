"""One call of an operator on the caller's tensors, driven by its spec: check everything, then launch, then deliver."""

from __future__ import annotations

import numbers
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from ascendstep.errors import PARAM_INVALID, ArgumentError
from ascendstep.launch.aliasing import check_aliasing
from ascendstep.launch.arguments import as_float, as_list
from ascendstep.launch.operands import Operand, as_operand
from ascendstep.launch.pair import Executor, Pair, our_pair, vendor_pair
from ascendstep.runtime.device import Device
from ascendstep.runtime.devices import get_device
from ascendstep.runtime.streams import Stream
from ascendstep.runtime.tensor import Tensor
from ascendstep.spec import MAX_LIST_LENGTH, Parameter, Spec

Implementation = Literal["ascendstep", "vendor"]


@dataclass
class Redirected:
    """In place of an updated tensor: start from `source`, leave that alone, and put the result in `destination`."""

    source: Operand
    destination: Operand


def is_number(value: object) -> bool:
    return isinstance(value, numbers.Number | np.generic)


def place(operands: Sequence[Operand], device: Device | str | None, stream: Stream | None) -> tuple[Device, Stream]:
    """Where a call on these operands runs."""
    if stream is not None and not isinstance(stream, Stream):
        raise ArgumentError(f"stream is a {type(stream).__name__}, but must be a Stream", PARAM_INVALID)
    placed = [operand for operand in operands if operand.device is not None]
    # To torch, plain "npu" is whichever card is current.
    if device is None or (str(device) == "npu" and placed and placed[0].needs_default_stream):
        device = placed[0].device if placed else stream.device if stream else None
    chosen = get_device(device)
    for operand in placed:
        if operand.device is not chosen:
            raise ArgumentError(f"{operand.name} is on {operand.device}, but must be on {chosen}", PARAM_INVALID)
    default = chosen.default_stream
    if stream is not None and stream is not default and any(operand.needs_default_stream for operand in placed):
        raise ArgumentError(
            "stream is given, but torch's NPU tensors use torch's current stream. Choose it with torch.npu.stream()",
            PARAM_INVALID,
        )
    return chosen, stream or default


def run(
    spec: Spec,
    values: Mapping[str, Any],
    device: Device | str | None,
    stream: Stream | None,
    implementation: Implementation = "ascendstep",
    later: Mapping[str, Any] | None = None,
) -> None:
    """`values` go by the parameters' Python names. A number may stand for an input tensor of one element.

    `later` replaces attributes in every launch after the first.
    """
    if implementation not in ("ascendstep", "vendor"):
        raise ArgumentError(
            f'implementation is {implementation!r}, but must be "ascendstep" or "vendor"', PARAM_INVALID
        )
    call = _Call(spec, values, device, stream)
    pair = (vendor_pair if implementation == "vendor" else our_pair)(call.device, spec)
    executors = []
    for positions in call.groups():
        executors.append(call.plan(pair, positions))
        call.values.update(later or {})
    for executor in executors:
        executor.launch(call.stream)
    call.deliver()


class _Call:
    def __init__(
        self, spec: Spec, values: Mapping[str, Any], device: Device | str | None, stream: Stream | None
    ) -> None:
        self.spec = spec
        self.values = dict(values)
        # A single tensor is a list of one. An item is None where a float32 weight needs no master.
        self.operands: dict[Parameter, list[Operand | None]] = {}
        self.numbers: dict[Parameter, float] = {}
        self.sources: dict[Operand, Operand] = {}
        self.staged: dict[Operand, Tensor] = {}
        self.temporaries: list[tuple[Operand, Tensor]] = []
        for parameter in spec.parameters:
            self._take(parameter)

        self.uses = [
            (operand, parameter.is_output, position)
            for parameter, operands in self.operands.items()
            for position, operand in enumerate(operands)
            if operand is not None
        ]
        check_aliasing(self.uses)
        self.device, self.stream = place([use[0] for use in self.uses] + list(self.sources.values()), device, stream)

    def _take(self, parameter: Parameter) -> None:
        name, value = parameter.python, self.values[parameter.python]
        if value is None:
            return
        if parameter.type == "tensor":
            if parameter.elements == 1 and not parameter.is_output and is_number(value):
                self.numbers[parameter] = as_float(name, value)
            else:
                self.operands[parameter] = [self._operand(name, value)]
        elif parameter.type == "tensors":
            items = self._one_each(parameter, value)
            self.operands[parameter] = [
                None
                if parameter.master and self._dtype(index) == np.float32
                else self._operand(f"{name}[{index}]", item)
                for index, item in enumerate(items)
            ]
        elif parameter.one_per:
            self.values[name] = self._one_each(parameter, value)

    def _one_each(self, parameter: Parameter, value: Any) -> list[Any]:
        items = as_list(parameter.python, value)
        if model := parameter.like or parameter.one_per:
            listed = self.spec.parameter(model)
            if len(items) != (expected := len(self.operands.get(listed, ()))):
                raise ArgumentError(
                    f"{parameter.python} has {len(items)} items, but must have {expected}, "
                    f"one for each of {listed.python}",
                    PARAM_INVALID,
                )
        return items

    def _operand(self, name: str, value: Any) -> Operand:
        if isinstance(value, Redirected):
            self.sources[value.destination] = value.source
            return value.destination
        return as_operand(name, value)

    def _dtype(self, position: int) -> np.dtype[Any]:
        """What T is for one item of the lists."""
        leaders = self.operands.get(self.spec.leader) if self.spec.leader else None
        leader = leaders[position] if leaders else None
        return leader.dtype if leader else np.dtype(np.float32)

    def groups(self) -> list[Sequence[int]]:
        """The items of the lists that go into each launch."""
        leader = self.spec.leader
        if leader is None or leader.type != "tensors" or leader not in self.operands:
            return [[0]]
        by_dtype: dict[np.dtype[Any], list[int]] = {}
        for position in range(len(self.operands[leader])):
            by_dtype.setdefault(self._dtype(position), []).append(position)
        return [
            positions[start : start + MAX_LIST_LENGTH]
            for positions in by_dtype.values()
            for start in range(0, len(positions), MAX_LIST_LENGTH)
        ]

    def plan(self, pair: Pair, positions: Sequence[int]) -> Executor:
        scalars = self._stage_numbers(self._dtype(positions[0]))
        arguments = [scalars.get(p) or self._argument(p, positions) for p in self.spec.parameters]
        try:
            return pair.plan(arguments)
        except ArgumentError as error:
            raise ArgumentError(self._in_python_terms(str(error), positions), error.status) from None

    def _stage_numbers(self, leading_dtype: np.dtype[Any]) -> dict[Parameter, Tensor]:
        """The numbers of each dtype share one allocation and one copy."""
        staged: dict[Parameter, Tensor] = {}
        for dtype in {parameter.dtype for parameter in self.numbers}:
            parameters = [parameter for parameter in self.numbers if parameter.dtype == dtype]
            values = np.array([self.numbers[p] for p in parameters]).astype(leading_dtype if dtype == "T" else dtype)
            packed = self.stream.upload(values)
            staged |= {p: Tensor(packed.memory, (1,), packed.dtype, (1,), i) for i, p in enumerate(parameters)}
        return staged

    def _argument(self, parameter: Parameter, positions: Sequence[int]) -> Any:
        value = self.values[parameter.python]
        if value is None or not parameter.is_tensor:
            return value if value is None or not parameter.one_per else [value[position] for position in positions]
        operands = self.operands[parameter]
        if parameter.type == "tensors":
            chosen = [operands[position] for position in positions]
            return [self._stage(operand, parameter.access) for operand in chosen if operand is not None] or None
        # All launches share a single tensor.
        operand = operands[0]
        if operand is not None and operand not in self.staged:
            self.staged[operand] = self._stage(operand, parameter.access)
        return operand and self.staged[operand]

    def _stage(self, operand: Operand, access: str) -> Tensor:
        source = self.sources.get(operand)
        if source is None and (tensor := operand.in_place(self.device, access)):
            return tensor
        tensor = operand.blank_on(self.device) if access == "write" else (source or operand).copy_to(self.device)
        if access != "read":
            self.temporaries.append((operand, tensor))
        return tensor

    def _in_python_terms(self, message: str, positions: Sequence[int]) -> str:
        """The C pair knows its own names for the arguments, and only their positions within one launch."""
        parameters = {parameter.name: parameter for parameter in self.spec.parameters}

        def rename(match: re.Match[str]) -> str:
            parameter = parameters[match["name"]]
            if match["index"] is None:
                return parameter.python
            index = int(match["index"])
            if parameter.type == "tensors" or parameter.one_per:
                index = positions[index]
            operand = self.operands[parameter][index] if parameter.type == "tensors" else None
            return operand.name if operand else f"{parameter.python}[{index}]"

        renamed = re.sub(rf"\b(?P<name>{'|'.join(parameters)})\b(\[(?P<index>\d+)\])?", rename, message)
        return renamed.replace(" is null", " is None")

    def deliver(self) -> None:
        for operand, result in self.temporaries:
            operand.copy_back(result)
        for operand, written, _ in self.uses:
            if written:
                operand.mark_written()
