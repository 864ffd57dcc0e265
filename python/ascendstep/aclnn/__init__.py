"""The raw aclnn pairs, on device tensors.

    size, executor = aclnn.aclnnDropoutDoMaskGetWorkspaceSize(x, mask, 0.1, out)
    aclnn.aclnnDropoutDoMask(ascendstep.empty(size, "uint8", x.device), size, executor, stream)

Arguments are those of the C functions, with None for a null pointer, sequences for arrays and tensor lists, and a dtype
or its name for an aclDataType. `bind` gives the same for any other aclnn operator.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ascendstep.aclnn.binder import Operator, bind
from ascendstep.aclnn.raw import phase_one, phase_two
from ascendstep.launch.pair import Executor, our_pair
from ascendstep.spec import specs

_FUNCTIONS: dict[str, Callable[..., Any]] = {
    function.__name__: function
    for spec in specs().values()
    for function in (phase_one(spec.aclnn, functools.partial(our_pair, spec=spec)), phase_two(spec.aclnn))
}

__all__ = ["Executor", "Operator", "bind"]
__all__.extend(_FUNCTIONS)


def __getattr__(name: str) -> Callable[..., Any]:
    if name not in _FUNCTIONS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return _FUNCTIONS[name]


def __dir__() -> list[str]:
    return __all__
