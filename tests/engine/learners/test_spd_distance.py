import numpy as np
import pytest
from pyriemann.geometry.distance import pairwise_distance

from metricscope.learners import spd_distance
from metricscope.learners.spd_distance import SPDDistance
from tests.support.spd_data import covariances


@pytest.mark.parametrize(
    ("ours", "theirs"), [("aim", "riemann"), ("stein", "logdet"), ("log-euclidean", "logeuclid")]
)
def test_distances_agree_with_pyriemann(ours, theirs):
    queries, gallery, y = covariances(6, 4), covariances(20, 4, seed=1), np.arange(20) % 3
    model, expected = SPDDistance(ours).fit(gallery, y), pairwise_distance(queries, gallery, theirs)
    assert model.pairwise_distances(queries, gallery) == pytest.approx(expected)
    paired = model.metric_.paired(model.encode(queries), model.encode(gallery[:6]))
    assert paired == pytest.approx(expected.diagonal())
    assert np.array_equal(model.predict(queries), y[expected.argmin(axis=1)])


@pytest.mark.parametrize("k", [1, 5])
def test_pruned_neighbours_are_exact_and_skip_most_pairs(k, monkeypatch):
    mixing = np.random.default_rng(2).standard_normal((6, 6))
    X = 1e-12 * mixing @ covariances(220, 6) @ mixing.T
    model = SPDDistance().fit(X)
    queries, gallery = model.encode(X[:30]), model.encode(X[20:])  # ten queries have a twin
    everything = model.metric_.between(queries, gallery)
    measured, exact = [], spd_distance.paired_aim
    monkeypatch.setattr(
        spd_distance, "paired_aim", lambda A, B: measured.append(len(A)) or exact(A, B)
    )
    distances, positions = model.metric_.nearest(queries, gallery, k)
    assert np.array_equal(positions, everything.argsort(axis=1)[:, :k])
    assert distances == pytest.approx(np.sort(everything)[:, :k], abs=1e-9)
    assert 0 < sum(measured) < everything.size / 5
