"""Minibatches for the softmax loss, drawn from labels or from (anchor, positive) pairs."""

from typing import NamedTuple, Protocol

import numpy as np
from scipy import sparse

from metricscope.data.pair_graph import PairGraph
from metricscope.errors import InputError
from metricscope.evaluation.copies import linked
from metricscope.learners.training import Training

#: About how many items a batch has.
BATCH_SIZE = 256


class Batch(NamedTuple):
    """Some items, of which each anchor should rank its positives ahead of its negatives.

    `anchors` and `candidates` are parts of `items`, and may both be all of it. The matrices have a
    row for each anchor and a column for each candidate. A cell that is neither positive nor
    negative, such as an item against itself, is ignored.
    """

    items: np.ndarray
    anchors: slice
    candidates: slice
    #: The weight of each positive, and 0 or False elsewhere.
    positives: np.ndarray
    negatives: np.ndarray


class Batches(Protocol):
    """All that the softmax loss needs to know of the supervision."""

    def draw(self, rng: np.random.Generator) -> Batch:
        """A random batch, in a time that does not grow with the number of items."""

    def scatter(self, X: np.ndarray) -> np.ndarray:
        """Any multiple of the covariance of the differences between anchors and their positives."""


def batches_of(training: Training, n_pairs: int | None = None) -> Batches:
    """Batches from the given pairs or the labels. With `n_pairs`, only so many pairs are known."""

    def make() -> Batches:
        supervision = training.supervision
        if supervision.pairs is None and n_pairs is None:
            return LabelBatches(training.labels, supervision.cameras)
        items, same = training.pairs(n_pairs)
        chains = linked(items[same], supervision.n_items)
        classes = chains if supervision.pairs is not None else training.labels
        return PairBatches(len(chains), items[same], negatives=items[~same], classes=classes)

    return training.cached(("batches", n_pairs), make)


class LabelBatches:
    """Random items, each with another of its class. The other classes are the negatives.

    With `cameras`, an item is compared only with those from other cameras, if any class has two.
    """

    def __init__(self, labels: np.ndarray, cameras: np.ndarray | None = None) -> None:
        _, labels, self._sizes = np.unique(labels, return_inverse=True, return_counts=True)
        self._labels = labels.astype(np.int32)
        self._order = np.argsort(labels, kind="stable")
        self._starts = np.cumsum(self._sizes) - self._sizes
        has_match = self._sizes[labels] > 1
        self._matched, self._single = np.flatnonzero(has_match), np.flatnonzero(~has_match)
        if cameras is not None and (cameras == cameras[self._order[self._starts]][labels]).all():
            cameras = None
        self._cameras = cameras

    def draw(self, rng: np.random.Generator) -> Batch:
        items = np.arange(len(self._labels)) if len(self._labels) <= BATCH_SIZE else self._some(rng)
        labels = self._labels[items]
        alike = labels[:, None] == labels
        views = np.arange(len(items)) if self._cameras is None else self._cameras[items]
        counted = views[:, None] != views
        return Batch(items, slice(None), slice(None), alike & counted, counted > alike)

    def _some(self, rng: np.random.Generator) -> np.ndarray:
        first = _sample(self._matched, BATCH_SIZE // 2, rng)
        classes = self._labels[first]
        starts, sizes = self._starts[classes], self._sizes[classes]
        places = rng.integers(sizes - 1)
        places += self._order[starts + places] >= first  # this skips the item itself
        others = _sample(self._single, BATCH_SIZE // 4, rng)
        return np.unique(np.concatenate([first, self._order[starts + places], others]))

    def scatter(self, X: np.ndarray) -> np.ndarray:
        shares = (1 / self._sizes[self._labels]).astype(X.dtype)
        means = sparse.csr_array((shares, (self._labels, np.arange(len(X))))) @ X
        offsets = X - means[self._labels]
        return (offsets.T @ offsets).astype(np.float64)


class PairBatches:
    """Random (anchor, positive) pairs. A batch's other items are the anchors' negatives.

    `positives` and `negatives` are (m, 2) item numbers, with the anchor first. An anchor brings one
    of its given negatives into each batch. `weights` has an entry for each positive pair.

    Without `documents`, every pair also counts the other way round. With them, the anchors are
    queries, and are compared only with those items. Items that share a code in `classes` are not
    taken for negatives, unless they are given as such.
    """

    def __init__(
        self,
        n_items: int,
        positives: np.ndarray,
        weights: np.ndarray | None = None,
        negatives: np.ndarray | None = None,
        *,
        documents: np.ndarray | None = None,
        classes: np.ndarray | None = None,
    ) -> None:
        weights = np.ones(len(positives)) if weights is None else np.asarray(weights, dtype=float)
        counted = (weights > 0) & (positives[:, 0] != positives[:, 1])
        if not counted.any():
            raise InputError("No similar pair has two different items. Give some that do.")
        self._pairs, self._weights = positives[counted], weights[counted] / weights.max()
        self._symmetric, self._classes = documents is None, classes
        self._pool = np.arange(n_items) if documents is None else documents
        negatives = np.empty((0, 2), np.intp) if negatives is None else negatives
        self._positives = self._graph(self._pairs, self._weights, n_items)
        self._negatives = self._graph(negatives, np.ones(len(negatives)), n_items)

    def _graph(self, pairs: np.ndarray, weights: np.ndarray, n_items: int) -> sparse.csr_array:
        graph = sparse.csr_array((weights.astype(np.float32), pairs.T), shape=(n_items, n_items))
        return graph.maximum(graph.T).tocsr() if self._symmetric else graph

    def draw(self, rng: np.random.Generator) -> Batch:
        first, second = _sample(self._pairs, BATCH_SIZE // 2, rng).T
        rows = np.union1d(first, second) if self._symmetric else np.unique(first)
        starts, stops = self._negatives.indptr[first], self._negatives.indptr[first + 1]
        given = self._negatives.indices[rng.integers(starts[stops > starts], stops[stops > starts])]
        others = _sample(self._pool, BATCH_SIZE // 4, rng)
        columns = np.unique(np.concatenate([rows if self._symmetric else second, given, others]))
        positives = self._positives[rows][:, columns].toarray()
        negatives = rows[:, None] != columns
        if self._classes is not None:
            negatives &= self._classes[rows, None] != self._classes[columns]
            negatives |= self._negatives[rows][:, columns].toarray() > 0
        items, count = np.concatenate([rows, columns]), len(rows)
        return Batch(
            items, slice(count), slice(count, None), positives, negatives & (positives == 0)
        )

    def scatter(self, X: np.ndarray) -> np.ndarray:
        return PairGraph(self._pairs, len(X)).scatter(self._weights, X)


def _sample(values: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """At most `count` of the values, with none twice."""
    return values if len(values) <= count else values[rng.choice(len(values), count, replace=False)]
