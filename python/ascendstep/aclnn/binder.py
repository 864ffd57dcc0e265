"""Any aclnn operator, from its C prototype."""

from __future__ import annotations

import os
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from ascendstep import paths
from ascendstep.aclnn.prototypes import Argument, Prototype, find_prototype, parse_prototype
from ascendstep.aclnn.raw import phase_one, phase_two
from ascendstep.errors import ArgumentError, DeviceError, error_context
from ascendstep.launch.arguments import is_convertible
from ascendstep.launch.pair import Pair
from ascendstep.launch.prepared import PreparedCall
from ascendstep.launch.slots import with_lists
from ascendstep.project.build import PROJECTS_VARIABLE, TOOLKIT_SIMULATOR, Project
from ascendstep.runtime.binding import Library
from ascendstep.runtime.cann.toolkit import find_toolkit
from ascendstep.runtime.device import Device
from ascendstep.runtime.streams import Stream
from ascendstep.spec import Parameter, Signature, specs


def bind(
    operator: str, *, library: str | os.PathLike[str] | None = None, project: str | os.PathLike[str] | None = None
) -> Operator:
    """An operator by its name, such as "aclnnAdd", or by the C prototype of its GetWorkspaceSize function.

    On `npu` it is CANN's own, unless only we have one. On `sim` and `cpu` it is ours. `library` names another shared
    library to take it from. `project` names the folder of its sources, which are built for the simulator if need be.
    """
    if not isinstance(operator, str):
        raise ArgumentError(f"bind takes a name or a prototype, but was given a {type(operator).__name__}")
    if project is not None:
        if library is not None:
            raise ArgumentError("library and project each say where the operator is; give one")
        return ProjectOperator(Project(project), operator)
    for folder in filter(None, os.environ.get(PROJECTS_VARIABLE, "").split(os.pathsep)) if library is None else ():
        if Project(folder).build().find(operator):
            return ProjectOperator(Project(folder), operator)
    file = None if library is None else Path(library).absolute()
    if re.fullmatch(r"\w+", operator):
        return Operator(_published_prototype(operator.removesuffix("GetWorkspaceSize"), file), file)
    return Operator(parse_prototype(operator), file)


def _published_prototype(name: str, library: Path | None) -> Prototype:
    # A custom operator package keeps include/ beside lib/.
    headers = sorted(library.parent.parent.glob("include/**/*.h")) if library else []
    try:
        toolkit = find_toolkit()
    except DeviceError as error:
        reason = f"no header declares it, and {error}"
    else:
        headers += toolkit.operator_headers
        reason = f"no header in {toolkit.home} declares it. If a library has it, give its prototype as text."
    prototype = find_prototype(name, [*headers, *sorted(paths.INCLUDE.glob("aclnnop/*.h"))])
    if prototype is None:
        raise ArgumentError(f"cannot bind {name}: {reason}")
    return prototype


class Operator:
    """Call it to run both phases, or use the raw pair, `get_workspace_size` and `launch`. `bind` makes one."""

    def __init__(self, prototype: Prototype, library: Path | None) -> None:
        for argument in prototype.arguments:
            if not is_convertible(argument.type):
                raise ArgumentError(f"cannot bind {prototype.name}: no Python value stands for {argument}")
        self.name = prototype.name
        self.arguments = prototype.arguments
        self.get_workspace_size = phase_one(self.name, self._pair)
        self.launch = phase_two(self.name)
        self._signature = Signature(self.name, list(map(_as_parameter, self.arguments)))
        self._library = library
        self._pairs: dict[Device, Pair] = {}

    def __repr__(self) -> str:
        return f"{self.name}({', '.join(map(str, self.arguments))})"

    def __call__(self, *values: Any, device: Device | str | None = None, stream: Stream | None = None) -> None:
        """Takes the C arguments, outputs included. Tensors may be NumPy arrays, torch tensors or device tensors."""
        with error_context(self.name):
            if len(values) != len(self.arguments):
                names = ", ".join(argument.name for argument in self.arguments)
                raise ArgumentError(f"given {len(values)} arguments, but takes {len(self.arguments)}: {names}")
            named = {argument.name: value for argument, value in zip(self.arguments, values, strict=True)}
            named = with_lists(self._signature, named)
            call = PreparedCall(self._signature, named, device, stream, pair_on=self._pair)
        call.launch(named, stream)
        call.mark_written(named)

    def _pair(self, device: Device) -> Pair:
        if device not in self._pairs:
            names = [argument.name for argument in self.arguments]
            types = [argument.type for argument in self.arguments]
            self._pairs[device] = Pair(device, self._library_on(device), self.name, names, types, foreign=True)
        return self._pairs[device]

    def _library_on(self, device: Device) -> Library:
        if self._library:
            return Library([self._library, *device.library.files])
        for spec in specs().values():
            if spec.aclnn == self.name and not spec.vendor:
                return device.operator_library(spec)
        return device.vendor_library() if device.kind == "npu" else device.library


class ProjectOperator(Operator):
    """An operator that is built from its sources. Its OpDef says which tensors it writes."""

    def __init__(self, project: Project, name: str) -> None:
        self.pair_signature, build = project.pair(name)
        super().__init__(parse_prototype(self.pair_signature.prototype), build.library)
        self._project = project
        self._signature = Signature(
            self.name,
            [
                replace(parameter, access="read" if declared.access == "read" else "update")
                for parameter, declared in zip(self._signature.parameters, self.pair_signature.parameters, strict=True)
            ],
        )

    def __call__(self, *values: Any, device: Device | str | None = None, stream: Stream | None = None) -> None:
        """Takes the C arguments, outputs included. Host arrays go to `sim` unless `device` names another."""
        items = [item for value in values for item in (value if isinstance(value, list | tuple) else [value])]
        if device is None and stream is None and all(str(getattr(item, "device", "cpu")) == "cpu" for item in items):
            preferred = os.environ.get("ASCENDSTEP_DEVICE", "")
            device = preferred if preferred.startswith("sim") else "sim"
        super().__call__(*values, device=device, stream=stream)

    def _library_on(self, device: Device) -> Library:
        if device.kind == "sim":
            return super()._library_on(device)
        if not device.library.files[0].resolve().is_relative_to(paths.TOOLKIT.resolve()):
            raise DeviceError(
                f"{self.name} is built for the simulator, and cannot run on {device}. Use device sim, or simulated "
                "torch_npu. On a card, build the project with CANN and bind its library."
            )
        return Library([self._project.build(TOOLKIT_SIMULATOR).library, *device.library.files])


def _as_parameter(argument: Argument) -> Parameter:
    # A prototype does not say whether an output is read too.
    return Parameter(argument.name, argument.name, argument.kind, "", "update" if argument.is_output else "read")
