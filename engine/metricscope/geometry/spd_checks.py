"""Checks on SPD input, and the repair of matrices that only lack rank.

A matrix is judged by its correlations, D^(−½)·X·D^(−½) with D its diagonal, so that neither its
overall scale nor the units of one channel matter. The tolerances are fractions of that matrix's
trace, n.
"""

import numpy as np

from metricscope.errors import InputError
from metricscope.geometry.matrices import from_eigenpairs, symmetric_part
from metricscope.support.blocks import blocks

#: An eigenvalue below this is zero. It lies just above the rounding of float32, whatever the
#: array's type: covariances are often computed in float32 and converted later.
ZERO = 1e-7
#: Rounding does not explain an eigenvalue below minus this, nor a greater asymmetry.
ROUNDING = 1e-5
#: What a zero eigenvalue is lifted to.
LIFT = 2 * ZERO
#: Smaller matrices round no better than those of this size.
_LEAST_SIZE = 10


def as_spd(X: np.ndarray) -> np.ndarray:
    """Finite (N, n, n) X as float64 SPD matrices. No item's result depends on another item.

    A matrix of full rank is only made exactly symmetric. In any other, all zero eigenvalues are
    lifted to one small value, so that the noise in them is gone. An asymmetric or indefinite
    matrix raises InputError.
    """
    result = np.empty(X.shape)
    for rows in blocks(len(X), 2**17 // X.shape[-1] ** 2):
        result[rows] = _checked(X[rows].astype(np.float64, copy=False), rows.start)
    return result


def _checked(X: np.ndarray, first: int) -> np.ndarray:
    n = X.shape[-1]
    size = max(n, _LEAST_SIZE)
    deviations = _deviations(X, first)
    units = deviations[:, :, None] * deviations[:, None, :]
    if not np.array_equal(X, X.mT):
        asymmetric = (np.abs(X - X.mT) > ROUNDING * size * units).any(axis=(1, 2))
        if asymmetric.any():
            raise InputError(
                f"Matrix {first + asymmetric.argmax()} is not symmetric, so it is not SPD. "
                "Pass covariances, or make them from signals or pictures with a descriptor."
            )
        X = symmetric_part(X)
    X, units = _with_flat_channels_small(X, units)
    correlations = X / units
    try:
        np.linalg.cholesky(correlations - ZERO * size * np.eye(n))
    except np.linalg.LinAlgError:
        values, vectors = np.linalg.eigh(correlations)
    else:
        return X
    indefinite = values[:, 0] < -ROUNDING * size
    if indefinite.any():
        raise InputError(
            f"Matrix {first + indefinite.argmax()} is indefinite: it has a negative eigenvalue "
            "beyond rounding, so it is not positive definite. Pass covariances, or leave it out."
        )
    zero = values < ZERO * size
    lifted = symmetric_part(from_eigenpairs(np.where(zero, LIFT * size, values), vectors)) * units
    return np.where(zero[:, :1, None], lifted, X)


def _with_flat_channels_small(X: np.ndarray, units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """X and its units, where a channel that is zero but for rounding has the smallest unit.

    Such a channel shows no unit of its own. Repaired in a larger one, it could drown the others.
    """
    variances = X.diagonal(axis1=1, axis2=2)
    if variances.min() > 0:
        return X, units
    is_rounding = np.abs(X) <= ROUNDING * max(X.shape[-1], _LEAST_SIZE) * units
    flat = (variances <= 0) & is_rounding.all(axis=2)
    squares = units.diagonal(axis1=1, axis2=2)
    deviations = np.sqrt(np.where(flat, squares.min(axis=1, keepdims=True), squares))
    X = np.where(flat[:, :, None] | flat[:, None, :], 0, X)
    return X, deviations[:, :, None] * deviations[:, None, :]


def _deviations(X: np.ndarray, first: int) -> np.ndarray:
    """The square roots of the diagonals. A channel without variance takes the largest."""
    variances = X.diagonal(axis1=1, axis2=2)
    if variances.min() > 0:
        return np.sqrt(variances)
    largest = np.abs(X).max(axis=(1, 2))
    empty = largest == 0
    if empty.any():
        raise InputError(
            f"Matrix {first + empty.argmax()} is all zeros, so it is not positive definite. "
            "Leave it out."
        )
    return np.sqrt(np.where(variances > 0, variances, largest[:, None]))
