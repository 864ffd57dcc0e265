"""The two phases of an aclnn operator on one device."""

from __future__ import annotations

import functools
import weakref
from collections.abc import Sequence
from typing import Any

from ascendstep.errors import PARAM_INVALID, ArgumentError, DeviceError, error_context
from ascendstep.launch.arguments import Arguments
from ascendstep.runtime.binding import Library, ffi
from ascendstep.runtime.device import Device
from ascendstep.runtime.memory import Memory
from ascendstep.runtime.streams import Stream
from ascendstep.runtime.tensor import Tensor
from ascendstep.spec import Spec

_MAX_KEPT_WORKSPACE = 1 << 16


class Pair:
    """`name` and `name`GetWorkspaceSize from `library`.

    `parameters` and `types` are the latter's, less its last two. A `foreign` operator is one that we did not write.
    """

    def __init__(
        self,
        device: Device,
        library: Library,
        name: str,
        parameters: Sequence[str],
        types: Sequence[str],
        foreign: bool,
    ) -> None:
        self.device = device
        self.library = library
        self.name = name
        self.parameters = parameters
        self.phase_one = library.function(f"{name}GetWorkspaceSize", [*types, "uint64_t*", "aclOpExecutor**"])
        self.phase_two = library.function(name, ["void*", "uint64_t", "aclOpExecutor*", "aclrtStream"])
        self._types = types
        self.foreign = foreign

    def plan(self, values: Sequence[Any]) -> Executor:
        """Phase one: checks and plans, and changes nothing."""
        if len(values) != len(self.parameters):
            raise ArgumentError(
                f"{self.name}: given {len(values)} arguments, but takes {len(self.parameters)}: "
                + ", ".join(self.parameters),
                PARAM_INVALID,
            )
        arguments = Arguments(self.device, formats_by_rank=self.foreign)
        size, handle = ffi.new("uint64_t*"), ffi.new("aclOpExecutor**")
        try:
            converted = self._convert(arguments, values)
            with self.device:
                self.library.check(self.phase_one(*converted, size, handle), f"{self.name}GetWorkspaceSize")
        except BaseException:
            arguments.destroy()
            raise
        return Executor(self, handle[0], size[0], arguments)

    def _convert(self, arguments: Arguments, values: Sequence[Any]) -> list[Any]:
        with error_context(self.name):
            return list(map(arguments.convert, self._types, self.parameters, values))


@functools.cache
def our_pair(device: Device, spec: Spec) -> Pair:
    return _pair_of(device, device.operator_library(spec), spec, foreign=False)


@functools.cache
def vendor_pair(device: Device, spec: Spec) -> Pair:
    """CANN's own operator of the same name and signature."""
    if not spec.vendor:
        raise ArgumentError(f'implementation is "vendor", but CANN has no counterpart of {spec.name}', PARAM_INVALID)
    library = device.vendor_library()
    if not hasattr(library, spec.aclnn):
        raise DeviceError(
            f'this CANN has no {spec.aclnn}. Use ours: run `ascendstep package`, and leave out implementation="vendor".'
        )
    return _pair_of(device, library, spec, foreign=True)


def _pair_of(device: Device, library: Library, spec: Spec, foreign: bool) -> Pair:
    declared = ffi.typeof(getattr(library, f"{spec.aclnn}GetWorkspaceSize")).args[:-2]
    names = [parameter.name for parameter in spec.parameters]
    return Pair(device, library, spec.aclnn, names, [c_type.cname for c_type in declared], foreign)


def _discard(device: Device, unused: list[Any], arguments: Arguments) -> None:
    with device as library:
        for handle in unused:
            # CANN destroys only a repeatable executor on request.
            if library.aclSetAclOpExecutorRepeatable(handle) == 0:
                library.aclDestroyAclOpExecutor(handle)
    arguments.destroy()


class Executor:
    """A planned call. It keeps its tensors alive, frees itself, and runs once unless it is made repeatable."""

    def __init__(self, pair: Pair, handle: Any, workspace_size: int, arguments: Arguments) -> None:
        self.pair = pair
        self.workspace_size = workspace_size
        self._handle = handle
        self._blocks = [tensor.memory for tensor in arguments.tensors]
        self._repeatable = False
        self._workspace: Memory | None = None
        # Phase two takes a single-use executor out of this list, and destroys it.
        self._unused = [handle]
        weakref.finalize(self, _discard, pair.device, self._unused, arguments).atexit = False

    @property
    def handle(self) -> Any:
        """The `aclOpExecutor*`."""
        return self._handle

    def set_repeatable(self) -> Executor:
        """Lets phase two run any number of times."""
        self._require_unused()
        with self.pair.device as library:
            library.check(library.aclSetAclOpExecutorRepeatable(self._handle), "aclSetAclOpExecutorRepeatable")
        self._repeatable = True
        return self

    def launch(self, stream: Stream | None = None) -> None:
        """Phase two, with a workspace of its own."""
        stream = stream or self.pair.device.default_stream
        workspace = self._workspace or (stream.allocate(self.workspace_size) if self.workspace_size else None)
        self.launch_with(workspace, stream)
        # On a device that finishes each launch at once, a small workspace is worth keeping for the next.
        if self._repeatable and stream.device.shares_host_memory and self.workspace_size <= _MAX_KEPT_WORKSPACE:
            self._workspace = workspace

    def launch_with(self, workspace: Tensor | Memory | None, stream: Stream) -> None:
        """Phase two, with the caller's workspace."""
        pair = self.pair
        self._require_unused()
        for name, resource in (("workspace", workspace), ("stream", stream)):
            if resource is not None and resource.device is not pair.device:
                raise self._refuse(f"{name} is on {resource.device}, but must be on {pair.device}")
        if (given := workspace.nbytes if workspace else 0) < self.workspace_size:
            raise self._refuse(f"workspace has {given} bytes, but must have {self.workspace_size}")
        address = ffi.cast("void*", workspace.address) if workspace else ffi.NULL
        stream_handle = stream.handle
        if not self._repeatable:
            self._unused.pop()
        with pair.device:
            pair.library.check(pair.phase_two(address, self.workspace_size, self._handle, stream_handle), pair.name)
        scratch = workspace.memory if isinstance(workspace, Tensor) else workspace
        stream.keep_memory([*self._blocks, scratch] if scratch else self._blocks, self)

    def _require_unused(self) -> None:
        if not self._unused:
            raise self._refuse("the executor has already run; call set_repeatable() first to run it again")

    def _refuse(self, message: str) -> ArgumentError:
        return ArgumentError(f"{self.pair.name}: {message}", PARAM_INVALID)
