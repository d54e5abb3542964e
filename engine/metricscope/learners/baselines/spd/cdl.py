"""Covariance discriminative learning (Wang, Guo, Davis & Dai 2012)."""

from collections.abc import Iterator

import numpy as np

from metricscope.geometry.principal import leading_axes
from metricscope.learners.baselines.blending import blend_with_identity
from metricscope.learners.baselines.spd.base import (
    SPDBaseline,
    class_residuals,
    within_class_fraction,
)
from metricscope.learners.common_settings import plain_weight_setting
from metricscope.learners.metric import VectorMetric
from metricscope.learners.preprocessing.kernel_features import kernel_features
from metricscope.learners.spd_transformer import SPDTransformer
from metricscope.learners.step import Step, closed_form
from metricscope.learners.training import Training
from metricscope.settings import setting


class CDL(SPDTransformer, SPDBaseline):
    """Covariance discriminative learning: discriminant analysis of SPD matrices' logarithms.

    It is Fisher's discriminant under the kernel

        k(X, Y) = tr(log X · log Y)

    to one dimension fewer than there are classes. Those dimensions say little about other classes,
    so unless `plain_weight` is 0 the rest are kept too, with less weight. It needs labels.
    The cost shown is the fraction of the variance that lies within classes.

    References
    ----------
    R. Wang, H. Guo, L. Davis and Q. Dai, "Covariance Discriminative Learning: A Natural and
    Efficient Approach to Image Set Classification", CVPR 2012.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("vowels")
    >>> model = ms.CDL().fit(data.X[::4], data.y[::4])
    >>> model.score(data.X[1::4], data.y[1::4]) > 0.5
    True
    """

    needs = "labels"

    shrinkage: float = setting(
        0.1,
        "Shrinkage",
        "What is added to the within-class scatter, as a fraction of the mean variance.",
        limits=(1e-9, 1e3),
        slider=(1e-4, 10.0),
        log=True,
        trials=(0.1, 0.001, 0.01, 1.0, 10.0),
    )
    plain_weight: float = plain_weight_setting()

    def _transformed(self, X: np.ndarray) -> np.ndarray:
        return self.metric_.encode(X)

    def learn_on(self, training: Training) -> Iterator[Step]:
        features, labels = kernel_features(training, "log-euclidean"), training.labels

        def solve() -> VectorMetric:
            L = discriminant_axes(features.X, labels, self.shrinkage)
            if self.plain_weight:
                covariance = features.X.T @ features.X / len(labels)
                L = blend_with_identity(L @ L.T, covariance, self.plain_weight)
            return VectorMetric(L, stages=features.stages)

        return closed_form(
            VectorMetric(stages=features.stages),
            solve,
            lambda metric: within_class_fraction(metric.embed(features.X), labels),
        )


def discriminant_axes(Z: np.ndarray, labels: np.ndarray, shrinkage: float) -> np.ndarray:
    """The top solutions of S_between·v = λ·S_within·v for centred Z, with vᵀS_within·v = 1.

    There is one fewer than there are classes.
    """
    n_items, n = Z.shape
    residuals = class_residuals(Z, labels)
    means = Z - residuals
    within = residuals.T @ residuals / n_items + shrinkage * np.mean(Z**2) * np.eye(n)
    count = min(len(np.unique(labels)) - 1, n)
    return np.ascontiguousarray(leading_axes(means.T @ means / n_items, within, count)[1])
