"""The quick bases of a kernel's span against its principal components."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

import metricscope as ms
from metricscope.learners.preprocessing.kernel_bases import kernel_basis


def centred(K):
    return K - K.mean(axis=0) - K.mean(axis=1)[:, None] + K.mean()


def squared_distances(n_features):
    X = np.random.default_rng(100).standard_normal((320, n_features))
    X[:5] = X[5:10]  # copies lower the rank
    return cdist(X, X, "sqeuclidean") / n_features


@pytest.mark.parametrize(("n_features", "is_triangular"), [(20, True), (2, False)])
def test_any_basis_gives_the_distances_of_the_principal_one(n_features, is_triangular):
    K = centred(np.exp(-squared_distances(n_features)))
    exact, quick = (kernel_basis(K, "rbf", None, float, principal)[0] for principal in (1, 0))
    assert exact.shape == quick.shape and np.array_equal(exact, quick) != is_triangular
    np.testing.assert_allclose(K @ quick @ quick.T @ K, K @ exact @ exact.T @ K, atol=1e-9)


@pytest.mark.parametrize("n_features", [20, 2])
def test_sketched_components_are_orthonormal_and_keep_nearly_as_much_variance(n_features):
    K = centred(np.exp(-squared_distances(n_features)))
    exact, quick = (kernel_basis(K, "rbf", 60, float, principal)[0] for principal in (1, 0))
    np.testing.assert_allclose(quick.T @ K @ quick, np.eye(60), atol=1e-3)
    assert np.sum((K @ quick) ** 2) > 0.98 * np.sum((K @ exact) ** 2)


@pytest.mark.parametrize("most", [None, 60])
def test_quick_bases_refuse_an_indefinite_kernel(most):
    D = squared_distances(20)
    for K in D, np.exp(-D) + 0.2 * D:
        with pytest.raises(ms.InputError, match="not positive definite"):
            kernel_basis(centred(K), "precomputed", most, float, principal=False)
