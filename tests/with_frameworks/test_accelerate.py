import pytest
import torch
from accelerate import Accelerator

import ascendstep.torch


def after_each_step(make):
    """Returns whether the step was skipped, and the rate. The second and third steps overflow."""
    accelerator = Accelerator(cpu=True)
    # Accelerate makes a scaler of its own only for a card.
    accelerator.scaler = torch.amp.GradScaler("cpu")
    weight = torch.nn.Parameter(torch.ones(4))
    optimizer = make([weight], lr=1.0)
    optimizer, scheduler = accelerator.prepare(optimizer, torch.optim.lr_scheduler.ExponentialLR(optimizer, 0.5))
    seen = []
    for factor in (1, torch.inf, torch.nan, 1):
        optimizer.zero_grad()
        accelerator.backward(weight.sum() * factor)
        optimizer.step()
        scheduler.step()
        seen.append((optimizer.step_was_skipped, scheduler.get_last_lr()[0]))
    assert weight.isfinite().all()
    return seen


@pytest.mark.parametrize("kind", ["AdamW", "SGD", "Shampoo"])
def test_the_schedule_waits_for_a_skipped_step(kind):
    expected = [(False, 0.5), (True, 0.5), (True, 0.5), (False, 0.25)]
    assert after_each_step(getattr(ascendstep.torch, kind)) == after_each_step(torch.optim.AdamW) == expected
