"""Encoded items with their names, and top-k search among them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.readers.options import listed
from metricscope.errors import InputError
from metricscope.evaluation.ranking import smallest
from metricscope.evaluation.regression import NEIGHBOURS
from metricscope.experiment.csv_text import csv_bytes
from metricscope.geometry.flat_index import FlatIndex
from metricscope.learners.metric import Metric, VectorMetric
from metricscope.records import Record
from metricscope.support.blocks import blocks
from metricscope.support.lazy import lazy

_GALLERY_BLOCK = 8192
#: So many characters of each text are kept, to show in results.
_TEXT_LENGTH = 300


class Gallery(Record):
    """Items under one metric: an embedding, an id, and perhaps a label and a text for each."""

    stored_as: ClassVar = {"embeddings": "codes"}

    embeddings: np.ndarray
    ids: np.ndarray
    labels: np.ndarray | None = None
    texts: np.ndarray | None = None

    def __post_init__(self) -> None:
        for name, values in (("ids", self.ids), ("labels", self.labels), ("texts", self.texts)):
            if values is not None and values.shape != (len(self.embeddings),):
                raise InputError(
                    f"There are {len(self.embeddings):,} items, but the {name} have shape "
                    f"{values.shape}. Give one for each item."
                )

    def __len__(self) -> int:
        return len(self.embeddings)

    @lazy
    def index(self) -> FlatIndex:
        """The embeddings, made ready for Euclidean search when that is first asked for."""
        return FlatIndex(self.embeddings)

    def take(self, positions: np.ndarray) -> "Gallery":
        """Some of the items."""
        labels, texts = (None if a is None else a[positions] for a in (self.labels, self.texts))
        return Gallery(self.embeddings[positions], self.ids[positions], labels, texts)

    def repeats(self, other: "Gallery") -> bool:
        """Whether these are the other gallery's items, in the same order."""
        ours, theirs = self.embeddings, other.embeddings
        tolerance = 1e-4 * float(np.abs(theirs).max())
        return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=0, atol=tolerance)

    def find(self, ids: Sequence[Any]) -> np.ndarray:
        """The positions of the items with these ids, which are compared as text."""
        names, found = self.ids.astype(str), []
        for wanted in map(str, ids):
            found.append(np.flatnonzero(names == wanted))
            if not len(found[-1]):
                close = get_close_matches(wanted, names[:10_000].tolist()) or names[:3].tolist()
                raise InputError(
                    f"The gallery has no item {wanted!r}. Use an id such as {listed(close, 'or')}."
                )
        return np.concatenate(found)


def shown_texts(data: Dataset) -> np.ndarray | None:
    """The start of each item's text, if the items are texts or come with some."""
    texts = data.items if data.kind == "texts" else data.texts
    return None if texts is None else np.array([text[:_TEXT_LENGTH] for text in texts], object)


@dataclass(frozen=True, eq=False)
class Matches:
    """Each query's nearest gallery items, nearest first. The arrays are (queries, k)."""

    queries: Gallery
    gallery: Gallery
    positions: np.ndarray
    distances: np.ndarray
    #: For a model of a numeric target, each query's predicted value.
    estimates: np.ndarray | None = None

    @property
    def ids(self) -> np.ndarray:
        """The neighbours' ids."""
        return self.gallery.ids[self.positions]

    @property
    def labels(self) -> np.ndarray | None:
        """The neighbours' labels, if the gallery has any."""
        return None if self.gallery.labels is None else self.gallery.labels[self.positions]

    @property
    def texts(self) -> np.ndarray | None:
        """The start of the neighbours' texts, if the gallery has any."""
        return None if self.gallery.texts is None else self.gallery.texts[self.positions]

    def table(self) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
        """(column names, a row for each query and rank). Empty places have no row."""
        query, rank = np.nonzero(np.isfinite(self.distances))
        asked, labels, texts = self.queries, self.labels, self.texts
        columns = {
            "query": asked.ids[query],
            "query label": None if asked.labels is None else asked.labels[query],
            "predicted": None if self.estimates is None else self.estimates[query],
            "rank": rank + 1,
            "neighbour": self.ids[query, rank],
            "neighbour label": None if labels is None else labels[query, rank],
            "distance": self.distances[query, rank],
            "query text": None if asked.texts is None else asked.texts[query],
            "neighbour text": None if texts is None else texts[query, rank],
        }
        present = {name: cells.tolist() for name, cells in columns.items() if cells is not None}
        return list(present), zip(*present.values(), strict=True)

    def to_csv(self) -> bytes:
        """`table` as a CSV file."""
        return csv_bytes(*self.table())

    def __repr__(self) -> str:
        texts = "" if self.texts is None else f"\ntexts={self.texts!r},"
        return f"Matches(ids={self.ids!r},{texts}\ndistances={self.distances!r})"


def search(metric: Metric, queries: Gallery, gallery: Gallery, k: int) -> Matches:
    """The exact k nearest. The gallery is gone through a block at a time."""
    _check_count(k)
    if type(metric).between is VectorMetric.between and len(gallery) > _GALLERY_BLOCK:
        distances, positions = gallery.index.search(queries.embeddings, k)
        return Matches(queries, gallery, positions, distances)
    distances = np.empty((len(queries), 0))
    positions = np.empty((len(queries), 0), np.intp)
    for block in blocks(len(gallery), _GALLERY_BLOCK):
        near, places = metric.nearest(queries.embeddings, gallery.embeddings[block], k)
        distances, best = smallest(np.hstack([distances, near]), k)
        positions = np.take_along_axis(np.hstack([positions, places + block.start]), best, axis=1)
    return Matches(queries, gallery, positions, distances)


def search_within(metric: Metric, gallery: Gallery, chosen: np.ndarray, k: int) -> Matches:
    """The k nearest other items of the gallery's items at the positions `chosen`."""
    _check_count(k)
    found = search(metric, gallery.take(chosen), gallery, k + 1)
    # An item need not come first among its own neighbours: it may have twins.
    others = np.argsort(found.positions == chosen[:, None], axis=1, kind="stable")[:, :-1]
    kept = (np.take_along_axis(a, others, axis=1) for a in (found.positions, found.distances))
    return Matches(found.queries, gallery, *kept)


def with_estimates(find: Callable[[int], Matches], k: int) -> Matches:
    """The k matches from `find`, with the mean label of the nearest five if labels are numbers."""
    _check_count(k)
    found = find(max(k, NEIGHBOURS))
    labels, estimates = found.labels, None
    if labels is not None and labels.size and labels.dtype.kind in "iuf":
        estimates = labels[:, :NEIGHBOURS].mean(axis=1)
    nearest = found.positions[:, :k], found.distances[:, :k]
    return Matches(found.queries, found.gallery, *nearest, estimates)


def _check_count(k: Any) -> None:
    if not isinstance(k, Integral) or int(k) < 1:
        raise InputError(f"k cannot be {k!r}. Ask for a whole number of neighbours, 1 or more.")
