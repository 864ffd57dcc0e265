"""Reads what `torch.save` wrote, through torch's `weights_only` loader, which runs none of a file's code."""

from __future__ import annotations

import pickle
import re
import warnings
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ascendstep.errors import ArgumentError
from ascendstep.verification.notation import as_array, parse_dtype
from ascendstep.verification.tensor_files.stored import StoredTensor, Unreadable

MAX_DEPTH = 32
MAX_VALUES = 1_000_000


def read_torch_file(path: Path) -> dict[str, StoredTensor | Unreadable]:
    """Joins the keys and indices that lead to a tensor with dots, as `state_dict` does. A lone one is named ""."""
    entries: dict[str, StoredTensor | Unreadable] = {}
    for count, (keys, value) in enumerate(_walk(_load(path), ())):
        if len(keys) > MAX_DEPTH or count > MAX_VALUES:
            raise ArgumentError(f"{path}: is nested more than {MAX_DEPTH} deep, or has over {MAX_VALUES:,} values")
        # None is how a dump says that there is no tensor, as for a parameter without a gradient.
        if value is not None:
            name = ".".join(keys)
            if name in entries:
                raise ArgumentError(f"{path}: two of its values have the name {name!r}")
            entries[name] = _entry(f"{path}:{name}" if name else str(path), value)
    return entries


def _load(path: Path) -> object:
    try:
        import torch
    except ImportError:
        raise ArgumentError(f"{path}: reading it needs PyTorch, which is not installed") from None
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return torch.load(path, map_location="cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
    except pickle.UnpicklingError as error:
        culprit = re.search(r"GLOBAL (\S+)", str(error))
        what = f"holds a pickled {culprit[1]}" if culprit else "is damaged, or holds pickled objects"
        raise ArgumentError(f"{path}: {what}; only tensors, numbers, lists and dictionaries are loaded") from None
    except Exception as error:  # A damaged file makes the loader raise almost anything.
        reason = str(error).split(". ")[0].partition("\n")[0] or type(error).__name__
        raise ArgumentError(f"{path}: is truncated or damaged, or not from torch.save ({reason})") from None


def _walk(value: Any, keys: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    """Yields None for each container too, so that the caller's limits count it before it is entered."""
    if _is_vector(value) or not isinstance(value, Mapping | list | tuple):
        yield keys, value
        return
    yield keys, None
    for key, item in value.items() if isinstance(value, Mapping) else enumerate(value):
        yield from _walk(item, (*keys, str(key)))


def _is_vector(value: Any) -> bool:
    """Integers beyond int64 are compared one by one, since NumPy may round such a list to float64."""
    kinds = set(map(type, value)) if isinstance(value, list | tuple) else set()
    return kinds == {float} or (kinds == {int} and all(-(2**63) <= item < 2**63 for item in value))


def _entry(label: str, value: Any) -> StoredTensor | Unreadable:
    import torch

    try:
        if isinstance(value, torch.Tensor) and str(value.dtype).startswith("torch.float8"):
            array = as_array(label, value.detach().view(torch.uint8)).view(parse_dtype(str(value.dtype)))
        elif isinstance(value, torch.Tensor):
            array = as_array(label, value)
        elif isinstance(value, int | float | list | tuple):
            array = as_array(label, np.asarray(value))
        else:
            return Unreadable(f"{label}: is a {type(value).__name__}, not a tensor")
    except (ArgumentError, RuntimeError) as error:
        return Unreadable(str(error) if label in str(error) else f"{label}: {error}")
    return StoredTensor.in_memory(label, array)
