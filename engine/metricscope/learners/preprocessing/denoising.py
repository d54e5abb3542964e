"""Drawing an SPD matrix towards the class means that it resembles.

A divergence adds up squares, so noise in any entry counts against a pair, and no projection WᵀXW
can average it away. A regression across all the entries can, and so it comes first.
"""

import numpy as np
from scipy.special import log_softmax, softmax

from metricscope.geometry.matrices import expm, logm
from metricscope.geometry.principal import principal_axes
from metricscope.learners.metric import Stage
from metricscope.learners.preprocessing.spd_stages import in_blocks
from metricscope.records import Record

#: The regression sees at most this many principal axes of the logarithms.
_MOST_AXES = 600
#: Ridges to choose from, as fractions of the items' total variance over their number.
_RIDGES = np.logspace(-3, 2, 11)
#: Factors to choose from, which turn the regression's scores into log-probabilities.
_SHARPNESSES = np.logspace(0, 2, 15)


class ClassRegression(Record):
    """T ↦ Σₖ πₖ·meansₖ, T's expected class mean, with π = softmax(⟨T, weights⟩ + offsets).

    `weights` and `means` are (classes, n, n).
    """

    weights: np.ndarray
    offsets: np.ndarray
    means: np.ndarray

    def __call__(self, logs: np.ndarray) -> np.ndarray:
        scores = logs.reshape(len(logs), -1) @ self.weights.reshape(len(self.weights), -1).T
        return np.tensordot(softmax(scores + self.offsets, axis=1), self.means, axes=1)

    @classmethod
    def fit(cls, logs: np.ndarray, labels: np.ndarray) -> "ClassRegression":
        """Ridge regression of class membership. Leave-one-out scores set ridge and sharpness."""
        F = logs.reshape(len(logs), -1)
        member = labels[:, None] == np.unique(labels)
        means = (member / member.sum(axis=0)).T @ F
        centre, priors = F.mean(axis=0), member.mean(axis=0)
        F = F - centre
        variances, axes = principal_axes(F, _MOST_AXES)
        scatters, Z = len(F) * variances, F @ axes
        moments = Z.T @ member

        def left_out_scores(ridge: float) -> np.ndarray:
            # Leaving an item out divides its residual by 1 − its leverage.
            gains = Z / (scatters + ridge)
            leverages = np.vecdot(gains, Z) + 1 / len(Z)
            return member - (member - priors - gains @ moments) / (1 - leverages)[:, None]

        ridge = min(
            variances.sum() * _RIDGES, key=lambda r: np.sum((left_out_scores(r) - member) ** 2)
        )
        scores = left_out_scores(ridge)
        sharpness = max(_SHARPNESSES, key=lambda s: log_softmax(s * scores, axis=1)[member].sum())
        weights = sharpness * (moments.T / (scatters + ridge)) @ axes.T
        shape = (-1, *logs.shape[1:])
        return cls(
            weights.reshape(shape), sharpness * priors - weights @ centre, means.reshape(shape)
        )


class Denoising(Stage):
    """exp(exponent·T), where T is log X moved `strength` of the way to the regression's guess."""

    exponent: float
    strength: float
    regression: ClassRegression

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.from_logarithms(in_blocks(logm, X))

    def from_logarithms(self, logs: np.ndarray) -> np.ndarray:
        """The result, for matrices whose logarithms are at hand."""

        def moved(T: np.ndarray) -> np.ndarray:
            return expm(self.exponent * (T + self.strength * (self.regression(T) - T)))

        return in_blocks(moved, logs)
