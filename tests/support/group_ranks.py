"""Scenarios of `process_group` and `offload` for torch_ranks.py. Each rank steps its part of one model."""

import copy

import pytest
import torch
import torch.distributed as dist

from ascendstep import ArgumentError
from ascendstep.torch import AdamW, Muon, Shampoo
from torch_ranks import OPTIONS, device, make_model, make_scaler, make_zero, sharded, train, weights_of
from torch_steps import ELEMENTWISE, KINDS, ours

# The rank that steps each of the model's parameters. Only the last overflows.
OWNERS = [0, 0, 0, 1, 1, 1]


def in_parts(kind, rank, replicated=0, scaler=None, **options):
    """Both ranks compute all gradients, and both step the first `replicated` parameters."""
    model = make_model()
    params = list(model.parameters())
    groups = [{"params": [p for p, owner in list(zip(params, OWNERS, strict=True))[replicated:] if owner == rank]}]
    if replicated:
        groups.append({"params": params[:replicated], "replicas": 2})
    optimizer = ours(kind, groups, process_group=dist.group.WORLD, **options)

    def exchange(*_):
        for param, owner in list(zip(params, OWNERS, strict=True))[replicated:]:
            dist.broadcast(param.detach(), owner)

    optimizer.register_step_post_hook(exchange)
    optimizer.zero_grad = model.zero_grad
    train(model, optimizer, scaler=scaler)
    return weights_of(model)


def pipeline(kind, rank, folder):
    return in_parts(kind, rank, **OPTIONS)


def experts(kind, rank, folder):
    return in_parts(kind, rank, replicated=2, **OPTIONS)


def pipeline_with_a_scaler(kind, rank, folder):
    scaler = make_scaler() if device() == "cpu" else torch.npu.amp.GradScaler(init_scale=256)
    weights = in_parts(kind, rank, scaler=scaler)
    assert scaler.get_scale() == 128
    return weights


def stage_without_gradients(kind, rank, folder):
    weight = torch.nn.Parameter(torch.zeros(3, 3, device=device()))
    optimizer = copy.deepcopy(ours(kind, [weight], process_group=dist.group.WORLD, **OPTIONS))
    if rank:
        optimizer.param_groups[0]["params"][0].grad = torch.ones_like(weight)
    optimizer.step()
    return optimizer.grad_norm


def fsdp1(kind, rank, folder):
    from torch.distributed.fsdp import FullyShardedDataParallel

    place = torch.device("cpu") if device() == "cpu" else torch.device("npu", rank)
    model = FullyShardedDataParallel(make_model(), device_id=place, use_orig_params=kind == "AdamW")
    optimizer = ours(kind, model.parameters(), process_group=model.process_group, **OPTIONS)

    def spoil():
        if rank:
            [param for param in model.parameters() if param.numel()][-1].grad[0] = torch.inf

    train(model, optimizer, halves=[rank], spoil=spoil)
    with FullyShardedDataParallel.summon_full_params(model):
        return [weight.clone() for weight in weights_of(model)]


def fsdp_offloaded(kind, rank, folder):
    model = sharded(make_model())
    optimizer = ours(kind, model.parameters(), offload=True, **OPTIONS)
    train(model, optimizer, halves=[rank])
    assert all(tensor.device.type == "cpu" for state in optimizer.state.values() for tensor in state.values())
    return weights_of(model)


def zero_offloaded(kind, rank, folder):
    model = make_model()
    train(model, make_zero(kind, model, offload=True, **OPTIONS))
    return weights_of(model)


def check_refusals():
    everyone = dist.group.WORLD
    with pytest.raises(ArgumentError, match="both in process_group and in a DTensor's mesh"):
        AdamW(sharded(make_model()).parameters(), process_group=everyone).step()
    with pytest.raises(ArgumentError, match="both in process_group and in share_roots"):
        Shampoo(make_model().parameters(), process_group=everyone, share_roots=everyone)
    with pytest.raises(ArgumentError, match="both in process_group and in share_matrices"):
        Muon(make_model().parameters(), use_muon="auto", process_group=everyone, share_matrices=everyone)
    with pytest.raises(ArgumentError, match=r"replicas is 3, .* which is 2"):
        AdamW([{"params": make_model().parameters(), "replicas": 3}], process_group=everyone)


def results(rank, folder):
    check_refusals()
    runs = [(run, kind) for run in (pipeline, experts, stage_without_gradients) for kind in KINDS]
    runs += [(run, kind) for run in (pipeline_with_a_scaler, fsdp1) for kind in ELEMENTWISE]
    runs += [(fsdp_offloaded, "AdamW"), (zero_offloaded, "AdamW")]
    return {(run.__name__, kind): run(kind, rank, folder) for run, kind in runs}
