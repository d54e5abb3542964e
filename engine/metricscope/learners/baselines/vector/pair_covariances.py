"""The covariances of similar and of dissimilar pairs' differences, for KISSME and GMML."""

from typing import Any

import numpy as np

from metricscope.geometry.matrices import symmetric_part
from metricscope.learners.baselines.vector.base import Space
from metricscope.learners.training import Training
from metricscope.settings import setting
from metricscope.support.deferred import sparse


def ridge_setting(*trials: float) -> Any:
    """What is added to the diagonal of both covariances. The first trial is the default."""
    return setting(
        trials[0],
        "Regularization",
        "The ridge added to both covariances, as a fraction of the features' mean variance.",
        symbol="μ",
        limits=(1e-9, 1e6),
        slider=(1e-4, 100.0),
        log=True,
        trials=trials,
    )


def pair_covariances(training: Training, space: Space) -> tuple[np.ndarray, np.ndarray]:
    """The mean of δδᵀ over the similar pairs, and over the dissimilar ones.

    These are all the pairs that labels imply, unless more than the labels decides the pairs.
    """
    X, supervision = space.X, training.supervision
    if supervision.shapes_pairs or supervision.cameras is not None:
        items, same = training.pairs()
        return _covariance(X, items[same]), _covariance(X, items[~same])
    # Over all pairs of k items, Σδδᵀ = k·Σxxᵀ − (Σx)(Σx)ᵀ, so no pair is ever listed.
    labels, n_items = training.labels, len(X)
    sizes = np.bincount(labels)
    totals = sparse.csc_array((np.ones(n_items), labels, np.arange(n_items + 1))) @ X
    weighted = X * np.sqrt(sizes[labels])[:, None]
    within = weighted.T @ weighted - totals.T @ totals
    n_similar, n_all = sizes @ (sizes - 1) / 2, n_items * (n_items - 1) / 2
    return within / n_similar, (n_items**2 * space.covariance - within) / (n_all - n_similar)


def _covariance(X: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    # Σδδᵀ is the symmetric part of Xᵀ(degrees − 2·adjacency)X. Unlike a PairGraph, which repays
    # its sorting only over many products, this takes the pairs in any order.
    adjacency = sparse.coo_array((np.full(len(pairs), 2.0), pairs.T), shape=(len(X), len(X)))
    degrees = np.bincount(pairs.ravel(), minlength=len(X))
    return symmetric_part(X.T @ (degrees[:, None] * X - adjacency @ X)) / len(pairs)
