"""The handle of a simulated HCCL call."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import torch
import torch.distributed as dist
import torch_npu
from torch import Tensor


@dataclass(eq=False)
class Transfer:
    """CPU tensors to copy into their targets, once gloo's `work` is done."""

    writes: list[tuple[Tensor, Tensor]]
    work: Any = None

    def finish(self, stream: Any) -> None:
        if self.work is not None:
            self.work.wait()
        for target, source in self.writes:
            # A collective leaves autograd's version counters alone, which `data` does not share.
            if stream is None:
                target.data.copy_(source)
            elif target.numel():
                target.data.copy_(source.pin_memory(), non_blocking=True)
                target.record_stream(stream)
        self.writes, self.work = [], None


class Work(dist.Work):
    """Waiting makes the current stream wait for the group's. `stream` is None for tensors on the CPU."""

    def __init__(self, stream: Any, transfers: list[Transfer], result: list[Tensor]) -> None:
        super().__init__()
        self.stream, self.transfers, self._result = stream, transfers, result
        self._future: torch.futures.Future[list[Tensor]] | None = None

    def finish(self) -> Work:
        self.get_future()
        return self

    def get_future(self) -> torch.futures.Future[list[Tensor]]:
        if self._future is None:
            with torch_npu.npu.stream(self.stream):
                for transfer in self.transfers:
                    transfer.finish(self.stream)
                # The future records an event on the current stream.
                self._future = torch.futures.Future(devices=[self.stream.device] if self.stream else None)
                self._future.set_result(self._result)
        return self._future

    def wait(self, timeout: object = None) -> bool:
        self.get_future().wait()
        return True

    def is_completed(self) -> bool:
        self.get_future()
        if self.stream:
            self.stream.synchronize()
        return True

    def result(self) -> list[Tensor]:
        return self._result
