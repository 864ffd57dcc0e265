"""What the specs' cases cannot say about Muon's operators."""

import numpy as np
import pytest
from test_boundaries import SOCS, guarded, unguarded

from ascendstep import ops
from ascendstep.dtypes import bfloat16

# Plain and Gram form, wide and tall, of several tiles and of several chunks.
SHAPES = [(260, 270), (9, 40), (7400, 9), (17, 15)]
COEFFICIENTS = [3.4445, -4.775, 2.0315]


def whole_step(device):
    """Both operators in turn, on tensors between guard bytes."""
    random = np.random.default_rng(0)

    def tensors(dtype):
        return [guarded(random.standard_normal(shape).astype(dtype), device) for shape in SHAPES]

    weights, grads, momenta, masters = map(tensors, (bfloat16, bfloat16, np.float32, np.float32))
    steps = [guarded(np.zeros(1, np.float32), device) for _ in SHAPES]
    ops.muon_momentum(grads, momenta, steps, 0.05)
    ops.muon_update(weights, grads, momenta, 0.1, 0.1, 0.05, COEFFICIENTS, masters=masters, ns_steps=3)
    return [unguarded(tensor).tobytes() for tensor in weights + momenta + masters + steps]


@pytest.fixture(scope="module")
def first_step():
    return whole_step("sim")


@pytest.mark.parametrize("device", [*(f"sim:Ascend{soc}" for soc in list(SOCS)[1:]), "cpu"])
def test_every_chip_and_the_cpu_give_the_same_bits_and_write_nowhere_else(device, first_step):
    assert whole_step(device) == first_step
