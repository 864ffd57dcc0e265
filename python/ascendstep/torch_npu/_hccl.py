"""The process group of backend `hccl`, carried by gloo."""

from __future__ import annotations

import functools
import os
import socket
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.distributed as dist
import torch_npu
from torch import Tensor

from ascendstep.runtime.torch_versions import with_newer_collective_names
from ascendstep.torch_npu._cards import physical_card
from ascendstep.torch_npu._hccl_work import Transfer, Work

_NPU = torch.device("npu")
# Buffers for gloo are made from this, because a program may make `npu` the default device.
_NOTHING = torch.empty(0, dtype=torch.uint8, device="cpu")
# HCCL on Atlas A2 and A3 reduces these. torch_npu converts the last two for it.
_REDUCIBLE = (
    *(torch.float16, torch.bfloat16, torch.float32, torch.int8, torch.int16, torch.int32, torch.int64),
    *(torch.uint8, torch.bool),
)
_COMBINE: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "SUM": torch.add,
    "AVG": torch.add,
    "PREMUL_SUM": torch.add,
    "PRODUCT": torch.mul,
    "MIN": torch.minimum,
    "MAX": torch.maximum,
}
# Only gloo has these, so they work only on the CPU.
_BITWISE: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "BAND": torch.bitwise_and,
    "BOR": torch.bitwise_or,
    "BXOR": torch.bitwise_xor,
}


def install() -> None:
    plugins = dist.Backend._plugins
    plugins["HCCL"] = plugins["HCCL"]._replace(creator_fn=lambda group, options: ProcessGroupHccl(group))


@with_newer_collective_names
class ProcessGroupHccl(dist.ProcessGroup):
    """As in HCCL, a collective runs on the group's own stream, after the work already on the current one.

    The call returns once every rank has made it, but its results land only when something waits for that stream.
    Every collective is one exchange of bytes, and sums are taken in rank order, so all ranks get the same bits.
    """

    supports_splitting = False
    supports_coalescing = False

    def __init__(self, group: Any) -> None:
        super().__init__(group.group_rank, group.group_size)  # type: ignore[call-arg]
        self._gloo: Any = dist.ProcessGroupGloo(group.store, group.group_rank, group.group_size, group.timeout)
        # PyTorch keeps a group's name in its backends.
        self._register_backend(_NPU, dist.ProcessGroup.BackendType.CUSTOM, self._gloo)
        self._set_default_backend(dist.ProcessGroup.BackendType.CUSTOM)
        self._streams: dict[torch.device, Any] = {}
        self._unfinished: list[Transfer] = []
        self._cards_are_checked = False

    def getBackendName(self) -> str:
        return "hccl"

    def _get_backend(self, device: torch.device) -> Any:
        """torch_npu calls some collectives on the backend."""
        return self._gloo if device.type == "cpu" and self._takes_cpu_tensors() else self

    @property
    def _device_types(self) -> list[torch.device]:
        return [torch.device("cpu"), _NPU] if self._takes_cpu_tensors() else [_NPU]

    def _takes_cpu_tensors(self) -> bool:
        """A group made with "cpu:gloo,npu:hccl" does."""
        return "cpu:" in dist.distributed_c10d._world.pg_backend_config.get(self, "")

    def allreduce(self, tensors: Any, opts: Any = None) -> Any:  # type: ignore[override]
        return self.allreduce_coalesced(tensors, opts)

    def allreduce_coalesced(self, tensors: Any, opts: Any = None) -> Any:
        tensors = [tensors] if isinstance(tensors, Tensor) else tensors
        return self._reduce([(tensor, [tensor] * self.size()) for tensor in _contiguous(tensors)], opts)

    def reduce(self, tensors: list[Tensor], opts: Any) -> Any:  # type: ignore[override]
        (tensor,) = _contiguous(tensors)
        if self.rank() == opts.rootRank:
            return self._reduce([(tensor, self._only(opts.rootRank, tensor))], opts)
        _combination(opts, tensor)
        return self._move([([None] * self.size(), self._only(opts.rootRank, tensor))], tensors)

    def reduce_scatter(self, outputs: list[Tensor], inputs: list[list[Tensor]], opts: Any = None) -> Any:  # type: ignore[override]
        return self._reduce(list(zip(_contiguous(outputs), inputs, strict=True)), opts)

    def _reduce_scatter_base(self, output: Tensor, whole: Tensor, opts: Any = None) -> Any:
        return self.reduce_scatter_tensor_coalesced([output], [whole], opts)

    def reduce_scatter_tensor_coalesced(self, outputs: list[Tensor], wholes: list[Tensor], opts: Any = None) -> Any:
        parts = [self._equal_parts(whole, output) for whole, output in zip(wholes, outputs, strict=True)]
        return self.reduce_scatter(outputs, parts, opts)

    def reduce_scatter_tensor_uneven(self, output: Tensor, whole: Tensor, sizes: list[int], opts: Any) -> Any:
        return self.reduce_scatter([output], [self._rows(whole, sizes)], opts)

    def broadcast(self, tensors: list[Tensor], opts: Any) -> Any:  # type: ignore[override]
        (tensor,) = _contiguous(tensors)
        sent = [tensor if self.rank() == opts.rootRank else None] * self.size()
        return self._move([(self._only(opts.rootRank, tensor), sent)], tensors)

    def allgather(self, outputs: list[list[Tensor]], inputs: list[Tensor], opts: Any = None) -> Any:  # type: ignore[override]
        return self._gather_all(outputs, inputs, outputs[0])

    def _allgather_base(self, whole: Tensor, part: Tensor, opts: Any = None) -> Any:
        return self.allgather_into_tensor_coalesced([whole], [part])

    def allgather_into_tensor_coalesced(self, wholes: list[Tensor], parts: list[Tensor], opts: Any = None) -> Any:
        outputs = [self._equal_parts(whole, part) for whole, part in zip(wholes, parts, strict=True)]
        return self._gather_all(outputs, parts, wholes)

    def all_gather_into_tensor_uneven(self, whole: Tensor, part: Tensor, sizes: list[int]) -> Any:
        return self._gather_all([self._rows(whole, sizes)], [part], [whole])

    def gather(self, outputs: list[list[Tensor]], inputs: list[Tensor], opts: Any) -> Any:  # type: ignore[override]
        received: Sequence[Tensor | None] = outputs[0] if outputs else [None] * self.size()
        return self._move([(received, self._only(opts.rootRank, inputs[0]))], outputs[0] if outputs else inputs)

    def scatter(self, outputs: list[Tensor], inputs: list[list[Tensor]], opts: Any) -> Any:  # type: ignore[override]
        sent: Sequence[Tensor | None] = inputs[0] if inputs else [None] * self.size()
        return self._move([(self._only(opts.rootRank, outputs[0]), sent)], outputs)

    def alltoall(self, outputs: list[Tensor], inputs: list[Tensor], opts: Any = None) -> Any:
        return self._move([(outputs, inputs)], outputs)

    def alltoall_base(
        self, output: Tensor, whole: Tensor, output_sizes: list[int], sizes: list[int], opts: Any = None
    ) -> Any:
        return self._move([(self._rows(output, output_sizes), self._rows(whole, sizes))], [output])

    def barrier(self, opts: Any = None) -> Any:
        for stream in self._streams.values():
            stream.synchronize()
        return self._gloo.barrier()

    def send(self, tensors: list[Tensor], peer: int, tag: int) -> Any:
        stream = self._begin(_contiguous(tensors))
        with torch_npu.npu.stream(stream):
            return self._defer(stream, Transfer([], self._gloo.send([_bytes(tensors[0])], peer, tag)), tensors)

    def recv(self, tensors: list[Tensor], peer: int, tag: int) -> Any:
        stream, buffer = self._begin(_contiguous(tensors)), _NOTHING.new_empty(tensors[0].nbytes)
        transfer = Transfer([(tensors[0], _like(tensors[0], buffer))], self._gloo.recv([buffer], peer, tag))
        return self._defer(stream, transfer, tensors)

    def recv_anysource(self, tensors: list[Tensor], tag: int) -> Any:
        raise RuntimeError("HCCL cannot receive from any rank: give recv a src")

    def batch_isend_irecv(self, kinds: list[str], tensors: list[Tensor], peers: list[int]) -> Any:
        calls = {"isend": self.send, "irecv": self.recv}
        works = [calls[kind]([tensor], peer, 0) for kind, tensor, peer in zip(kinds, tensors, peers, strict=True)]
        return Work(works[0].stream, [transfer for work in works for transfer in work.transfers], tensors)

    def _start_coalescing(self, device: torch.device) -> None:
        """Calls run as they are made, so only the wait is shared."""

    def _end_coalescing(self, device: torch.device) -> Any:
        stream = self._streams.get(torch.device("npu", torch_npu.npu.current_device()))
        # A future orders streams only on the devices of its tensors.
        return Work(stream, self._unfinished, [torch.empty(1, device=device)])

    def get_hccl_comm_name(self, *arguments: object, **keywords: object) -> str:
        raise NotImplementedError("the simulator has no HCCL communicator for operators that communicate themselves")

    def _gather_all(self, outputs: list[list[Tensor]], inputs: list[Tensor], result: list[Tensor]) -> Work:
        sent = [[tensor] * self.size() for tensor in _contiguous(inputs)]
        return self._move(list(zip(outputs, sent, strict=True)), result)

    def _move(self, pairs: list[tuple[Sequence[Tensor | None], Sequence[Tensor | None]]], result: list[Tensor]) -> Work:
        """Each pair has, for each rank, the tensor to receive from it and the one to send to it."""
        stream = self._begin([tensor for pair in pairs for side in pair for tensor in side if tensor is not None], True)
        with torch_npu.npu.stream(stream):
            writes = [write for received, sent in pairs for write in self._exchange(received, sent)]
        return Work(stream, [Transfer(writes)], result).finish()

    def _reduce(self, pairs: list[tuple[Tensor, Sequence[Tensor | None]]], opts: Any) -> Work:
        """Each pair has an output, and this rank's term of each rank's output."""
        outputs = [output for output, _ in pairs]
        stream, writes = self._begin(outputs, True), []
        for output, sent in pairs:
            kind, factor = _combination(opts, output)
            with torch_npu.npu.stream(stream):
                terms = [term for _, term in self._exchange([output] * self.size(), sent)]
            if factor is not None:
                terms = [term * torch.as_tensor(factor).cpu().reshape(()) for term in terms]
            total = functools.reduce((_COMBINE | _BITWISE)[kind], terms)
            writes.append((output, (total / self.size()).to(total.dtype) if kind == "AVG" else total))
        return Work(stream, [Transfer(writes)], outputs).finish()

    def _exchange(
        self, received: Sequence[Tensor | None], sent: Sequence[Tensor | None]
    ) -> list[tuple[Tensor, Tensor]]:
        """Returns each tensor of `received` with the CPU tensor that came for it."""
        if not len(received) == len(sent) == self.size():
            raise ValueError(f"a collective over {self.size()} ranks needs a list of {self.size()} tensors")
        outgoing = [_NOTHING if tensor is None else _bytes(tensor) for tensor in sent]
        sizes = [0 if tensor is None else tensor.nbytes for tensor in received]
        # gloo would abort the process on a message of the wrong size.
        lengths = [_NOTHING.new_tensor([len(part)], dtype=torch.int64) for part in outgoing]
        announced = self._all_to_all(lengths, [1] * self.size())
        incoming = self._all_to_all(outgoing, [int(size) for size in announced])
        for rank, (part, size) in enumerate(zip(incoming, sizes, strict=True)):
            if len(part) != size:
                raise RuntimeError(f"rank {rank} sent {len(part)} bytes, but rank {self.rank()} expected {size}")
        pairs = zip(received, incoming, strict=True)
        return [(tensor, _like(tensor, part.clone())) for tensor, part in pairs if tensor is not None]

    def _all_to_all(self, parts: list[Tensor], sizes: list[int]) -> Sequence[Tensor]:
        buffer = parts[0].new_empty(sum(sizes))
        self._gloo.alltoall_base(buffer, torch.cat(parts), sizes, [len(part) for part in parts]).wait()
        return buffer.split_with_sizes(sizes)

    def _begin(self, tensors: list[Tensor], is_collective: bool = False) -> Any:
        """Returns the stream for a call, or None if its tensors are on the CPU."""
        device = tensors[0].device
        if any(tensor.device != device for tensor in tensors):
            raise RuntimeError("the tensors of a collective must all be on one device")
        if device.type not in {known.type for known in self._device_types}:
            raise RuntimeError(f"No backend type associated with device type {device.type}")
        if device.type == "cpu":
            return None
        if is_collective and not self._cards_are_checked:
            self._check_cards(device)
        if device not in self._streams:
            self._streams[device] = torch_npu.npu.Stream(device)
        self._streams[device].wait_stream(torch_npu.npu.current_stream(device))
        return self._streams[device]

    def _check_cards(self, device: torch.device) -> None:
        # torchrun numbers its nodes in GROUP_RANK, and several of them may be simulated on one machine.
        card = f"card {physical_card(device.index)} of {socket.gethostname()}, node {os.environ.get('GROUP_RANK', 0)}"
        own = _NOTHING.new_tensor(list(card.encode().ljust(256)))
        cards = [
            bytes(row.tolist()).decode().strip() for row in self._all_to_all([own] * self.size(), [256] * self.size())
        ]
        for rank, other in enumerate(cards):
            if cards.index(other) != rank:
                raise RuntimeError(
                    f"ranks {cards.index(other)} and {rank} both use {other}, but HCCL needs a card for each rank. "
                    "Call torch.npu.set_device(local_rank) first."
                )
        self._cards_are_checked = True

    def _defer(self, stream: Any, transfer: Transfer, result: list[Tensor]) -> Work:
        """gloo cancels a transfer that nothing refers to, and a caller need not keep its handle."""
        self._unfinished = [*(other for other in self._unfinished if other.work is not None), transfer]
        return Work(stream, [transfer], result)

    def _only(self, rank: int, tensor: Tensor) -> list[Tensor | None]:
        return [tensor if other == rank else None for other in range(self.size())]

    def _equal_parts(self, whole: Tensor, part: Tensor) -> list[Tensor]:
        if whole.dtype != part.dtype or whole.numel() != self.size() * part.numel():
            raise RuntimeError(
                f"the whole tensor has {whole.numel()} elements of {whole.dtype}, but must have {self.size()} times "
                f"the {part.numel()} elements of {part.dtype} that each rank has"
            )
        return list(_contiguous([whole])[0].detach().view(self.size(), *part.shape))

    def _rows(self, whole: Tensor, sizes: list[int] | None) -> list[Tensor]:
        sizes = sizes or [len(whole) // self.size()] * self.size()
        return list(_contiguous([whole])[0].detach().split_with_sizes(sizes))


def _combination(opts: Any, tensor: Tensor) -> tuple[str, Any]:
    """Returns the name of the reduction, and the factor of a PREMUL_SUM."""
    kind, factor = (opts or dist.AllreduceOptions()).reduceOp.__getstate__()  # type: ignore[misc]
    if tensor.is_npu and kind.name in _BITWISE:  # type: ignore[attr-defined]
        raise RuntimeError(f"Cannot use ReduceOp.{kind.name} with HCCL")
    if tensor.is_npu and tensor.dtype not in _REDUCIBLE:  # type: ignore[attr-defined]
        raise RuntimeError(f"HCCL cannot reduce {tensor.dtype}")
    return kind.name, factor


def _contiguous(tensors: list[Tensor]) -> list[Tensor]:
    formats = (torch.contiguous_format, torch.channels_last, torch.channels_last_3d)
    if not all(any(tensor.is_contiguous(memory_format=known) for known in formats) for tensor in tensors):
        raise RuntimeError("Tensors must be contiguous")
    return tensors


def _bytes(tensor: Tensor) -> Tensor:
    return tensor.detach().cpu().contiguous().view(-1).view(torch.uint8) if tensor.numel() else _NOTHING


def _like(tensor: Tensor, raw: Tensor) -> Tensor:
    return raw.view(tensor.dtype).view(tensor.shape) if len(raw) else raw.new_empty(tensor.shape, dtype=tensor.dtype)
