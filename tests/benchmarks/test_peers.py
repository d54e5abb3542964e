"""A peer that is timed must minimise the paper's cost, or the race means nothing."""

import numpy as np
import pytest

from benchmarks.speed.drml import BETA, LAMBDA, peer_problem
from metricscope.data.pairs import sample_pairs
from metricscope.learners.drml import reference


@pytest.mark.parametrize("by_items", [False, True])
def test_pymanopts_problem_is_the_references_in_scale_free_units(by_items):
    rng, m, p = np.random.default_rng(0), 40, 2
    X, W, M = rng.standard_normal((20, 5)), np.eye(5, p), np.array([[2.0, 0.5], [0.5, 1.0]])
    pairs, same = sample_pairs(np.arange(20) % 2, m, rng)
    typical = reference.eq5_squared_distance(*X[pairs.T], W, np.eye(p)).mean()
    given = W, M, *X[pairs.T], same, BETA / typical, m * LAMBDA / p, np.eye(p)
    peer = peer_problem(X, pairs, same, W, by_items)
    assert peer.cost([W, M]) == pytest.approx(reference.eq9_cost(*given) / m)
    slopes = peer.euclidean_gradient([W, M])
    for theirs, printed in zip(slopes, reference.eq9_gradient(*given), strict=True):
        assert theirs == pytest.approx(printed / m)
