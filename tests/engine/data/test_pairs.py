import itertools

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from metricscope.data.pair_graph import PairGraph
from metricscope.data.pairs import neighbour_pairs, sample_pairs


def as_set(items):
    return {frozenset(pair) for pair in items.tolist()}


@pytest.mark.parametrize("seed", range(5))
def test_sampled_pairs_are_distinct_balanced_and_rightly_flagged(seed):
    rng = np.random.default_rng(seed)
    labels = rng.integers(5, size=60)
    items, same = sample_pairs(labels, 200, rng)
    assert len(as_set(items)) == 200
    assert (items[:, 0] != items[:, 1]).all()
    assert (same == (labels[items[:, 0]] == labels[items[:, 1]])).all()
    assert same.sum() == 100


def test_asking_for_more_than_exist_gives_every_pair():
    items, same = sample_pairs(np.array([2, 0, 2, 5, 0, 2]), 1000, np.random.default_rng(0))
    assert as_set(items) == set(map(frozenset, itertools.combinations(range(6), 2)))
    assert (len(same), same.sum()) == (15, 4)


def test_a_million_items_need_no_list_of_all_pairs():
    items, same = sample_pairs(np.arange(10**6) // 2, 1000, np.random.default_rng(0))
    assert (same == (items[:, 0] // 2 == items[:, 1] // 2)).all()
    assert same.sum() == 500


def test_cameras_give_pairs_across_them():
    cameras = np.arange(80) % 2
    items, same = sample_pairs(np.arange(80) // 4, 300, np.random.default_rng(0), cameras)
    assert (cameras[items[:, 0]] != cameras[items[:, 1]]).all()
    assert 0 < same.sum() < len(same)


def test_neighbour_pairs_are_the_nearest_of_each_kind():
    rng = np.random.default_rng(0)
    X, labels = rng.standard_normal((30, 3)), np.append(rng.integers(3, size=29), 9)
    D = cdist(X, X)
    items, same = neighbour_pairs(labels, lambda rows: D[rows], 2, 3)
    for anchor in range(30):
        order = [j for j in np.argsort(D[anchor]) if j != anchor]
        for flag, count in (True, 2), (False, 3):
            expected = [j for j in order if (labels[j] == labels[anchor]) == flag][:count]
            assert set(items[(items[:, 0] == anchor) & (same == flag), 1]) == set(expected)


def test_pair_graph_equals_sums_over_differences_with_repeated_and_self_pairs():
    rng = np.random.default_rng(0)
    Y, pairs, weights = rng.standard_normal((9, 4)), rng.integers(8, size=(70, 2)), rng.random(70)
    graph, differences = PairGraph(pairs, 9), Y[pairs[:, 0]] - Y[pairs[:, 1]]
    assert graph.squared_distances(Y) == pytest.approx((differences**2).sum(axis=1))
    assert graph.scatter(weights, Y) == pytest.approx((differences.T * weights) @ differences)
