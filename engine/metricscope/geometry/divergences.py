"""Distances between SPD matrices: affine-invariant and Stein.

`paired_*` functions broadcast over stacks, and `pairwise_*` compare each of A with each of B.
"""

from collections.abc import Callable

import numpy as np

from metricscope.geometry.matrices import logdet
from metricscope.geometry.tridiagonal import eigenvalues
from metricscope.support.blocks import blocks, map_blocks

#: A block of pairs holds about this many numbers, so that it stays in the processor's cache.
BLOCK_ENTRIES = 2**17


def each_with_each(
    paired: Callable[[np.ndarray, np.ndarray], np.ndarray], A: np.ndarray, B: np.ndarray
) -> np.ndarray:
    """A broadcasting function of two items for all pairs, in blocks: shape (len(A), len(B))."""
    result = np.empty((len(A), len(B)))
    pairs = max(BLOCK_ENTRIES // int(np.prod(B.shape[1:])), 1)

    def fill(rows: slice) -> None:
        for columns in blocks(len(B), pairs):
            result[rows, columns] = paired(A[rows, None], B[None, columns])

    map_blocks(fill, len(A), pairs // max(len(B), 1))
    return result


def paired_stein(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """log det((A + B)/2) − ½·log det(AB)."""
    return (logdet((A + B) / 2) - (logdet(A) + logdet(B)) / 2).clip(min=0)


def pairwise_stein(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """The Stein divergence of every a of A and b of B, shape (len(A), len(B))."""
    # Transposed, a symmetric matrix is in the order that LAPACK reads.
    means = each_with_each(lambda a, b: logdet((a + b).mT), A / 2, B / 2)
    return (means - (logdet(A.mT)[:, None] + logdet(B.mT)) / 2).clip(min=0)


def with_whiteners(X: np.ndarray) -> np.ndarray:
    """Each X = LLᵀ stacked with L⁻¹, shape (..., 2, n, n): all that is done once a matrix."""
    return np.stack([X, np.linalg.inv(np.linalg.cholesky(X))], axis=-3)


def ratios(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """L⁻¹·A·L⁻ᵀ for B = LLᵀ: symmetric, with the eigenvalues of AB⁻¹. Takes `with_whiteners`."""
    whitener = B[..., 1, :, :]
    return whitener @ A[..., 0, :, :] @ whitener.mT


def safe_log(values: np.ndarray) -> np.ndarray:
    """The log of ascending eigenvalues that are positive, though rounding may hide it."""
    return np.log(np.maximum(values, 1e-17 * values[..., -1:]))


def log_eigenvalues(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """log λ for the eigenvalues λ of AB⁻¹, shape (..., n). Takes `with_whiteners`."""
    return safe_log(eigenvalues(ratios(A, B)))


def paired_aim(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """The affine-invariant distance √Σ log² λ. Takes `with_whiteners`."""
    return np.linalg.norm(log_eigenvalues(A, B), axis=-1)
