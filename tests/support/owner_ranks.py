"""The scenarios of tests/support/torch_ranks.py in which Muon's matrices have owners."""

from unittest import mock

import torch
import torch.distributed as dist

from ascendstep import ArgumentError
from ascendstep.optim._batch import Batch
from ascendstep.torch import Muon, Shampoo
from torch_ranks import device, whole
from torch_steps import parameters

STEPS = 3
# The second leaves rank 1 an empty shard, and the fourth is a stack.
SHAPES = [(5, 9), (1, 6), (8, 3), (3, 4, 7), (6, 6)]
DTYPES = (torch.float32, torch.bfloat16)


def stepped(params, place=lambda _, grad: grad, **options):
    """Returns the whole weights and state. `place` puts a gradient where its parameter is."""
    optimizer = Muon([{"params": params[:2], "lr": 0.1}, {"params": params[2:]}], stacked=True, **options)
    generator = torch.Generator().manual_seed(1)
    for _ in range(STEPS):
        for param in params:
            param.grad = place(param, torch.randn(param.shape, generator=generator).to(param.dtype))
        optimizer.step()
    return [whole(tensor) for param in params for tensor in (param, *optimizer.state[param].values())]


def with_updates_by_rank(rank, *arguments, **options):
    with mock.patch.object(Batch, "call", autospec=True, side_effect=Batch.call) as call:
        tensors = stepped(*arguments, **options)
    updates = torch.zeros(2, device=device())
    updates[rank] = sum(len(each.args[0].weights) for each in call.call_args_list if each.args[1] == "muon_update")
    dist.all_reduce(updates)
    return [*tensors, updates]


def muon_by_rows_and_columns(rank):
    from torch.distributed.tensor import Shard, distribute_tensor

    mesh = dist.init_device_mesh(device(), (2,))
    params = [
        torch.nn.Parameter(distribute_tensor(param.detach().to(device()), mesh, [Shard(dim)]))
        for param, dim in zip(parameters(DTYPES, SHAPES), (0, 0, 1, 0, 1), strict=True)
    ]
    return with_updates_by_rank(
        rank, params, lambda param, grad: distribute_tensor(grad.to(device()), mesh, param.placements)
    )


def muon_with_replicas(rank):
    params = [torch.nn.Parameter(param.detach().to(device())) for param in parameters(DTYPES, SHAPES)]
    return with_updates_by_rank(rank, params, lambda _, grad: grad.to(device()), share_matrices=dist.group.WORLD)


def refused_placements(rank):
    from torch.distributed.tensor import DTensor, Replicate, Shard

    mesh, refused = dist.init_device_mesh(device(), (2, 1)), []
    for kind, placements in ((Muon, [Shard(0), Shard(1)]), (Shampoo, [Shard(1), Replicate()])):
        try:
            kind([torch.nn.Parameter(DTensor.from_local(torch.ones(2, 2, device=device()), mesh, placements))])
            refused.append(False)
        except ArgumentError as error:
            refused.append("may be sharded along only one axis of its mesh" in str(error))
    return torch.tensor(refused)


SCENARIOS = [muon_by_rows_and_columns, muon_with_replicas, refused_placements]
