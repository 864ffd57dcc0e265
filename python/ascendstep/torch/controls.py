"""The numbers that steer a step from the device's memory: the loss scale, the overflow flag and the norm."""

from __future__ import annotations

import functools
import math
from collections.abc import Hashable, Sequence
from typing import Any

import torch

from ascendstep.ops.multi_norm import SECOND_SUM_UNIT
from ascendstep.optim._batch import Launch
from ascendstep.torch.partition import TorchBatch
from ascendstep.torch.ranks import replicas_of
from ascendstep.torch.sharding import Sharding, sum_over

# Gradients on one device whose sums of squares are added over the same ranks, and which have as many replicas.
Share = tuple[torch.device, Sharding, int]


class Controls:
    """An optimizer's small buffers. Their addresses never change, so planned calls stay valid."""

    def __init__(self) -> None:
        self._buffers: dict[tuple[Hashable, torch.device], torch.Tensor] = {}
        self._numbers: dict[tuple[Hashable, torch.device], float] = {}
        self._last_sums: torch.Tensor | None = None
        self._last_scale: torch.Tensor | None = None

    def _scalar(self, name: Hashable, place: torch.device, value: Any) -> torch.Tensor:
        """The buffer of that name, with `value` written to it in stream order."""
        buffer = self._buffer(name, place, 1)
        if isinstance(value, torch.Tensor) and not value.is_cpu:
            self._numbers.pop((name, place), None)
            return buffer.copy_(value.reshape(1))
        if self._numbers.get((name, place)) != (number := float(value)):
            buffer.fill_(number)
            self._numbers[name, place] = number
        return buffer

    def prepare(
        self,
        batches: Sequence[TorchBatch],
        remote: Sequence[Share],
        ranks: Sharding,
        scaling: dict[str, Any],
        take_norm: bool,
    ) -> list[Launch]:
        """Sets the controls of `batches`, and returns the work that adds up the parts of the norm.

        Each rank adds to the `remote` shares, gradients or not. `ranks` hold the other parameters altogether.
        """
        shares: dict[Share, list[TorchBatch]] = {share: [] for share in remote}
        for batch in batches:
            shares.setdefault((batch.place, batch.sharding, replicas_of(batch.options)), []).append(batch)
        places = list(dict.fromkeys(place for place, *_ in shares))
        self._last_sums = None
        if not places:
            return []

        controls: dict[torch.device, dict[str, Any]] = {place: {"sums": None} for place in places}
        for name, value in scaling.items():
            if name == "found_inf" and value is not None and remote:
                value = self._flag_of_all_ranks(value, remote, ranks)
            for place in places:
                controls[place][name] = None if value is None else self._scalar(name, place, value)
        launches = []
        if take_norm:
            launches = self._prepare_norm(shares, ranks, controls)
            self._last_sums, self._last_scale = controls[places[0]]["sums"], controls[places[0]]["grad_scale"]
        for batch in batches:
            limit = batch.options["max_grad_norm"]
            batch.controls = {
                **controls[batch.place],
                "max_grad_norm": math.inf if limit is None else float(limit),
            }
        return launches

    def last_norm(self) -> torch.Tensor | None:
        if self._last_sums is None:
            return None
        # Not torch.hypot, which torch_npu runs on the host.
        (plain, shrunk), unit = self._last_sums, math.sqrt(SECOND_SUM_UNIT)
        norm = torch.where(shrunk == 0, plain.sqrt(), (shrunk + plain / unit / unit).sqrt() * unit)
        return norm if self._last_scale is None else norm / self._last_scale[0]

    def _buffer(self, name: Hashable, place: torch.device, size: int) -> torch.Tensor:
        if (name, place) not in self._buffers:
            self._buffers[name, place] = torch.zeros(size, dtype=torch.float32, device=place)
        return self._buffers[name, place]

    def _flag_of_all_ranks(self, found_inf: Any, remote: Sequence[Share], ranks: Sharding) -> torch.Tensor:
        flag = self._scalar("own found_inf", remote[0][0], found_inf).clone()
        sum_over(tuple(dict.fromkeys(group for _, sharding, _ in remote for group in sharding)) + ranks, flag)
        return flag

    def _prepare_norm(
        self, shares: dict[Share, list[TorchBatch]], ranks: Sharding, controls: dict[torch.device, dict[str, Any]]
    ) -> list[Launch]:
        launches: list[Any] = []
        parts = []
        for (place, sharding, replicas), batches in shares.items():
            sums = self._buffer(("sums", sharding, replicas), place, 2)
            parts.append(sums)
            # The first share on a device receives the total.
            if controls[place]["sums"] is None:
                controls[place]["sums"] = sums
            for batch in batches:
                batch.norm_sums = sums
            if not batches:
                launches.append(sums.zero_)
            launches.append(functools.partial(sum_over, sharding, sums))
            if replicas > 1:
                launches.append(functools.partial(sums.div_, replicas))
        return [*launches, functools.partial(_add_up, parts, ranks, [c["sums"] for c in controls.values()])]


def _add_up(parts: Sequence[torch.Tensor], ranks: Sharding, totals: Sequence[torch.Tensor]) -> None:
    """The first of `parts` is also the first of `totals`."""
    total = parts[0]
    for part in parts[1:]:
        total += part.to(total.device)
    sum_over(ranks, total)
    for other in totals[1:]:
        other.copy_(total)
