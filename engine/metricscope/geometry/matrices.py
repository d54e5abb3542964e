"""Functions of symmetric matrices. All broadcast over stacks of shape (..., n, n)."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

#: Below this fraction of the largest eigenvalue, `eigh` gets fewer than three digits right.
_RESOLVED = 1e-13


def symmetric_part(A: np.ndarray) -> np.ndarray:
    """(A + Aᵀ) / 2."""
    return (A + A.mT) / 2


def from_eigenpairs(values: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """U·diag(values)·Uᵀ."""
    return (vectors * values[..., None, :]) @ vectors.mT


def matrix_function(A: np.ndarray, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Apply `function` to the eigenvalues of symmetric A."""
    values, vectors = np.linalg.eigh(A)
    return from_eigenpairs(function(values), vectors)


def positive_eigenpairs(A: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`eigh` for SPD A, with small eigenvalues right even where the rows' units differ widely.

    Volts beside teslas spread a covariance's eigenvalues further than `eigh` resolves, and it
    returns negative ones. The Cholesky factor's singular values span half as many digits.
    """
    values, vectors = np.linalg.eigh(A)
    unresolved = values[..., 0] < _RESOLVED * values[..., -1]
    if unresolved.any():
        with suppress(np.linalg.LinAlgError):  # singular in any units: there is no more to find
            U, roots, _ = np.linalg.svd(np.linalg.cholesky(A[unresolved]))
            roots = np.maximum(roots, 1e-17 * roots[:, :1])
            values[unresolved], vectors[unresolved] = roots[:, ::-1] ** 2, U[..., ::-1]
    return values, vectors


def logm(A: np.ndarray) -> np.ndarray:
    """The logarithm of SPD A."""
    values, vectors = positive_eigenpairs(A)
    return from_eigenpairs(np.log(values), vectors)


def expm(A: np.ndarray) -> np.ndarray:
    """The exponential of symmetric A."""
    return matrix_function(A, np.exp)


def powm(A: np.ndarray, exponent: float) -> np.ndarray:
    """Raise symmetric positive definite matrices to a real power, through their eigenvalues.

    Parameters
    ----------
    A : ndarray of shape (..., n, n)
        One matrix, or a stack of them.
    exponent : float
        The power. For example, −0.5 gives the inverse square root.

    Returns
    -------
    ndarray of shape (..., n, n)
        U·diag(λ^exponent)·Uᵀ, where A = U·diag(λ)·Uᵀ.

    Examples
    --------
    >>> import numpy as np
    >>> from metricscope.geometry.matrices import powm
    >>> powm(np.diag([4.0, 9.0]), 0.5).diagonal()
    array([2., 3.])
    """
    values, vectors = positive_eigenpairs(A)
    return from_eigenpairs(values**exponent, vectors)


def logdet(A: np.ndarray) -> np.ndarray:
    """log det A of SPD A, by Cholesky: the determinant itself under- and overflows."""
    return 2 * np.log(np.linalg.cholesky(A).diagonal(axis1=-2, axis2=-1)).sum(axis=-1)


def geodesic(A: np.ndarray, B: np.ndarray, t: float) -> np.ndarray:
    """A #ₜ B = A^½ (A^-½ B A^-½)ᵗ A^½, the affine-invariant path from A (t=0) to B (t=1)."""
    values, vectors = np.linalg.eigh(A)
    root, inverse_root = (from_eigenpairs(values**e, vectors) for e in (0.5, -0.5))
    return symmetric_part(root @ powm(inverse_root @ B @ inverse_root, t) @ root)


def half_vectorize(A: np.ndarray) -> np.ndarray:
    """The upper triangle, off-diagonals times √2, so that dot products equal tr(AB)."""
    n = A.shape[-1]
    rows, columns = np.triu_indices(n)
    # Unlike A[..., rows, columns], take keeps each item's entries together in memory.
    upper = A.reshape(*A.shape[:-2], n * n).take(rows * n + columns, axis=-1)
    return upper * np.where(rows == columns, 1.0, np.sqrt(2.0))
