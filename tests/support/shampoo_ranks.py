"""Shampoo's scenarios for tests/torch_ranks.py. Most end with the number of full sides that each rank inverted."""

import contextlib
from unittest import mock

import torch
import torch.distributed as dist
from torch.nn.parallel import DistributedDataParallel

from ascendstep.optim._batch import Batch
from ascendstep.torch import Shampoo
from torch_ranks import STEPS, device, make_model, sharded, train, weights_of

OPTIONS = {
    "lr": 0.1,
    "eps": 0.01,
    "momentum": 0.5,
    "max_grad_norm": 0.5,
    "initial_refreshes": 1,
    "update_preconditioner_every": 2,
}


@contextlib.contextmanager
def counting(rank):
    counts = torch.zeros(2, device=device())
    call = Batch.call

    def counted(batch, operator, **values):
        launch = call(batch, operator, **values)

        def count():
            launch()
            if operator == "inverse_fourth_root" and not values["skip"].numpy().item():
                sides = zip(values["roots"], values["due"], strict=True)
                counts[rank] += sum(root.dim() > 1 and bool(due.numpy().item()) for root, due in sides)

        return count

    with mock.patch.object(Batch, "call", counted):
        yield counts
    dist.all_reduce(counts)


def ddp(rank, folder, shares=True):
    model = make_model()
    wrapper = DistributedDataParallel(model)
    optimizer = Shampoo(model.parameters(), **OPTIONS, **({"share_roots": wrapper.process_group} if shares else {}))
    with counting(rank) as counts:
        train(wrapper, optimizer, halves=[rank])
    return [*weights_of(model), counts]


def ddp_unshared(rank, folder):
    return ddp(rank, folder, shares=False)


def named_group(rank, folder):
    model = make_model()
    with counting(rank) as counts:
        train(model, Shampoo(model.parameters(), **OPTIONS, share_roots=dist.group.WORLD))
    return [*weights_of(model), counts]


def zero_resumed(rank, folder):
    from torch.distributed.optim import ZeroRedundancyOptimizer

    model = DistributedDataParallel(make_model())
    first, second = (ZeroRedundancyOptimizer(model.parameters(), Shampoo, **OPTIONS) for _ in range(2))
    with counting(rank) as counts:
        train(model, first, range(4), [rank])
        first.consolidate_state_dict()
        if rank == 0:
            torch.save(first.state_dict(), folder / "shampoo.pt")
        dist.barrier()
        second.load_state_dict(torch.load(folder / "shampoo.pt", weights_only=True))
        train(model, second, range(4, STEPS), [rank])
    return [*weights_of(model), counts]


def different_models(rank, folder):
    """As in a pipeline. Sharing would wait for the other rank for ever."""
    with counting(rank) as counts:
        if rank == 0:
            model = make_model()
            train(model, Shampoo(model.parameters(), **OPTIONS))
    return counts


def fsdp(rank, folder):
    model = sharded(make_model())
    optimizer = Shampoo(model.parameters(), **OPTIONS)
    with counting(rank) as counts:
        train(model, optimizer, halves=[rank])
    assert optimizer.last_step.applied and optimizer.fallbacks() == []
    return [*weights_of(model), counts]


SCENARIOS = [ddp, ddp_unshared, named_group, zero_resumed, different_models, fsdp]
