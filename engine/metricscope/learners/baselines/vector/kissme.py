"""KISSME: the log-likelihood ratio of two Gaussians fitted to pairs' differences."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from metricscope.learners.baselines.blending import plain_share
from metricscope.learners.baselines.vector.base import Baseline, ratio_steps
from metricscope.learners.baselines.vector.pair_covariances import pair_covariances, ridge_setting
from metricscope.learners.common_settings import plain_weight_setting
from metricscope.learners.step import Step
from metricscope.learners.training import Training


class KISSME(Baseline):
    """KISSME: the log-likelihood ratio of two Gaussians that are fitted to pairs' differences.

    With S and D the covariances of the similar and of the dissimilar pairs' differences,

        M = (S + μI)⁻¹ − (D + μI)⁻¹

    with any negative eigenvalues set to 0. This closed form learns from labels or from pairs alone.
    Unless `plain_weight` is 0, a multiple of the identity is added to M, to suit new classes.
    The cost shown is the similar pairs' mean squared distance over the dissimilar pairs'.

    References
    ----------
    M. Köstinger, M. Hirzer, P. Wohlhart, P. Roth and H. Bischof, "Large Scale Metric Learning
    from Equivalence Constraints", CVPR 2012.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("rods")
    >>> model = ms.KISSME(n_components=2).fit(data.X, data.y)
    >>> model.transform(data.X[:5]).shape
    (5, 2)
    """

    pairs_per_dimension = 4
    weighs = True

    regularization: float = ridge_setting(0.1, 1.0, 0.001, 10.0)
    plain_weight: Any = plain_weight_setting(adaptive=True)

    def learn(self, training: Training) -> Iterator[Step]:
        space = self.space(training)
        similar, dissimilar = pair_covariances(training, space)
        ridge = self.regularization * np.eye(len(similar))
        M = np.linalg.inv(similar + ridge) - np.linalg.inv(dissimilar + ridge)
        values, vectors = np.linalg.eigh(M)
        L = (vectors * np.sqrt(values.clip(min=0)))[:, ::-1]
        L = space.blended(L, plain_share(self.plain_weight, training, space.X))
        pair_cost = None if space.cosine else _distance_ratio
        return ratio_steps(space, L, similar, dissimilar, pair_cost=pair_cost)


def _distance_ratio(distances: np.ndarray, same: np.ndarray) -> float:
    squared = distances**2
    return float(squared[same].mean() / max(squared[~same].mean(), 1e-30))
