"""Drawing an SPD matrix towards the class means that it resembles.

A divergence adds up squares, so noise in any entry counts against a pair, and no projection WᵀXW
can average it away. A regression across all the entries can, and so it comes first.
"""

import numpy as np

from metricscope.geometry.matrices import expm, logm
from metricscope.learners.metric import Stage
from metricscope.learners.preprocessing.class_ridge import class_ridge
from metricscope.learners.preprocessing.spd_stages import in_blocks
from metricscope.records import Record
from metricscope.support.deferred import special


class ClassRegression(Record):
    """T ↦ Σₖ πₖ·meansₖ, T's expected class mean, with π = softmax(⟨T, weights⟩ + offsets).

    `weights` and `means` are (classes, n, n).
    """

    weights: np.ndarray
    offsets: np.ndarray
    means: np.ndarray

    def __call__(self, logs: np.ndarray) -> np.ndarray:
        scores = logs.reshape(len(logs), -1) @ self.weights.reshape(len(self.weights), -1).T
        return np.tensordot(special.softmax(scores + self.offsets, axis=1), self.means, axes=1)

    @classmethod
    def fit(cls, logs: np.ndarray, labels: np.ndarray) -> "ClassRegression":
        """Ridge regression of class membership. Leave-one-out scores set ridge and sharpness."""
        F = logs.reshape(len(logs), -1)
        member = labels[:, None] == np.unique(labels)
        means = (member / member.sum(axis=0)).T @ F
        weights, offsets, _ = class_ridge(F, labels)
        shape = (-1, *logs.shape[1:])
        return cls(weights.reshape(shape), offsets, means.reshape(shape))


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
