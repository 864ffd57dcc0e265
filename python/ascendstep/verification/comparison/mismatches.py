"""A running summary of where the mismatches are and what they hold, in constant memory."""

from __future__ import annotations

import math

import numpy as np

from ascendstep.verification.notation import Array, bits_of


class Mismatches:
    """A run is a stretch of consecutive mismatches."""

    def __init__(self) -> None:
        self.count = 0
        self.first = self.last = -2
        self.runs = 0
        self.longest_run = 0
        self.period = 0
        """The greatest common divisor of the distances between the runs' starts."""
        self.stale = 0
        """How many still hold what was there before the call."""
        self.constant: Array | None = None
        """The one value that all of them hold, if there is one."""
        self.lowest_ratio, self.highest_ratio = math.inf, -math.inf
        self._run_start = 0

    def add(self, positions: Array, expected: Array, actual: Array, before: Array | None) -> None:
        """The next mismatches, at least one, in rising order."""
        if self.count == 0:
            self.first, self.constant = int(positions[0]), actual[:1].copy()
        begins_run = np.diff(positions, prepend=self.last) > 1
        run_starts = np.maximum.accumulate(np.where(begins_run, positions, self._run_start))
        self.runs += int(begins_run.sum())
        self.longest_run = max(self.longest_run, int((positions - run_starts).max()) + 1)
        self.period = math.gcd(self.period, int(np.gcd.reduce(positions[begins_run] - self.first)))
        self._run_start, self.last = int(run_starts[-1]), int(positions[-1])
        self.count += len(positions)

        if before is not None:
            self.stale += int((bits_of(actual) == bits_of(before)).sum())
        if self.constant is not None and (bits_of(actual) != bits_of(self.constant)).any():
            self.constant = None
        ratios = actual.astype(np.float64) / expected.astype(np.float64)
        self.lowest_ratio = float(np.minimum(self.lowest_ratio, ratios.min()))
        self.highest_ratio = float(np.maximum(self.highest_ratio, ratios.max()))
