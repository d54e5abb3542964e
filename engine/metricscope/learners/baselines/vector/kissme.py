"""KISSME: the log-likelihood ratio of two Gaussians fitted to pairs' differences.

Köstinger, Hirzer, Wohlhart, Roth & Bischof, "Large Scale Metric Learning from Equivalence
Constraints", CVPR 2012.
"""

from collections.abc import Iterator

import numpy as np

from metricscope.learners.baselines.vector.base import Baseline, ratio_steps
from metricscope.learners.baselines.vector.pair_covariances import pair_covariances, ridge_setting
from metricscope.learners.step import Step
from metricscope.learners.training import Training


class KISSME(Baseline):
    """M = (Σ_S + μI)⁻¹ − (Σ_D + μI)⁻¹, clipped to positive semi-definite.

    Its cost is the similar pairs' mean squared distance over the dissimilar pairs'.
    """

    pairs_per_dimension = 4

    regularization: float = ridge_setting(0.1, 1.0, 0.001, 10.0)

    def learn(self, training: Training) -> Iterator[Step]:
        space = self.space(training)
        similar, dissimilar = pair_covariances(training, space)
        ridge = self.regularization * np.eye(len(similar))
        M = np.linalg.inv(similar + ridge) - np.linalg.inv(dissimilar + ridge)
        values, vectors = np.linalg.eigh(M)
        L = (vectors * np.sqrt(values.clip(min=0)))[:, ::-1]
        pair_cost = None if space.cosine else _distance_ratio
        return ratio_steps(space, L, similar, dissimilar, pair_cost=pair_cost)


def _distance_ratio(distances: np.ndarray, same: np.ndarray) -> float:
    squared = distances**2
    return float(squared[same].mean() / max(squared[~same].mean(), 1e-30))
