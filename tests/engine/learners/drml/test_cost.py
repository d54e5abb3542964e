"""DRML's fast cost against the plain formula, and its gradients against finite differences."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import metricscope as ms
from metricscope.data.pairs import sample_pairs
from metricscope.geometry.manifolds.spd import SPD, SPDPoint
from metricscope.geometry.manifolds.stiefel import Stiefel
from metricscope.learners.drml.cost import DRMLProblem
from metricscope.learners.drml.geometries import GEOMETRIES
from metricscope.learners.losses import LOSSES
from metricscope.optimize.descent import OPTIMIZERS

N, P, BETA, LAMBDA = 9, 3, 2.0, 0.3
rng = np.random.default_rng(0)
LABELS = np.arange(40) % 4
X = rng.standard_normal((40, N)) + 0.7 * rng.standard_normal((4, N))[LABELS]
PAIRS = sample_pairs(LABELS, 500, rng)  # there are only 180 similar ones, so the kinds are uneven
START = Stiefel(N, P).random_point(rng)
IDENTITY = np.eye(P)


def plain_squared_distances(A, cosine):
    a, b = X[PAIRS.items[:, 0]], X[PAIRS.items[:, 1]]
    if not cosine:
        return np.array([d @ A @ d for d in a - b])
    return np.array(
        [2 - 2 * u @ A @ v / np.sqrt(u @ A @ u * (v @ A @ v)) for u, v in zip(a, b, strict=True)]
    )


def plain_burg(M, prior=IDENTITY):
    ratio = M @ np.linalg.inv(prior)
    return np.trace(ratio) - np.log(np.linalg.det(ratio)) - P


def plain_cost(A, M, loss, cosine):
    u = (
        BETA
        * plain_squared_distances(A, cosine)
        / plain_squared_distances(START @ START.T, cosine).mean()
    )
    value = (
        (lambda z: np.maximum(0, 1 + z) ** 2)
        if loss == "margin"
        else (lambda z: np.log(1 + np.exp(z)))
    )

    def at(b):
        return (value(u[PAIRS.same] - b).mean() + value(b - u[~PAIRS.same]).mean()) / 2

    return (at(0) if loss == "logistic" else minimize_scalar(at).fun) + LAMBDA / P * plain_burg(M)


def make_problem(geometry, loss="threshold", prior=IDENTITY, **options):
    prior = SPDPoint.of(prior)
    factorization = GEOMETRIES[geometry](START, prior)
    return DRMLProblem(
        X, PAIRS, factorization, prior, LOSSES[loss], beta=BETA, regularization=LAMBDA, **options
    )


@pytest.mark.parametrize("cosine", [False, True], ids=["euclidean", "cosine"])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_cost_gradient_and_line(geometry, loss, cosine):
    problem, rng = make_problem(geometry, loss, cosine=cosine), np.random.default_rng(1)
    manifold = problem.manifold
    point = manifold.random_point(rng)
    here, direction = problem.evaluate(point), manifold.random_tangent_vector(point, rng)
    F, M = problem.factorization.factors(point)
    burg_matrix = F.T @ F if "factor" in geometry else M.matrix
    assert here.cost == pytest.approx(plain_cost(F @ M.matrix @ F.T, burg_matrix, loss, cosine))

    def cost_at(t):
        return problem.evaluate(manifold.retract(point, t * direction)).cost

    gradient = manifold.gradient(point, here.euclidean_gradient())
    slope = (cost_at(1e-6) - cost_at(-1e-6)) / 2e-6
    assert manifold.inner(point, gradient, direction) == pytest.approx(slope, rel=1e-5)
    assert manifold.norm(point, gradient - manifold.project(point, gradient)) < 1e-8

    there = problem.line(here, direction)(0.2)
    assert there.cost == pytest.approx(cost_at(0.2))
    fresh = problem.evaluate(there.point)
    first, second = (manifold.gradient(there.point, e.euclidean_gradient()) for e in (there, fresh))
    assert manifold.norm(there.point, first - second) < 1e-6


def test_without_normalizing_the_cost_is_eq_9():
    prior = SPD(P).random_point(rng).matrix
    problem = make_problem("product", "logistic", prior, normalize=False)
    W, M = point = problem.manifold.random_point(rng)
    p = np.exp(BETA * plain_squared_distances(W @ M.matrix @ W.T, False))
    expected = np.log(1 + p[PAIRS.same]).sum() + np.log(1 + 1 / p[~PAIRS.same]).sum()
    assert problem.evaluate(point).cost == pytest.approx(
        expected + LAMBDA * plain_burg(M.matrix, prior)
    )


def test_rotations_change_the_cost_only_under_a_prior_that_is_no_multiple_of_the_identity():
    R = Stiefel(P, P).random_point(rng)
    W, M = START, SPD(P).random_point(rng)
    turned = W @ R, SPDPoint.of(R.T @ M.matrix @ R)
    round_prior, long_prior = (
        make_problem("product", prior=m) for m in (2 * IDENTITY, np.diag([1, 3, 9.0]))
    )
    assert round_prior.evaluate(turned).cost == pytest.approx(round_prior.evaluate((W, M)).cost)
    assert long_prior.evaluate(turned).cost != pytest.approx(long_prior.evaluate((W, M)).cost)


@pytest.mark.parametrize(("precision", "tolerance"), [("double", 1e-9), ("single", 1e-4)])
@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_iterates_stay_on_the_manifold_and_report_their_true_cost(optimizer, precision, tolerance):
    model = ms.DRML.published(
        P, beta=BETA, regularization=LAMBDA, init=START, optimizer=optimizer, precision=precision,
        max_iter=120, tolerance=0.0,
    )  # fmt: skip
    steps = list(model.steps(X + 1e6, pairs=PAIRS.items, same=PAIRS.same))
    assert steps[-1].cost < 0.9 * steps[0].cost
    for step in steps[::10]:
        W, M = step.parameters["W"].astype(float), step.parameters["M"]
        assert pytest.approx(IDENTITY, abs=tolerance) == W.T @ W
        assert np.linalg.eigvalsh(M)[0] > 0
        assert step.cost == pytest.approx(
            plain_cost(W @ M @ W.T, M, "logistic", False), rel=tolerance
        )
        assert step.cost == pytest.approx(sum(step.terms.values()))
        distances = step.metric.pairwise(X + 1e6, X + 1e6)[tuple(PAIRS.items.T)]
        assert step.pair_cost(distances, PAIRS.same) == pytest.approx(step.cost, rel=tolerance)
