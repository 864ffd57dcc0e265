"""Runs our optimizers and PyTorch's on the same weights and gradients."""

import torch

import ascendstep
import ascendstep.torch

SHAPES = [(), (7,), (0, 3), (5, 67), (2, 3, 4, 5)]

# Each optimizer, with options that give it every kind of state. A row here joins it to all the shared tests.
KINDS = {
    "AdamW": {"amsgrad": True},
    "SGD": {"momentum": 0.9, "dampening": 0.3, "weight_decay": 0.1},
    "Shampoo": {
        "momentum": 0.9,
        "weight_decay": 0.1,
        "eps": 0.01,
        "graft": "adam",
        "diagonal_threshold": 8,
        "initial_refreshes": 1,
        "update_preconditioner_every": 4,
    },
    "Muon": {"use_muon": "auto", "stacked": False},
}
ELEMENTWISE = [kind for kind in KINDS if not getattr(ascendstep.torch, kind)._rule.needs_whole_parameters]
# PyTorch's Muon takes only matrices, and multiplies in bfloat16. tests/torch/test_muon.py compares with it.
IN_PYTORCH = [kind for kind in ELEMENTWISE if hasattr(torch.optim, kind)]


def ours(kind, params, **options):
    return getattr(ascendstep.torch, kind)(params, **{"lr": 0.01, **KINDS[kind], **options})


def plain(kind, params, **options):
    """With the default options, except those without which Muon takes only matrices."""
    return getattr(ascendstep.torch, kind)(params, **(KINDS[kind] if kind == "Muon" else {}), **options)


def theirs(kind, params, **options):
    """Returns PyTorch's optimizer. If there is none, ours stands in, and keeps nothing but its state between steps."""
    if kind in IN_PYTORCH:
        return getattr(torch.optim, kind)(params, **{"lr": 0.01, **KINDS[kind], **options})
    optimizer = ours(kind, params, **options)
    optimizer.register_step_pre_hook(lambda stepping, *_: stepping._forget_plans())
    return optimizer


def parameters(dtypes=(torch.float32,), shapes=SHAPES):
    generator = torch.Generator().manual_seed(0)
    return [
        torch.nn.Parameter(torch.randn(shape, generator=generator).to(dtypes[index % len(dtypes)]))
        for index, shape in enumerate(shapes)
    ]


def give_gradients(params, seed, scale=1.0):
    generator = torch.Generator().manual_seed(seed + 1)
    for param in params:
        param.grad = (torch.randn(param.shape, generator=generator) * scale).to(param.dtype)


def train(optimizer, steps, clip=None):
    """`clip` is for PyTorch's optimizers, which do not do it themselves."""
    params = [param for group in optimizer.param_groups for param in group["params"]]
    for step in steps:
        give_gradients(params, step)
        if clip:
            torch.nn.utils.clip_grad_norm_(params, clip)
        optimizer.step()
        optimizer.zero_grad()


def assert_close(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=1e-5)


def assert_same(actual, expected):
    torch.testing.assert_close(actual, expected, rtol=0, atol=0)


def snapshot(optimizer):
    """A copy of every weight and all of its state."""
    params = [param for group in optimizer.param_groups for param in group["params"]]
    return [{name: t.detach().clone() for name, t in {"weight": p, **optimizer.state[p]}.items()} for p in params]


def unaligned(tensor):
    """Returns a copy at an odd address, as `from_pretrained` can map from a safetensors file."""
    flat = torch.frombuffer(bytearray(tensor.nbytes + 1), dtype=tensor.dtype, offset=1)
    assert flat.data_ptr() % flat.itemsize
    return flat.view(tensor.shape).copy_(tensor.detach())
