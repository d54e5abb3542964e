"""What is known of a set of items, apart from their features."""

from dataclasses import dataclass

import numpy as np

_PER_ITEM = (
    *("labels", "values", "item_weights", "groups", "cameras", "is_test"),
    *("is_query", "is_junk", "is_distractor", "copies", "label_sets"),
)
_PER_PAIR = ("same", "folds", "relevance", "pair_weights")


@dataclass(frozen=True, eq=False)
class Supervision:
    """Labels or pairs, and the structure that a fair split must respect. Any may be None.

    `labels`, `groups` and `cameras` are whole-number codes from 0, one an item (a part of a data
    set need not hold every code). `is_test` is a given split. `pairs` is (m, 2) item numbers;
    `same`, `folds`, `relevance` and `pair_weights` have one entry a pair.
    """

    n_items: int
    labels: np.ndarray | None = None
    groups: np.ndarray | None = None
    cameras: np.ndarray | None = None
    is_test: np.ndarray | None = None
    pairs: np.ndarray | None = None
    same: np.ndarray | None = None
    folds: np.ndarray | None = None
    #: Given marks: these held-out items are the queries, and the other ones the gallery. With
    #: `relevance`, all the other items are the documents, and each pair has its query first.
    is_query: np.ndarray | None = None
    #: Junk, which includes unlabelled items, is ignored, and distractors only stand in the gallery.
    is_junk: np.ndarray | None = None
    is_distractor: np.ndarray | None = None
    #: A code that an item shares with its exact and near copies; see `copies.with_copies`.
    copies: np.ndarray | None = None
    #: A numeric target. `labels` then hold its bands, which are ranges of the values.
    values: np.ndarray | None = None
    #: How much each item counts in learning, where that differs among them. All are above 0.
    item_weights: np.ndarray | None = None
    #: With these grades the pairs are judgements, and pairs that are not listed count as
    #: dissimilar. Similar pairs alone, triplets and sets of labels all take this form.
    relevance: np.ndarray | None = None
    #: How much each pair counts in learning. All are above 0.
    pair_weights: np.ndarray | None = None
    #: Each item's several label codes, padded with −1. `pairs` are then a sample of the similar.
    label_sets: np.ndarray | None = None

    @property
    def documents(self) -> np.ndarray | None:
        """The numbers of the items that are searched, where judgements set them apart."""
        if self.relevance is None or self.is_query is None:
            return None
        return np.flatnonzero(~self.is_query)

    @property
    def pair_importance(self) -> np.ndarray:
        """How much each pair counts in learning: its weight, times its grade if it is similar."""
        assert self.same is not None
        grades = np.where(self.same, 1.0 if self.relevance is None else self.relevance, 1.0)
        return grades if self.pair_weights is None else grades * self.pair_weights

    @property
    def shapes_pairs(self) -> bool:
        """Whether more than the labels decides the pairs, so that `Training.pairs` must be used."""
        return any(part is not None for part in (self.pairs, self.values, self.item_weights))

    @property
    def identified(self) -> np.ndarray:
        """The numbers of the items that are neither junk nor distractors."""
        flags = [f for f in (self.is_junk, self.is_distractor) if f is not None]
        return np.flatnonzero(~np.any(flags, axis=0)) if flags else np.arange(self.n_items)

    def take(self, items: np.ndarray, pair_rows: np.ndarray | None = None) -> "Supervision":
        """What is known of `items`, renumbered from 0.

        It keeps the pairs that have both ends among them, and of those only `pair_rows`, if given.
        """
        per_item = {name: _rows(getattr(self, name), items) for name in _PER_ITEM}
        if self.pairs is None:
            return Supervision(len(items), **per_item)
        position = np.full(self.n_items, -1)
        position[items] = np.arange(len(items))
        rows = np.arange(len(self.pairs)) if pair_rows is None else pair_rows
        rows = rows[(position[self.pairs[rows]] >= 0).all(axis=1)]
        per_pair = {name: _rows(getattr(self, name), rows) for name in _PER_PAIR}
        return Supervision(len(items), pairs=position[self.pairs[rows]], **per_pair, **per_item)


def _rows(values: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if values is None else values[rows]
