"""Directions and breakdowns, against the plain formulas in M."""

import numpy as np
import pandas as pd
import pytest

import metricscope as ms
from metricscope.learners.explanation import explain_distance, learned_directions

LINEAR = {
    "drml": lambda scoring: ms.DRML.published(n_components=3, max_iter=5, scoring=scoring),
    "kissme after pca": lambda scoring: ms.KISSME(pca=4, scoring=scoring),
    "lfda": lambda scoring: ms.LFDA(n_components=2, scoring=scoring),
    "pca": lambda scoring: ms.Euclidean(n_components=3, scoring=scoring),
    "plain": lambda scoring: ms.Euclidean(scoring=scoring),
}


def blobs(units=1.0):
    rng = np.random.default_rng(100)
    y = np.arange(90) % 3
    return (rng.normal(size=(90, 6)) + 2 * rng.normal(size=(3, 6))[y] + 5) * units, y


@pytest.mark.parametrize("units", [1.0, np.array([1e4, 1, 1, 1e-3, 1, 0])], ids=["one", "mixed"])
@pytest.mark.parametrize("scoring", ["euclidean", "cosine"])
@pytest.mark.parametrize("name", LINEAR)
def test_the_parts_add_up_to_the_squared_distance(name, scoring, units):
    X, y = blobs(units)
    model = LINEAR[name](scoring).fit(X, y)
    for i, j in ((0, 1), (2, 5), (7, 40)):
        parts = explain_distance(model, X[i], X[j])
        squared = model.pairwise_distances(X[[i]], X[[j]]).item() ** 2
        totals = parts.squared_distance, parts.by_direction.sum(), parts.by_feature.sum()
        np.testing.assert_allclose(totals, squared, rtol=1e-4)
    assert not explain_distance(model, X[0], X[0]).by_feature.any()


@pytest.mark.parametrize("name", LINEAR)
def test_parts_and_directions_are_those_of_the_plain_formulas(name):
    X, y = blobs()
    model = LINEAR[name]("euclidean").fit(X, y)
    A = model.transform(np.eye(6)) - model.transform(np.zeros((1, 6)))
    M, step = A @ A.T, X[0] - X[1]
    parts, directions = explain_distance(model, X[0], X[1]), learned_directions(model)
    close = {"rtol": 1e-3, "atol": 1e-4}
    np.testing.assert_allclose(parts.by_feature, step * (M @ step), **close)
    np.testing.assert_allclose(parts.by_direction, (directions.weights @ step) ** 2, **close)
    values = np.linalg.eigvalsh(M)[::-1][: len(directions.weights)]
    np.testing.assert_allclose(directions.stretches**2, values, **close)
    np.testing.assert_allclose(
        directions.weights @ M, values[:, None] * directions.weights, **close
    )
    np.testing.assert_allclose(learned_directions(model, 1).weights, directions.weights[:1])


def test_loadings_and_parts_do_not_depend_on_a_features_unit():
    found = []
    for units in (1.0, np.array([1e3, 1, 1, 1e-3, 1, 1])):
        X, y = blobs(units)
        model = ms.LFDA(n_components=2, scaling="standard").fit(X, y)
        found.append(
            [*learned_directions(model).loadings, explain_distance(model, *X[:2]).by_feature]
        )
    np.testing.assert_allclose(*found, rtol=1e-3, atol=1e-4)


def test_a_kernel_has_parts_by_direction_alone():
    X, y = blobs()
    model = ms.LFDA(n_components=2, kernel="rbf").fit(X, y)
    parts = explain_distance(model, X[0], X[1])
    assert parts.by_feature is None
    assert parts.by_direction.sum() == pytest.approx(model.pairwise_distances(X[:2])[0, 1] ** 2)
    with pytest.raises(ms.InputError, match="not linear"):
        learned_directions(model)


@pytest.mark.filterwarnings("error")
def test_rows_of_a_data_frame():
    X, y = blobs()
    table = pd.DataFrame(X, columns=list("fedcba"))
    named = explain_distance(ms.LFDA().fit(table, y), table.iloc[0], table.iloc[1, ::-1])
    plain = explain_distance(ms.LFDA().fit(X, y), X[0], X[1])
    np.testing.assert_allclose(named.by_feature, plain.by_feature, rtol=1e-5)


def test_bad_input_is_refused():
    X, y = blobs()
    model = ms.LFDA().fit(X, y)
    with pytest.raises(ms.InputError, match="two single items"):
        explain_distance(model, X[:2], X[2])
    with pytest.raises(ms.InputError, match="NaN"):
        explain_distance(model, X[0], X[1] * np.nan)
    with pytest.raises(ms.InputError, match="count cannot be 0"):
        learned_directions(model, 0)
    matrices = X[:, :, None] * X[:, None] + np.eye(6)
    with pytest.raises(ms.InputError, match="not one between vectors"):
        explain_distance(ms.SPDDistance("stein").fit(matrices, y), *matrices[:2])
