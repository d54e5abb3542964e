import json

import numpy as np
import pytest

import metricscope as ms
from metricscope.experiment.live.history import History
from metricscope.learners.metric import VectorMetric
from metricscope.learners.tuning.validation import Validator


def test_a_spec_survives_json():
    spec = ms.Spec("digits", "kdrml", {"beta": 2.0, "n_components": None}, seed=3)
    assert ms.Spec.from_dict(json.loads(json.dumps(spec.to_dict()))) == spec


@pytest.mark.parametrize(
    "fields",
    [
        {"method": "unheard-of"},
        {"settings": {"gamma": 1}},
        {"settings": {"n_components": 2.5}},
        {"settings": {"beta": float("nan")}},
        {"seed": -1},
        {"protocol": "random"},
        {"colour": "red"},
    ],
)
def test_a_bad_spec_cannot_exist(fields):
    with pytest.raises(ms.InputError):
        ms.Spec.from_dict(fields)


def pairs_only():
    data = ms.load("rods")
    pairs = np.random.default_rng(0).integers(len(data), size=(900, 2))
    return ms.load(data.X, pairs=pairs, same=data.y[pairs[:, 0]] == data.y[pairs[:, 1]])


@pytest.mark.parametrize("name", ["rods", "faces", "emg", "vowels", "pairs"])
def test_the_parts_are_apart_and_auto_tune_validates_on_the_live_items(name):
    study = ms.Study(ms.Spec(name, seed=100), pairs_only() if name == "pairs" else None)
    live, test = study.validation, study.test
    if name == "pairs":
        parts = live.train_pairs, live.held_out_pairs, test.held_out_pairs
    else:
        parts = live.train, live.held_out, test.held_out
    assert sorted(np.concatenate(parts)) == list(range(900 if name == "pairs" else len(study.X)))
    searched = Validator.of(ms.DRML(), study.development).training
    assert (searched.X == study.training.X).all()


def test_history_thins_steps_but_keeps_every_cost_and_both_ends():
    history, L = History(max_bytes=10**6), np.zeros((100, 100))
    for iteration in range(2000):
        history.append(ms.Step(iteration, -iteration, VectorMetric(L)))
    held = sorted({history.at(iteration).iteration for iteration in range(2000)})
    assert len(history.costs) == 2000
    assert (held[0], held[-3:]) == (0, [1997, 1998, 1999])
    assert 5 < len(held) <= 10**6 // L.nbytes + 2


def test_large_data_open_with_light_settings_that_a_user_can_overrule():
    X = np.random.default_rng(0).standard_normal((10_000, 50))
    study = ms.Study(ms.Spec(), ms.load(X, y=np.arange(10_000) % 2))
    opening = study.opening_settings("drml", {"n_pairs": 123})
    assert (opening["n_components"], opening["n_pairs"]) == (32, 123)
