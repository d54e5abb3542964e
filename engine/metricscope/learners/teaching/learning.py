"""A linear map from marks."""

import numpy as np

from metricscope.learners.teaching.space import Space


def learn_map(space: Space, X: np.ndarray, pairs: np.ndarray, alike: np.ndarray) -> np.ndarray:
    """The map L for marks on the rows of X, which are those of `space.X` and then any queries."""
    deltas = X[pairs[alike, 0]] - X[pairs[alike, 1]]
    d = X.shape[1]
    if not deltas.any():
        return np.eye(d, dtype=np.float32)
    scatter = deltas.T @ deltas
    values, vectors = np.linalg.eigh(0.3 * d * scatter / np.trace(scatter) + 0.7 * np.eye(d))
    return (vectors / np.sqrt(values)).astype(np.float32)
