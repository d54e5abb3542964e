"""The learners as scikit-learn estimators."""

import numpy as np
import pandas as pd
import pytest
from pyriemann.estimation import Covariances
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import metricscope as ms
from tests.support.catalogue_data import VECTOR_METHODS, hidden_classes, signals


def build(name):
    entry = ms.methods()[name]
    return entry.build({"max_iter": 3} if "max_iter" in entry.settings else {}, seed=100)


@pytest.mark.parametrize("name", VECTOR_METHODS)
def test_check_estimator(name):
    model = build(name).set_params(target="classes")
    results = check_estimator(model, on_fail=None, on_skip=None)
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    # Pairs are drawn at random, so a weight is not exactly a repeat, as in scikit-learn's forests.
    failed.pop("check_sample_weight_equivalence_on_dense_data", None)
    assert len(results) > 50 and not failed


@pytest.mark.parametrize("name", VECTOR_METHODS)
def test_grid_search_over_a_pipeline(name):
    steps = [("scale", StandardScaler()), ("metric", build(name)), ("vote", KNeighborsClassifier())]
    search = GridSearchCV(
        Pipeline(steps), {"metric__n_components": [1, 5]}, cv=2, error_score="raise"
    )
    search.fit(*hidden_classes(54, 5))
    assert search.best_params_ == {"metric__n_components": 5}
    assert search.best_score_ > 0.7


@pytest.mark.parametrize("name", VECTOR_METHODS)
def test_data_frames_go_in_and_come_out(name):
    X, y = hidden_classes(27, 5)
    frame = pd.DataFrame(X, columns=list("abcde"), index=range(100, 127))
    labels = pd.Series(np.array(["ash", "elm", "oak"])[y], frame.index, dtype="category")
    model = build(name).set_output(transform="pandas").fit(frame, labels)
    result = model.transform(frame)
    assert list(model.feature_names_in_) == list("abcde")
    assert result.index.equals(frame.index)
    assert list(result.columns) == list(model.get_feature_names_out())
    np.testing.assert_allclose(result, build(name).fit_transform(X, y), atol=1e-6)
    assert list(model.predict(frame)) == list(labels)
    with pytest.raises(ms.InputError, match="same order"):
        model.transform(frame[list("edcba")])


@pytest.mark.parametrize("name", ms.methods("spd"))
def test_spd_learners_follow_pyriemanns_covariances(name):
    pipeline = make_pipeline(Covariances(), build(name))
    assert cross_val_score(pipeline, *signals(), cv=2, error_score="raise").mean() > 0.85


def test_a_precomputed_kernel_is_split_by_rows_and_columns():
    X, y = hidden_classes(54, 5)
    given, linear = (ms.DRML.published(2, kernel=k, max_iter=3) for k in ("precomputed", "linear"))
    scores = cross_val_score(given, X @ X.T, y, cv=2, error_score="raise")
    assert scores == pytest.approx(cross_val_score(linear, X, y, cv=2))
    ours, theirs = (
        ms.compare((data, y), [model], splits=1, progress=False)["auc"].item()
        for data, model in ((X @ X.T, given), (X, linear))
    )
    assert ours == pytest.approx(theirs, abs=1e-3)
    refused = ms.compare((X, y), [given], splits=1, progress=False)
    assert "square and symmetric" in refused["note"].item()
