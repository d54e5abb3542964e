"""kDRML's last stage, which draws the items that clearly belong to a known class to its centre.

A search for a class should return all its items before any others, and the softmax loss leaves a
fringe of each class among its neighbours. With the classes' centres c, an embedding z becomes

    z + share·Σ w(c)·(c − z) / (1 + Σ w(c)),  with w(c) = (reach / ‖z − c‖²)⁴

Items that lie beyond the reach of every centre, as those of new classes mostly do, stay in place.
"""

import numpy as np

from metricscope.geometry.euclidean import class_means, squared_distances, squared_norms
from metricscope.learners.metric import Stage, VectorMetric
from metricscope.support.blocks import blocks

#: The reach is so many times the d² from its centre that nine training items in ten stay within.
_REACH, _QUANTILE = 1.6, 0.9


class Gathering(Stage):
    """Embeds by `metric`, and then moves each embedding by the formula above."""

    metric: VectorMetric
    centres: np.ndarray
    reach: float
    share: float

    def __call__(self, X: np.ndarray) -> np.ndarray:
        Z = self.metric.embed(X)
        for rows in blocks(len(Z), 2**20 // len(self.centres)):
            ratios = squared_distances(Z[rows], self.centres) / self.reach
            weights = np.square(np.square(1 / ratios.clip(min=1e-6)))
            totals = weights.sum(axis=1, keepdims=True)
            Z[rows] += self.share * (weights @ self.centres - totals * Z[rows]) / (1 + totals)
        return Z


def gathered(metric: VectorMetric, X: np.ndarray, labels: np.ndarray, share: float) -> VectorMetric:
    """The metric with that stage after it. X is the training items, after the metric's stages."""
    matched = np.bincount(labels)[labels] > 1
    Z, labels = metric.embed(X)[matched], np.unique(labels[matched], return_inverse=True)[1]
    if not labels.any():  # there are fewer than two classes to gather
        return metric
    bare = VectorMetric(metric.L, metric.cosine)
    centres = VectorMetric(None, metric.cosine).embed(class_means(Z, labels))
    spread = np.quantile(squared_norms(Z - centres[labels]), _QUANTILE)
    gaps = VectorMetric().nearest(centres, centres, 2)[0][:, -1]
    reach = min(_REACH * spread, np.median(gaps) ** 2 / 3)  # it stops short of the next class
    if not reach > 0:
        return metric
    stage = Gathering(bare, centres, float(reach), share)
    return VectorMetric(np.eye(Z.shape[1]), metric.cosine, stages=(*metric.stages, stage))
