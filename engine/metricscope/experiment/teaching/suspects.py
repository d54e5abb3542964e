"""Items whose labels are probably wrong, and items that repeat one another."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from metricscope.data.targets import target_of, unlabelled_mark
from metricscope.errors import InputError
from metricscope.evaluation.copies import find_copies
from metricscope.evaluation.ranking import smallest
from metricscope.experiment.csv_text import csv_bytes
from metricscope.experiment.teaching.collection import Collection
from metricscope.geometry.euclidean import class_means, squared_distances
from metricscope.learners.teaching.space import Space
from metricscope.support.blocks import blocks

_FOLDS, _VOTERS = 5, 10
#: Voters are sought among about this many items, so that time grows with N and not with N².
#: A class is not thinned below the second number.
_MOST_CANDIDATES, _FEWEST_OF_A_CLASS = 12_000, 30
#: An item is listed if its own label has no vote, and one other label has this share of them.
_LEAST_FOR_OTHER = 0.4
#: The covariance within classes is shrunk this far towards the identity.
_SHRINKAGE = 0.5


@dataclass(frozen=True, eq=False)
class Findings:
    """A table of items that deserve a second look, the clearest case first.

    `positions` is (m, 2): each item's number, and that of the item to show beside it.
    """

    positions: np.ndarray
    columns: dict[str, np.ndarray]
    #: What was found, in a sentence or two.
    summary: str

    def table(self) -> tuple[list[str], Iterator[tuple[Any, ...]]]:
        """(column names, a row for each finding)."""
        return list(self.columns), zip(*(c.tolist() for c in self.columns.values()), strict=True)

    def to_csv(self) -> bytes:
        """`table` as a CSV file."""
        return csv_bytes(*self.table())

    def __len__(self) -> int:
        return len(self.positions)

    def __repr__(self) -> str:
        return f"Findings({self.summary!r})"


def mislabelled(items: Any, y: Any = None) -> Findings:
    """List the items whose labels are probably wrong.

    The items are cut into five folds. For each fold, a distance is learned from the other four, and
    an item's nearest ten among those vote on its label. It is listed if none has its label, and
    many agree on another. So no item is judged by a distance that has learned its label. Copies
    stay in one fold, and cannot vouch for each other. Of more than 15,000 items, only a random part
    of each large class votes, but every item is judged.

    Parameters
    ----------
    items : Dataset, array-like or path
        The items, of any kind.
    y : array-like of shape (N,), optional
        Their classes, with −1 for an unlabelled item. By default, those that the items come with.

    Returns
    -------
    Findings
        The `columns` are "item", "label", "suggested label", "agreement" (the suggested label's
        share of the votes) and "nearest" (the nearest item of that label).

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("digits")
    >>> y = data.y.copy()
    >>> y[3] = y[4]
    >>> 3 in ms.mislabelled(data, y).positions[:, 0]
    True
    """
    collection = Collection.of(items)
    space, ids = collection.space, collection.gallery.ids
    classes, codes = _classes(collection.gallery.labels if y is None else y, len(ids))
    known = np.flatnonzero(codes >= 0)
    folds = _folds(codes, find_copies(space.X, codes + 1))
    own, agreement = np.ones(len(ids)), np.zeros(len(ids))
    nearest = np.zeros(len(ids), np.intp)
    for fold in range(_FOLDS):
        held, rest = known[folds[known] == fold], known[folds[known] != fold]
        if not len(held) or not len(rest):
            continue
        rest = _thinned(rest, codes[rest])
        Z = _whitened(space, rest, codes[rest])
        sizes, voters = np.bincount(codes[rest], minlength=len(classes)), Z[rest]
        for rows in blocks(len(held), 2**22 // len(rest)):
            asked = held[rows]
            near = rest[smallest(squared_distances(Z[asked], voters), _VOTERS)[1]]
            own[asked], agreement[asked], place = _votes(codes[asked], codes[near], sizes)
            nearest[asked] = near[np.arange(len(near)), place]
    found = np.flatnonzero((own == 0) & (agreement >= _LEAST_FOR_OTHER))
    found = found[np.argsort(-agreement[found], kind="stable")]
    columns = {
        "item": ids[found],
        "label": classes[codes[found]],
        "suggested label": classes[codes[nearest[found]]],
        "agreement": agreement[found].round(2),
        "nearest": ids[nearest[found]],
    }
    summary = f"Probably mislabelled: {len(found):,} of {len(known):,} labelled items."
    return Findings(np.column_stack([found, nearest[found]]), columns, summary)


def _classes(y: Any, n_items: int) -> tuple[np.ndarray, np.ndarray]:
    """(the distinct labels, each item's code among them or −1)."""
    if y is None or target_of(y) == "numbers":
        raise InputError("These items have no classes to check. Give each a class label.")
    if np.shape(y) != (n_items,):
        raise InputError(
            f"There are {n_items:,} items, but y has shape {np.shape(y)}. Give one label for each."
        )
    classes, codes = np.unique(y, return_inverse=True)
    return classes, np.where(unlabelled_mark(classes)[codes], -1, codes)


def _folds(codes: np.ndarray, copies: np.ndarray | None) -> np.ndarray:
    """Each item's fold. Every class is dealt out evenly, and copies follow their first."""
    folds = np.empty(len(codes), np.intp)
    order = np.lexsort((np.random.default_rng(0).permutation(len(codes)), codes))
    folds[order] = np.arange(len(codes)) % _FOLDS
    return folds if copies is None else folds[np.unique(copies, return_index=True)[1][copies]]


def _thinned(rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """A random part of very many rows, in which small classes stay whole."""
    chances = np.maximum(
        _MOST_CANDIDATES / len(rows), _FEWEST_OF_A_CLASS / np.bincount(codes)[codes]
    )
    return rows[np.random.default_rng(0).random(len(rows)) < chances]


def _whitened(space: Space, rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """All the items, whitened by the covariance within the classes of some."""
    X = space.X[rows]
    X -= class_means(X, codes)[codes]
    values, vectors = np.linalg.eigh(X.T @ X)
    values = (1 - _SHRINKAGE) * values.clip(min=0) / max(values.mean(), 1e-20) + _SHRINKAGE
    return space.scaled(space.X @ (vectors / np.sqrt(values)))


def _votes(own: np.ndarray, near: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, ...]:
    """The shares of the own label and of the leading other one, and that one's first voter.

    Nearer voters count for more. Only as many vote as the item's class has other members, for a
    small class would always be outvoted, and a class with no other member cannot be judged.
    """
    ranks = np.arange(near.shape[1])
    weights = (ranks < np.maximum(sizes[own], 3)[:, None]) / (ranks + 3)
    weights /= weights.sum(axis=1, keepdims=True)
    is_own = near == own[:, None]
    shares = ((near[:, :, None] == near[:, None]) * weights[:, None]).sum(axis=2) * ~is_own
    own_share = np.where(sizes[own] > 0, (weights * is_own).sum(axis=1), 1)
    return own_share, shares.max(axis=1), shares.argmax(axis=1)


def near_duplicates(items: Any) -> Findings:
    """List the items that repeat an earlier one, exactly or nearly.

    Near duplicates lie far closer to each other than to any other item, and closer than chance
    explains. The distance is the plain one, which has learned from no label.

    Parameters
    ----------
    items : Dataset, array-like or path
        The items, of any kind. They need no labels.

    Returns
    -------
    Findings
        The `columns` are "item", "duplicate of" (the first item of its set) and "distance"; and
        for labelled items, "label" and "label of the other". Leaving out every listed item keeps
        one of each set.

    Examples
    --------
    >>> import numpy as np
    >>> import metricscope as ms
    >>> X = np.random.default_rng(0).normal(size=(100, 20))
    >>> X[70] = X[4] + 0.01
    >>> ms.near_duplicates(X).positions.tolist()
    [[70, 4]]
    """
    collection = Collection.of(items)
    E, ids, labels = collection.embeddings, collection.gallery.ids, collection.gallery.labels
    sets = find_copies(collection.space.X)
    sets = np.arange(len(ids)) if sets is None else sets
    firsts = np.unique(sets, return_index=True)[1][sets]
    found = np.flatnonzero(firsts != np.arange(len(ids)))
    distances = collection.start.paired(E[found], E[firsts[found]])
    order = np.argsort(distances, kind="stable")
    found, others = found[order], firsts[found[order]]
    columns = {"item": ids[found], "duplicate of": ids[others], "distance": distances[order]}
    if labels is not None:
        columns |= {"label": labels[found], "label of the other": labels[others]}
    summary = f"Exact or near duplicates of an earlier item: {len(found):,} of {len(ids):,} items."
    return Findings(np.column_stack([found, others]), columns, summary)
