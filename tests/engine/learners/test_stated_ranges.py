"""Both ends of every range that a setting states can be run."""

import math

import numpy as np
import pytest

import metricscope as ms
from metricscope.learners import catalogue

_FORMS = [
    *((name, {}) for name in catalogue.methods()),
    *(
        ("drml", {"loss": loss, "precision": "single"})
        for loss in ("logistic", "threshold", "margin", "softmax")
    ),
    ("drml", {"loss": "margin", "normalize": False}),
]


def study_for(method):
    rng, y = np.random.default_rng(100), np.arange(45) % 3
    X = rng.normal(size=(45, 4, 12)) * (1 + y[:, None, None] * np.arange(4)[:, None] / 4)
    is_spd = "vectors" not in method.learner.kinds
    X = X @ X.transpose(0, 2, 1) / 12 if is_spd else X[:, :, 0] + y[:, None]
    return ms.Study(ms.Spec(seed=100), ms.load(X, y=y))


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize(("name", "given"), _FORMS)
def test_the_ends_of_each_range_give_finite_costs_and_distances(name, given):
    method = catalogue.method(name)
    study = study_for(method)
    base = ms.Spec(method=name, seed=100, settings=given)
    if "max_iter" in method.settings:
        base = base.with_settings(max_iter=3)
    declared = study.opening_spec(base).learner().policy.settings_for(study.training)
    for setting, entry in declared.items():
        for end in entry.limits or ():
            if math.isinf(end) or (entry.whole and end > 1000):  # counts that only cost time
                continue
            run = ms.Run(study.opening_spec(base.with_settings(**{setting: end})), study)
            step = run.reach(3)
            distances = step.metric.pairwise(study.X[:5], study.X[5:])
            assert np.isfinite([*run.history.costs, *distances.ravel()]).all(), (setting, end)
