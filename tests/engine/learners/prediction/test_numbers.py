"""A numeric target is learned from as a number, and scored as regression."""

import numpy as np
import pytest
from sklearn.base import is_regressor
from sklearn.datasets import make_friedman1
from sklearn.decomposition import PCA
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import metricscope as ms
from metricscope.experiment.model_file import model_bytes
from tests.support.catalogue_data import items_of

X, Y = make_friedman1(300, noise=0.5, random_state=100)


@pytest.mark.parametrize("y", [Y, np.round(1000 * Y).astype(int), np.round(1980 + Y).astype(int)])
def test_the_default_beats_the_plain_distance(y):
    learned, plain = (
        model.fit(X[:200], y[:200]).score(X[200:], y[200:]) for model in (ms.DRML(), ms.Euclidean())
    )
    assert learned > plain + 0.1


@pytest.mark.parametrize("name", ms.methods())
def test_every_method_predicts_numbers_and_saves_them(name):
    entry = ms.methods()[name]
    items, classes = items_of(entry.learner.kinds[0])
    y = classes + np.random.default_rng(100).normal(0, 0.1, len(classes))
    model = entry.build({"max_iter": 3} if "max_iter" in entry.settings else {}).fit(items, y)
    assert is_regressor(model) and not hasattr(model, "predict_proba")
    assert model.score(items, y) > 0.4
    again = ms.load_model(model_bytes(model, ms.load(items, y=y)))
    np.testing.assert_allclose(again.predict(items), model.predict(items))


def test_predictions_and_scores_are_scikit_learns():
    pipeline = make_pipeline(ms.KISSME(), KNeighborsRegressor())
    for scoring in None, "neg_mean_absolute_error":
        ours, theirs = (cross_val_score(m, X, Y, scoring=scoring) for m in (ms.KISSME(), pipeline))
        np.testing.assert_allclose(ours, theirs)


def test_a_comparison_scores_regression_and_takes_any_transformer():
    peer = make_pipeline(StandardScaler(), PCA(3))
    table = ms.compare((X, Y), ["euclidean", peer, FunctionTransformer], splits=1, progress=False)
    assert table.attrs["score"] == "r2" and "accuracy" not in table
    parts = ms.Study(ms.Spec(), ms.load(X, y=Y)).test
    fitted = make_pipeline(peer, KNeighborsRegressor()).fit(X[parts.train], Y[parts.train])
    both = Y[parts.held_out], fitted.predict(X[parts.held_out])
    row = table.loc["StandardScaler + PCA"]
    assert [row["r2"], row["mae"]] == pytest.approx([r2_score(*both), mean_absolute_error(*both)])
    assert table["r2"]["FunctionTransformer"] == pytest.approx(table["r2"]["euclidean"])


def test_a_grid_search_can_itself_be_cross_validated():
    search = GridSearchCV(ms.KISSME(), {"n_components": [1, 5]}, cv=2)
    assert cross_val_score(search, X, Y, cv=2, scoring="r2", error_score="raise").min() > 0.5
