"""How far a result may be from what was expected."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from numbers import Real

from ascendstep.errors import ArgumentError
from ascendstep.verification.notation import DType, is_float, unknown

STANDARDS = ("default", "exact", "vendor")

# (rtol, atol), as in torch.testing.assert_close. Other dtypes must be equal.
_DEFAULTS = {"float64": (1e-7, 1e-7), "float32": (1.3e-6, 1e-5), "float16": (1e-3, 1e-5), "bfloat16": (1.6e-2, 1e-5)}
# (rtol and atol, ceiling), from docs/zh/ops_precision_standard/mixed_tolerance_standard.md in CANN's opbase.
_VENDOR = {
    "float32": (2.0**-13, 1e-2),
    "float16": (2.0**-10, 1e-1),
    "bfloat16": (2.0**-7, 1e-1),
    "float8_e4m3fn": (2.0**-3, 1.0),
    "float8_e5m2": (2.0**-2, 1.0),
}
_VENDOR_PERCENT = 99
CEILING_ULPS = 32
ATOL_SHARE = 1e-3


@dataclass(frozen=True)
class Tolerance:
    """An element matches if |actual - expected| <= atol + rtol * |expected|, unless a field below says otherwise."""

    rtol: float = 0.0
    atol: float = 0.0
    epsilons: float = 0.0
    """An operator's own tolerance, from its spec. A `Leeway` says what it comes to for each element."""
    atol_shrinks: bool = False
    """`atol` is at most ATOL_SHARE of the values' magnitude, so that it cannot hide a tensor of small values."""
    bitwise: bool = False
    """Every bit must match, so that -0 is not 0. Any NaN still matches any other."""
    percent: float = 100
    """How many elements must match. The others must be within `ceiling`, or within CEILING_ULPS."""
    ceiling: float = math.inf

    def __str__(self) -> str:
        if self.bitwise:
            return "bit for bit"
        numbers = (("rtol", self.rtol), ("atol up to" if self.atol_shrinks else "atol", self.atol))
        terms = [f"{name} {value:.3g}" for name, value in numbers if value]
        terms += [f"{self.epsilons:g} eps"] if self.epsilons else []
        share = f" for {self.percent:.10g}%"
        share += f", and {self.ceiling:g} or {CEILING_ULPS} ULP for all" if self.ceiling < math.inf else ""
        return (", ".join(terms) or "equal") + (share if self.percent < 100 else "")


@dataclass(frozen=True)
class Criteria:
    """What the user asked for: a named standard, and numbers that replace the standard's own."""

    standard: str | None = None
    rtol: float | None = None
    atol: float | None = None
    ptol: float | None = None
    """The share of the elements that may miss, as in TTK."""

    def __post_init__(self) -> None:
        if self.standard not in (None, *STANDARDS):
            raise ArgumentError(unknown("standard", str(self.standard), STANDARDS))
        for name, value in (("rtol", self.rtol), ("atol", self.atol)):
            if value is not None and not (isinstance(value, Real) and 0 <= float(value) < math.inf):
                raise ArgumentError(f"{name} is {value!r}, but must be a finite number, 0 or more")
        if self.ptol is not None and not 0 <= self.ptol < 1:
            raise ArgumentError(f"ptol is {self.ptol!r}, but must be at least 0 and less than 1")

    @property
    def given(self) -> dict[str, str | float]:
        return {name: value for name, value in vars(self).items() if value is not None}

    def tolerance(self, dtype: DType, default: Tolerance | None = None) -> Tolerance:
        """`default` is the operator's own tolerance. Numbers given by the user replace it whole."""
        numbers = {name: value for name, value in (("rtol", self.rtol), ("atol", self.atol)) if value is not None}
        if self.standard == "exact" or not is_float(dtype):
            base = Tolerance(bitwise=not numbers)
        elif self.standard == "vendor":
            if dtype.name not in _VENDOR:
                raise ArgumentError(f"the vendor's standard has no tolerance for {dtype.name}")
            bound, ceiling = _VENDOR[dtype.name]
            base = Tolerance(bound, bound, percent=_VENDOR_PERCENT, ceiling=ceiling)
        elif default is not None:
            base = Tolerance() if numbers else default
        else:
            base = Tolerance(*_DEFAULTS.get(dtype.name, (0.0, 0.0)), atol_shrinks=self.atol is None)
        if self.ptol is not None:
            base = replace(base, percent=100 - 100 * self.ptol)
        return replace(base, rtol=numbers.get("rtol", base.rtol), atol=numbers.get("atol", base.atol))
