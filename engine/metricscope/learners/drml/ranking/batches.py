"""Minibatches for the softmax loss, drawn from labels or from (anchor, positive) pairs."""

from typing import NamedTuple, Protocol

import numpy as np

from metricscope.data.derived_pairs import value_gaps
from metricscope.data.pair_graph import PairGraph
from metricscope.data.pairs import Pairs
from metricscope.errors import InputError
from metricscope.evaluation.relevance import Relevance, chains
from metricscope.geometry.euclidean import class_means
from metricscope.learners.training import Training
from metricscope.support.deferred import sparse

#: About how many items a batch has.
BATCH_SIZE = 256
#: With no more classes, half a batch already meets most of them, at a third of the cost.
_FEW_CLASSES = 40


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

    @classmethod
    def of_grades(cls, items: np.ndarray, grades: np.ndarray) -> "Batch":
        """The anchors and then the candidates, with the grades that a `Relevance` gives them."""
        count = len(grades)
        return cls(items, slice(count), slice(count, None), grades.clip(min=0), grades == 0)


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
        by_values = supervision.pairs is None and supervision.item_weights is None
        if supervision.values is not None and by_values and n_pairs is None:
            return ValueBatches(supervision.values, training.pairs())
        if not supervision.shapes_pairs and n_pairs is None:
            return LabelBatches(training.labels, supervision.cameras)
        items, same, n_items = supervision.pairs, supervision.same, supervision.n_items
        if items is None or same is None or n_pairs or supervision.item_weights is not None:
            (items, same), weights = training.pairs(n_pairs), None  # repeats stand for weights
        else:
            weights = supervision.pair_importance[same]
        documents, label_sets, classes = supervision.documents, supervision.label_sets, None
        if supervision.pairs is None:
            classes = training.labels
        elif documents is None and label_sets is None:
            classes = chains(items[same], n_items)
        known = {"documents": documents, "classes": classes, "label_sets": label_sets}
        return PairBatches(n_items, items[same], weights, items[~same], **known)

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
        self._size = BATCH_SIZE // 2 if len(self._sizes) <= _FEW_CLASSES else BATCH_SIZE

    def draw(self, rng: np.random.Generator) -> Batch:
        items = np.arange(len(self._labels)) if len(self._labels) <= self._size else self._some(rng)
        labels = self._labels[items]
        alike = labels[:, None] == labels
        views = np.arange(len(items)) if self._cameras is None else self._cameras[items]
        counted = views[:, None] != views
        return Batch(items, slice(None), slice(None), alike & counted, counted > alike)

    def _some(self, rng: np.random.Generator) -> np.ndarray:
        first = _sample(self._matched, self._size // 2, rng)
        classes = self._labels[first]
        starts, sizes = self._starts[classes], self._sizes[classes]
        places = rng.integers(sizes - 1)
        places += self._order[starts + places] >= first  # this skips the item itself
        others = _sample(self._single, self._size // 4, rng)
        return np.unique(np.concatenate([first, self._order[starts + places], others]))

    def scatter(self, X: np.ndarray) -> np.ndarray:
        offsets = X - class_means(X, self._labels)[self._labels]
        return (offsets.T @ offsets).astype(np.float64)


class ValueBatches:
    """Random items with a numeric target. The closer a positive's value, the more it weighs."""

    def __init__(self, values: np.ndarray, pairs: Pairs) -> None:
        self._values, self._similar = values, pairs.items[pairs.same]
        self._near, self._far = value_gaps(values)

    def draw(self, rng: np.random.Generator) -> Batch:
        items = _sample(np.arange(len(self._values)), BATCH_SIZE, rng)
        gaps = np.abs(self._values[items, None] - self._values[items])
        negatives = gaps > self._far
        positives = np.exp(-0.5 * (np.minimum(gaps, self._far) / self._near) ** 2) * ~negatives
        np.fill_diagonal(positives, 0)
        return Batch(items, slice(None), slice(None), positives.astype(np.float32), negatives)

    def scatter(self, X: np.ndarray) -> np.ndarray:
        return PairGraph(self._similar, len(X)).scatter(np.ones(len(self._similar)), X)


class PairBatches:
    """Random (anchor, positive) pairs. A batch's other items are the anchors' negatives.

    `positives` and `negatives` are (m, 2) item numbers, with the anchor first. An anchor brings one
    of its given negatives into each batch. `weights` has an entry for each positive pair.

    Without `documents`, every pair also counts the other way round. With them, the anchors are
    queries, and are compared only with those items. Items that share a code in `classes` are not
    taken for negatives, unless they are given as such. With `label_sets`, any two items that share
    a label are a positive pair.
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
        label_sets: np.ndarray | None = None,
    ) -> None:
        weights = np.ones(len(positives)) if weights is None else np.asarray(weights, dtype=float)
        counted = (weights > 0) & (positives[:, 0] != positives[:, 1])
        if not counted.any():
            raise InputError("No similar pair has two different items. Give some that do.")
        self._pairs, self._weights = positives[counted], weights[counted] / weights.max()
        negatives = np.empty((0, 2), np.intp) if negatives is None else negatives
        self._relevance = Relevance(
            n_items,
            np.concatenate([self._pairs, negatives]),
            np.pad(self._weights, (0, len(negatives))),
            documents=documents,
            classes=classes,
            label_sets=label_sets,
        )
        ends = np.concatenate([negatives, negatives[:, ::-1]]) if documents is None else negatives
        self._negatives = sparse.csr_array((np.ones(len(ends)), ends.T), shape=(n_items, n_items))

    def draw(self, rng: np.random.Generator) -> Batch:
        first, second = _sample(self._pairs, BATCH_SIZE // 2, rng).T
        symmetric = self._relevance.symmetric
        rows = np.union1d(first, second) if symmetric else np.unique(first)
        starts, stops = self._negatives.indptr[first], self._negatives.indptr[first + 1]
        given = self._negatives.indices[rng.integers(starts[stops > starts], stops[stops > starts])]
        others = _sample(self._relevance.answers, BATCH_SIZE // 4, rng)
        columns = np.unique(np.concatenate([rows if symmetric else second, given, others]))
        grades = self._relevance(rows[:, None], columns)
        return Batch.of_grades(np.concatenate([rows, columns]), grades)

    def scatter(self, X: np.ndarray) -> np.ndarray:
        return PairGraph(self._pairs, len(X)).scatter(self._weights, X)


def _sample(values: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """At most `count` of the values, with none twice."""
    return values if len(values) <= count else values[rng.choice(len(values), count, replace=False)]
