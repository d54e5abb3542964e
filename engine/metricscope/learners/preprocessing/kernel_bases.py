"""Orthonormal bases of the span of a kernel's landmarks.

For their doubly centred kernel matrix K, a basis is a whitener A with AᵀKA = I.
"""

from contextlib import suppress
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.learners.preprocessing.precision import single_holds_squares
from metricscope.support.deferred import linalg

#: Eigenvalues below this fraction of the largest are the null space.
_NULL = 1e-9
#: float32 finds the eigenvalues above this fraction of the largest.
_RESOLVED_IN_SINGLE = 1e-5
#: float32 will do for the product with a whitener if K's eigenvalues span no more than this.
_SMALLEST_IN_SINGLE = 1e-7
#: With fewer landmarks, the exact principal components take next to no time.
_FEWEST_FOR_SHORT_CUTS = 300


def kernel_basis(
    K: np.ndarray, name: str, most: int | None, dtype: Any, principal: bool
) -> tuple[np.ndarray, str]:
    """A whitener of at most `most` columns, and the type to store its features in.

    They are the principal components, largest first. Without `principal`, quicker bases will do:
    approximate leading components or, if all are wanted, any basis of the same span.
    """
    quick = not principal and len(K) >= _FEWEST_FOR_SHORT_CUTS
    if quick and most is None and (whitener := _triangular_whitener(K)) is not None:
        return whitener - whitener.mean(axis=0), "float64"
    values, vectors = _eigenpairs(K, most if quick or dtype == np.float32 else None, quick)
    if values[0] < -1e-3 * values[-1] or values[-1] <= 0:
        raise InputError(
            f"The {name} kernel matrix is not positive definite, or tells no items apart. "
            "Give similarities rather than distances, or choose another kernel."
        )
    real = np.flatnonzero(values > _NULL * values[-1])[::-1][:most]
    whitener = vectors[:, real] / np.sqrt(values[real])
    whitener -= whitener.mean(axis=0)
    whitener *= np.sign(np.random.default_rng(0).standard_normal(len(K)) @ whitener)
    stored = np.dtype(dtype if single_holds_squares(values[-1] ** 0.5) else np.float64).name
    if values[real[-1]] > _SMALLEST_IN_SINGLE * values[-1] and stored == "float32":
        whitener = whitener.astype(np.float32, copy=False)
    return whitener, stored


def _eigenpairs(K: np.ndarray, needed: int | None, sketch: bool) -> tuple[np.ndarray, np.ndarray]:
    """K's eigenpairs, ascending. They are found in float32 if that resolves the `needed` ones."""
    if needed is not None and needed < len(K) and single_holds_squares(abs(K.trace()) ** 0.5):
        single, width = K.astype(np.float32), needed + max(10, needed // 4)
        with suppress(np.linalg.LinAlgError):  # K has a lower rank than the sketch
            if sketch and 3 * width < 2 * len(K):
                values, vectors = _sketched_eigenpairs(single, width)
            else:
                values, vectors = linalg.eigh(single, driver="evd", check_finite=False)
            if values[-needed] > _RESOLVED_IN_SINGLE * values[-1]:
                return values, vectors
    return np.linalg.eigh(K)


def _sketched_eigenpairs(K: np.ndarray, width: int) -> tuple[np.ndarray, np.ndarray]:
    """Eigenpairs within the range of K² times a random matrix (Halko et al. 2011).

    The last ones are approximate, but VᵀKV is diagonal all the same, so they whiten K.
    """
    Q = np.random.default_rng(0).random((len(K), width), K.dtype) - 0.5
    for _ in range(2):
        Y = K @ Q
        double = Y.astype(np.float64)
        Q = Y @ np.linalg.inv(np.linalg.cholesky(double.T @ double)).T.astype(K.dtype)
    values, vectors = np.linalg.eigh((Q.T @ (K @ Q)).astype(np.float64))
    return values, Q @ vectors


def _triangular_whitener(K: np.ndarray) -> np.ndarray | None:
    """The inverse of K's pivoted Cholesky factor, for a tenth of the work of its eigenvectors.

    It is None unless K's rank is clear, so that this spans just what the principal components do.
    """
    rounding = _NULL * K.diagonal().max()
    factor, pivots, rank, _ = linalg.lapack.dpstrf(K.T, rounding)
    if not rank:
        return None
    order, factor = pivots - 1, np.triu(factor[:rank])
    left_over = K.diagonal()[order] - np.einsum("ij,ij->j", factor, factor)
    inverse = linalg.lapack.dtrtri(factor[:, :rank].T, lower=True)[0].T
    # The whitener's squared norm is at least one over the smallest eigenvalue.
    if left_over.min() < -rounding or not np.vdot(inverse, inverse) * K.trace() < 1 / _NULL:
        return None
    whitener = np.zeros((len(K), rank))
    whitener[order[:rank]] = inverse
    return whitener
