"""The items as vectors in which a starting distance is Euclidean, made ready once for all marks."""

from dataclasses import dataclass, replace

import numpy as np

from metricscope.errors import InputError
from metricscope.evaluation.ranking import smallest
from metricscope.geometry.euclidean import squared_norms
from metricscope.geometry.principal import principal_axes
from metricscope.learners.metric import Metric, Stage, VectorMetric
from metricscope.learners.plain import plain_metric
from metricscope.learners.preprocessing.features import Centring, unit_weights
from metricscope.learners.training import Training
from metricscope.support.blocks import blocks
from metricscope.support.lazy import lazy

#: Marks act on so many principal axes. The others are only scaled, all by one factor.
_LEARNED_AXES = 192
#: Vectors wider than the first number are cut to the second, of axes found from the third of items.
_WIDEST, _KEPT_AXES, _MOST_FOR_AXES = 1024, 512, 5_000
#: Vectors with more features than this are compared by direction, and others are a table.
_MOST_COLUMNS_OF_A_TABLE = 40
_LANDMARKS = 100


class LandmarkMap(Stage):
    """Vectors for any distance, from the distances to a few items (landmark MDS)."""

    metric: Metric
    landmarks: np.ndarray
    mean: np.ndarray
    axes: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.of(self.metric.encode(X))

    def of(self, embeddings: np.ndarray) -> np.ndarray:
        """The vectors of items that `metric` has embedded."""
        return (self.mean - _squared_lengths(self.metric, embeddings, self.landmarks)) @ self.axes

    @classmethod
    def fit(cls, metric: Metric, embeddings: np.ndarray) -> "LandmarkMap":
        """The map whose landmarks are a random few of these embedded items."""
        landmarks = embeddings[some_of(len(embeddings), _LANDMARKS)]
        squared = _squared_lengths(metric, landmarks, landmarks)
        mean = squared.mean(axis=0)
        inner = mean - squared
        inner -= inner.mean(axis=1, keepdims=True)
        values, vectors = np.linalg.eigh((inner + inner.T) / 4)
        # An axis no larger than the negative ones only shows that the distance is not Euclidean.
        real = values > max(1e-9 * values[-1], min(-values[0], values[-1] / 2))
        return cls(metric, landmarks, mean, vectors[:, real] / (2 * np.sqrt(values[real])))


def _squared_lengths(metric: Metric, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
    return metric.lengths(metric.between(queries, gallery).clip(min=0)) ** 2


def some_of(count: int, most: int) -> np.ndarray:
    """The same random choice of at most `most` numbers below `count` every time, in order."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def usual_start(training: Training, scaling: str = "if needed") -> VectorMetric:
    """The distance to teach where none is given: centred cosine, or the plain one for a table."""
    X = training.X
    if training.kind != "vectors" or X.shape[1] <= _MOST_COLUMNS_OF_A_TABLE:
        return plain_metric(training, scaling)
    X = X[some_of(len(X), 50_000)]
    stage = Centring(X.mean(axis=0, dtype=float), unit_weights(X, scaling), "float64")
    return VectorMetric(cosine=True, stages=(stage,))


@dataclass(frozen=True, eq=False)
class Map:
    """A linear map: the matrix `head` on the first axes, and the factor `tail` on the others."""

    head: np.ndarray
    tail: float

    def __call__(self, X: np.ndarray) -> np.ndarray:
        r = len(self.head)
        return np.hstack([X[:, :r] @ self.head.astype(X.dtype), self.tail * X[:, r:]])


@dataclass(frozen=True, eq=False)
class Space:
    """The items on their principal axes under a starting distance.

    `X` is (N, d) in float32, and its rows have a mean squared length of 1. A Map that is learned
    on it becomes a distance between items through `metric`.
    """

    start: VectorMetric
    landmarks: LandmarkMap | None
    mean: np.ndarray
    axes: np.ndarray
    unit: float
    X: np.ndarray

    @classmethod
    def of(cls, start: Metric, embeddings: np.ndarray) -> "Space":
        """The space of the items that `start` has embedded."""
        if (embeddings == embeddings[0]).all():
            raise InputError("The items do not differ. Give at least two that do.")
        landmarks = None
        if type(start) is not VectorMetric:
            landmarks = LandmarkMap.fit(replace(start, classifier=None), embeddings)
            start, embeddings = VectorMetric(stages=(landmarks,)), landmarks.of(embeddings)
        # Directions have their own origin, which a linear map cannot move.
        mean = embeddings.mean(axis=0, dtype=float) * (not start.cosine)
        X = embeddings - mean
        unit = float(np.sqrt(squared_norms(X).mean()))
        X = (X / unit).astype(np.float32)
        some = X[some_of(len(X), _MOST_FOR_AXES)]
        if X.shape[1] > _WIDEST:
            axes = principal_axes(some, _KEPT_AXES)[1]
        else:  # Even axes without variance are kept, for new items may differ along them.
            axes = np.linalg.eigh((some.T @ some).astype(float))[1][:, ::-1]
        return cls(start, landmarks, mean, axes, unit, X @ axes.astype(np.float32))

    @property
    def cosine(self) -> bool:
        """Whether only directions count."""
        return self.start.cosine

    @property
    def n_learned(self) -> int:
        """How many of the first axes marks act on: those that vary, up to a limit."""
        return int(np.clip((self.variances > 1e-10).sum(), 1, _LEARNED_AXES))

    @lazy
    def variances(self) -> np.ndarray:
        """The mean square along each axis."""
        return np.einsum("ij,ij->j", self.X, self.X) / len(self.X)

    def place(self, embeddings: np.ndarray) -> np.ndarray:
        """Rows like those of `X` for other items, from their embeddings under the start."""
        vectors = self.landmarks.of(embeddings) if self.landmarks else embeddings
        return ((vectors - self.mean) @ self.axes / self.unit).astype(np.float32)

    def scaled(self, Z: np.ndarray) -> np.ndarray:
        """Mapped rows at length 1 if only directions count, so that distances are Euclidean."""
        return Z / np.sqrt(squared_norms(Z)).clip(min=1e-20)[:, None] if self.cosine else Z

    def metric(self, learned: Map) -> VectorMetric:
        """The distance between items that a learned map gives."""
        L = learned(self.axes)
        L = L if self.start.L is None else self.start.L @ L
        return VectorMetric(L, self.cosine, stages=self.start.stages)

    def embeddings(self, embeddings: np.ndarray, learned: Map) -> np.ndarray:
        """What `metric(learned)` gives for items, from their embeddings under the start."""
        vectors = self.landmarks.of(embeddings) if self.landmarks else embeddings
        return VectorMetric(learned(self.axes), self.cosine).embed(vectors)


def nearest_rows(queries: np.ndarray, gallery: np.ndarray, k: int) -> np.ndarray:
    """Each query's k nearest rows of `gallery`, nearest first, for vectors near the origin."""
    halves, parts = squared_norms(gallery) / 2, blocks(len(queries), 2**20 // len(gallery))
    # ‖q − g‖²/2 is ‖g‖²/2 − q·g, and a constant for each query.
    return np.vstack([smallest(halves - queries[rows] @ gallery.T, k)[1] for rows in parts])


def nearest_others(Z: np.ndarray, rows: np.ndarray, k: int) -> np.ndarray:
    """The k nearest other rows of some rows of Z. With twins, a row need not be its own nearest."""
    near = nearest_rows(Z[rows], Z, k + 1)
    others = np.argsort(near == rows[:, None], axis=1, kind="stable")[:, :-1]
    return np.take_along_axis(near, others, axis=1)
