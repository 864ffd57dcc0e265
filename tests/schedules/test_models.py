"""Schedules inside the JSON of a DL4J model, laid out as DL4J 1.0 writes it."""

import json

import pytest

from ascendstep import ArgumentError
from ascendstep.schedules import ExponentialSchedule, FixedSchedule, StepSchedule, from_json

DECAY, STEPS = ExponentialSchedule(0.02, 0.9, "epoch"), StepSchedule(0.5, 0.5, 10)


def written(schedule):
    return json.loads(schedule.to_json())


def adam(rate):
    fields = {"learningRate": rate} if isinstance(rate, float) else {"learningRateSchedule": written(rate)}
    return {"@class": "org.nd4j.linalg.learning.config.Adam", "learningRate": "NaN", **fields}


def layer(name, rate, **fields):
    l2 = {"@class": "org.nd4j.linalg.learning.regularization.L2Regularization", "l2": written(FixedSchedule(1e-4))}
    dense = {"@class": "org.deeplearning4j.nn.conf.layers.DenseLayer", "biasUpdater": None, "regularization": [l2]}
    return {"layer": {**dense, "layerName": name, "iupdater": adam(rate), **fields}}


def model(*layers):
    return json.dumps({"confs": layers, "epochCount": 2})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (model(layer("a", DECAY), layer("b", DECAY)), DECAY),
        (model(layer("a", 0.25)), FixedSchedule(0.25)),
        (json.dumps({"vertices": {"a": {"layerConf": layer("a", STEPS)}}}), STEPS),
        (json.dumps(adam(DECAY)), DECAY),
    ],
)
def test_the_only_learning_rate_is_read(text, expected):
    assert from_json(text) == expected


def test_the_caller_chooses_among_several():
    text = model(layer("a", DECAY), layer("b", STEPS, biasUpdater=adam(0.25)))
    with pytest.raises(ArgumentError, match=r"(?s)3 different.*confs/1/layer/biasUpdater/learningRate \(layer 'b'\)"):
        from_json(text)
    assert from_json(text, at="a") == from_json(text, at="confs/0") == DECAY
    assert from_json(text, at="confs/1/layer/iupdater") == STEPS
    assert from_json(text, at="confs/1/layer/regularization/0/l2") == FixedSchedule(1e-4)
    with pytest.raises(ArgumentError, match="no schedule at 'confs/2'"):
        from_json(text, at="confs/2")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (json.dumps(adam(0.1) | {"momentumISchedule": written(STEPS)}), "2 different"),
        (model(layer("a", 0.1, iupdater=None, idropout={"pschedule": written(STEPS)})), "no learning rate.*pschedule"),
        (model(layer("a", 0.1) | {"learningRatePolicy": "Step"}), "before 1.0"),
        (json.dumps(adam(0.1) | {"learningRateSchedule": {"@class": "my.Own"}}), "learningRateSchedule: '@class'"),
        (model(), "holds no schedule"),
    ],
)
def test_nothing_is_guessed(text, message):
    with pytest.raises(ArgumentError, match=message):
        from_json(text)
