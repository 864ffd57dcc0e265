"""Four things that our kernels assume of the chip and its documents leave open, each tried through an operator."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ascendstep import golden, ops
from ascendstep.errors import Error
from ascendstep.runtime.device import Device


@dataclass(frozen=True)
class Probe:
    operator: str
    compute: Callable[[Device], Any]
    expected: list[float]

    def run(self, device: Device) -> str | None:
        """Returns what went wrong, if anything did."""
        try:
            result = self.compute(device)
        except Error as error:
            return f"{self.operator} did not run: {error}"
        if np.array_equal(result, self.expected, equal_nan=True):
            return None
        return f"{self.operator} gave {result.tolist()}, not {self.expected}"


def _philox_bits(device: Device) -> Any:
    return ops.dropout_gen_mask_v2(128, 0.5, 0, 0, device=device)


def _doubled_float16(device: Device) -> Any:
    keep_all = np.full(16, 0xFF, np.uint8)
    return ops.dropout_do_mask(np.array([60000, -60000], np.float16), keep_all, 0.5, device=device)


def _clipped_gradient(device: Device) -> Any:
    weights, gradient = np.zeros(3, np.float32), np.array([np.nan, 5, -5], np.float32)
    ops.multi_mp_sgd_update([weights, gradient, None], [1], [0], clip_gradient=1, device=device)
    return weights


def _step_without_variance(device: Device) -> Any:
    """With these numbers the new weight is -1 / (Sqrt(0) + 1)."""
    var, v, grad = (np.zeros(1, np.float32) for _ in range(3))
    ops.apply_adam_w(var, np.ones(1, np.float32), v, 1, 1, 1, 0, 0.5, 0.5, 1, grad, device=device)
    return var


PROBES = {
    "int32 multiplication and addition wrap": Probe(
        "dropout_gen_mask_v2", _philox_bits, golden.dropout_gen_mask_v2([128], 0.5, 0, 0).tolist()
    ),
    "a cast to float16 overflows to infinity": Probe("dropout_do_mask", _doubled_float16, [np.inf, -np.inf]),
    "Min and Max keep a NaN": Probe("multi_mp_sgd_update", _clipped_gradient, [np.nan, -1, 1]),
    "Sqrt(0) is 0": Probe("apply_adam_w", _step_without_variance, [-1]),
}
