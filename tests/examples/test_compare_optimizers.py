"""Shampoo's defaults, on one seed of the comparison of optimizers."""

import importlib
from pathlib import Path

import pytest


@pytest.fixture(scope="module")
def example():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "examples")
        return importlib.import_module("compare_optimizers")


def cnn_loss(example, make, rate=None):
    return example.train(example.Digits(), make, rate, steps=200, seed=0)[-1].held_out_loss


def test_without_arguments_shampoo_learns_about_as_well_as_adam_w(example):
    ours, theirs = (cnn_loss(example, example.UNTUNED[name]) for name in ("Shampoo", "torch.optim.AdamW"))
    assert ours < 1.1 * theirs


def test_grafted_shampoo_beats_a_tuned_adam_w(example):
    theirs = [cnn_loss(example, example.TUNED["torch.optim.AdamW"], rate) for rate in (0.02, 0.04, 0.08)]
    ours = cnn_loss(example, example.TUNED["Shampoo, grafted"], 0.02)
    assert min(theirs) == theirs[1]
    assert ours < 0.9 * min(theirs)


@pytest.mark.parametrize("wanted", [0.00125, 0.02, 0.32])
def test_the_search_ends_between_two_worse_rates(example, wanted):
    best, tried = example.search(lambda rate: [[example.Point(1, 0, rate / wanted + wanted / rate)]])
    assert best == wanted
    assert {wanted / 2, wanted * 2} <= tried.keys()
