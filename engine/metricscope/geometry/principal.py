"""Principal axes."""

import numpy as np

from metricscope.support.deferred import linalg

#: Up to this many rows or columns, a full eigendecomposition is quicker than sketching.
_EXACT_SIZE = 400


def principal_axes(X: np.ndarray, count: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """(variances, axes in columns) of centred X, largest first, as float64.

    Fewer than `count` come back where X has lower rank. When they are few beside X's size they
    come from a randomized SVD, whose last axes are approximate.
    """
    basis = None
    if min(X.shape) > max(_EXACT_SIZE, 3 * count):
        basis = _sketch_row_space(X, count, seed)
        X = X @ basis
    wide = X.shape[0] < X.shape[1]
    values, vectors = np.linalg.eigh((X @ X.T if wide else X.T @ X).astype(np.float64))
    values, vectors = values[::-1][:count], vectors[:, ::-1][:, :count]
    real = values > values[0] * 16 * np.finfo(X.dtype).eps
    values, axes = values[real], vectors[:, real]
    if wide:  # XXᵀu = λu gives XᵀX(Xᵀu) = λ(Xᵀu)
        axes = X.T @ (axes / np.sqrt(values)).astype(X.dtype)
    if basis is not None:
        axes = basis @ axes
    # Signs by a rule that rounding cannot flip, so that rescaled data give the same axes.
    reference = np.random.default_rng(0).standard_normal(len(axes))
    return values / len(X), axes * np.where(reference @ axes < 0, -1.0, 1.0)


def leading_axes(A: np.ndarray, B: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """The `count` largest λ of A·v = λ·B·v, largest first, and their v with vᵀBv = 1."""
    n = len(A)
    # SciPy can find a few alone. But its BLAS has threads of its own, which then compete with
    # NumPy's for longer than a small problem takes.
    if n > max(_EXACT_SIZE, 5 * count):
        values, vectors = linalg.eigh(A, B, subset_by_index=(n - count, n - 1))
        return values[::-1], vectors[:, ::-1]
    whitener = np.linalg.inv(np.linalg.cholesky(B))
    values, vectors = np.linalg.eigh(whitener @ A @ whitener.T)
    return values[::-1][:count], whitener.T @ vectors[:, ::-1][:, :count]


def _sketch_row_space(X: np.ndarray, count: int, seed: int) -> np.ndarray:
    """An orthonormal basis that nearly holds X's top right singular vectors (Halko et al. 2011)."""
    width = count + max(10, count // 4)
    sketch = np.random.default_rng(seed).standard_normal((len(X), width)).astype(X.dtype)
    basis = X.T @ sketch
    for _ in range(2):
        basis = linalg.lu(basis, permute_l=True, check_finite=False)[0]
        basis = X.T @ (X @ basis)
    return linalg.qr(basis, mode="economic", check_finite=False)[0]
