"""Counts the host's requests to a simulated device. On CANN, plans take host memory and large arguments time."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass

from ascendstep.runtime.device import Device
from ascendstep.runtime.devices import get_device


@dataclass
class Counts:
    plans: int = 0
    launches: int = 0
    argument_bytes: int = 0
    """The most that one launch would have passed on CANN."""


@contextlib.contextmanager
def counting(device: Device | str) -> Iterator[Counts]:
    """Counts the work of all threads in a `with` block, on `sim` or `cpu`. The counts are set when the block ends."""
    library, counts = get_device(device).library, Counts()
    plans, launches = library.ascendstepPlanCount(), library.ascendstepLaunchCount()
    library.ascendstepTakeLargestArguments()
    yield counts
    counts.plans = library.ascendstepPlanCount() - plans
    counts.launches = library.ascendstepLaunchCount() - launches
    counts.argument_bytes = library.ascendstepTakeLargestArguments()
