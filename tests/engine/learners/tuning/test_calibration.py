import numpy as np
import pytest

import metricscope as ms
from metricscope.evaluation.task import Task
from metricscope.experiment.scorer import Scorer
from metricscope.experiment.scores import PlainMetrics
from metricscope.learners.fitting import Fit
from metricscope.learners.tuning import calibration
from metricscope.learners.tuning.calibration import Calibration, cross_validated_accuracy

rng, Y = np.random.default_rng(100), np.arange(80) % 4
X = rng.normal(size=(80, 1500)) + 0.3 * rng.normal(size=(4, 1500))[Y]


def fitted(X, method="kdrml", **known):
    spec = ms.Spec(method=method, settings={"max_iter": 15}, seed=100)
    study = ms.Study(spec, ms.load(X, y=Y, **known))
    return study.opening_spec(spec), study


@pytest.mark.parametrize("method", ["drml", "kdrml"])
def test_verification_is_as_good_as_the_roc_allows_on_wide_features(method):
    spec, study = fitted(X, method)
    run = ms.Run(spec, study)
    frame = run.frame(run.reach(15))
    compared = ms.compare((X, Y), [spec.learner()], splits=[100], progress=False)
    for scores in frame.report.scores, run.score_on_test()[0].scores, compared.iloc[0]:
        assert scores["eer"] < 0.02 and scores["verification"] > 0.95


def test_a_distance_that_only_pca_has_shaped_is_calibrated_too():
    spec = ms.Spec(method="euclidean", settings={"n_components": 40}, seed=100)
    study = ms.Study(spec, ms.load(X, y=Y))
    learner, training = spec.learner(), study.development
    compared = ms.compare((X, Y), [learner], splits=[100], progress=False).iloc[0]
    plain = PlainMetrics.of(learner, training)
    score = Scorer(study, study.test, training).test
    reports = [
        score(m).at_threshold(plain.threshold(m, learner, training))
        for m in (plain.own, plain.full)
    ]
    for scores in compared, *(report.scores for report in reports):
        assert scores["verification"] > 1 - scores["eer"] - 0.1


def test_test_items_have_no_say_in_the_threshold():
    is_test, thresholds = np.arange(80) >= 60, []
    for features in X, np.where(is_test[:, None], 9 * X[::-1], X):
        spec, study = fitted(features, is_test=is_test)
        fit = Fit(spec.learner(), study.development)
        list(fit.steps())
        thresholds.append(Calibration(fit.learner, study.development).threshold)
    assert thresholds[0] == thresholds[1]


@pytest.mark.parametrize("n_classes", [3, 300])
def test_the_second_fit_is_bounded_and_keeps_similar_pairs(n_classes, monkeypatch):
    monkeypatch.setattr(calibration, "_MOST_ITEMS", 60)
    data = ms.load(np.random.default_rng(0).normal(size=(900, 4)), y=np.arange(900) % n_classes)
    sizes = np.bincount(ms.Study(ms.Spec(), data).development.sample(60).labels)
    assert sizes.sum() == 60 and sizes[sizes > 0].min() >= 3


def test_validation_pairs_are_not_judged_at_their_own_best_threshold():
    items = np.arange(4)
    pairs, same = np.array([[0, 2], [0, 3], [1, 2], [1, 3]]), np.array([True, False, True, False])
    task = Task("stratified", items, items // 3, items[:2], items[2:], True, False)
    task = Task(**vars(task) | {"pairs": pairs, "same": same})
    assert cross_validated_accuracy(task, np.array([1.0, 4.0, 2.0, 5.0])) == 1
    assert cross_validated_accuracy(task, np.array([1.0, 2.0, 3.0, 4.0])) == 0.5
