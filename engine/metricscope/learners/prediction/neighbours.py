"""Class scores and numbers from an item's nearest training items."""

import numpy as np

from metricscope.evaluation.regression import NEIGHBOURS
from metricscope.learners.metric import Metric
from metricscope.support.blocks import blocks

#: The local dimension is estimated from so many neighbours, and kept within these limits.
_FOR_DIMENSION, _DIMENSIONS = 20, (1.0, 50.0)
#: Distances below this share of the largest count as equal to it.
_TINY = 1e-12
#: The score of a class without training items. Its exponential is 0.
ABSENT = -1e4


def neighbour_means(
    metric: Metric, embeddings: np.ndarray, known: np.ndarray, values: np.ndarray
) -> np.ndarray:
    """The mean value of each item's nearest known items."""
    return values[metric.nearest(embeddings, known, NEIGHBOURS)[1]].mean(axis=1)


def class_scores(
    metric: Metric, embeddings: np.ndarray, known: np.ndarray, codes: np.ndarray, n_classes: int
) -> np.ndarray:
    """Each class's log-probability up to a constant: −m·log(distance to its nearest item).

    Among items that spread in m dimensions, a class's density is about 1/dᵐ. Each item gets its own
    m from its neighbours' distances (Levina & Bickel 2004), so units and powers do not matter.
    """
    order = np.argsort(codes, kind="stable")
    present, starts = np.unique(codes[order], return_index=True)
    known, scores = known[order], np.full((len(embeddings), n_classes), ABSENT)
    for rows in blocks(len(embeddings), 2**22 // len(known)):
        D = metric.between(embeddings[rows], known)
        D = np.maximum(D / np.maximum(D.max(axis=1, keepdims=True), np.finfo(float).tiny), _TINY)
        count = min(_FOR_DIMENSION, len(known))
        # The nearest is left out, as it may be the item itself.
        near = np.log(np.sort(np.partition(D, count - 1, axis=1)[:, :count], axis=1))[:, 1:]
        spread = (near[:, -1:] - near).sum(axis=1, keepdims=True) / max(count - 2, 1)
        dimension = np.clip(1 / np.maximum(spread, _TINY), *_DIMENSIONS)
        nearest = np.minimum.reduceat(D, starts, axis=1).clip(min=1e-6)
        scores[rows, present] = -dimension * np.log(nearest)
    return scores
