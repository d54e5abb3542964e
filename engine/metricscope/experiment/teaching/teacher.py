"""A collection of items, the marks on it, and the distance that they teach."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.experiment.model.fitted import Model
from metricscope.experiment.teaching.collection import Collection, Start
from metricscope.experiment.teaching.marks import Marks
from metricscope.experiment.teaching.verdict import Verdict
from metricscope.geometry.euclidean import squared_norms
from metricscope.learners.metric import Metric
from metricscope.learners.teaching.learning import learn_map
from metricscope.support.lazy import lazy


@dataclass(frozen=True, eq=False)
class Ranking:
    """A query's nearest items under one distance, nearest first."""

    positions: np.ndarray
    distances: np.ndarray
    #: The rank of each under the other distance, counted from 1.
    other_ranks: np.ndarray


@dataclass(frozen=True, eq=False)
class Neighbours:
    """A query's nearest items under the starting distance, and under the taught one."""

    before: Ranking
    after: Ranking


class Teacher:
    """Learn a distance from marks.

    Parameters
    ----------
    items : Dataset, array-like or Model
        The collection.
    start : Model, Learner or Metric, optional
        The distance to start from.
    marks : Marks, optional
        The marks so far.

    Examples
    --------
    >>> import metricscope as ms
    >>> ms.Teacher(ms.load("rods")).mark(0, 1, True).marks
    Marks(1 alike, 0 different)
    """

    def __init__(self, items: Any, start: Start = None, marks: Marks | None = None) -> None:
        self._collection = collection = Collection.of(items, start)
        self.start, self.ids = collection.start, collection.gallery.ids
        self.n_items, self._space = len(self.ids), collection.space
        self._embeddings, self._X = collection.embeddings, self._space.X
        self.query_names: tuple[str, ...] = ()
        self.marks = marks or Marks()

    def _with(self, **changes: Any) -> "Teacher":
        teacher = copy(self)
        for name in ("_map", "_taught"):
            vars(teacher).pop(name, None)
        vars(teacher).update(changes)
        return teacher

    def with_marks(self, marks: Marks) -> "Teacher":
        """This collection with other marks."""
        if marks.pairs.max(initial=0) >= len(self._X):
            raise InputError(f"There is no item {marks.pairs.max()}.")
        return self._with(marks=marks)

    def mark(self, query: int, item: int, alike: bool) -> "Teacher":
        """One more mark."""
        return self.with_marks(self.marks.add(query, item, alike))

    def undo(self) -> "Teacher":
        """Without the newest mark."""
        return self.with_marks(self.marks.undo())

    def with_query(self, item: Any, name: str = "") -> tuple["Teacher", int]:
        """(a teacher that also knows a new item, the item's number)."""
        new = self.start.encode(self._collection.model.features(item))
        return self._with(
            _embeddings=np.concatenate([self._embeddings, new]),
            _X=np.vstack([self._X, self._space.place(new)]),
            query_names=(*self.query_names, name),
        ), len(self._X)

    @lazy
    def _map(self) -> np.ndarray:
        marks = self.marks.standing
        return learn_map(self._space, self._X, marks.pairs, marks.alike)

    @lazy
    def _taught(self) -> np.ndarray:
        return self._space.mapped(self._X, self._map)

    @property
    def metric(self) -> Metric:
        """The taught distance."""
        return self._space.metric(self._map) if self.marks else self.start

    def neighbours(self, query: int, k: int = 8) -> Neighbours:
        """The nearest items before and after teaching."""
        n, Z = self.n_items, self._taught
        before = self.start.between(self._embeddings[[query]], self._embeddings[:n])[0]
        after = self._space.unit * np.sqrt(squared_norms(Z[:n] - Z[query]))
        both = before, after if self.marks else before
        orders = [(order := np.argsort(d, kind="stable"))[order != query] for d in both]
        ranks = np.zeros((2, n), int)
        for rank, order in zip(ranks, orders, strict=True):
            rank[order] = np.arange(len(order)) + 1
        sides = zip(orders, both, ranks[::-1], strict=True)
        return Neighbours(*(Ranking(o[:k], d[o[:k]], r[o[:k]]) for o, d, r in sides))

    def suggest_queries(self, count: int = 1) -> np.ndarray:
        """The items whose neighbours are most worth judging next."""
        free = np.setdiff1d(np.arange(self.n_items), self.marks.pairs)
        return np.random.default_rng(0).permutation(free)[:count]

    def suggest(self, count: int = 8, query: int | None = None) -> np.ndarray:
        """(count, 2): the pairs that are most worth judging next."""
        query = int(self.suggest_queries()[0]) if query is None else query
        judged = self.marks.of(query)
        near = self.neighbours(query, count + len(judged)).after.positions
        return np.array([(query, item) for item in near if item not in judged][:count])

    def verdict(self) -> Verdict:
        """Whether the marks have helped."""
        return Verdict("too few", "There are too few marks to tell.", len(self.marks))

    def marks_csv(self) -> bytes:
        """The marks as a pairs file."""
        return self.marks.take((self.marks.pairs < self.n_items).all(axis=1)).to_csv(self.ids)

    def model(self) -> Model:
        """The taught distance with the items, ready to save."""
        model = self._collection.model
        if not self.marks:
            return model
        learner = copy(model.learner)
        learner.metric_, learner.reference_, learner._threshold = self.metric, None, None
        embeddings = self._space.embeddings(self._collection.embeddings, self._map)
        return replace(
            model, learner=learner, gallery=replace(model.searched, embeddings=embeddings)
        )
