import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise

from metricscope.errors import InputError
from metricscope.geometry import kernels
from metricscope.geometry.euclidean import squared_distances
from metricscope.geometry.manifolds.stiefel import Stiefel
from metricscope.geometry.principal import principal_axes

rng = np.random.default_rng(0)
A, B = (rng.random((n, 3000)) * (rng.random((n, 3000)) > 0.4) for n in (25, 30))


@pytest.mark.parametrize("other", [A, B], ids=["itself", "another"])
@pytest.mark.parametrize(
    ("kernel", "oracle"),
    [
        (kernels.PolynomialKernel(), pairwise.linear_kernel),
        (
            kernels.PolynomialKernel(3, 0.1, 1.0),
            lambda a, b: pairwise.polynomial_kernel(a, b, 3, 0.1),
        ),
        (kernels.ExponentialKernel("squared", 1e-3), lambda a, b: pairwise.rbf_kernel(a, b, 1e-3)),
        (
            kernels.ExponentialKernel("hellinger", 1e-3),
            lambda a, b: pairwise.rbf_kernel(a**0.5, b**0.5, 1e-3),
        ),
        (kernels.ExponentialKernel("chi2", 1e-3), lambda a, b: pairwise.chi2_kernel(a, b, 1e-3)),
        (
            kernels.Chi2Kernel(),
            lambda a, b: (2 * a[:, None] * b / (a[:, None] + b + 1e-300)).sum(2),
        ),
    ],
)
def test_vector_kernels_match_their_oracles(kernel, oracle, other):
    assert kernel(A, other) == pytest.approx(oracle(A, other), rel=1e-9)


def test_chi2_names_a_negative_feature_and_accepts_minus_zero():
    with pytest.raises(InputError, match="feature 1"):
        kernels.additive_chi2(np.array([[1.0, -2.0]]), np.ones((1, 2)))
    assert kernels.additive_chi2(np.array([[-0.0, 1.0]]), np.array([[0.0, 1.0]])) == 1


def test_projection_kernel_is_the_inner_product_of_projectors():
    bases = np.stack([Stiefel(9, 3).random_point(rng) for _ in range(6)])
    projectors = (bases @ bases.mT).reshape(6, -1)
    assert kernels.ProjectionKernel()(bases[:4], bases) == pytest.approx(
        projectors[:4] @ projectors.T
    )


def test_distances_survive_a_far_origin_and_are_zero_for_twins():
    X = rng.standard_normal((50, 20)) + 1e7
    D = squared_distances(X, X)
    assert pytest.approx(cdist(X, X, "sqeuclidean"), rel=1e-9) == D
    assert not D.diagonal().any()


@pytest.mark.parametrize("shape", [(80, 12), (12, 80), (600, 500)])
def test_principal_axes_match_scikit_learn(shape):
    X = rng.standard_normal(shape) * 0.8 ** np.arange(shape[1])
    variances, axes = principal_axes(X - X.mean(axis=0), 5)
    peer = PCA(5, svd_solver="full").fit(X)
    assert variances * len(X) / (len(X) - 1) == pytest.approx(peer.explained_variance_, rel=1e-6)
    assert np.abs(peer.components_ @ axes) == pytest.approx(np.eye(5), abs=1e-3)


def test_principal_axes_stop_at_the_rank():
    X = rng.standard_normal((30, 2)) @ rng.standard_normal((2, 8))
    assert principal_axes(X - X.mean(axis=0), 5)[1].shape == (8, 2)
