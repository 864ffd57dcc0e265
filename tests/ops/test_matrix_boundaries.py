"""Whole steps of the operators on the matrix unit, with guard bytes around every tensor on the device."""

import numpy as np
import pytest
from test_boundaries import SOCS, guarded, unguarded
from test_shampoo_operators import F32, normal

from ascendstep import ops
from ascendstep.dtypes import bfloat16


def shampoo_step(device):
    """Full, diagonal and blocked sides all occur."""
    shapes = [(300, 70), (45,), (7, 1100), (1100, 9), (33, 17)]
    lefts = [(1, 300, 290), (45, 45), (4, 7, 7), (1100,), (33,)]
    rights = [(2, 70, 70), (1,), (1100,), (4, 9, 9), (17,)]
    sides = lefts + rights

    def zeros(shapes):
        return [guarded(np.zeros(shape, F32), device) for shape in shapes]

    weights = [guarded(normal(shape, 1).astype(bfloat16), device) for shape in shapes]
    grads = [guarded(normal(shape), device) for shape in shapes]
    masters, smoothed, squares, statistics, roots = map(zeros, (shapes, shapes, shapes, sides, sides))
    ridges = zeros([2, 1, 4, 1, 1, 2, 1, 1, 4, 1])
    ops.shampoo_smooth(grads, smoothed, [0.5] * 5, 2.0, squares, [1.0] * 5)
    ops.shampoo_statistics(smoothed, statistics[:5], statistics[5:], 0.5, 290)
    ops.inverse_fourth_root(statistics, roots, ridges, eps=100)
    ops.shampoo_update(weights, smoothed, roots[:5], roots[5:], [0.1] * 5, None, masters, True, squares, 1e-8, 290)
    return [unguarded(tensor).tobytes() for tensor in weights + masters + statistics + roots + ridges]


def muon_step(device):
    """Plain and Gram form, wide and tall, of several tiles and of several chunks."""
    shapes = [(260, 270), (9, 40), (7400, 9), (17, 15)]
    random = np.random.default_rng(0)

    def tensors(dtype):
        return [guarded(random.standard_normal(shape).astype(dtype), device) for shape in shapes]

    weights, grads, momenta, masters = map(tensors, (bfloat16, bfloat16, np.float32, np.float32))
    steps = [guarded(np.zeros(1, np.float32), device) for _ in shapes]
    ops.muon_momentum(grads, momenta, steps, 0.05)
    ops.muon_update(weights, grads, momenta, 0.1, 0.1, 0.05, [3.4445, -4.775, 2.0315], masters=masters, ns_steps=3)
    return [unguarded(tensor).tobytes() for tensor in weights + momenta + masters + steps]


@pytest.mark.parametrize("step", [shampoo_step, muon_step])
def test_every_chip_and_the_cpu_give_the_same_bits_and_write_nowhere_else(step):
    expected = step("sim")
    for device in [*(f"sim:Ascend{soc}" for soc in list(SOCS)[1:]), "cpu"]:
        assert step(device) == expected, device
