"""The directions in which a numeric target changes: the mean outer product of its gradients.

Trivedi, Wang, Kpotufe & Shakhnarovich, "A Consistent Estimator of the Expected Gradient
Outerproduct", UAI 2014. The gradients here are those of a kernel ridge regression.
"""

import numpy as np

from metricscope.geometry.euclidean import squared_distances
from metricscope.learners.preprocessing.features import Features
from metricscope.learners.training import Training

_MOST_ITEMS, _LANDMARKS = 6_000, (300, 800)
_RIDGES = np.logspace(-2, 2, 9)
#: Every direction keeps this share of the mean eigenvalue, so that none is lost.
_FLOOR = 1e-3


def stretching(training: Training, features: Features, strength: float) -> np.ndarray:
    """G^(strength/2), where G is the mean of ∇f·∇fᵀ and f estimates the target from the features.

    At strength 1, a distance is about the change of the target that it may bring.
    """
    key = features, "sensitivity"
    values, vectors = training.cached(key, lambda: _eigenpairs(training, features.X))
    return vectors * values ** (strength / 2) @ vectors.T


def _eigenpairs(training: Training, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """G's eigenvalues, with a mean of about 1, and its eigenvectors."""
    supervision, n = training.supervision, X.shape[1]
    assert supervision.values is not None
    items = training.rng().permutation(len(X))[:_MOST_ITEMS]
    X, y = X[items].astype(float), supervision.values[items]
    weights = (
        np.ones(len(X)) if supervision.item_weights is None else supervision.item_weights[items]
    )
    roots = np.sqrt(weights / weights.mean())[:, None]
    landmarks = X[: np.clip(2 * n, *_LANDMARKS)]
    K = np.exp(-squared_distances(X, landmarks) / (2 * X.var(axis=0).sum() or 1))
    alpha = _ridge(roots * K, K[: len(landmarks)], roots[:, 0] * (y - np.average(y, 0, weights)))
    # For f(x) = Σ αⱼ·k(x, lⱼ), ∇f is a multiple of Σ αⱼ·k(x, lⱼ)·(lⱼ − x).
    gradients = roots * ((K * alpha) @ landmarks - (K @ alpha)[:, None] * X)
    values, vectors = np.linalg.eigh(gradients.T @ gradients)
    return values.clip(min=0) / (values.mean() or 1) + _FLOOR, vectors


def _ridge(K: np.ndarray, among_landmarks: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The α of kernel ridge regression on landmarks, at the least leave-one-out error."""
    values, vectors = np.linalg.eigh(among_landmarks)
    kept = values > 1e-7 * values[-1]
    basis = vectors[:, kept] / np.sqrt(values[kept])
    Z = K @ basis
    variances, axes = np.linalg.eigh(Z.T @ Z)
    Z = Z @ axes
    inverses = 1 / (variances[:, None] + _RIDGES)
    coefficients = inverses * (y @ Z)[:, None]
    errors = (y[:, None] - Z @ coefficients) / (1 - Z**2 @ inverses)
    return basis @ (axes @ coefficients[:, (errors**2).sum(axis=0).argmin()])
