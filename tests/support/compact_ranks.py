"""Scenarios of compact AdamW for torch_ranks.py. Every rank has the same gradients, so one process gives the answer."""

import torch
import torch.distributed as dist

from ascendstep.torch import AdamW
from torch_ranks import device, sharded, weights_of

STEPS, SAVED_AFTER = 6, 3
OPTIONS = {"lr": 0.02, "max_grad_norm": 0.5, "compact": True}


def make_model():
    torch.manual_seed(0)
    # The ranks get 33 and 32 rows, all and none of the second weight, and parts of groups of the third.
    layers = [torch.nn.Linear(128, 65), torch.nn.Linear(4096, 1), torch.nn.Linear(65, 65)]
    return torch.nn.Sequential(*layers).to(device(), torch.bfloat16)


def train(model, optimizer, steps):
    from torch.distributed.tensor import DTensor, distribute_tensor

    for step in steps:
        generator = torch.Generator().manual_seed(step)
        for param in model.parameters():
            # The rows differ in size, so that a row with another's units goes astray.
            grad = (torch.randn(param.shape, generator=generator).t() * 1.1 ** torch.arange(len(param))).t()
            grad = grad.contiguous().to(device(), param.dtype)
            if isinstance(param, DTensor):
                grad = distribute_tensor(grad, param.device_mesh, param.placements, src_data_rank=None)
            param.grad = grad
        optimizer.step()
    return [weight.detach().clone() for weight in weights_of(model)]


def compact_zero(rank, folder):
    from torch.distributed.optim import ZeroRedundancyOptimizer

    model = make_model()
    first, second = (ZeroRedundancyOptimizer(model.parameters(), AdamW, **OPTIONS) for _ in range(2))
    train(model, first, range(SAVED_AFTER))
    first.consolidate_state_dict()
    torch.get_device_module(next(model.parameters()).device).synchronize()
    if rank == 0:
        torch.save(first.state_dict(), folder / "compact.pt")
    dist.barrier()
    second.load_state_dict(torch.load(folder / "compact.pt", weights_only=True))
    return train(model, second, range(SAVED_AFTER, STEPS))


def compact_fsdp(rank, folder):
    """Returns the weights of an unbroken run, of one that resumes, and of one that resumes with whole rows."""
    import torch.distributed.checkpoint as checkpoint
    from torch.distributed.checkpoint.state_dict import get_state_dict, set_state_dict

    ends = []
    for mesh_shape in [(2,), (2,), (2, 1)]:
        model = sharded(make_model(), mesh_shape)
        optimizer = AdamW(model.parameters(), **OPTIONS)
        if not ends:
            train(model, optimizer, range(SAVED_AFTER))
        state = dict(zip(("model_state_dict", "optim_state_dict"), get_state_dict(model, optimizer), strict=True))
        if ends:
            checkpoint.load(state, checkpoint_id=folder / "compact")
            set_state_dict(model, optimizer, **state)
        else:
            checkpoint.save(state, checkpoint_id=folder / "compact")
        ends.append(train(model, optimizer, range(SAVED_AFTER, STEPS)))
        assert ["ratio" in optimizer.state[layer.weight] for layer in model] == [True, True, False]
    return ends


def compact_fsdp_switched(rank, folder):
    model = sharded(make_model())
    optimizer = AdamW(model.parameters(), **OPTIONS)
    for first, compact in ((0, False), (2, True), (4, False)):
        optimizer.param_groups[0]["compact"] = compact
        weights = train(model, optimizer, range(first, first + 2))
    return weights


SCENARIOS = [compact_zero, compact_fsdp, compact_fsdp_switched]
