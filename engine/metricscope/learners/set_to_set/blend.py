"""The set-to-set distance with a part of the plain one kept in it.

Projections and denoising discard whatever does not tell the training classes apart, and other
classes may differ in just that. The log-Euclidean distance still sees it.
"""

import numpy as np

from metricscope.geometry.euclidean import squared_distances, squared_norms
from metricscope.geometry.matrices import half_vectorize, logm
from metricscope.learners.metric import Metric, Stage
from metricscope.learners.preprocessing.spd_stages import in_blocks
from metricscope.learners.set_to_set.metric import SetToSetMetric
from metricscope.learners.set_to_set.setup import Coordinates
from metricscope.learners.training import Training

#: The two parts are weighed on this many items, each paired with so many others.
_ITEMS, _PARTNERS = 64, 3


class BesideLogarithm(Stage):
    """Each matrix after `stages`, stacked with its own logarithm: (N, 2, n, n)."""

    stages: tuple[Stage, ...]

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return np.stack([Metric(stages=self.stages).prepare(X), in_blocks(logm, X)], axis=1)


class BlendedSetToSetMetric(SetToSetMetric):
    """D = (a·√(dᵀMd) + b·‖log X − log Y‖²)², which grows as dᵀMd does.

    An embedding is that of `SetToSetMetric`, flattened, and followed by log X as a vector.
    """

    a: float
    b: float

    def small_matrices(self, prepared: np.ndarray) -> np.ndarray:
        return super().small_matrices(prepared[:, 0])

    def embed(self, prepared: np.ndarray) -> np.ndarray:
        small = super().embed(prepared).reshape(len(prepared), -1)
        return np.hstack([small, half_vectorize(prepared[:, 1])])

    def between(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        (A, logs_A), (B, logs_B) = self._parts(queries), self._parts(gallery)
        return self._blend(self._learned.between(A, B), squared_distances(logs_A, logs_B))

    def paired(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        (A, logs_A), (B, logs_B) = self._parts(queries), self._parts(gallery)
        return self._blend(self._learned.paired(A, B), squared_norms(logs_A - logs_B))

    def divergences(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        return self._learned.divergences(self._parts(queries)[0], self._parts(gallery)[0])

    @property
    def _learned(self) -> SetToSetMetric:
        return SetToSetMetric(self.W, self.A, self.M)

    def _parts(self, embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        m = len(self.M)
        p = self.W.shape[1] // m
        small, logs = np.split(embeddings, [2 * m * p * p], axis=-1)
        return small.reshape(*small.shape[:-1], m, 2, p, p), logs

    def _blend(self, learned: np.ndarray, plain: np.ndarray) -> np.ndarray:
        return (self.a * np.sqrt(learned.clip(min=0)) + self.b * plain) ** 2


class Blender:
    """Blends each step's metric so that, on random pairs, `plain_weight` of √D is plain."""

    def __init__(self, training: Training, space: Coordinates, plain_weight: float) -> None:
        items = training.rng().permutation(len(training.X))[:_ITEMS]
        self._X = space.X[items].astype(np.float64) / space.unit**2
        first = np.arange(len(items)).repeat(_PARTNERS)
        self._pairs = first, (first + 1 + np.arange(len(first)) % _PARTNERS) % len(items)
        self._weight = plain_weight
        self._stages = training.cached((space, "blend"), lambda: (BesideLogarithm(space.stages),))
        # The mean squared distance between two items is twice their variance.
        self._plain = training.cached(
            "log-Euclidean spread",
            lambda: 2 * float(in_blocks(logm, training.X[items]).var(axis=0, ddof=1).sum()),
        )

    def __call__(self, metric: SetToSetMetric) -> BlendedSetToSetMetric:
        embeddings, (i, j) = metric.embed(self._X), self._pairs
        learned = float(np.sqrt(metric.paired(embeddings[i], embeddings[j]).clip(min=0)).mean())
        a, b = (1 - self._weight) / (learned or 1), self._weight / (self._plain or 1)
        return BlendedSetToSetMetric(metric.W, metric.A, metric.M, a, b, stages=self._stages)
