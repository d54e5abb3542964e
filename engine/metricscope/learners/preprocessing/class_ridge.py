"""Ridge regression of class membership, tuned by its leave-one-out scores."""

from typing import NamedTuple

import numpy as np

from metricscope.geometry.principal import principal_axes
from metricscope.support.deferred import special

#: A regression on matrices sees at most this many principal axes of their logarithms.
MOST_AXES = 600
#: Ridges to choose from, as fractions of the items' total variance over their number.
_RIDGES = np.logspace(-3, 2, 11)
#: Factors to choose from, which turn the regression's scores into log-probabilities.
_SHARPNESSES = np.logspace(0, 2, 15)


class ClassRidge(NamedTuple):
    """x @ weights.T + offsets are the classes' log-probabilities, up to a constant."""

    weights: np.ndarray
    offsets: np.ndarray
    #: The sum of the squared leave-one-out residuals.
    error: float


def class_ridge(F: np.ndarray, labels: np.ndarray, most_axes: int = MOST_AXES) -> ClassRidge:
    """Fit to the rows of F. Leave-one-out scores set the ridge and the sharpness."""
    member = labels[:, None] == np.unique(labels)
    centre, priors = F.mean(axis=0), member.mean(axis=0)
    F = F - centre
    variances, axes = principal_axes(F, most_axes)
    scatters, Z = len(F) * variances, F @ axes
    moments = Z.T @ member

    def left_out_scores(ridge: float) -> np.ndarray:
        # Leaving an item out divides its residual by 1 − its leverage.
        gains = Z / (scatters + ridge)
        leverages = np.vecdot(gains, Z) + 1 / len(Z)
        return member - (member - priors - gains @ moments) / (1 - leverages)[:, None]

    error, ridge = min(
        (float(np.sum((left_out_scores(r) - member) ** 2)), r) for r in variances.sum() * _RIDGES
    )
    scores = left_out_scores(ridge)
    sharpness = max(
        _SHARPNESSES, key=lambda s: special.log_softmax(s * scores, axis=1)[member].sum()
    )
    weights = sharpness * (moments.T / (scatters + ridge)) @ axes.T
    return ClassRidge(weights, sharpness * priors - weights @ centre, error)
