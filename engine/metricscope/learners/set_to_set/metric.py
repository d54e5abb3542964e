"""The set-to-set distance (Eqs. 2 to 4), for given W, A and M."""

import numpy as np

from metricscope.geometry.alpha_beta import AlphaBeta
from metricscope.geometry.divergences import each_with_each, log_eigenvalues, with_whiteners
from metricscope.learners.metric import Metric
from metricscope.support.blocks import quiet_product


def project(X: np.ndarray, W: np.ndarray, m: int) -> tuple[np.ndarray, np.ndarray]:
    """Eq. 2: each WₖᵀXᵢWₖ as (N, m, p, p); and each XᵢWₖ as (N, m, n, p), for the gradient."""
    n, p = len(W), W.shape[1] // m
    XW = quiet_product(X.reshape(-1, n), W).reshape(len(X), n, m, p).swapaxes(1, 2)
    return W.T.reshape(m, p, n) @ XW, XW


def divergence_of(x: np.ndarray, A: np.ndarray) -> AlphaBeta:
    """Eq. 3's terms as (m, p, pairs), for log-eigenvalues x of shape (pairs, m, p).

    NumPy is several times quicker with the long axis last.
    """
    return AlphaBeta(np.moveaxis(x, 0, -1).copy(), *A.T[..., None, None])


class SetToSetMetric(Metric):
    """D = dᵀMd, where dₖ is the (αₖ, βₖ) divergence of WₖᵀXWₖ from WₖᵀYWₖ.

    W is (n, m·p), A is (m, 2) and M is (m, m). D is not symmetric where αₖ ≠ βₖ. An item's
    embedding is its m small matrices with their whiteners, (m, 2, p, p).
    """

    W: np.ndarray
    A: np.ndarray
    M: np.ndarray

    def small_matrices(self, prepared: np.ndarray) -> np.ndarray:
        """Eq. 2: each item's m projections, (N, m, p, p)."""
        return project(prepared, self.W, len(self.M))[0]

    def embed(self, prepared: np.ndarray) -> np.ndarray:
        return with_whiteners(self.small_matrices(prepared))

    def divergences(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        """Eq. 3: the vector d for embeddings that broadcast, shape (..., m)."""
        x = log_eigenvalues(queries, gallery)
        d = divergence_of(x.reshape(-1, *x.shape[-2:]), self.A).terms.sum(axis=1)
        return d.T.reshape(x.shape[:-1])

    def between(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        return each_with_each(self.paired, queries, gallery)

    def paired(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        d = self.divergences(queries, gallery)
        return np.vecdot(d @ self.M, d)

    def shares(self, query: np.ndarray, other: np.ndarray) -> np.ndarray:
        """Each manifold's contribution dₖ·(Md)ₖ to dᵀMd for two embeddings, as a fraction.

        These m fractions add up to 1. One can be negative where M has negative entries.
        """
        d = self.divergences(query, other)
        parts = d * (self.M @ d)
        return parts / parts.sum() if parts.sum() > 0 else np.full(len(d), 1 / len(d))

    def lengths(self, distances: np.ndarray) -> np.ndarray:
        # A divergence grows like a squared length, and D like a squared divergence.
        return distances**0.25
