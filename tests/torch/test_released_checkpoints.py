"""What a release saved goes on as it did in that release."""

from pathlib import Path

import pytest
import torch

from checkpoint_runs import RUNS

RELEASES = sorted((Path(__file__).parents[1] / "reference" / "checkpoints").iterdir())


def assert_follows(weights, expected, start):
    for weight, wanted, first in zip(weights, expected, start, strict=True):
        travelled = (wanted - first).abs().max().item()
        torch.testing.assert_close(weight, wanted, rtol=torch.finfo(weight.dtype).eps, atol=2e-5 * travelled)


@pytest.mark.parametrize("saved_again", [False, True])
@pytest.mark.parametrize("name", RUNS)
@pytest.mark.parametrize("release", RELEASES, ids=lambda path: path.name)
def test_a_checkpoint_resumes_as_it_did(release, name, saved_again):
    recorded = torch.load(release / f"{name}.pt", weights_only=True)
    weights = [weight.clone() for weight in recorded["weights"]]
    run = RUNS[name](weights)
    run.load(recorded["state"])
    if saved_again:
        state, run = run.state(), RUNS[name](weights)
        run.load(state)
    for step in recorded["steps"]:
        run.step(step["grads"])
        assert_follows(weights, step["weights"], recorded["weights"])
