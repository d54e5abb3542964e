"""No method learns anything of the test items, searched settings included."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from metricscope.data.dataset import Dataset
from metricscope.experiment.batch.compare import compare
from metricscope.experiment.batch.entrants import entrants
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners import catalogue
from metricscope.learners.fitting import Fit
from metricscope.settings import settings_of


def items(kind, y, rng):
    if kind == "vectors":
        return rng.normal(size=(len(y), 4)) + np.eye(4)[y % 4]
    frames = rng.normal(size=(len(y), 12, 4)) * (1 + np.eye(4)[y % 4, None])
    return frames.mT @ frames


def quick(name):
    """The method with few steps; its other settings are searched."""
    return name, {"max_iter": 2} if "max_iter" in catalogue.method(name).settings else {}


def kind_for(name):
    return catalogue.method(name).learner.kinds[0]


@pytest.mark.parametrize("name", catalogue.methods())
def test_changing_test_items_changes_no_fitted_model(name):
    rng, kind = np.random.default_rng(100), kind_for(name)
    y, is_test = np.arange(48) % 3, np.arange(48) >= 36
    X, probes = items(kind, y, rng), items(kind, y[:5], rng)
    other_X, other_y = X.copy(), y.copy()
    other_X[is_test], other_y[is_test] = 40 * items(kind, y[is_test], rng), rng.integers(5, size=12)

    def fitted(X, y):
        study = Study(Spec(seed=100), Dataset("", X, kind, y=y, is_test=is_test))
        (model,) = entrants([quick(name)], {}, tune=True).values()
        list(Fit(model, study.development, study.classes).steps())
        return model

    first, second = fitted(X, y), fitted(other_X, other_y)
    assert first.settings_ == second.settings_
    np.testing.assert_array_equal(first.encode(probes), second.encode(probes))
    np.testing.assert_array_equal(first.predict(probes), second.predict(probes))


@pytest.mark.parametrize("protocol", ["stratified", "identities", "grouped", "folds", "pairs"])
def test_under_every_protocol_a_comparison_tunes_blind_to_test_features(protocol):
    rng = np.random.default_rng(100)
    y = np.arange(240) % 12
    data = Dataset("", items("vectors", y, rng), "vectors", y=y, groups=np.arange(240) // 60)
    if protocol in ("folds", "pairs"):
        pairs, same = np.arange(240).reshape(-1, 2), np.arange(120) % 2 == 0
        data = replace(data, y=None, pairs=pairs, same=same, folds=np.arange(120) // 30)
    parts = Study(Spec(seed=100, protocol=protocol), data).test
    changed = data.items.copy()
    changed[np.setdiff1d(parts.held_out, parts.train)] *= [9, 1, 0.1, -1]
    first, second = (
        compare(version, [quick("drml")], splits=[100], protocol=protocol, progress=False).attrs
        for version in (data, replace(data, items=changed))
    )
    (before,), (after,) = first["runs"], second["runs"]
    assert before["validation"] == after["validation"] > 0
    assert before["settings"] == after["settings"]
    assert before["auc"] != after["auc"]


@pytest.mark.parametrize("kind", ["vectors", "spd"])
def test_on_shuffled_labels_test_scores_stay_at_chance(kind):
    """There are enough features to memorise the labels, had they been seen."""
    rng = np.random.default_rng(100)
    y = np.arange(160) % 2
    frames = rng.normal(size=(160, 12, 8)) * (1 + y)[:, None, None]
    X = frames.reshape(160, -1) if kind == "vectors" else frames.mT @ frames
    names = [name for name in catalogue.methods() if kind_for(name) == kind]
    learners = {name: catalogue.method(name).build(quick(name)[1]) for name in names}
    for name, learner in learners.items():  # the other tests cover the search
        fixed = {key: settings_of(learner)[key].trials[0] for key in learner.policy.free_settings()}
        learners[name] = replace(learner, **fixed)
    options = {"splits": [100], "test_share": 0.5, "tune": False, "progress": False}
    runs = pd.DataFrame(compare((X, rng.permutation(y)), learners, **options).attrs["runs"])
    assert runs["error"].isna().all()
    three_standard_errors = 3 * 0.5 / 80**0.5
    assert (runs[["accuracy", "auc"]] - 0.5).abs().max(axis=None) < three_standard_errors
