"""One of two ranks of tests/torch/test_torch_distributed.py: `python torch_ranks.py RANK FOLDER BACKEND`.

Each scenario trains on this rank's half of every batch, and saves the whole model's weights. It puts its tensors on
`device()`, because tests/with_torch_npu runs it on two simulated cards too.
"""

import datetime
import itertools
import sys
from pathlib import Path

import torch
import torch.distributed as dist

from torch_steps import ELEMENTWISE, KINDS, ours

STEPS = 6
# In this step, only the gradient of the last output, which rank 1 owns when it is sharded, is not finite.
BAD_STEP = 2
OPTIONS = {"max_grad_norm": 0.5}


def device():
    return "npu" if dist.is_initialized() and dist.get_backend() == "hccl" else "cpu"


def make_model(dtype=torch.float32):
    torch.manual_seed(0)
    # The rows do not divide evenly, and the layer with one row leaves rank 1 an empty shard.
    layers = [torch.nn.Linear(4, 7), torch.nn.Tanh(), torch.nn.Linear(7, 1), torch.nn.Linear(1, 3)]
    return torch.nn.Sequential(*layers).to(device(), dtype)


def train(model, optimizer, steps=range(STEPS), halves=(0, 1), scaler=None, spoil=None):
    *_, bias = model.parameters()
    for step in steps:
        optimizer.zero_grad()
        data = torch.randn(2, 8, 7, generator=torch.Generator().manual_seed(step)).to(device(), bias.dtype)
        for half in halves:
            loss = (model(data[half, :, :4]) - data[half, :, 4:]).float().square().mean() / len(halves)
            (scaler.scale(loss) if scaler else loss).backward()
        if step == BAD_STEP:
            spoil() if spoil else spoil_last_element(bias.grad)
        if scaler:
            scaler.step(optimizer)
            scaler.update()
        else:
            optimizer.step()


def spoil_last_element(grad):
    if not hasattr(grad, "to_local"):
        grad[-1] = torch.inf
    elif dist.get_rank() == 1 or grad.to_local().shape == grad.shape:
        grad.to_local()[-1] = torch.inf


def make_scaler():
    return torch.amp.GradScaler(device(), init_scale=256)


def whole(tensor):
    return tensor.full_tensor() if hasattr(tensor, "full_tensor") else tensor.detach()


def weights_of(model):
    return list(map(whole, model.parameters()))


def ddp(kind, rank, folder):
    model = torch.nn.parallel.DistributedDataParallel(make_model(), gradient_as_bucket_view=True)
    train(model, ours(kind, model.parameters(), **OPTIONS), halves=[rank])
    return weights_of(model)


def make_zero(kind, model, **options):
    from torch.distributed.optim import ZeroRedundancyOptimizer

    optimizer_class = type(ours(kind, model.parameters()))
    return ZeroRedundancyOptimizer(model.parameters(), optimizer_class, lr=0.01, **KINDS[kind], **options)


def zero(kind, rank, folder):
    model = torch.nn.parallel.DistributedDataParallel(make_model())
    train(model, make_zero(kind, model, **OPTIONS, parameters_as_bucket_view=True), halves=[rank])
    return weights_of(model)


def zero_with_an_idle_rank(kind, rank, folder):
    model = torch.nn.Linear(3, 3, bias=False, device=device())
    torch.nn.init.zeros_(model.weight)
    optimizer = make_zero(kind, model, **OPTIONS)
    model.weight.grad = torch.ones_like(model.weight)
    optimizer.step()
    return optimizer.optim.grad_norm


def zero_in_float16_resumed(kind, rank, folder):
    model, scaler = make_model(torch.float16), make_scaler()
    first = make_zero(kind, model, **OPTIONS)
    train(model, first, range(4), scaler=scaler)
    first.consolidate_state_dict()
    if rank == 0:
        torch.save(first.state_dict(), folder / "zero.pt")
    dist.barrier()
    second = make_zero(kind, model, **OPTIONS)
    second.load_state_dict(torch.load(folder / "zero.pt", weights_only=True))
    train(model, second, range(4, STEPS), scaler=scaler)
    return weights_of(model)


def sharded(model, mesh_shape=(2,), **options):
    from torch.distributed.fsdp import fully_shard

    # In torch 2.7, FSDP2 with replicas fails on the CPU under any optimizer. Its tests skip, but the ranks go on.
    if device() == "cpu" and torch.__version__ < "2.8":
        mesh_shape = (2,)
    mesh = dist.init_device_mesh(device(), mesh_shape, mesh_dim_names=("replicate", "shard")[-len(mesh_shape) :])
    fully_shard(model[0], mesh=mesh)
    return fully_shard(model, mesh=mesh, **options)


def fsdp(kind, rank, folder, mesh_shape=(2,)):
    model = sharded(make_model(), mesh_shape)
    train(model, ours(kind, model.parameters(), **OPTIONS), halves=[rank])
    return weights_of(model)


def fsdp_with_replicas(kind, rank, folder):
    return fsdp(kind, rank, folder, mesh_shape=(2, 1))


def fsdp_with_whole_parameters(kind, rank, folder):
    model = make_model()
    model = sharded(model, ignored_params=set(model[2].parameters()))
    train(model, ours(kind, model.parameters(), **OPTIONS))
    return weights_of(model)


def fsdp_with_a_scaler(kind, rank, folder, fused=None):
    model = sharded(make_model())
    train(model, ours(kind, model.parameters(), fused=fused), halves=[rank], scaler=make_scaler())
    return weights_of(model)


def fsdp_with_a_scaler_and_fused(kind, rank, folder):
    return fsdp_with_a_scaler(kind, rank, folder, fused=True)


def sharded_scaler(kind, rank, folder):
    """Each rank has a plain tensor as its shard, as under FSDP1. Only rank 1 overflows, in the first step."""
    from torch.distributed.fsdp.sharded_grad_scaler import ShardedGradScaler

    ends = []
    for dtype, unscale_first in itertools.product((torch.float32, torch.float16), (False, True)):
        shard = torch.nn.Parameter(torch.ones(3, dtype=dtype, device=device()))
        optimizer, scaler = ours(kind, [shard]), ShardedGradScaler(device(), init_scale=256)
        for factor in (torch.inf if rank else 1, 1):
            optimizer.zero_grad()
            scaler.scale(shard.float().sum() * factor).backward()
            if unscale_first:
                scaler.unscale_(optimizer)
            scaler.step(optimizer)
            scaler.update()
        ends.append([optimizer.state[shard]["step"].item(), scaler.get_scale(), shard[0].item()])
    return torch.tensor(ends)


def fsdp_in_bfloat16_resumed(kind, rank, folder):
    import torch.distributed.checkpoint as checkpoint
    from torch.distributed.checkpoint.state_dict import get_state_dict, set_state_dict

    ends = []
    for resuming in (False, True):
        model = sharded(make_model(torch.bfloat16))
        optimizer = ours(kind, model.parameters(), **OPTIONS)
        if not resuming:
            train(model, optimizer, range(4), [rank])
        state = dict(zip(("model_state_dict", "optim_state_dict"), get_state_dict(model, optimizer), strict=True))
        if resuming:
            checkpoint.load(state, checkpoint_id=folder / kind)
            set_state_dict(model, optimizer, **state)
        else:
            checkpoint.save(state, checkpoint_id=folder / kind)
        train(model, optimizer, range(4, STEPS), [rank])
        ends.append([whole(tensor) for state in optimizer.state.values() for _, tensor in sorted(state.items())])
    return ends


def partial_gradients(kind, rank, folder):
    from torch.distributed.tensor import DTensor, Partial, Replicate

    mesh = dist.init_device_mesh(device(), (2,))
    param = torch.nn.Parameter(DTensor.from_local(torch.zeros(4), mesh, [Replicate()]))
    param.grad = DTensor.from_local(torch.full((4,), rank + 1.0), mesh, [Partial()])
    optimizer = ours(kind, [param], **OPTIONS)
    optimizer.step()
    return optimizer.grad_norm


def dropout_of_dtensors(rank):
    """Returns the whole input, result and gradient for each placement."""
    from torch.distributed.tensor import DTensor, Partial, Replicate, Shard

    from ascendstep.torch import dropout

    mesh, results = dist.init_device_mesh(device(), (2,)), {}
    # Equal seeds must not give shards one mask, and different seeds must not give replicas two.
    for name, placement, seed in (("shard", Shard(1), 0), ("replica", Replicate(), rank), ("partial", Partial(), rank)):
        torch.manual_seed(seed)
        x = DTensor.from_local(torch.ones(4, 50, device=device()), mesh, [placement]).requires_grad_()
        y = dropout(x)
        y.full_tensor().sum().backward()
        results[f"dropout_{name}", None] = [x.full_tensor().detach(), y.full_tensor().detach(), x.grad.full_tensor()]
    return results


SCENARIOS = [ddp, zero, zero_with_an_idle_rank, zero_in_float16_resumed]
SCENARIOS += [fsdp, fsdp_with_replicas, fsdp_with_whole_parameters, fsdp_in_bfloat16_resumed]
SHARDED_SCENARIOS = [
    fsdp_with_a_scaler,
    fsdp_with_a_scaler_and_fused,
    sharded_scaler,
    partial_gradients,
]


def main(rank, folder, backend):
    import compact_ranks
    import group_ranks
    import owner_ranks
    import shampoo_ranks

    store = f"file://{folder}/store"
    if backend == "hccl":
        torch.npu.set_device(rank)
    dist.init_process_group(backend, store, datetime.timedelta(seconds=120), world_size=2, rank=rank)
    results = {(run.__name__, kind): run(kind, rank, folder) for run in SCENARIOS for kind in KINDS}
    results |= {(run.__name__, kind): run(kind, rank, folder) for run in SHARDED_SCENARIOS for kind in ELEMENTWISE}
    results |= {(run.__name__, "owners"): run(rank) for run in owner_ranks.SCENARIOS}
    results |= {(run.__name__, "roots"): run(rank, folder) for run in shampoo_ranks.SCENARIOS}
    results |= {(run.__name__, "AdamW"): run(rank, folder) for run in compact_ranks.SCENARIOS}
    results |= group_ranks.results(rank, folder)
    results |= dropout_of_dtensors(rank)
    torch.save(results, folder / f"rank{rank}.pt")
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
