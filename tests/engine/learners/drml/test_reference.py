"""The reference against finite differences, and whole runs of the fast path against it."""

from itertools import islice

import numpy as np
import pytest
from sklearn.metrics.pairwise import rbf_kernel

import metricscope as ms
from metricscope.data.pairs import sample_pairs
from metricscope.geometry.manifolds.spd import SPD
from metricscope.geometry.manifolds.stiefel import Stiefel
from metricscope.learners.drml import reference

N, P, BETA, LAMBDA = 6, 2, 0.3, 2.0
rng = np.random.default_rng(0)
LABELS = np.arange(30) % 3
X = rng.standard_normal((30, N)) + rng.standard_normal((3, N))[LABELS]
PAIRS, SAME = sample_pairs(LABELS, 120, rng)
START, IDENTITY = Stiefel(N, P).random_point(rng), np.eye(P)
GIVEN = *X[PAIRS.T], SAME, BETA, LAMBDA


def run(**settings):
    model = ms.DRML.published(P, init=START, tolerance=0.0, **settings)
    return list(model.steps(X, pairs=PAIRS, same=SAME))


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_is_the_costs_slope_along_the_retraction(seed):
    rng = np.random.default_rng(seed)
    M, prior = (SPD(P).random_point(rng).matrix for _ in range(2))
    xi = Stiefel(N, P).random_tangent_vector(START, rng), SPD(P).random_point(rng).matrix - M
    up, down = (
        reference.eq9_cost(*reference.eq20_retract(START, M, (t * xi[0], t * xi[1])), *GIVEN, prior)
        for t in (1e-6, -1e-6)
    )
    partials = reference.eq9_gradient(START, M, *GIVEN, prior)
    gradient = reference.eq16_riemannian_gradient(START, M, partials)
    assert reference.eq16_inner_product(M, gradient, xi) == pytest.approx((up - down) / 2e-6, 1e-5)


def test_both_descend_from_the_same_cost_to_the_same_metric():
    slow = list(islice(reference.eq12_minimize(START, IDENTITY, *GIVEN), 200))
    fast = run(normalize=False, beta=BETA, regularization=LAMBDA, max_iter=200)
    W, M, cost = slow[-1]
    assert (np.diff([cost for *_, cost in slow]) < 0).all()
    assert (fast[0].cost, fast[-1].cost) == pytest.approx((slow[0][2], cost))
    assert pytest.approx(W @ M @ W.T, abs=1e-3) == fast[-1].metric.L @ fast[-1].metric.L.T


def test_with_as_many_pairs_of_each_kind_the_published_cost_is_eq_9_in_other_units():
    m = len(SAME)
    assert SAME.sum() == m / 2
    typical = reference.eq5_squared_distance(*GIVEN[:2], START, IDENTITY).mean()
    for step in run(beta=BETA, regularization=LAMBDA, max_iter=5):
        W, M = step.parameters["W"], step.parameters["M"]
        printed = reference.eq9_cost(W, M, *GIVEN[:3], BETA / typical, m * LAMBDA / P, IDENTITY)
        assert step.cost == pytest.approx(printed / m)


def test_kdrml_learns_eq_22_and_its_cost_is_eq_21():
    K, new = rbf_kernel(X, gamma=0.1), rbf_kernel(rng.standard_normal((8, N)), X, gamma=0.1)
    model = ms.DRML.published(P, kernel="precomputed", normalize=False, beta=BETA, max_iter=5)
    *_, last = model.steps(K, pairs=PAIRS, same=SAME)
    known, unseen = (reference.eq22_kernel_features(k, K) for k in (K, new))
    # The fast path has another basis for the same features. Find its L = B·M^½ in this one.
    embedded = model.transform(K)
    L = np.linalg.lstsq(known - known.mean(axis=0), embedded - embedded.mean(axis=0), 1e-9)[0]
    B, stretches, _ = np.linalg.svd(L, full_matrices=False)
    M = np.diag(stretches**2)
    cost = reference.eq9_cost(B, M, *known[PAIRS.T], SAME, BETA, model.regularization, IDENTITY)
    assert last.cost == pytest.approx(cost)
    expected = reference.eq5_squared_distance(unseen, unseen[:1], B, M)
    assert model.pairwise_distances(new)[0] ** 2 == pytest.approx(expected)


@pytest.mark.filterwarnings("ignore:overflow")
def test_an_overflow_at_the_start_is_named():
    with pytest.raises(ValueError, match="Lower beta"):
        next(reference.eq12_minimize(START, IDENTITY, *GIVEN[:3], 1e6, LAMBDA))
