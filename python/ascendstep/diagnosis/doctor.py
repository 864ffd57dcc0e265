"""Checks this machine for all that ascendstep can use, and names the next step for anything that is missing."""

from __future__ import annotations

import platform
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import metadata
from typing import Literal

from ascendstep import paths
from ascendstep.diagnosis.probes import PROBES
from ascendstep.errors import Error
from ascendstep.runtime import npu
from ascendstep.runtime.cann.package import usable_package
from ascendstep.runtime.cann.toolkit import Toolkit, find_toolkit
from ascendstep.runtime.device import Device
from ascendstep.runtime.devices import get_device, supported_instruction_sets
from ascendstep.spec import specs


@dataclass(frozen=True)
class Finding:
    topic: str
    status: Literal["ok", "missing", "failed"]
    """`failed` is kept for a device that computes something other than we assume."""
    text: str


def examine(device: Device | None = None) -> Iterator[Finding]:
    """The probes run on `device`, or else on the first NPU that can run our operators."""
    system = f"Python {platform.python_version()}, {platform.platform()}"
    yield Finding("ascendstep", "ok", f"{_installed('ascendstep') or 'from a checkout'}, {system}")
    yield Finding("CPU", "ok", f"{platform.machine()}; device cpu uses its {supported_instruction_sets()[-1]} build")
    cards: list[npu.Npu] = []
    toolkit: Toolkit | None = None
    try:
        toolkit = find_toolkit()
    except Error as error:
        yield Finding("CANN", "missing", str(error))
        yield Finding("NPUs", "missing", "they are reached through CANN")
        yield Finding("our package", "missing", "once CANN is set up, run `ascendstep package`")
    else:
        release = "ascendstep's simulator, not hardware," if toolkit.home == paths.TOOLKIT else toolkit.version
        yield Finding("CANN", "ok", f"{release} in {toolkit.home}")
        yield from _cards(cards)
        yield _package(toolkit, cards)
        if cards:
            yield _vendor_operators(cards[0])
    yield _torch_npu(has_cann=toolkit is not None)
    yield _default_device()
    if device := device or next((card for card in cards if any(not card.why_not(s) for s in specs().values())), None):
        yield from _probes(device)
    elif cards:
        yield Finding("probes", "missing", "they need our package; run `ascendstep doctor` again once it is built")


def _cards(opened: list[npu.Npu]) -> Iterator[Finding]:
    try:
        # With no card at all, opening the first explains why.
        count = max(npu.runtime().card_count(), 1)
    except Error as error:
        yield Finding("NPUs", "missing", str(error))
        return
    for index in range(count):
        try:
            card = get_device(f"npu:{index}")
        except Error as error:
            yield Finding(f"npu:{index}", "missing", str(error))
        else:
            assert isinstance(card, npu.Npu)
            opened.append(card)
            yield Finding(card.name, "ok", card.soc)


def _package(toolkit: Toolkit, cards: list[npu.Npu]) -> Finding:
    try:
        package = usable_package(toolkit)
        problems = dict.fromkeys(filter(None, (card.why_not(spec) for card in cards for spec in specs().values())))
        if problems:
            return Finding("our package", "missing", "\n".join(problems))
        if cards:
            # Opening the library shows whether it links.
            cards[0].operator_library(next(iter(specs().values())))
    except Error as error:
        return Finding("our package", "missing", str(error))
    text = f"{', '.join(package.operators)} in {package.prefix}"
    if cards and cards[0].runtime.late_advice:
        text += f"\nFor programs that also use torch_npu, run `source {package.environment_script}` first."
    return Finding("our package", "ok", text)


def _vendor_operators(card: Device) -> Finding:
    try:
        library = card.vendor_library()
    except Error as error:
        return Finding("CANN's operators", "missing", str(error))
    names = [spec.aclnn for spec in specs().values() if spec.vendor]
    text = ", ".join(name if hasattr(library, name) else f"no {name}" for name in names)
    return Finding("CANN's operators", "ok", text)


def _torch_npu(has_cann: bool) -> Finding:
    # Importing it would start the runtime, or fail where there is none.
    version, torch = _installed("torch_npu"), _installed("torch")
    if version is None:
        # Installed without CANN, it breaks `import torch`.
        where = "" if has_cann else ", in an environment kept for `ascendstep run`"
        return Finding("torch_npu", "missing", f"only torch tensors on an NPU need it: `pip install torch-npu`{where}")
    if torch is None or version.split(".")[:2] != torch.split(".")[:2]:
        wanted = ".".join(version.split(".")[:2])
        return Finding("torch_npu", "missing", f"{version} needs torch {wanted}, but found {torch or 'none'}")
    return Finding("torch_npu", "ok", f"{version}, with torch {torch}")


def _default_device() -> Finding:
    try:
        return Finding("default device", "ok", get_device().name)
    except Error as error:
        return Finding("default device", "missing", str(error))


def _probes(device: Device) -> Iterator[Finding]:
    for assumption, probe in PROBES.items():
        topic = f"probe on {device}"
        if isinstance(device, npu.Npu) and (problem := device.why_not(specs()[probe.operator])):
            yield Finding(topic, "missing", f"{assumption}: {problem}")
        elif fault := probe.run(device):
            yield Finding(topic, "failed", f"{assumption}: {fault}")
        else:
            yield Finding(topic, "ok", assumption)


def _installed(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None
