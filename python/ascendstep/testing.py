"""The comparison behind `ascendstep verify`, for your own tests."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from ascendstep.errors import ArgumentError
from ascendstep.verification.comparison.comparator import Rules, compare_arrays
from ascendstep.verification.comparison.tolerance import Criteria
from ascendstep.verification.comparison.update import DEFAULT_SHARE
from ascendstep.verification.notation import Array, as_array
from ascendstep.verification.reports.text import explain_comparison

__all__ = ["assert_close"]


def assert_close(
    actual: object,
    expected: object,
    *,
    rtol: float | None = None,
    atol: float | None = None,
    standard: str = "default",
    mask: bool = False,
    before: object = None,
) -> None:
    """Raises an `AssertionError` that explains the mismatch, unless |actual - expected| <= atol + rtol * |expected|.

    Both are NumPy arrays, torch tensors, device tensors or numbers, or lists, tuples or mappings of tensors. Shapes
    never broadcast. NaN and infinities must be at the same positions. Tensors that are all NaN fail, and floats of two
    widths are judged as the narrower, unless the standard is "exact".

    standard: "default" has the tolerances of `torch.testing.assert_close`, with a smaller `atol` for small values.
        "exact" compares bits, and "vendor" is CANN's precision standard. `rtol` and `atol` replace the standard's own.
    mask: The tensors are uint8, and are compared and reported bit by bit, lowest first.
    before: What `actual` held before an optimizer's step. The change is then judged as well as the value.
    """
    __tracebackhide__ = True
    share = None if before is None else DEFAULT_SHARE
    rules = Rules(Criteria(standard, rtol, atol), mask=mask, in_place=before is not None, update_share=share)
    actuals, expecteds, befores = (dict(_tensors(tree, "tensor")) for tree in (actual, expected, before))
    if actuals.keys() != expecteds.keys():
        unpaired = sorted(actuals.keys() ^ expecteds.keys())
        raise AssertionError(f"only one of actual and expected has {', '.join(unpaired)}")
    if not actuals and (actual is None or expected is None):
        raise ArgumentError("assert_close: actual and expected are None; did a call work in place?")
    lines = []
    for name, tensor in actuals.items():
        old = befores.get(name)
        if before is not None and (old is None or (old.shape, old.dtype.name) != (tensor.shape, tensor.dtype.name)):
            raise ArgumentError(f"assert_close: before must have the shape and dtype of actual, and {name} does not")
        comparison = compare_arrays(name, expecteds[name], tensor, rules, old)
        lines += [] if comparison.passed else explain_comparison(comparison)
    if lines:
        raise AssertionError("\n".join(lines))


def _tensors(tree: Any, name: str) -> Iterator[tuple[str, Array]]:
    if isinstance(tree, Mapping):
        for key, item in tree.items():
            yield from _tensors(item, f"{name}[{key!r}]")
    elif isinstance(tree, list | tuple) and not _holds_only_numbers(tree):
        for index, item in enumerate(tree):
            yield from _tensors(item, f"{name}[{index}]")
    elif tree is not None:
        yield name, as_array(f"assert_close: {name}", tree)


def _holds_only_numbers(item: object) -> bool:
    if isinstance(item, list | tuple):
        return all(map(_holds_only_numbers, item))
    return isinstance(item, int | float | np.generic)
