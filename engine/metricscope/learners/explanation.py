"""What a metric between vectors looks at: its directions, and the parts of one distance."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.learners.base import Learner
from metricscope.learners.inputs import check_items
from metricscope.learners.metric import AffineStage, Metric, VectorMetric
from metricscope.learners.prediction.scikit import check_is_fitted
from metricscope.learners.preprocessing.features import Centring
from metricscope.support.lazy import lazy


@dataclass(frozen=True, eq=False)
class Directions:
    """Directions in the items' own features, the most stretched first."""

    #: (k, n). An item's place along direction i is x @ weights[i], up to a constant.
    weights: np.ndarray
    #: (k, n). `weights` on the scaled features where the learner scaled them, so that features in
    #: different units can be compared.
    loadings: np.ndarray
    #: (k,). How much the metric stretches each.
    stretches: np.ndarray


@dataclass(frozen=True, eq=False)
class Breakdown:
    """One pair's squared distance in parts. Each array adds up to `squared_distance`."""

    squared_distance: float
    #: The squared difference along each direction, in the order of `Directions`.
    by_direction: np.ndarray
    #: Δⱼ·(MΔ)ⱼ for each feature j, where Δ is the pair's difference. A part is negative where that
    #: feature offsets the others. None where the metric is not linear in the features.
    by_feature: np.ndarray | None


class Explainer:
    """A metric's directions are the eigenvectors of its M = LLᵀ, or else its embeddings' axes."""

    def __init__(self, metric: VectorMetric, item_shape: tuple[int, ...]) -> None:
        self._metric, self._item_shape = metric, item_shape
        #: Whether the embeddings are linear in the features, before any cosine scaling.
        self.linear = (
            len(item_shape) == 1
            and type(metric).embed is VectorMetric.embed
            and all(isinstance(stage, AffineStage) for stage in metric.stages)
        )
        first = metric.stages[0] if metric.stages else None
        self._centring = first if isinstance(first, Centring) else None

    @lazy
    def _axes(self) -> np.ndarray | None:
        L = self._metric.L
        return None if L is None else _axes(L.astype(np.float64))

    def directions(self, count: int | None = None) -> Directions:
        """The first `count` directions of a linear metric, or all."""
        L = self._metric.L
        if L is None or self._axes is None:
            size = self._metric.dimension(self._item_shape)
            columns = np.eye(size, min(count or size, size))
        else:
            columns = L @ self._axes[:, :count]
        weights = self._pull_back(columns).T
        scale = self._centring.weights if self._centring else None
        loadings = weights if scale is None else weights / np.where(scale > 0, scale, 1)
        # An eigenvector's sign is arbitrary. This one makes the strongest features positive.
        signs = np.where(np.einsum("ij,ij,ij->i", *[loadings] * 3) < 0, -1, 1)[:, None]
        return Directions(signs * weights, signs * loadings, np.linalg.norm(columns, axis=0))

    def breakdown(self, pair: np.ndarray, embeddings: np.ndarray) -> Breakdown:
        """The parts of the distance between two items, given with their embeddings."""
        step = embeddings[0] - embeddings[1]
        along = step if self._axes is None else step @ self._axes
        return Breakdown(
            float(step @ step), along**2, self._by_feature(pair, step) if self.linear else None
        )

    def _by_feature(self, pair: np.ndarray, step: np.ndarray) -> np.ndarray:
        metric, L = self._metric, self._metric.L
        ends = pair.astype(np.float64)
        if metric.cosine:  # an embedding z/‖z‖ is the linear map of (x − mean)/‖z‖
            prepared = metric.prepare(pair)
            lengths = np.linalg.norm(prepared if L is None else prepared @ L, axis=1, keepdims=True)
            ends -= self._centring.mean if self._centring else 0
            ends /= np.where(lengths > 0, lengths, 1)
        # With M = AAᵀ and step = AᵀΔ, MΔ = A·step, so no n×n matrix is formed.
        pulled = self._pull_back((step if L is None else L @ step)[:, None])
        return (ends[0] - ends[1]) * pulled[:, 0]

    def _pull_back(self, columns: np.ndarray) -> np.ndarray:
        """Weights on the prepared features as weights on the items' own."""
        for stage in reversed(self._metric.stages):
            assert isinstance(stage, AffineStage)
            columns = stage.pull_back(columns, np.zeros(columns.shape[1]))[0]
        return columns


def _axes(L: np.ndarray) -> np.ndarray:
    """The eigenvectors of LᵀL, largest first. Those of LLᵀ are L times these."""
    values, vectors = np.linalg.eigh(L.T @ L)
    if values[0] > (1 - 1e-4) * values[-1]:  # any axes would do, so keep L's, such as PCA's
        return np.eye(len(values))
    return vectors[:, ::-1]


def learned_directions(model: Learner, count: int | None = None) -> Directions:
    """Find the directions along which a fitted linear model measures: the eigenvectors of its M.

    Parameters
    ----------
    model : Learner
        A learner that was fitted on vectors, without a kernel.
    count : int, optional
        How many directions to give. By default, all are given.

    Returns
    -------
    Directions
        Their `weights` and `loadings` on the features, and their `stretches`, the largest first.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("rods")
    >>> model = ms.KISSME().fit(data.X, data.y)
    >>> ms.learned_directions(model, 2).weights.shape
    (2, 3)
    """
    explainer = _explainer(model)
    if not explainer.linear:
        raise InputError(
            "This model is not linear in its features, so its directions have no weights. "
            "Fit vectors without a kernel."
        )
    if count is not None and not (isinstance(count, int | np.integer) and count >= 1):
        raise InputError(f"count cannot be {count!r}. Use a whole number of 1 or more, or None.")
    return explainer.directions(count)


def explain_distance(model: Learner, first: Any, second: Any) -> Breakdown:
    """Split the squared distance between two items into contributions.

    With Δ the difference of the items, feature j contributes Δⱼ·(MΔ)ⱼ.

    Parameters
    ----------
    model : Learner
        A fitted learner that has `transform`.
    first, second : array-like
        The features of two single items, such as X[0] and X[1].

    Returns
    -------
    Breakdown
        The `squared_distance`, with the contributions `by_direction` and `by_feature`. Each set
        adds up to it. `by_feature` is None if the model is not linear.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("rods")
    >>> model = ms.KISSME().fit(data.X, data.y)
    >>> parts = ms.explain_distance(model, data.X[0], data.X[1])
    >>> bool(abs(parts.by_feature.sum() - parts.squared_distance) < 1e-9)
    True
    """
    explainer = _explainer(model)
    if not np.shape(first) == np.shape(second) == model.item_shape_:
        raise InputError(
            f"These items have shapes {np.shape(first)} and {np.shape(second)}. Give two single "
            f"items of shape {model.item_shape_}, such as X[0] and X[1]."
        )
    rows: Any = np.stack([first, second])
    if hasattr(first, "iloc") and hasattr(second, "iloc"):  # a DataFrame's rows keep their names
        rows = first.to_frame(0).join(second.rename(1)).T
    pair = check_items(model, rows, fitting=False)
    return explainer.breakdown(pair, model.metric_.encode(pair))


def _explainer(model: Learner) -> Explainer:
    check_is_fitted(model, "metric_")
    metric: Metric = model.metric_
    if not isinstance(metric, VectorMetric):
        raise InputError(
            "This model's distance is not one between vectors, so it has no directions. "
            "Use a method that has transform."
        )
    return Explainer(metric, model.item_shape_)
