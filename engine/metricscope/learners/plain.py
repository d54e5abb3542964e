"""The distance that the data have before any learning."""

from collections.abc import Iterator

import numpy as np

from metricscope.evaluation.verification import roc_curve
from metricscope.geometry.euclidean import squared_norms
from metricscope.learners.metric import Metric, VectorMetric
from metricscope.learners.preprocessing.features import Centring, centre, unit_weights
from metricscope.learners.preprocessing.kernel_features import KERNELS, kernel_features, log_vectors
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.optimize.iterate import StopReason

#: Features are left as they are if scaling them would multiply 1 − AUC by more than this.
_CLEARLY_WORSE = 1.5
#: Of more vectors than this, a random part is enough for their mean, scales and axes.
_MOST_ITEMS = 50_000


def plain_metric(training: Training, scaling: str, p: int | None = None) -> VectorMetric:
    """Euclidean, log-Euclidean or projection distance by the kind of data; after PCA, given p."""
    return training.cached(("plain", scaling, p), lambda: _plain_metric(training, scaling, p))


def _plain_metric(training: Training, scaling: str, p: int | None) -> VectorMetric:
    X = _enough_of(training.X)
    if p is None and training.kind == "vectors":
        weights = unit_weights(X, scaling)
        if weights is None:
            return VectorMetric()
        return VectorMetric(stages=(Centring(X.mean(axis=0, dtype=float), weights, "float64"),))
    if p is None and training.kind == "spd":
        return VectorMetric(stages=log_vectors(training).stages)
    if training.kind == "vectors":
        key = ("centred" if X is training.X else "centred part", scaling, np.float64)
        features = training.cached(key, lambda: centre(X, scaling))
    else:
        features = kernel_features(training, KERNELS[training.kind][0])
    if p is None:
        return VectorMetric(stages=features.stages)
    axes = features.axes(p)[1]
    return VectorMetric(np.pad(axes, ((0, 0), (0, p - axes.shape[1]))), stages=features.stages)


def _enough_of(X: np.ndarray) -> np.ndarray:
    if len(X) <= _MOST_ITEMS or X.ndim > 2:
        return X
    return X[np.sort(np.random.default_rng(0).choice(len(X), _MOST_ITEMS, replace=False))]


def needs_scaling(training: Training) -> bool:
    """Whether the features' units differ, unless the wide ones are what tells pairs apart."""
    X, supervision = training.X, training.supervision
    weights = unit_weights(_enough_of(X), "if needed")
    if weights is None or (supervision.labels is None and supervision.pairs is None):
        return False
    items, same = training.pairs(int(np.clip(2**22 // X.shape[1], 100, 4000)))
    if same.all() or not same.any():
        return True
    deltas = np.subtract(X[items[:, 0]], X[items[:, 1]], dtype=float)
    raw, scaled = (1 - roc_curve(squared_norms(d), same).auc for d in (deltas, deltas * weights))
    return scaled <= _CLEARLY_WORSE * raw


def without_learning(metric: Metric, reason: StopReason) -> Iterator[Step]:
    """The one step of a run that learns nothing."""
    yield Step(0, 0.0, metric, stop=reason)
