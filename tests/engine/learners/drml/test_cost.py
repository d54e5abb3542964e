"""DRML's fast cost against the reference, and its gradients against finite differences."""

import numpy as np
import pytest
from scipy.optimize import minimize_scalar

import metricscope as ms
from metricscope.data.pairs import sample_pairs
from metricscope.geometry.manifolds.spd import SPD, SPDPoint
from metricscope.geometry.manifolds.stiefel import Stiefel
from metricscope.learners.drml import reference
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


def squared_distances(F, M, cosine):
    """Eq. 5. For the cosine, each item is first brought to distance 1 from the origin."""
    items = X / np.sqrt(reference.eq5_squared_distance(X, 0 * X, F, M))[:, None] if cosine else X
    return reference.eq5_squared_distance(*items[PAIRS.items.T], F, M)


def expected_cost(F, M, regularized, loss, cosine):
    """The reference's terms, with what the paper lacks: our units, a threshold, and a hinge."""
    d2, same = squared_distances(F, M, cosine), PAIRS.same
    beta = BETA / squared_distances(START, IDENTITY, cosine).mean()

    def at(b):
        if loss == "margin":
            near, far = (np.maximum(0, 1 + s * (beta * d2 - b)) ** 2 for s in (1, -1))
        else:
            p = reference.eq7_p(d2 - b / beta, beta)
            near, far = reference.eq6_similar_loss(p), reference.eq8_dissimilar_loss(p)
        return (near[same].mean() + far[~same].mean()) / 2

    pairs = at(0) if loss == "logistic" else minimize_scalar(at).fun
    return pairs + LAMBDA / P * reference.eq10_burg(regularized, IDENTITY)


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
    assert here.cost == pytest.approx(expected_cost(F, M.matrix, burg_matrix, loss, cosine))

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
    here, given = problem.evaluate(point), (*X[PAIRS.items.T], PAIRS.same, BETA, LAMBDA, prior)
    assert here.cost == pytest.approx(reference.eq9_cost(W, M.matrix, *given))
    expected = reference.eq9_gradient(W, M.matrix, *given)
    for fast, printed in zip(here.euclidean_gradient(), expected, strict=True):
        assert fast == pytest.approx(printed)


def test_rotations_change_the_cost_only_under_a_prior_that_is_no_multiple_of_the_identity():
    R = Stiefel(P, P).random_point(rng)
    W, M = START, SPD(P).random_point(rng)
    turned_W, turned_M = reference.eq14_rotate(W, M.matrix, R)
    turned = turned_W, SPDPoint.of(turned_M)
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
        assert step.cost == pytest.approx(expected_cost(W, M, M, "logistic", False), rel=tolerance)
        assert step.cost == pytest.approx(sum(step.terms.values()))
        distances = step.metric.pairwise(X + 1e6, X + 1e6)[tuple(PAIRS.items.T)]
        assert step.pair_cost(distances, PAIRS.same) == pytest.approx(step.cost, rel=tolerance)
