"""Judgements that two items are alike or different, in the order in which they were made."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.readers.files import File, existing
from metricscope.data.readers.options import ReadOptions
from metricscope.data.readers.reading import Reading
from metricscope.errors import InputError
from metricscope.experiment.csv_text import csv_bytes
from metricscope.support.atomic import PathLike

Mark = tuple[int, int, bool]


@dataclass(frozen=True, eq=False)
class Marks:
    """Judgements that two items are alike or different. Each method gives a changed copy.

    A pair may be judged more than once, in either order. Its last judgement counts, and `undo`
    brings back the one before.

    Parameters
    ----------
    pairs : array-like of shape (m, 2), optional
        The item numbers of each query and of the item that was judged against it, oldest first.
    alike : array-like of shape (m,), optional
        Whether the two are alike.

    Examples
    --------
    >>> import metricscope as ms
    >>> marks = ms.Marks().add(0, 5, True).add(0, 7, False).add(5, 0, False)
    >>> list(marks.standing)
    [(0, 7, False), (5, 0, False)]
    >>> marks.undo().of(0)
    {5: True, 7: False}
    """

    pairs: np.ndarray = field(default_factory=lambda: np.empty((0, 2), np.int64))
    alike: np.ndarray = field(default_factory=lambda: np.empty(0, bool))

    def __post_init__(self) -> None:
        pairs, alike = np.asarray(self.pairs), np.asarray(self.alike)
        pairs = pairs if pairs.size else np.empty((0, 2), np.int64)
        if pairs.shape[1:] != (2,) or pairs.dtype.kind not in "iu" or (pairs < 0).any():
            raise InputError("A mark names two items by their numbers, which count from 0.")
        if alike.shape != (len(pairs),) or not np.isin(alike, (0, 1)).all():
            raise InputError(f"Give True (alike) or False for each of the {len(pairs):,} pairs.")
        if len(own := pairs[pairs[:, 0] == pairs[:, 1], 0]):
            raise InputError(f"Item {own[0]} is marked against itself. Mark two different items.")
        object.__setattr__(self, "pairs", pairs.astype(np.int64))
        object.__setattr__(self, "alike", alike.astype(bool))

    @classmethod
    def from_rows(cls, rows: Iterable[Sequence[Any]]) -> "Marks":
        """Marks from (query, item, alike) rows, as `list(marks)` gives them."""
        rows = list(rows)
        return cls(np.array([row[:2] for row in rows]), np.array([row[2] for row in rows]))

    @classmethod
    def merge(cls, people: Iterable["Marks"]) -> "Marks":
        """Pool several people's marks. Each pair goes by the majority, and a tie is left out."""
        votes = _votes(people).items()
        return cls.from_rows((*pair, yes > no) for pair, (yes, no) in votes if yes != no)

    @staticmethod
    def disagreements(people: Iterable["Marks"]) -> list[tuple[int, int, int, int]]:
        """(query, item, votes for alike, votes for different) where both have some, most first."""
        split = [(*pair, *votes) for pair, votes in _votes(people).items() if all(votes)]
        return sorted(split, key=lambda row: -min(row[2:]))

    def add(self, query: int, item: int, alike: bool) -> "Marks":
        """These marks and one more."""
        return self + Marks(np.array([[query, item]]), np.array([alike]))

    def undo(self) -> "Marks":
        """These marks without the newest, if there is one."""
        return self.take(slice(-1))

    def remove(self, query: int, item: int) -> "Marks":
        """These marks without any judgement of one pair."""
        return self.take((np.sort(self.pairs) != sorted((query, item))).any(axis=1))

    def take(self, rows: Any) -> "Marks":
        """Some of the marks, by a slice, flags or row numbers."""
        return Marks(self.pairs[rows], self.alike[rows])

    @property
    def standing(self) -> "Marks":
        """The marks that count: the last judgement of each pair."""
        first, second = np.sort(self.pairs[::-1]).T
        newest = np.unique(first * (second.max(initial=0) + 1) + second, return_index=True)[1]
        return self.take(np.sort(len(self) - 1 - newest))

    def of(self, item: int) -> dict[int, bool]:
        """The items that were judged against this one, and whether each is alike."""
        own = self.take((self.pairs == item).any(axis=1))
        return {first + second - item: alike for first, second, alike in own}

    def among(self, n_items: int) -> "Marks":
        """The standing marks, put in terms of the items whose numbers are below `n_items`.

        The first item that is alike to a later one takes its place. Without one, its marks go.
        """
        marks, places = self.standing, np.arange(self.pairs.max(initial=0) + 1)
        for item, later in np.sort(marks.pairs[marks.alike])[::-1]:
            if item < n_items <= later:
                places[later] = item
        pairs = places[marks.pairs]
        rows = np.flatnonzero((pairs < n_items).all(axis=1) & (pairs[:, 0] != pairs[:, 1]))
        # A mark that was made outranks one that is only implied, so it comes later.
        rows = rows[np.argsort((marks.pairs[rows] < n_items).all(axis=1), kind="stable")]
        return Marks(pairs[rows], marks.alike[rows]).standing

    def to_csv(self, ids: Any = None) -> bytes:
        """A pairs file. It names the items by their `ids` if those are distinct, or by number."""
        marks, header = self.standing, ("first from 0", "second from 0", "same")
        names, texts = marks.pairs, [] if ids is None else np.asarray(ids).astype(str).tolist()
        if len(set(texts)) == len(texts) and texts != list(map(str, range(len(texts)))):
            names, header = np.asarray(ids)[marks.pairs], ("first", "second", "same")
        return csv_bytes(header, zip(*names.T.tolist(), marks.alike * 1, strict=True))

    @classmethod
    def from_csv(cls, path: PathLike, ids: Any) -> "Marks":
        """The marks in a pairs file, on the items that have these `ids`, such as a teacher's."""
        from metricscope.data.readers.companions import read_pairs, with_pairs

        reading, ids = Reading(ReadOptions()), np.asarray(ids)
        table = read_pairs(File.at(existing(path)), reading)
        data = with_pairs(Dataset("marks", ids, "vectors", ids=ids), table, reading)
        if data.pairs is None or data.same is None:
            raise InputError(f"{table.name!r} holds no marks. Add a column 'same' of 1 and 0.")
        return cls(data.pairs.astype(np.int64), data.same)

    def __add__(self, later: "Marks") -> "Marks":
        return Marks(np.vstack([self.pairs, later.pairs]), np.append(self.alike, later.alike))

    def __iter__(self) -> Iterator[Mark]:
        return zip(*self.pairs.T.tolist(), self.alike.tolist(), strict=True)

    def __len__(self) -> int:
        return len(self.alike)

    def __repr__(self) -> str:
        alike = self.standing.alike
        return f"Marks({alike.sum():,} alike, {(~alike).sum():,} different)"


def _votes(people: Iterable[Marks]) -> dict[tuple[int, int], tuple[int, int]]:
    """How many find each pair alike and different. A pair keeps the order that it first had."""
    orders: dict[frozenset[int], tuple[int, int]] = {}
    counts = Counter(
        (orders.setdefault(frozenset((query, item)), (query, item)), alike)
        for marks in people
        for query, item, alike in marks.standing
    )
    return {pair: (counts[pair, True], counts[pair, False]) for pair in orders.values()}
