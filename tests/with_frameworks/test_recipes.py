import pytest
import torch

from ascendstep.launch.counts import counting
from recipes import run_recipe


@pytest.mark.parametrize(("heading", "steps"), [("Trainer", 8), ("Accelerate", 4), ("Lightning", 4)])
def test_a_recipe_gives_pytorchs_weights(heading, steps):
    with counting("cpu") as counts:
        ours = run_recipe(heading)["model"].state_dict()
    assert counts.launches >= 2 * steps
    # A step moves a weight by about 1e-3.
    torch.testing.assert_close(ours, run_recipe(heading, stock=True)["model"].state_dict(), rtol=0, atol=1e-5)
