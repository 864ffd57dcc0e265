"""Short runs that a release records and today's code resumes.

To record a release, put it on PYTHONPATH and run this file with a new folder under tests/reference/checkpoints.
"""

import copy
import functools
import sys
from pathlib import Path

import torch

from ascendstep import optim
from ascendstep.schedules import PolySchedule, RampSchedule
from ascendstep.torch import SGD, AdamW, ScheduleLR, Shampoo

BEFORE, AFTER = range(1, 5), range(5, 10)
TENSORS = [((5, 6), torch.float32), ((7,), torch.float32), ((4, 2, 3), torch.bfloat16), ((), torch.float16)]
REFRESHES = {"initial_refreshes": 2, "update_preconditioner_every": 3}
LARGE_MODEL = {"momentum": 0.9, "block_size": 4, "graft": "adam", "statistics_decay": 0.99, "weight_decay": 0.1}


def normals(seed, tensors):
    """The values are small enough for Shampoo's `eps` to matter."""
    generator = torch.Generator().manual_seed(seed)
    return [(0.01 * torch.randn(shape, generator=generator)).to(dtype) for shape, dtype in tensors]


class TorchRun:
    def __init__(self, kind, options, weights, schedule=None):
        self.weights = weights
        self.parts = {"optimizer": kind([{"params": weights[:1]}, {"params": weights[1:]}], **options)}
        if schedule:
            self.parts["scheduler"] = ScheduleLR(self.parts["optimizer"], schedule)

    def step(self, grads):
        for weight, grad in zip(self.weights, grads, strict=True):
            weight.grad = grad
        for part in self.parts.values():
            part.step()

    def state(self):
        return {name: part.state_dict() for name, part in self.parts.items()}

    def load(self, state):
        for name, part in self.parts.items():
            part.load_state_dict(state[name])


class PlainRun:
    def __init__(self, options, weights):
        optimizer = self._optimizer = optim.Shampoo(weights, device="cpu", **options)
        self.step, self.load = optimizer.step, optimizer.load

    def state(self):
        return list(map(torch.from_numpy, self._optimizer.state()))


def torch_run(kind, schedule=None, **options):
    return functools.partial(TorchRun, kind, options, schedule=schedule)


def plain_run(**options):
    return functools.partial(PlainRun, options)


RUNS = {
    "adam_w": torch_run(AdamW),
    "adam_w_amsgrad": torch_run(AdamW, lr=0.01, betas=(0.8, 0.9), amsgrad=True, max_grad_norm=0.05),
    "sgd": torch_run(SGD, lr=0.1, momentum=0.9, nesterov=True, weight_decay=0.1),
    "schedule_lr": torch_run(SGD, RampSchedule(PolySchedule(0.5, power=2, max_iter=12), num_iter=6)),
    "shampoo": torch_run(Shampoo),
    "shampoo_grafted": torch_run(Shampoo, max_grad_norm=0.05, **LARGE_MODEL, **REFRESHES),
    "shampoo_long_side": torch_run(Shampoo, block_size=512, **REFRESHES),
    "optim_shampoo": plain_run(learning_rate=0.01, momentum=0.5, clip=0.05),
    "optim_shampoo_grafted": plain_run(**LARGE_MODEL, **REFRESHES),
    "optim_shampoo_long_side": plain_run(block_size=512, **REFRESHES),
}


def record(name):
    tensors = [((260,), torch.float32), ((2, 3), torch.float32)] if name.endswith("long_side") else TENSORS
    weights, grads = normals(0, tensors), [normals(step, tensors) for step in (*BEFORE, *AFTER)]
    # The second parameter falls one step behind the others.
    grads[1][1] = None
    run = RUNS[name](weights)
    for step in BEFORE:
        run.step(grads[step - 1])
    saved = copy.deepcopy({"weights": [weight.detach() for weight in weights], "state": run.state()})
    steps = []
    for step in AFTER:
        run.step(grads[step - 1])
        steps.append({"grads": grads[step - 1], "weights": [weight.detach().clone() for weight in weights]})
    return {**saved, "steps": steps}


if __name__ == "__main__":
    for name in RUNS:
        torch.save(record(name), Path(sys.argv[1]) / f"{name}.pt")
