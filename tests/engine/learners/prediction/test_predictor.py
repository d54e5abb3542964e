"""Classes, probabilities, weights and unlabelled items, as scikit-learn expects them."""

import numpy as np
import pytest
import sklearn
from pyriemann.classification import MDM
from pyriemann.estimation import Covariances
from scipy.spatial.distance import pdist
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import has_fit_parameter

import metricscope as ms
from metricscope.geometry.matrices import logm
from metricscope.learners import progress
from tests.support.catalogue_data import hidden_classes, items_of, signals


def build(name):
    entry = ms.methods()[name]
    return entry.build({"max_iter": 3} if "max_iter" in entry.settings else {}, seed=100)


def data_for(name):
    return items_of(ms.methods()[name].learner.kinds[0])


def test_sorted_classes_get_stratified_folds():
    X, y = load_iris(return_X_y=True)
    assert cross_val_score(ms.DRML(), X, y, cv=3).min() > 0.85
    noisy = np.hstack([X, 0.1 * X[::-1, :1] + np.random.default_rng(100).normal(0, 9, (150, 1))])
    search = GridSearchCV(ms.Euclidean(), {"scaling": ["none", "standard"]}, cv=3)
    assert search.fit(noisy, y).best_params_ == {"scaling": "standard"}


@pytest.mark.parametrize("name", ms.methods())
def test_probabilities_and_decisions_agree_with_predict(name):
    X, y = data_for(name)
    model = build(name).fit(X[:24], np.array(["c", "a", "b"])[y[:24]])
    probabilities, predicted = model.predict_proba(X), model.predict(X)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)
    for scores in probabilities, model.decision_function(X):
        assert (model.classes_[scores.argmax(axis=1)] == predicted).all()
    assert len(np.unique(probabilities[24:])) > 6


def test_ties_break_alike_and_roc_auc_works():
    X, y = hidden_classes()
    model = ms.Euclidean().fit(np.vstack([X, X]), np.append(y == 0, y != 0))
    assert ((model.decision_function(X) > 0) == model.predict(X)).all()
    assert cross_val_score(ms.KISSME(), X, y == 0, cv=3, scoring="roc_auc").min() > 0.95


@pytest.mark.parametrize("name", ["drml", "nca", "euclidean", "nearest-mean"])
def test_unlabelled_items_change_nothing(name):
    X, y = data_for(name)
    marked = np.where(np.arange(len(y)) % 4 == 0, -1, y)
    model, known = build(name).fit(X, marked), marked >= 0
    expected = build(name).fit(X[known], y[known])
    assert model.classes_.tolist() == [0, 1, 2]
    np.testing.assert_allclose(model.pairwise_distances(X), expected.pairwise_distances(X))
    assert model.score(X, marked) == expected.score(X[known], y[known])


def test_unlabelled_items_are_searched_but_neither_scored_nor_predicted():
    X, y = hidden_classes()
    marked = np.where(np.arange(len(y)) % 2, -1, y)
    tables = (
        ms.compare(data, ["kissme"], splits=1, progress=False)
        for data in ((X, marked), (X[::2], y[::2]))
    )
    assert len({table["map"].item() for table in tables}) == 1
    model = ms.Model.of(ms.KISSME().fit(X, marked), ms.load(X, y=marked))
    assert len(model.gallery) == len(X)
    assert model.distance_only().with_gallery(X, labels=marked).predict(X).min() == 0
    assert ms.KISSME().fit(X, np.where(y == 0, -1, 1)).classes_.tolist() == [-1, 1]


@pytest.mark.parametrize("name", ms.methods())
def test_weights_are_used_or_refused(name):
    (X, y), model = data_for(name), build(name)
    model.set_params(**{"learning": True} if "learning" in model.get_params() else {})
    kept = np.arange(len(y)) % 4 > 0
    without = model.fit(X[kept], y[kept]).pairwise_distances(X)
    zeroed = model.fit(X, y, sample_weight=2.0 * kept).pairwise_distances(X)
    np.testing.assert_allclose(zeroed, without)
    assert has_fit_parameter(model, "sample_weight") == model.weighs
    if not model.weighs:
        with pytest.raises(ms.InputError, match="cannot weigh"):
            model.fit(X, y, sample_weight=1.0 + kept)


@pytest.mark.parametrize("name", ["drml", "kissme", "gmml", "itml", "ldml", "lda"])
def test_the_metric_follows_the_heavier_items(name):
    rng = np.random.default_rng(100)
    X, y, first = rng.standard_normal((200, 4)), np.arange(200) % 2, np.arange(200) < 100
    X[first, 0] += 4 * y[first] - 2
    X[~first, 1] += 4 * y[~first] - 2
    for heavy, feature in (first, 0), (~first, 1):
        model = ms.methods()[name].build({"scoring": "euclidean"}, seed=100)
        if name == "drml":  # the search would keep both features, as the lighter items need theirs
            model.set_params(regularization=0.1, max_iter=60, whitening=0.3)
        M = model.fit(X, y, sample_weight=1 + 30.0 * heavy).get_mahalanobis_matrix()
        assert M[feature, feature] > 1.3 * M[1 - feature, 1 - feature]


def test_groups_are_routed_to_the_search_inside_a_pipeline():
    (X, y), seen = hidden_classes(), []

    class Watching(ms.GMML):
        def learn(self, training):
            seen.append((len(set(training.supervision.groups)), training.supervision.item_weights))
            return super().learn(training)

    params = {"groups": np.arange(72) // 18, "sample_weight": 1.0 + y}
    with sklearn.config_context(enable_metadata_routing=True):
        model = Watching().set_fit_request(sample_weight=True).set_score_request(sample_weight=True)
        pipeline = make_pipeline(StandardScaler().set_fit_request(sample_weight=False), model)
        cross_validate(pipeline, X, y, cv=GroupKFold(4), params=params, error_score="raise")
    assert [(count, len(weights)) for count, weights in seen] == [(3, 54)] * 4


@pytest.mark.parametrize("name", ["set-to-set", "aim-dr", "stein-dr", "leml", "alpha-cml", "cdl"])
def test_spd_methods_precede_other_classifiers(name):
    last = LogisticRegression() if name == "cdl" else MDM()
    pipeline = make_pipeline(Covariances(), build(name), last)
    assert cross_val_score(pipeline, *signals(), cv=2, error_score="raise").mean() > 0.85


@pytest.mark.parametrize("name", ["leml", "alpha-cml"])
def test_transformed_matrices_keep_the_learned_distances(name):
    X, y = items_of("spd")
    model = build(name).fit(X, y)
    expected = model.pairwise_distances(X)[np.triu_indices(len(X), 1)]
    np.testing.assert_allclose(pdist(logm(model.transform(X)).reshape(len(X), -1)), expected)


def test_only_a_long_fit_that_is_watched_shows_a_bar(capsys, monkeypatch):
    X, y = hidden_classes()
    ms.NCA(max_iter=3, verbose=True).fit(X, y)
    assert "NCA: 100%" in capsys.readouterr().err
    monkeypatch.setattr("sys.stderr.isatty", lambda: True)
    for patience, verbose, shown in (1e3, "auto", False), (0, "auto", True), (0, False, False):
        monkeypatch.setattr(progress, "PATIENCE_SECONDS", patience)
        ms.NCA(max_iter=3, verbose=verbose).fit(X, y)
        assert bool(capsys.readouterr().err) == shown
