"""Draws values from a sample.

A saved case holds a seed and not its inputs, so what a seed gives must never change. That is why this uses
`RandomState`, whose stream NumPy has frozen.
"""

from __future__ import annotations

import zlib
from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.random import RandomState

from ascendstep.verification.notation import Array, DType, Shape, float_info, is_float

Item = TypeVar("Item")

DISTRIBUTIONS = ("normal", "uniform", "positive_definite")
_SPECIAL_SHARE = 0.05
# Nearer to float32's maximum, whether an intermediate result overflows depends on the order of equivalent steps.
_HUGE = 1e30


def generator(seed: int, name: str) -> RandomState:
    """A stream of its own for each name, so that changing one input leaves the others as they were."""
    return RandomState([seed % 2**32, (seed >> 32) % 2**32, zlib.crc32(name.encode())])


def pick(random: RandomState, items: Sequence[Item]) -> Item:
    return items[int(random.randint(len(items)))]


def settle(sample: Any, random: RandomState) -> Any:
    """Chooses from a `one_of`, and unwraps a `value`."""
    while isinstance(sample, Mapping) and ("one_of" in sample or "value" in sample):
        sample = pick(random, sample["one_of"]) if "one_of" in sample else sample["value"]
    return sample


def draw(sample: Any, shape: Shape, dtype: DType, random: RandomState) -> Array:
    sample = settle(sample, random)
    if not isinstance(sample, Mapping):
        values = np.reshape(sample, shape) if isinstance(sample, list) else np.full(shape, sample)
    elif "uniform" in sample:
        values = random.uniform(sample["uniform"][0], sample["uniform"][1], shape)
    elif "positive_definite" in sample:
        values = _positive_definite(shape, sample["positive_definite"], sample.get("lowest", 1), random)
    else:
        values = random.normal(sample.get("mean", 0), sample.get("normal", 1), shape)
    if isinstance(sample, Mapping) and "decades" in sample:
        values = values * 10 ** -random.uniform(0, sample["decades"], shape)
    if isinstance(sample, Mapping) and (included := sample.get("including")):
        values = np.array(values)
        count = min(values.size, max(len(included), int(values.size * _SPECIAL_SHARE)))
        values.reshape(-1)[random.permutation(values.size)[:count]] = np.resize(included, count)
    if not is_float(dtype) and values.dtype.kind == "f":
        # Casting a negative float to an unsigned integer gives one thing on x86-64 and another on aarch64.
        values = np.floor(np.abs(values) if dtype.kind == "u" else values)
    with np.errstate(all="ignore"):
        return np.asarray(values).astype(dtype)


def _positive_definite(shape: Shape, condition: float, lowest: float, random: RandomState) -> Array:
    spectrum = np.geomspace(1, condition, shape[0])
    spectrum[:1] = lowest
    eigenvalues = random.permutation(spectrum)
    if len(shape) == 1:
        return eigenvalues
    basis, _ = np.linalg.qr(random.normal(size=shape))
    matrix = (basis * eigenvalues) @ basis.T
    return np.asarray((matrix + matrix.T) / 2)


def scatter_special_values(values: Array, sample: Any, random: RandomState) -> None:
    """Only where the values were drawn, and with no negative number where the distribution has none."""
    if not (isinstance(sample, Mapping) and is_float(values.dtype) and ("normal" in sample or "uniform" in sample)):
        return
    info = float_info(values.dtype)
    special = [np.inf, 0.0, float(info.smallest_subnormal), float(info.tiny), min(float(info.max), _HUGE)]
    if "normal" in sample or sample["uniform"][0] < 0:
        special += [-value for value in special]
    count = int(np.ceil(values.size * _SPECIAL_SHARE))
    if count:
        chosen = random.choice([np.nan, *special], count).astype(values.dtype)
        values.reshape(-1)[random.randint(values.size, size=count)] = chosen
