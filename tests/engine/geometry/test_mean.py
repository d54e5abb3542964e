import numpy as np
import pytest
from pyriemann.geometry.distance import pairwise_distance
from pyriemann.geometry.mean import mean_riemann

from metricscope.errors import InputError
from metricscope.geometry.matrices import expm, geodesic, symmetric_part
from metricscope.geometry.mean import mean_estimates, recentre, riemannian_mean


def matrices(count, spread=1.0, n=5):
    return expm(symmetric_part(np.random.default_rng(100).normal(0, spread, (count, n, n))))


def test_the_mean_agrees_with_pyriemann():
    X = matrices(20)
    np.testing.assert_allclose(riemannian_mean(X), mean_riemann(X), atol=1e-6)


def test_the_mean_of_two_is_their_midpoint_and_of_one_itself():
    X = matrices(2)
    np.testing.assert_allclose(riemannian_mean(X), geodesic(*X, 0.5), atol=1e-6)
    np.testing.assert_allclose(riemannian_mean(X[:1]), X[0], atol=1e-10)


@pytest.mark.parametrize("scale", [1e-12, 1e12])
def test_the_mean_follows_a_change_of_coordinates(scale):
    X, A = matrices(9), np.random.default_rng(101).normal(size=(5, 5))
    moved = riemannian_mean(scale * A @ X @ A.T) / scale
    np.testing.assert_allclose(moved, A @ riemannian_mean(X) @ A.T, atol=1e-6)


@pytest.mark.parametrize("count", [3, 30])
def test_widely_spread_matrices_converge(count):
    *_, last = mean_estimates(matrices(count, spread=3.0))
    assert last.converged


def test_recentring_moves_each_group_to_the_identity_and_keeps_its_shape():
    X, groups = matrices(12), np.array(["a", "b"] * 6)
    X[groups == "b"] *= 50
    moved = recentre(X, groups)
    for members in groups == "a", groups == "b":
        np.testing.assert_allclose(riemannian_mean(moved[members]), np.eye(5), atol=1e-6)
        before, after = (pairwise_distance(Z[members], metric="riemann") for Z in (X, moved))
        np.testing.assert_allclose(after, before, atol=1e-8)


@pytest.mark.parametrize(
    ("X", "groups", "message"),
    [
        (np.ones((4, 3)), [0, 0, 1, 1], "takes SPD matrices"),
        (matrices(4), None, "a group for each"),
        (matrices(4), ["a", "a", "a", "b"], "group 'b' has one item"),
        (matrices(4) * np.nan, [0, 0, 1, 1], "Matrix 0 has NaN"),
        (-matrices(4), [0, 0, 1, 1], "Matrix 0 is indefinite"),
    ],
)
def test_recentring_names_bad_input(X, groups, message):
    with pytest.raises(InputError, match=message):
        recentre(X, groups)
