"""How our kernels share work among cores: op_host/elementwise/splitter.cpp's rule. A test holds the two together.

It is restated here because files of tensors come with no operator whose tiling could be asked.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

BLOCK_BYTES = 32
REPEAT_BYTES = 256
VECTOR_CORES = (48, 40)
GRANULE = 256
_MIN_GRANULES_PER_CORE = 4
_EFFORT_PER_TENSOR = 8


@dataclass(frozen=True)
class Work:
    """Sizes and positions count a mask's bits, and a list's tensors end to end, each padded to a granule."""

    tensors: int = 1
    granule: int = GRANULE
    effort: int = 2

    def cores(self, size: int, available: int) -> int:
        effort = -(-size // self.granule) * self.effort + (self.tensors - 1) * _EFFORT_PER_TENSOR
        return max(1, min(available, size // self.granule // _MIN_GRANULES_PER_CORE, math.isqrt(effort)))

    def bounds(self, size: int, available: int) -> list[int]:
        """Where each core starts, and then the size."""
        return balanced(size, self.cores(size, available), self.granule)


# Its granule counts Philox counters, of four bits each.
MASK = Work(granule=4 * GRANULE, effort=16)


def balanced(size: int, cores: int, granule: int) -> list[int]:
    share, extra = divmod(-(-size // granule), cores)
    return [min(size, (core * share + min(core, extra)) * granule) for core in range(cores + 1)]
