"""Scores of predicted numbers."""

import numpy as np

#: A number is predicted as the mean of so many nearest training items' values.
NEIGHBOURS = 5


def regression_scores(true: np.ndarray, predicted: np.ndarray) -> dict[str, float]:
    """R², the root mean squared error and the mean absolute error. R² needs values that differ."""
    errors = predicted - true
    squared = float(np.mean(errors**2))
    scores = {"r2": 1 - squared / float(true.var())} if np.ptp(true) else {}
    return scores | {"rmse": squared**0.5, "mae": float(np.abs(errors).mean())}
