"""Users' own CPU definitions. Importing this imports no torch."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import Any

from ascendstep.errors import ArgumentError

_waiting: dict[str, Callable[..., Any]] = {}
_is_simulating = False


def register(operator: str, function: Callable[..., Any]) -> None:
    """Makes `function` stand in for `operator`, such as "npu::npu_mish", in simulated runs. Elsewhere it does nothing.

    The function gets the operator's arguments, with tensors on the CPU, and returns its results. Arguments at their
    defaults may be left out. An operator keeps torch_npu's derivative, whose backward operator needs a definition too.
    """
    if not re.fullmatch(r"\w+::\w+(\.\w+)?", operator):
        raise ArgumentError(f'register: the operator is "{operator}", but must be a name such as "npu::npu_mish"')
    if not callable(function):
        raise ArgumentError(f"register: the definition of {operator} is {function!r}, but must be a function")
    if _is_simulating:
        from ascendstep.torch_npu import _fallback

        _fallback.define(operator, function)
    else:
        _waiting[operator] = function


def start() -> None:
    global _is_simulating
    _is_simulating = True
    while _waiting:
        register(*_waiting.popitem())
