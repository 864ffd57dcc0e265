"""Tensors, dtypes, shapes and names as people write them."""

from __future__ import annotations

import difflib
import re
from collections.abc import Iterable
from typing import Any

import ml_dtypes
import numpy as np
from numpy.typing import NDArray

from ascendstep.errors import ArgumentError
from ascendstep.runtime.tensor import host_array

Array = NDArray[Any]
DType = np.dtype[Any]
Shape = tuple[int, ...]


# "float" is 32 bits, as in CANN and PyTorch and unlike NumPy. The last alias of each is safetensors' name.
_FLOAT_ALIASES = {
    "float64": ("double", "fp64", "f64"),
    "float32": ("float", "single", "fp32", "f32"),
    "float16": ("half", "fp16", "f16"),
    "bfloat16": ("bfloat", "bf16"),
    "float8_e4m3fn": ("f8_e4m3",),
    "float8_e5m2": ("f8_e5m2",),
}
_INTEGER_ALIASES = {f"{kind}{bits}": (f"{kind[0]}{bits}",) for kind in ("int", "uint") for bits in (8, 16, 32, 64)}
_ALIASES = {**_FLOAT_ALIASES, **_INTEGER_ALIASES, "bool": ()}
_DTYPES = {alias: name for name, aliases in _ALIASES.items() for alias in (name, *aliases)}


def is_float(dtype: DType) -> bool:
    # `dtype.name` gives the same, but NumPy works it out anew in Python each time.
    return dtype.type.__name__ in _FLOAT_ALIASES


def float_info(dtype: DType) -> Any:
    """`np.finfo`, for bfloat16 too."""
    return ml_dtypes.finfo(dtype)  # type: ignore[no-untyped-call]


def is_supported(dtype: DType) -> bool:
    return dtype.name in _ALIASES


def as_array(name: str, tensor: Any) -> Array:
    """A NumPy array, a torch tensor, a device tensor or numbers, as an array that can be compared."""
    array = host_array(name, tensor)
    if not is_supported(array.dtype):
        raise ArgumentError(f"{name} holds {array.dtype}, but only floats, integers and bools can be compared")
    return array


def parse_dtype(text: str) -> DType:
    """Reads `float16`, `FP16`, `half`, `ACL_FLOAT16`, `torch.float16` and the like, or NumPy's `>f2`."""
    word = text.strip().lower()
    if re.fullmatch("[<>](f[248]|[iu][1248])", word):
        return np.dtype(word)
    word = re.sub(r"^(acl_|(ge::)?dt_|torch\.|np\.|numpy\.)|_t$", "", word)
    if word not in _DTYPES:
        raise ArgumentError(unknown("dtype", text, _ALIASES, also=_DTYPES))
    return np.dtype(_DTYPES[word])


def parse_shape(text: str) -> Shape:
    """Reads `3,11`, `3x11`, `[3, 11]`, `(3,)` and `torch.Size([3])`. A tensor with no dimensions is `[]`."""
    inner = re.sub(r"^torch\.Size\((.*)\)$", r"\1", text.strip())
    if inner[:1] + inner[-1:] in ("[]", "()"):
        inner = inner[1:-1].strip().removesuffix(",")
        if not inner:
            return ()
    sides = re.split(r"\s*[,;xX*\u00d7]\s*|\s+", inner, flags=re.ASCII)
    # A leading zero betrays a thousands separator: 4,096 is not [4, 96].
    if not all(re.fullmatch(r"(0|[1-9][0-9]{0,17})", side) for side in sides):
        raise ArgumentError(f"{quote(text)} is not a shape: write whole numbers, as in 4096, 3x11 or [3, 11]")
    return tuple(int(side) for side in sides)


def fold(name: str) -> str:
    """What `weight_decay`, `weightDecay` and `Weight decay` have in common."""
    return re.sub(r"[\s_-]", "", name).lower()


def unknown(kind: str, given: str, known: Iterable[str], also: Iterable[str] = ()) -> str:
    """A message about a name that is not known, with the nearest known one or else all of them."""
    known = list(known)
    by_folded = {fold(name): name for name in (*also, *known)}
    nearest = difflib.get_close_matches(fold(given[:100]), by_folded, n=1)
    advice = f"did you mean {quote(by_folded[nearest[0]])}?" if nearest else f"choose from {', '.join(known)}"
    return f"unknown {kind} {quote(given)}; {printable(advice)}"


def quote(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def printable(text: str) -> str:
    """Escapes what would control a terminal or break XML, line ends included."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def bits_of(array: Array) -> Array:
    """The same memory as unsigned integers, in which NaN equals itself and -0 differs from 0."""
    return array.view(f"u{array.itemsize}")
