"""Positive definite kernels on vectors, subspaces and SPD matrices."""

import numpy as np

from metricscope.errors import InputError
from metricscope.geometry.divergences import pairwise_stein
from metricscope.geometry.euclidean import squared_distances
from metricscope.records import Record
from metricscope.support.blocks import blocks, map_blocks

_ROWS_AT_ONCE = 16


class Kernel(Record):
    """A similarity k(x, y) that is the inner product of some feature space."""

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        """k(a, b) for every item a of A and b of B, shape (len(A), len(B))."""
        raise NotImplementedError


class PolynomialKernel(Kernel):
    """(γ·xᵀy + offset)^degree. The defaults give the linear kernel."""

    degree: int = 1
    gamma: float = 1.0
    offset: float = 0.0

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return (self.gamma * (A @ B.T) + self.offset) ** self.degree


class Chi2Kernel(Kernel):
    """Σ 2xy / (x + y), on non-negative vectors."""

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return additive_chi2(A, B)


class ProjectionKernel(Kernel):
    """‖XᵀY‖²_F, on subspaces given as (n, k) orthonormal bases."""

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        n, k = B.shape[1:]
        columns = B.transpose(1, 0, 2).reshape(n, -1)
        result = np.empty((len(A), len(B)))
        for rows in blocks(len(A), 2**22 // (A.shape[2] * k * len(B))):
            products = (A[rows].mT.reshape(-1, n) @ columns).reshape(-1, A.shape[2], len(B), k)
            result[rows] = np.einsum("aibj,aibj->ab", products, products)
        return result


class PrecomputedKernel(Kernel):
    """Each item of A is its row of kernel values, and B holds column numbers."""

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return A[:, B]


class ExponentialKernel(Kernel):
    """exp(−γ·D(x, y)), where D is one of DIVERGENCES."""

    divergence: str
    gamma: float

    def __call__(self, A: np.ndarray, B: np.ndarray) -> np.ndarray:
        return self.of(DIVERGENCES[self.divergence](A, B))

    def of(self, divergences: np.ndarray) -> np.ndarray:
        """The kernel values for divergences that are at hand."""
        exponents = -self.gamma * divergences
        return np.exp(exponents, out=exponents)


def check_non_negative(X: np.ndarray) -> None:
    """Raise InputError unless a kernel on histograms can take X."""
    if X.min() < 0:
        raise InputError(
            "A χ² (chi2) or Hellinger kernel needs non-negative features, but feature "
            f"{int(X.min(axis=0).argmin())} has the negative value {X.min():.3g}. "
            "Use the rbf kernel, or give histograms."
        )


def additive_chi2(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Σ 2ab / (a + b) for every pair of rows, with 0/0 taken as 0."""
    check_non_negative(A)
    check_non_negative(B)
    # ab/(a + b) = 1/(1/a + 1/b): one addition and one division, and 1/0 = ∞ handles the zeros.
    with np.errstate(divide="ignore", over="ignore"):
        left, right = 1 / np.abs(A, dtype=float), 1 / np.abs(B, dtype=float)  # abs: −0.0
    symmetric, twos = A is B, np.full(A.shape[1], 2.0)
    result = np.empty((len(A), len(B)))

    def fill(columns: slice) -> None:
        tile = right[columns]
        scratch = np.empty((_ROWS_AT_ONCE, *tile.shape))
        for first in range(columns.start if symmetric else 0, len(A), _ROWS_AT_ONCE):
            rows = slice(first, first + _ROWS_AT_ONCE)
            work = scratch[: len(left[rows])]
            np.divide(1.0, np.add(tile, left[rows, None], out=work), out=work)
            result[rows, columns] = np.vecdot(work, twos)

    map_blocks(fill, len(B), 2**14 // A.shape[1])  # tiles that stay in the cache
    return np.tril(result) + np.tril(result, -1).T if symmetric else result


def chi2_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Σ (a − b)² / (a + b), which is Σa + Σb − 2·Σ 2ab/(a + b)."""
    result = additive_chi2(A, B)
    result *= -2
    result += A.sum(axis=1, dtype=float)[:, None]
    result += B.sum(axis=1, dtype=float)
    return result.clip(min=0, out=result)


def hellinger_distances(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Σ (√a − √b)²: within a factor 2 of the χ² distance, and only one matrix product."""
    check_non_negative(A)
    return squared_distances(np.sqrt(A, dtype=float), np.sqrt(B, dtype=float))


DIVERGENCES = {
    "hellinger": hellinger_distances,
    "squared": squared_distances,
    "chi2": chi2_distances,
    "stein": pairwise_stein,
}
