import numpy as np
import pytest

from metricscope.geometry.manifolds.base import Parts, dot
from metricscope.geometry.manifolds.flat import Flat, Positive
from metricscope.geometry.manifolds.product import Product
from metricscope.geometry.manifolds.quotients import FactorQuotient, StiefelSPDQuotient
from metricscope.geometry.manifolds.spd import SPD, SPDPoint
from metricscope.geometry.manifolds.stiefel import Grassmann, QRStiefel, Stiefel, orthonormalize
from metricscope.learners.drml import reference

N, P = 7, 3
MANIFOLDS = [
    Flat(N, P),
    Positive(P),
    Stiefel(N, P),
    Stiefel(N, P, weight=2.0),
    QRStiefel(N, P),
    Grassmann(N, P),
    SPD(P),
    Product(Stiefel(N, P), Positive(P)),
    StiefelSPDQuotient(N, P),
    FactorQuotient(N, P),
]
every_manifold = pytest.mark.parametrize("manifold", MANIFOLDS, ids=lambda m: type(m).__name__)
every_seed = pytest.mark.parametrize("seed", range(3))


def flatten(value):
    if isinstance(value, tuple):
        return np.concatenate([flatten(part) for part in value])
    return np.ravel(value.matrix if isinstance(value, SPDPoint) else value)


def any_vector(point, rng):
    if isinstance(point, tuple):
        return Parts(any_vector(part, rng) for part in point)
    return rng.standard_normal(point.shape)


def skew(rng):
    A = rng.standard_normal((P, P))
    return A - A.T


@every_manifold
@every_seed
def test_projection_is_idempotent_and_orthogonal(manifold, seed):
    rng = np.random.default_rng(seed)
    point = manifold.random_point(rng)
    vector, tangent = any_vector(point, rng), manifold.random_tangent_vector(point, rng)
    projected = manifold.project(point, vector)
    assert flatten(manifold.project(point, projected)) == pytest.approx(flatten(projected))
    assert manifold.inner(point, vector - projected, tangent) == pytest.approx(0, abs=1e-9)


@every_manifold
@every_seed
def test_retraction_starts_at_the_point_with_the_given_velocity(manifold, seed):
    rng = np.random.default_rng(seed)
    point = manifold.random_point(rng)
    tangent = manifold.random_tangent_vector(point, rng)
    curve = manifold.curve(point, tangent)
    assert flatten(curve(0.0)) == pytest.approx(flatten(point))
    velocity = (flatten(curve(1e-6)) - flatten(curve(-1e-6))) / 2e-6
    assert velocity == pytest.approx(flatten(tangent), abs=1e-6)


@every_manifold
def test_gradient_represents_the_derivative(manifold):
    rng = np.random.default_rng(0)
    point = manifold.random_point(rng)
    partials, tangent = any_vector(point, rng), manifold.random_tangent_vector(point, rng)
    gradient = manifold.gradient(point, partials)
    assert manifold.inner(point, gradient, tangent) == pytest.approx(dot(partials, tangent))
    assert dot(manifold.lower(point, gradient), tangent) == pytest.approx(dot(partials, tangent))


@every_manifold
def test_transport_gives_a_tangent_vector_at_the_destination(manifold):
    rng = np.random.default_rng(1)
    point = manifold.random_point(rng)
    tangent = manifold.random_tangent_vector(point, rng)
    there = manifold.retract(point, 0.3 * tangent)
    carried = manifold.transport(there, tangent)
    assert manifold.norm(there, carried) > 0
    assert flatten(manifold.project(there, carried)) == pytest.approx(flatten(carried))


@every_seed
def test_the_quotients_retraction_is_eq_20(seed):
    rng, manifold = np.random.default_rng(seed), StiefelSPDQuotient(N, P)
    W, M = point = manifold.random_point(rng)
    tangent = manifold.random_tangent_vector(point, rng)
    new_W, new_M = manifold.retract(point, tangent)
    printed_W, printed_M = reference.eq20_retract(W, M.matrix, tangent)
    assert new_W == pytest.approx(printed_W)
    assert new_M.matrix == pytest.approx(printed_M)
    assert new_M.logdet == pytest.approx(np.linalg.slogdet(new_M.matrix)[1])


@every_seed
def test_horizontal_vectors_are_orthogonal_to_vertical_ones(seed):
    rng = np.random.default_rng(seed)
    quotient, factors, theta = StiefelSPDQuotient(N, P), FactorQuotient(N, P), skew(rng)
    W, M = point = quotient.random_point(rng)
    vertical = Parts(reference.eq17_vertical(W, M.matrix, theta))
    horizontal = quotient.random_tangent_vector(point, rng)
    assert quotient.inner(point, horizontal, vertical) == pytest.approx(0, abs=1e-9)
    assert flatten(quotient.project(point, vertical)) == pytest.approx(0, abs=1e-9)
    L = factors.random_point(rng)
    assert dot(factors.random_tangent_vector(L, rng), L @ theta) == pytest.approx(0, abs=1e-9)


def test_eq_19_needs_its_right_side_negated():
    rng, quotient = np.random.default_rng(0), StiefelSPDQuotient(N, P)
    W, M = point = quotient.random_point(rng)
    tangent = Product(*quotient.factors).random_tangent_vector(point, rng)
    ours = flatten(quotient.project(point, tangent))
    assert flatten(reference.eq18_horizontal_part(W, M.matrix, tangent)) == pytest.approx(ours)
    printed = -reference.eq19_theta(W, M.matrix, tangent)  # Θ is linear in the right side
    remainder = flatten(tangent) - flatten(reference.eq17_vertical(W, M.matrix, printed))
    assert remainder != pytest.approx(ours, abs=0.01)


@every_seed
def test_the_quotients_metric_and_gradient_are_those_of_eq_16(seed):
    rng, quotient = np.random.default_rng(seed), StiefelSPDQuotient(N, P)
    W, M = point = quotient.random_point(rng)
    xi, zeta = (quotient.random_tangent_vector(point, rng) for _ in range(2))
    printed = reference.eq16_inner_product(M.matrix, xi, zeta)
    assert quotient.inner(point, xi, zeta) == pytest.approx(printed)
    partials = any_vector(point, rng)
    gradient = reference.eq16_riemannian_gradient(W, M.matrix, partials)
    assert flatten(quotient.gradient(point, partials)) == pytest.approx(flatten(gradient))


def test_the_horizontal_spaces_top_block_is_half_the_negated_printed_one():
    rng, quotient = np.random.default_rng(0), StiefelSPDQuotient(N, P)
    W, M = point = quotient.random_point(rng)
    xi_W, V = quotient.random_tangent_vector(point, rng)
    printed = V @ M.inverse - M.inverse @ V
    assert np.abs(printed).max() > 0.01
    assert W.T @ xi_W == pytest.approx(-printed / 2)


def test_qr_leaves_an_orthonormal_matrix_alone():
    W = -Stiefel(N, P).random_point(np.random.default_rng(0))
    assert orthonormalize(W) == pytest.approx(W)


def test_single_precision_walks_stay_orthonormal():
    rng, manifold = np.random.default_rng(0), Stiefel(40, 5)
    W = manifold.random_point(rng).astype(np.float32)
    for _ in range(500):
        mostly_normal = (rng.standard_normal(W.shape) + 30 * W).astype(np.float32)
        W = manifold.retract(W, 0.2 * manifold.project(W, mostly_normal))
    assert W.dtype == np.float32
    assert pytest.approx(np.eye(5), abs=1e-5) == W.T @ W


@pytest.mark.parametrize("length", [1e4, 1e8, 1e12])
def test_a_very_long_step_of_low_rank_lands_on_the_manifold(length):
    rng, manifold = np.random.default_rng(0), Grassmann(9, 6)
    W = manifold.random_point(rng)
    there = manifold.retract(W, length * manifold.random_tangent_vector(W, rng))
    assert pytest.approx(np.eye(6), abs=1e-6) == there.T @ there
