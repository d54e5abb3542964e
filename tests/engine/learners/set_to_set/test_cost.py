import numpy as np
import pytest
from scipy.linalg import eigh

from metricscope.data.pairs import Pairs, sample_pairs
from metricscope.geometry.manifolds.flat import Flat
from metricscope.geometry.manifolds.spd import SPD, SPDPoint
from metricscope.geometry.manifolds.stiefel import Stiefel
from metricscope.geometry.matrices import symmetric_part
from metricscope.learners.set_to_set import cost as set_to_set_cost
from metricscope.learners.set_to_set import reference
from metricscope.learners.set_to_set.cost import Hinge, SetToSetProblem
from metricscope.learners.set_to_set.metric import SetToSetMetric
from tests.support.spd_data import covariances

N, SIZE, P, MANIFOLDS = 12, 10, 3, 3


def case(hinge, awkward=False):
    rng, X = np.random.default_rng(0), covariances(N, SIZE)
    pairs = sample_pairs(np.arange(N) % 3, 100, rng)
    if awkward:  # twins of each kind, an item with itself, and one eigenvalue p times over
        X[1], X[3], X[6], X[2] = X[0], X[0], 4 * X[0], 1.2 * X[0]
        pairs = Pairs(np.vstack([pairs.items, [5, 5]]), np.append(pairs.same, True))
    W, A = Stiefel(SIZE, P * MANIFOLDS).random_point(rng), rng.uniform(0.2, 1.5, (MANIFOLDS, 2))
    return SetToSetProblem(X, pairs, Flat(), hinge, 0.3), (W, A, SPD(MANIFOLDS).random_point(rng))


def test_cost_and_metric_follow_the_reference():
    problem, (W, A, M) = case(Hinge(0.3, 0.8))
    X, (items, same) = problem.X, problem.pairs
    D = np.array([reference.eq1_distance(X[i], X[j], W, A, M.matrix) for i, j in items])
    near, far = D[same] > 0.3, D[~same] < 0.8
    assert near.any() and far.any() and not near.all() and not far.all()
    cost = reference.eq5_loss(W, A, M.matrix, X, items, same, 0.3, 0.8, 0.3)
    assert problem.evaluate((W, A, M)).cost == pytest.approx(cost)
    assert SetToSetMetric(W, A, M.matrix).pairwise(X, X)[*items.T] == pytest.approx(D)


@pytest.mark.parametrize("awkward", [False, True])
@pytest.mark.parametrize("relative", [False, True])
@pytest.mark.parametrize("factor", range(3), ids="WAM".__getitem__)
def test_gradient_matches_finite_differences(factor, relative, awkward, monkeypatch):
    monkeypatch.setattr(set_to_set_cost, "_BLOCK_ENTRIES", 600)
    problem, (W, A, M) = case(Hinge(0.3, 0.8, relative), awkward)
    gradient = problem.evaluate((W, A, M)).euclidean_gradient()[factor]
    direction = np.random.default_rng(1).standard_normal(gradient.shape)
    direction = symmetric_part(direction) if factor == 2 else direction

    def cost(t):
        parts = [W, A, M.matrix]
        parts[factor] = parts[factor] + t * direction
        return problem.evaluate((*parts[:2], SPDPoint.of(parts[2]))).cost

    assert np.vdot(gradient, direction) == pytest.approx((cost(1e-6) - cost(-1e-6)) / 2e-6, 1e-5)


@pytest.mark.parametrize("awkward", [False, True])
def test_gradient_follows_the_reference(awkward):
    problem, (W, A, M) = case(Hinge(0.3, 0.8), awkward)
    expected = reference.eq5_gradient(W, A, M.matrix, problem.X, *problem.pairs, 0.3, 0.8, 0.3)
    for fast, printed in zip(
        problem.evaluate((W, A, M)).euclidean_gradient(), expected, strict=True
    ):
        assert fast == pytest.approx(printed)


def test_gradient_needs_no_active_pair():
    problem, point = case(Hinge(1e9, 0.0))
    grad_W, grad_A, grad_M = problem.evaluate(point).euclidean_gradient()
    assert not grad_W.any() and not grad_A.any()
    assert grad_M == pytest.approx(0.3 * (np.eye(MANIFOLDS) - point[2].inverse))


@pytest.mark.parametrize("awkward", [False, True])
def test_single_precision_agrees_with_double(awkward):
    problem, point = case(Hinge(0.3, 0.8, relative=True), awkward)
    double = problem.evaluate(point)
    problem.X = problem.X.astype(np.float32)
    single = problem.evaluate(point)
    assert single.cost == pytest.approx(double.cost, rel=1e-4)
    for ours, exact in zip(single.euclidean_gradient(), double.euclidean_gradient(), strict=True):
        assert np.linalg.norm(ours - exact) < 1e-3 * np.linalg.norm(exact)


def test_equation_15_as_printed_is_not_the_derivative():
    X, Y, E = covariances(3, 4)
    top = [eigh(X + t * E, Y)[0][-1] for t in (1e-6, -1e-6)]
    slope, V = (top[0] - top[1]) / 2e-6, eigh(X, Y)[1]
    values, U = np.linalg.eig(X @ np.linalg.inv(Y))
    u = U[:, values.argmax()].real
    assert np.vdot(reference.eq15_grad_Xi(V, np.eye(4)[-1]), E) == pytest.approx(slope)
    assert np.vdot(np.outer(u, u) @ np.linalg.inv(X), E) != pytest.approx(slope, rel=0.05)
