"""The Riemannian (Karcher) mean of SPD matrices, and recentring on it."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from metricscope.errors import InputError
from metricscope.geometry.divergences import BLOCK_ENTRIES, safe_log
from metricscope.geometry.matrices import expm, matrix_function, powm, symmetric_part
from metricscope.geometry.spd_checks import as_spd
from metricscope.support.blocks import map_blocks

_TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False)
class MeanEstimate:
    """An estimate M of the mean, held as a `whitener` G with GᵀMG = I."""

    whitener: np.ndarray
    #: The mean squared affine-invariant distance from M to the matrices.
    cost: float
    gradient_norm: float

    @property
    def matrix(self) -> np.ndarray:
        """M."""
        return powm(self.whitener @ self.whitener.T, -1)

    @property
    def converged(self) -> bool:
        """Whether M is within 1e-7 of the true mean, in units of the matrices' spread."""
        return self.gradient_norm <= _TOLERANCE * max(np.sqrt(self.cost), 1)


def mean_estimates(X: np.ndarray, max_iter: int = 50) -> Iterator[MeanEstimate]:
    """Estimates of the mean of (N, n, n) X, from the arithmetic mean until one has converged.

    This is gradient descent with Barzilai–Borwein steps. Moving G to G·exp(−tS/2) carries the
    whitened frame along the geodesic, so that successive gradients can be compared as they are.
    """
    G = powm(X.mean(axis=0), -0.5)
    S, cost = _mean_logarithm(X, G)
    t = 1.0
    for iteration in range(max_iter + 1):
        estimate = MeanEstimate(G, cost, float(np.linalg.norm(S)))
        yield estimate
        if estimate.converged or iteration == max_iter:
            return
        G, last = G @ expm(-t / 2 * S), S
        S, cost = _mean_logarithm(X, G)
        # The curvature is at least 1 in every direction, so no step should be longer than 1.
        curvature = float(np.vdot(last, last - S) / np.vdot(last, last)) / t
        t = 1 / max(curvature, 1.0)


def _mean_logarithm(X: np.ndarray, G: np.ndarray) -> tuple[np.ndarray, float]:
    """The mean of log(GᵀXG), which points to the Riemannian mean, and of its squared norm."""

    def sums(rows: slice) -> tuple[np.ndarray, float]:
        logs = whitened_logarithms(X[rows], G)
        return logs.sum(axis=0), float(np.vdot(logs, logs))

    totals, squares = zip(*map_blocks(sums, len(X), BLOCK_ENTRIES // G.size), strict=True)
    return symmetric_part(np.sum(totals, axis=0)) / len(X), sum(squares) / len(X)


def whitened_logarithms(X: np.ndarray, G: np.ndarray) -> np.ndarray:
    """log(GᵀXG): X in the tangent space at the matrix that G whitens."""
    return matrix_function(G.T @ X @ G, safe_log)


def riemannian_mean(X: np.ndarray) -> np.ndarray:
    """Find the matrix with the least sum of squared affine-invariant distances to some others.

    Parameters
    ----------
    X : ndarray of shape (N, n, n)
        SPD matrices.

    Returns
    -------
    ndarray of shape (n, n)
        Their Riemannian mean, which is also called the Karcher mean.

    Examples
    --------
    >>> import numpy as np
    >>> from metricscope.geometry.mean import riemannian_mean
    >>> riemannian_mean(np.array([np.eye(2), 4 * np.eye(2)])).diagonal().round(6)
    array([2., 2.])
    """
    return deque(mean_estimates(X), maxlen=1)[0].matrix


def recentre(X: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Move each group of SPD matrices so that its Riemannian mean is the identity.

        X ↦ M^(−½)·X·M^(−½), where M is the mean of X's own group

    Affine-invariant distances within a group stay the same. No labels are used, but a test item's
    result depends on the other test items of its group.

    Parameters
    ----------
    X : ndarray of shape (N, n, n)
        SPD matrices.
    groups : ndarray of shape (N,)
        The subject or session of each matrix. A group needs at least two.

    Returns
    -------
    ndarray of shape (N, n, n)
        The recentred matrices.

    Examples
    --------
    >>> import numpy as np
    >>> from metricscope.geometry.mean import recentre
    >>> recentre(np.array([np.eye(2), 4 * np.eye(2)]), np.array([7, 7]))[:, 0, 0].round(6)
    array([0.5, 2. ])
    """
    if X.ndim != 3 or X.shape[1] != X.shape[2]:
        raise InputError(
            f"Recentring takes SPD matrices of shape (N, n, n), not {X.shape}. "
            "Use a covariance descriptor, or turn recentring off."
        )
    if np.shape(groups) != (len(X),):
        raise InputError(f"Recentring needs a group for each of the {len(X):,} items. Give groups.")
    names, codes, sizes = np.unique(groups, return_inverse=True, return_counts=True)
    if sizes.min() < 2:
        raise InputError(
            f"The group {names.tolist()[sizes.argmin()]!r} has one item, which recentring would "
            "turn into the identity. Use larger groups, or turn recentring off."
        )
    if not np.isfinite(X).all():
        item = np.isfinite(X).all(axis=(1, 2)).argmin()
        raise InputError(f"Matrix {item} has NaN or infinite values. Leave it out.")
    X = as_spd(X)
    result = np.empty_like(X)
    for code in range(len(names)):
        members = X[codes == code]
        G = powm(riemannian_mean(members), -0.5)
        result[codes == code] = symmetric_part(G @ members @ G)
    return result
