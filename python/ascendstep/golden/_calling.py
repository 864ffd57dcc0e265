"""Lets a model that is written for NumPy take and give the same kinds of tensor as its namesake in `ops`."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping
from typing import Any, TypeVar, cast

import numpy as np

from ascendstep.errors import PARAM_INVALID, ArgumentError, error_context
from ascendstep.runtime.tensor import Tensor, host_array, to_device
from ascendstep.runtime.torch_arrays import is_torch, to_torch
from ascendstep.spec import specs

Function = TypeVar("Function", bound=Callable[..., Any])


def model(function: Function) -> Function:
    signature = inspect.signature(function)

    @functools.wraps(function)
    def call(*positional: Any, **keywords: Any) -> Any:
        given = signature.bind(*positional, **keywords).arguments
        with error_context(function.__name__):
            arguments = {name: _map(functools.partial(host_array, name), value) for name, value in given.items()}
            _check_shapes(function.__name__, arguments)
            outputs = function(**arguments)
        first = next(_tensors([given[name] for name in signature.parameters if name in given]), None)
        return _map(functools.partial(_like, first), outputs)

    return cast(Function, call)


def _is_tensor(value: object) -> bool:
    return isinstance(value, np.ndarray | Tensor) or is_torch(value)


def _tensors(tree: Any) -> Iterator[Any]:
    if isinstance(tree, list | tuple):
        for item in tree:
            yield from _tensors(item)
    elif _is_tensor(tree):
        yield tree


def _map(convert: Callable[[Any], Any], tree: Any) -> Any:
    if not isinstance(tree, list | tuple):
        return convert(tree) if _is_tensor(tree) else tree
    items = [_map(convert, item) for item in tree]
    return getattr(tree, "_make", list if isinstance(tree, list) else tuple)(items)


def _like(first: Any, array: Any) -> Any:
    if is_torch(first):
        return to_torch(array).to(first.device)
    return to_device(array, first.device) if isinstance(first, Tensor) else array


def _check_shapes(function: str, arguments: Mapping[str, Any]) -> None:
    """NumPy would broadcast, and so give an answer to a call that the operator refuses."""
    spec = next(spec for spec in specs().values() if function in spec.functions)
    given = dict(arguments)
    for keyword, members in spec.functions[function].interleave.items():
        given |= {spec.parameter(name).python: given[keyword][at :: len(members)] for at, name in enumerate(members)}
    for parameter in spec.tensors:
        if parameter.like and given.get(name := parameter.python) is not None:
            other = spec.parameter(parameter.like).python
            pairs = (
                zip(given[name], given[other], strict=False)
                if parameter.type == "tensors"
                else [(given[name], given[other])]
            )
            for index, (tensor, wanted) in enumerate(pairs):
                unused = parameter.master and wanted.dtype == np.float32
                if tensor is not None and not unused and np.shape(tensor) != np.shape(wanted):
                    item = f"[{index}]" if parameter.type == "tensors" else ""
                    raise ArgumentError(
                        f"{name}{item} has shape {list(np.shape(tensor))}, "
                        f"but must have shape {list(np.shape(wanted))} like {other}{item}",
                        PARAM_INVALID,
                    )
