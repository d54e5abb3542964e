"""A usable distance: what every Step carries, and what a model file holds."""

from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np

from metricscope.evaluation.ranking import smallest
from metricscope.geometry.euclidean import squared_distances, squared_norms
from metricscope.records import Record
from metricscope.support.blocks import blocks
from metricscope.support.mapped_files import read_rows


class Stage(Record):
    """A fitted preparation of the items, which stays the same all through a run."""

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """The prepared items."""
        raise NotImplementedError


class AffineStage(Stage):
    """A stage that can be folded into one matrix and offset."""

    def pull_back(self, L: np.ndarray, offset: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(L′, offset′) with self(X) @ L + offset = X @ L′ + offset′."""
        raise NotImplementedError


class Classifier(Record):
    """A method's own way to name classes, in place of the nearest training item's label."""

    #: The Metric whose embeddings it reads, if that is not the one that it belongs to. A
    #: classifier may then rely on the training classes, while the distance also suits others.
    scorer: "Metric | None" = field(default=None, kw_only=True)

    def predict(self, embeddings: np.ndarray) -> np.ndarray:
        """The label code of each item, from the result of `Metric.scorer.encode`."""
        raise NotImplementedError

    def scores(self, embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(label codes, each item's log-probabilities of them, up to a constant for each item)."""
        codes, places = np.unique(self.predict(embeddings), return_inverse=True)
        return codes, np.where(places[:, None] == np.arange(len(codes)), 0.0, -np.inf)


class Metric(Record):
    """A distance, in three parts: items → `prepare` → `embed` → embeddings → `between` or `paired`.

    The steps of one run share one `stages` tuple, so its result can be kept from step to step.
    Embeddings hold all the work that is done once for each item. Their first axis counts items.
    Distances need not be symmetric: queries always come first.
    """

    stages: tuple[Stage, ...] = field(default=(), kw_only=True)
    classifier: Classifier | None = field(default=None, kw_only=True)

    @property
    def scorer(self) -> "Metric":
        """The Metric whose embeddings the classifier reads."""
        return (self.classifier and self.classifier.scorer) or self

    def prepare(self, X: np.ndarray) -> np.ndarray:
        """X after the fixed stages."""
        for stage in self.stages:
            X = stage(X)
        return X

    def embed(self, prepared: np.ndarray) -> np.ndarray:
        """The embeddings of prepared items."""
        raise NotImplementedError

    def between(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        """Measure the distance from each query to each gallery item.

        Parameters
        ----------
        queries, gallery : ndarray
            Embeddings, as `encode` gives them.

        Returns
        -------
        ndarray of shape (len(queries), len(gallery))
            The distances.
        """
        raise NotImplementedError

    def paired(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        """Measure the distance from each query to the gallery item in the same place.

        Parameters
        ----------
        queries, gallery : ndarray
            Equally many embeddings, as `encode` gives them.

        Returns
        -------
        ndarray of shape (len(queries),)
            The distances.
        """
        raise NotImplementedError

    def lengths(self, distances: np.ndarray) -> np.ndarray:
        """Distances on a scale that grows like a length, for drawing a map."""
        return distances

    def nearest(
        self, queries: np.ndarray, gallery: np.ndarray, k: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Find each query's k nearest gallery items.

        Parameters
        ----------
        queries, gallery : ndarray
            Embeddings, as `encode` gives them.
        k : int
            How many neighbours to find.

        Returns
        -------
        distances, positions : ndarray of shape (len(queries), k)
            The neighbours' distances and their places in the gallery, the nearest first.
        """
        parts = blocks(len(queries), 2**23 // len(gallery))
        found = [smallest(self.between(queries[rows], gallery), k) for rows in parts]
        distances, positions = map(np.concatenate, zip(*found, strict=True))
        return distances, positions

    def encode(self, X: np.ndarray) -> np.ndarray:
        """Embed items: apply the fixed stages, and then the learned part.

        Parameters
        ----------
        X : ndarray
            The items. They are not checked here, as they are by `Learner.encode`.

        Returns
        -------
        ndarray
            One embedding for each item.
        """
        parts = blocks(len(X), min(2**23 // X[0].size, 4096))  # keeps the stages' copies small
        first = self.embed(self.prepare(X[parts[0]]))
        embeddings = np.empty_like(first, shape=(len(X), *first.shape[1:]))
        embeddings[parts[0]] = first
        for rows in parts[1:]:
            embeddings[rows] = self.embed(self.prepare(read_rows(X, rows)))
        return embeddings

    def pairwise(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        """Embed two sets of items, and measure the distance from each query to each gallery item.

        Parameters
        ----------
        queries, gallery : ndarray
            Items, not embeddings.

        Returns
        -------
        ndarray of shape (len(queries), len(gallery))
            The distances.
        """
        embeddings = self.encode(queries)
        return self.between(embeddings, embeddings if gallery is queries else self.encode(gallery))


class VectorMetric(Metric):
    """A distance between vectors: a linear map, followed by the Euclidean distance.

        d(x, x̃) = ‖Lᵀx − Lᵀx̃‖

    This is the Mahalanobis distance with M = LLᵀ.

    Parameters
    ----------
    L : ndarray of shape (n, p), optional
        The linear map. None stands for the identity.
    cosine : bool, default=False
        Whether embeddings are scaled to length 1, so that the distance is √(2 − 2·cos).
    stages : tuple of Stage, optional
        What is done to the items before the map, such as centring or a kernel. A learner passes on
        the `stages` of its `features`.
    classifier : Classifier, optional
        The method's own rule for `predict`, in place of the nearest training item.

    Examples
    --------
    >>> import metricscope as ms
    >>> import numpy as np
    >>> metric = ms.VectorMetric(np.diag([3.0, 4.0]))
    >>> metric.pairwise(np.zeros((1, 2)), np.ones((1, 2)))
    array([[5.]])
    """

    L: np.ndarray | None = None
    cosine: bool = False

    def embed(self, prepared: np.ndarray) -> np.ndarray:
        embeddings = prepared if self.L is None else prepared @ self.L
        embeddings = embeddings.astype(np.float64, copy=False)
        if self.cosine:
            lengths = np.sqrt(squared_norms(embeddings))
            embeddings = embeddings / np.where(lengths > 0, lengths, 1)[:, None]
        return embeddings

    def between(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        squared = squared_distances(queries, gallery)
        return np.sqrt(squared, out=squared)

    def paired(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        return np.sqrt(squared_norms(queries - gallery))

    def stretches(self) -> np.ndarray | None:
        """L's singular values, largest first: the square roots of M's eigenvalues."""
        if self.L is None:
            return None
        return np.sqrt(np.linalg.eigvalsh(self.L.T @ self.L)[::-1].clip(min=0))

    def dimension(self, item_shape: tuple[int, ...]) -> int:
        """The length of the embedding of an item of this shape."""
        if self.L is not None:
            return self.L.shape[1]
        item = np.eye(*item_shape) if len(item_shape) == 2 else np.zeros(item_shape)
        return self.prepare(item[None]).shape[1]

    def affine(self, n_features: int) -> tuple[np.ndarray, np.ndarray] | None:
        """(A, offset) that embed X as X @ A + offset before any cosine; None if not linear."""
        stages = [stage for stage in self.stages if isinstance(stage, AffineStage)]
        if len(stages) < len(self.stages):
            return None
        L = np.eye(self.dimension((n_features,))) if self.L is None else self.L
        result = L.astype(np.float64), np.zeros(L.shape[1])
        for stage in reversed(stages):
            result = stage.pull_back(*result)
        return result


@dataclass(frozen=True, eq=False)
class ItemDistances:
    """A metric over a fixed list of items, asked by position: the form that evaluation takes."""

    metric: Metric
    embeddings: np.ndarray
    #: The items' embeddings under `metric.scorer`, where that is another Metric.
    scored: np.ndarray | None = None

    def predict(self, items: np.ndarray) -> np.ndarray | None:
        """The label codes that the metric's classifier gives these items, if it has one."""
        classifier = self.metric.classifier
        read = self.embeddings if self.scored is None else self.scored
        return None if classifier is None else classifier.predict(read[items])

    def matrix(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        """Distances of shape (len(queries), len(gallery))."""
        return self.metric.between(self.embeddings[queries], self.embeddings[gallery])

    def paired(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        """One distance for each (query, gallery item) in the same place."""
        parts = blocks(len(queries), 2**20 // self.embeddings[0].size)
        return np.concatenate(
            [
                self.metric.paired(self.embeddings[queries[b]], self.embeddings[gallery[b]])
                for b in parts
            ]
        )


class Measurer:
    """Gives the distances among fixed items under one step's metric after another."""

    def __init__(self, X: np.ndarray) -> None:
        self._prepare = lru_cache(maxsize=4)(lambda stages: Metric(stages=stages).prepare(X))

    def __call__(self, metric: Metric) -> ItemDistances:
        scored = None if metric.scorer is metric else self._embed(metric.scorer)
        return ItemDistances(metric, self._embed(metric), scored)

    def _embed(self, metric: Metric) -> np.ndarray:
        return metric.embed(self._prepare(metric.stages))  # Records compare by identity
