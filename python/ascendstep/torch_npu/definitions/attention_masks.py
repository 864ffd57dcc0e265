"""What `atten_mask` and `sparse_mode` hide from each query of the fused attention."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import torch
from torch import Tensor

from ascendstep.torch_npu.definitions.table import require, require_one_of, require_range, require_shape, require_tensor


class Mode(IntEnum):
    DEFAULT = 0
    ALL = 1
    LEFT_UP_CAUSAL = 2
    RIGHT_DOWN_CAUSAL = 3
    BAND = 4
    PREFIX = 5
    COMPRESSED_PREFIX = 6
    RIGHT_DOWN_CAUSAL_THEN_BAND = 7
    BAND_THEN_LEFT_UP_CAUSAL = 8


# In the other modes, the mask is a fixed pattern and the mode says what is hidden.
_EXPLICIT = (Mode.DEFAULT, Mode.ALL, Mode.PREFIX)


@dataclass
class Masking:
    mask: Tensor | None
    mode: int
    before: int
    after: int
    prefix: Sequence[int] | None
    # The numbers of queries and of keys in each sequence.
    lengths: list[tuple[int, int]]

    def check(self, heads: int, is_packed: bool) -> None:
        modes = [mode.value for mode in Mode if (mode != Mode.PREFIX if is_packed else mode <= Mode.COMPRESSED_PREFIX)]
        require_one_of("sparse_mode", self.mode, modes)
        if self.mask is None:
            return
        require_tensor("atten_mask", self.mask, (torch.bool, torch.uint8))
        batch, (queries, keys) = len(self.lengths), map(max, zip(*self.lengths, strict=True))
        if self.mode in _EXPLICIT:
            leading = [()] if is_packed else [(batch, heads), (batch, 1), (1, 1), ()]
            allowed = leading[:2] if self.mode == Mode.PREFIX else leading
            require_shape("atten_mask", self.mask, *((*sizes, queries, keys) for sizes in allowed))
        else:
            pattern = _pattern(self.mode == Mode.COMPRESSED_PREFIX)
            require_shape(f"atten_mask in sparse_mode {self.mode}", self.mask, pattern.shape)
            # Comparing eight elements at a time is several times faster.
            require(
                torch.equal(self.mask.bool().contiguous().view(torch.int64), pattern.view(torch.int64)),
                f"in sparse_mode {self.mode}, the first 2048 rows of atten_mask must be True just above the diagonal "
                "and beyond, and any others in their right half",
            )
        if self.mode in (Mode.PREFIX, Mode.COMPRESSED_PREFIX):
            require_range("the batch size, with a prefix,", batch, 1, 32)
            require_one_of("the length of prefix", len(self.prefix or ()), [batch])
            for size, (queries, keys) in zip(self.prefix or (), self.lengths, strict=True):
                require_range("a prefix", size, max(keys - queries, 0), keys)

    @property
    def is_structured(self) -> bool:
        return self.mode not in _EXPLICIT

    def hidden(self, index: int) -> Tensor:
        """Returns True where a query of that sequence may not see a key. It broadcasts to [heads, queries, keys]."""
        queries, keys = self.lengths[index]
        if self.mask is None:
            return torch.tensor(False)
        ahead = torch.arange(keys) - torch.arange(queries)[:, None]
        mode = self._mode_of(index)
        if mode in _EXPLICIT:
            mask = self.mask[index % len(self.mask)] if self.mask.dim() == 4 else self.mask[:queries, :keys]
            require(
                mode != Mode.DEFAULT or not (self._outside_band(ahead) & ~mask.bool()).any(),
                "atten_mask shows keys outside pre_tockens and next_tockens, which gives wrong results",
            )
            return mask.bool()
        if mode == Mode.LEFT_UP_CAUSAL:
            return ahead > 0
        ahead -= keys - queries
        if mode == Mode.BAND:
            require(self.before + self.after >= 0, "pre_tockens and next_tockens leave no band between them")
            return self._outside_band(ahead)
        prefix = self.prefix[index] if self.prefix and mode == Mode.COMPRESSED_PREFIX else 0
        return (ahead > 0) & (torch.arange(keys) >= prefix)

    def _mode_of(self, index: int) -> int:
        used = [position for position, (queries, _) in enumerate(self.lengths) if queries]
        if self.mode == Mode.RIGHT_DOWN_CAUSAL_THEN_BAND:
            return Mode.BAND if index == used[-1] else Mode.RIGHT_DOWN_CAUSAL
        if self.mode == Mode.BAND_THEN_LEFT_UP_CAUSAL:
            return Mode.BAND if index == used[0] else Mode.LEFT_UP_CAUSAL
        return self.mode

    def _outside_band(self, ahead: Tensor) -> Tensor:
        return (ahead < -self.before) | (ahead > self.after)


@functools.cache
def _pattern(with_prefix: bool) -> Tensor:
    causal = torch.ones(2048, 2048, dtype=torch.bool).triu(1)
    return torch.cat([causal, (torch.arange(2048) >= 1024).expand(1024, -1)]) if with_prefix else causal
