import numpy as np
import pytest
from pyriemann.geometry.distance import pairwise_distance

from metricscope.errors import InputError
from metricscope.geometry import divergences
from metricscope.geometry.alpha_beta import AlphaBeta
from metricscope.geometry.divergences import (
    each_with_each,
    log_eigenvalues,
    paired_aim,
    paired_stein,
    pairwise_stein,
    with_whiteners,
)
from metricscope.geometry.jacobi import gram_spectra
from metricscope.geometry.matrices import logm
from metricscope.geometry.spd_checks import as_spd
from metricscope.geometry.tridiagonal import eigenvalues
from metricscope.learners.set_to_set import reference
from tests.support.spd_data import covariances


def pairwise_aim(A, B):
    return each_with_each(paired_aim, with_whiteners(A), with_whiteners(B))


def alpha_beta(A, B, alpha, beta):
    x = log_eigenvalues(with_whiteners(A), with_whiteners(B))
    return AlphaBeta(x, alpha, beta).terms.sum(axis=-1)


@pytest.mark.parametrize("block", [2**17, 100])
def test_pairwise_distances_agree_with_pyriemann(block, monkeypatch):
    monkeypatch.setattr(divergences, "BLOCK_ENTRIES", block)
    A, B = covariances(7, 5), covariances(9, 5, seed=1)
    assert pairwise_aim(A, B) == pytest.approx(pairwise_distance(A, B, metric="riemann"))
    assert pairwise_stein(A, B) == pytest.approx(pairwise_distance(A, B, metric="logdet") ** 2)


@pytest.mark.parametrize("distance", [pairwise_aim, pairwise_stein])
@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_distances_are_affine_invariant(distance, scale):
    A, G = covariances(5, 4), np.random.default_rng(1).standard_normal((4, 4))
    moved = as_spd(scale * G @ A @ G.T)
    assert distance(moved, moved) == pytest.approx(distance(A, A), abs=1e-8)


def test_limits_of_the_alpha_beta_divergence():
    A, B = covariances(6, 4), covariances(6, 4, seed=1)
    ratio = A @ np.linalg.inv(B)
    burg = np.linalg.trace(ratio) - np.linalg.slogdet(ratio)[1] - 4
    assert alpha_beta(A, B, 1e-9, 1e-9) == pytest.approx(pairwise_aim(A, B).diagonal() ** 2 / 2)
    assert alpha_beta(A, B, 0.5, 0.5) == pytest.approx(4 * paired_stein(A, B))
    assert alpha_beta(A, B, 1e-9, 1.0) == pytest.approx(burg)
    assert alpha_beta(A, B, 0.3, 1.2) == pytest.approx(alpha_beta(B, A, 1.2, 0.3))
    assert alpha_beta(A, B, 0.3, 1.2) != pytest.approx(alpha_beta(B, A, 0.3, 1.2), rel=1e-3)


@pytest.mark.parametrize(("alpha", "beta"), [(0.7, 1.3), (1e-3, 2e-3), (10.0, 0.01), (9.0, 8.0)])
def test_terms_and_slopes_hold_for_extreme_eigenvalues(alpha, beta):
    x = np.array([-300.0, -30.0, -1.0, 0.0, 0.2, 25.0, 300.0])
    mixed = np.logaddexp(np.log(alpha) + beta * x, np.log(beta) - alpha * x) - np.log(alpha + beta)
    assert AlphaBeta(x, alpha, beta).terms == pytest.approx(mixed / (alpha * beta), abs=1e-7)
    for place, slope in enumerate(AlphaBeta(x, alpha, beta).slopes()):
        h = 1e-4 * np.eye(3)[place] * [1, alpha, beta]
        up, down = (AlphaBeta(x + s * h[0], alpha + s * h[1], beta + s * h[2]) for s in (1, -1))
        assert slope == pytest.approx((up.terms - down.terms) / (2 * h[place]), rel=1e-4, abs=1e-4)


def test_equation_13_as_printed_has_the_wrong_sign():
    a, b, lam = 0.7, 1.3, np.array(2.5)
    corrected = reference.eq13_slope_in_beta(lam, a, b)
    disputed_term = lam**b * np.log(lam) / (b * (a * lam**b + b * lam**-a))
    slope = AlphaBeta(np.log(lam), a, b).slopes()[2]
    assert slope == pytest.approx(corrected)
    assert slope != pytest.approx(corrected - 2 * disputed_term, rel=0.1)


@pytest.mark.parametrize("p", [1, 2, 3, 5, 10, 24])
def test_jacobi_agrees_with_lapack(p):
    C = covariances(301, p)
    C[0], C[1] = np.eye(p), np.eye(p) + 1  # repeated eigenvalues
    x, U = gram_spectra(np.linalg.cholesky(C).astype(np.float32))
    assert np.sort(x) == pytest.approx(np.log(np.linalg.eigvalsh(C)), abs=1e-3)
    assert np.abs(np.einsum("biu,bu,bju->bij", U, x, U) - logm(C)).mean() < 1e-5


@pytest.mark.parametrize("p", [2, 3, 4, 6])
def test_many_small_eigenproblems_agree_with_lapack(p):
    rng = np.random.default_rng(100)
    Q = np.linalg.qr(rng.standard_normal((2000, p, p)))[0]
    Q[::50] = np.eye(p)  # already diagonal
    spreads = rng.choice([0, 1e-15, 1e-8, 1, 10], (2000, 1))  # from repeated to widely spread
    values = np.exp(spreads * rng.integers(-2, 3, (2000, p)) + rng.uniform(-400, 400, (2000, 1)))
    C = (Q * values[:, None]) @ Q.mT
    errors = eigenvalues(C.reshape(2, -1, p, p)).reshape(-1, p) - np.sort(values)
    assert np.abs(errors / values.max(axis=1, keepdims=True)).max() < 1e-14


def test_sound_matrices_are_left_as_they_are_in_any_units():
    units = 10.0 ** np.array([-13, -13, -5, 0, 4])
    X = covariances(4, 5) * np.outer(units, units)
    assert np.array_equal(as_spd(X), X)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_average_referenced_eeg_keeps_its_distances(dtype):
    centring = np.eye(16) - 1 / 16
    basis, X = np.linalg.eigh(centring)[1][:, 1:], covariances(12, 16)
    lifted = as_spd((1e-12 * centring @ X @ centring).astype(np.float32).astype(dtype))
    reduced = basis.T @ X @ basis
    expected = pairwise_aim(reduced[:6], reduced[6:])
    assert pairwise_aim(lifted[:6], lifted[6:]) == pytest.approx(expected, rel=0.01)


def test_lifting_is_item_by_item_and_happens_once():
    X = np.concatenate([covariances(2, 6, length=3), covariances(2, 6)])
    X[2, 0] = X[2, :, 0] = 0  # a dead channel
    lifted = as_spd(X)
    assert np.linalg.eigvalsh(lifted).min() > 1e-8
    assert lifted == pytest.approx(X, abs=1e-4)
    assert np.array_equal(lifted, np.concatenate([as_spd(item[None]) for item in X]))
    assert np.array_equal(as_spd(lifted), lifted)


@pytest.mark.parametrize(
    ("spoil", "word"),
    [
        (np.triu, "not symmetric"),
        (lambda C: C - 0.3 * np.eye(len(C)), "indefinite"),
        (np.negative, "indefinite"),
        (np.zeros_like, "all zeros"),
    ],
)
def test_a_bad_matrix_is_named(spoil, word):
    X = covariances(50, 64)
    X[41] = spoil(X[41])
    with pytest.raises(InputError, match=f"Matrix 41 is {word}"):
        as_spd(1e-12 * X)
