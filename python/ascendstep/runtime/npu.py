"""Device `npu`: CANN's own libraries and our operator package, behind the same binding as the other devices.

Nothing here finalizes the runtime or resets a card. torch_npu may be using both, and the driver frees them at exit.
"""

from __future__ import annotations

import functools
import sys

from ascendstep.errors import DeviceError
from ascendstep.runtime.binding import Library, ffi
from ascendstep.runtime.cann.package import Package, chip_of, usable_package
from ascendstep.runtime.cann.toolkit import Toolkit, find_toolkit
from ascendstep.runtime.device import Device
from ascendstep.runtime.streams import Stream
from ascendstep.spec import Spec


class Runtime:
    """The libraries of one toolkit."""

    def __init__(self, toolkit: Toolkit) -> None:
        self.toolkit = toolkit
        try:
            self.library = Library([toolkit.library("ascendcl"), toolkit.library("nnopbase")], lazy=True)
        except DeviceError as error:
            raise DeviceError(
                f"CANN's runtime does not load: {error}. Source the toolkit's set_env.sh, and check that the driver's "
                "libraries are on LD_LIBRARY_PATH."
            ) from error
        # CANN reads its search path once, at the first operator of anyone's, so this cannot wait for the first of ours.
        self.package: Package | None = None
        self.package_problem = self.late_advice = ""
        try:
            self.package = usable_package(toolkit)
        except DeviceError as error:
            self.package_problem = str(error)
        else:
            if self.package.announce():
                self.late_advice = (
                    "If this process ran an NPU operator before ascendstep opened the device, CANN has not seen our "
                    f"kernels: run `source {self.package.environment_script}` before starting it."
                )

    def card_count(self) -> int:
        count = ffi.new("uint32_t*")
        self.library.check(self.library.aclrtGetDeviceCount(count), "aclrtGetDeviceCount")
        return int(count[0])

    @functools.cached_property
    def our_operators(self) -> Library:
        if self.package is None:
            raise DeviceError(self.package_problem)
        return Library([self.package.library, self.toolkit.library("ascendcl")], advice=self.late_advice)

    @functools.cached_property
    def vendor_operators(self) -> Library:
        files = self.toolkit.operator_libraries
        if not files:
            raise DeviceError(
                f"CANN's own operators are not installed: {self.toolkit.library('opapi')} is missing. "
                "Install CANN's kernels (or ops) package for your chip."
            )
        # The runtime comes last, for its error messages.
        return Library([*files, self.toolkit.library("ascendcl")], lazy=True)


class Npu(Device):
    def __init__(self, runtime: Runtime, index: int) -> None:
        super().__init__("npu", runtime.library, index)
        self.name = f"npu:{index}"
        self.runtime = runtime

    @property
    def default_stream(self) -> Stream:
        """Once torch uses NPUs this is its current stream, so that its work and ours stay in order."""
        if "torch_npu" not in sys.modules or not sys.modules["torch_npu"].npu.is_initialized():
            return self._own_stream
        if self._own_stream.busy:
            self._own_stream.synchronize()
        from ascendstep.runtime.torch_stream import current_stream

        return current_stream(self)

    def synchronize(self) -> None:
        # torch's own work on that stream may be writing memory that we view.
        self.default_stream.synchronize()
        super().synchronize()

    def operator_library(self, spec: Spec) -> Library:
        if problem := self.why_not(spec):
            other_way = ' Or pass implementation="vendor" to call CANN\'s own, whose results can differ.'
            raise DeviceError(f"{spec.name} cannot run on {self}: {problem}{other_way if spec.vendor else ''}")
        return self.runtime.our_operators

    def vendor_library(self) -> Library:
        return self.runtime.vendor_operators

    def why_not(self, spec: Spec) -> str | None:
        """Says why our kernel cannot run on this card, and what to do next."""
        chip, package = chip_of(self.soc), self.runtime.package
        if chip is None:
            return f"our kernels are for Atlas A2 and A3, and this is an {self.soc}. Use device cpu."
        if package is None:
            return self.runtime.package_problem
        if chip not in package.operators.get(spec.name, ()):
            return f"our operator package has no {spec.name} for {chip}. Run `ascendstep package {spec.name}`."
        return None


@functools.cache
def runtime() -> Runtime:
    return Runtime(find_toolkit())


@functools.cache
def available() -> bool:
    """True if there is a card that CANN can reach."""
    try:
        return runtime().card_count() > 0
    except DeviceError:
        return False


def open_npu(variant: str) -> Device:
    name = f"npu:{variant}" if variant else "npu"
    try:
        count = runtime().card_count()
    except DeviceError as error:
        raise DeviceError(f"there is no device {name}: {error}", error.status) from error
    if (variant or "0") not in map(str, range(count)):
        raise DeviceError(
            f"there is no device {name}: CANN sees {count} card(s), numbered from 0. "
            "Check `npu-smi info` and ASCEND_RT_VISIBLE_DEVICES."
        )
    return _card(int(variant or 0))


@functools.cache
def _card(index: int) -> Npu:
    return Npu(runtime(), index)
