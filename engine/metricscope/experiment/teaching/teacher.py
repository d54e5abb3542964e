"""A collection of items, the marks on it, and the distance that they teach."""

from copy import copy
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.experiment.model.fitted import Model
from metricscope.experiment.model.teaching import Teaching
from metricscope.experiment.teaching.collection import Collection, Start
from metricscope.experiment.teaching.marks import Marks
from metricscope.experiment.teaching.verdict import Verdict, verdict
from metricscope.geometry.euclidean import squared_norms
from metricscope.learners.inputs import check_features
from metricscope.learners.metric import Metric, VectorMetric
from metricscope.learners.teaching.learning import Pupil, rows_of
from metricscope.learners.teaching.space import Map
from metricscope.learners.teaching.suggestions import suggest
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
    """Teach a distance by example: mark pairs of items as alike or different.

    It needs no labels, and learns from the first mark on. A Teacher never changes. Each method
    that would change it gives a new one, which shares the work that was done once for the items.

    Parameters
    ----------
    items : Dataset, array-like, path or Model
        The collection, of any kind of items. A Model brings its gallery, its distance as the
        start, and the marks that it was saved with.
    start : Model, Learner or Metric, optional
        The distance to start from, such as a learner that was fitted on labels. By default it is
        the centred cosine; or the plain distance for SPD matrices, subspaces and tables of up to
        40 features.
    marks : Marks, optional
        The marks so far.

    Attributes
    ----------
    marks : Marks
        The marks, which name items by their places in the collection.
    ids : ndarray of shape (n_items,)
        The items' ids.
    query_names : tuple of str
        The names of the queries from `with_query`, whose numbers begin at `n_items`.
    start, metric : Metric
        The starting distance, and the taught one.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("digits")
    >>> teacher = ms.Teacher(data)
    >>> for query, item in teacher.suggest(20):
    ...     teacher = teacher.mark(query, item, data.y[query] == data.y[item])
    >>> len(teacher.marks), teacher.neighbours(0, k=3).after.positions.shape
    (20, (3,))
    """

    def __init__(self, items: Any, start: Start = None, marks: Marks | None = None) -> None:
        self._collection = collection = Collection.of(items, start)
        self.start, self.ids = collection.start, collection.gallery.ids
        self.n_items = len(self.ids)
        self._pupil, self._queries = Pupil.of(collection.space), collection.embeddings[:0]
        self.query_names: tuple[str, ...] = ()
        if saved := collection.model.teaching:
            marks = Marks(saved.pairs, saved.alike) if marks is None else marks
            if len(saved.queries):
                vars(self).update(self._added(saved.queries, saved.query_names.tolist()))
        self.marks = self._checked(Marks() if marks is None else marks)

    def with_marks(self, marks: Marks) -> "Teacher":
        """Replace the marks.

        Parameters
        ----------
        marks : Marks
            The marks to learn from, such as `Marks.merge` of several people's.

        Returns
        -------
        Teacher
            The same items and start, with these marks.
        """
        teacher = copy(self)
        teacher.marks = self._checked(marks)
        for name in ("_map", "_taught", "_verdict"):
            vars(teacher).pop(name, None)
        return teacher

    def mark(self, query: int, item: int, alike: bool) -> "Teacher":
        """Add a mark. It overrules any earlier one on the same pair.

        Parameters
        ----------
        query, item : int
            The two items' numbers.
        alike : bool
            True if they are alike, and False if they are different.

        Returns
        -------
        Teacher
            The teacher with that mark.
        """
        return self.with_marks(self.marks.add(query, item, alike))

    def undo(self) -> "Teacher":
        """The teacher without the newest mark."""
        return self.with_marks(self.marks.undo())

    def with_query(self, item: Any, name: str = "") -> tuple["Teacher", int]:
        """Take in a query from outside the collection. It can be marked, but is never a result.

        Parameters
        ----------
        item : array-like, str or path
            One raw item, such as a photo or a sentence, or its features.
        name : str, optional
            What to call it in `query_names`.

        Returns
        -------
        teacher : Teacher
            The teacher that knows the query.
        number : int
            The query's number, for `neighbours` and `mark`.
        """
        features = self._collection.model.features(item)
        if len(features) != 1:
            raise InputError(f"These are {len(features):,} items. Give one query at a time.")
        teacher = copy(self)
        vars(teacher).update(self._added(self.start.encode(check_features(features)), [name]))
        return teacher, self.n_items + len(self.query_names)

    def neighbours(self, query: int, k: int = 8, against: "Teacher | None" = None) -> Neighbours:
        """Find a query's nearest other items, before and after teaching.

        Parameters
        ----------
        query : int
            The number of an item, or of a query from `with_query`.
        k : int, default=8
            How many neighbours to find.
        against : Teacher, optional
            A teacher of the same items and queries, whose start is then taken as "before".

        Returns
        -------
        Neighbours
            `before` and `after`. Each has the `positions` and `distances` of the nearest items, and
            their `other_ranks`: where the other distance ranks them, counted from 1.
        """
        _check_count(k, "k")
        if against is not None and against.n_items != self.n_items:
            raise InputError("against has other items. Give a teacher of the same collection.")
        both = (against or self)._from_start(query), self._from_taught(query)
        orders = [np.argsort(distances, kind="stable") for distances in both]
        orders = [order[order != query] for order in orders]
        ranks = np.zeros((2, self.n_items), int)
        for rank, order in zip(ranks, orders, strict=True):
            rank[order] = np.arange(len(order)) + 1
        sides = zip((order[:k] for order in orders), both, ranks[::-1], strict=True)
        return Neighbours(*(Ranking(near, d[near], other[near]) for near, d, other in sides))

    def suggest(self, count: int = 8, query: int | None = None) -> np.ndarray:
        """Choose the pairs that are most worth judging next.

        Parameters
        ----------
        count : int, default=8
            How many pairs to suggest. Fewer come back where few are left.
        query : int, optional
            A query that all the pairs are to have. Without one, they teach more.

        Returns
        -------
        ndarray of shape (count, 2)
            The numbers of a query and an item that have not been judged together, the best first.
        """
        _check_count(count, "count")
        asked = None if query is None else (query, self._vector(query))
        marks = self.marks.standing
        return suggest(self._pupil, self._taught, marks.pairs, marks.alike, count, asked)

    def verdict(self) -> Verdict:
        """Tell whether the marks have helped, on marks that the distance has not learned from.

        Its `outcome` is "too few", "unclear", "helped" or "hurt", and it prints as a sentence.
        """
        return self._verdict

    def marks_csv(self) -> bytes:
        """The marks as a pairs file, which `metricscope fit ITEMS --pairs FILE` reads.

        A query from outside the collection cannot be named there. The first item that was marked
        as alike to it takes its place, and if there is none, its marks are left out.
        """
        return self.marks.among(self.n_items).to_csv(self.ids)

    def model(self) -> Model:
        """The taught distance with the items and the marks, ready to search and to `save`."""
        collection = self._collection
        if self._map is None:
            return collection.untaught()
        # A query that has no mark is no part of what was taught, and is not given away.
        pairs, n = self.marks.pairs.copy(), self.n_items
        kept, places = np.unique(pairs[pairs >= n] - n, return_inverse=True)
        pairs[pairs >= n] = n + places
        queries = self._queries[kept], np.array(self.query_names, str)[kept]
        saved = Teaching(self.start, collection.embeddings, *queries, pairs, self.marks.alike)
        embeddings = collection.space.embeddings(collection.embeddings, self._map)
        return replace(collection.under(self.metric, embeddings), teaching=saved)

    @property
    def metric(self) -> Metric:
        """The taught distance, which is the start while there are no marks."""
        return self.start if self._map is None else self._pupil.space.metric(self._map)

    @lazy
    def _map(self) -> Map | None:
        marks = self.marks.standing
        return self._pupil.learn(marks.pairs, marks.alike) if marks else None

    @lazy
    def _taught(self) -> np.ndarray:
        return self._pupil.mapped(self._map)

    @lazy
    def _verdict(self) -> Verdict:
        return verdict(self._pupil, self.marks.standing)

    def _from_start(self, query: int) -> np.ndarray:
        embeddings = self._collection.embeddings
        asked = rows_of(embeddings, self._queries, self._known(query))
        if type(self.start) is VectorMetric:  # `between` would copy the items for one query
            return np.sqrt(squared_norms(embeddings - asked))
        return self.start.between(asked, embeddings)[0]

    def _from_taught(self, query: int) -> np.ndarray:
        if self._map is None:
            return self._from_start(query)
        squared = squared_norms(self._taught - self._vector(query)).astype(float)
        return np.sqrt(squared) * (1 if self._pupil.space.cosine else self._pupil.space.unit)

    def _vector(self, query: int) -> np.ndarray:
        return self._pupil.mapped(self._map, self._known(query))

    def _known(self, query: Any) -> np.ndarray:
        count = self.n_items + len(self.query_names)
        if not isinstance(query, Integral) or not 0 <= int(query) < count:
            raise InputError(
                f"There is no item {query!r}. Give a number from 0 to {count - 1:,}; a new item "
                "gets one from with_query."
            )
        return np.array([query])

    def _checked(self, marks: Marks) -> Marks:
        if not isinstance(marks, Marks):
            raise InputError("marks must be Marks. Use ms.Marks(pairs, alike).")
        self._known(int(marks.pairs.max(initial=0)))
        return marks

    def _added(self, embeddings: np.ndarray, names: list[str]) -> dict[str, Any]:
        """The attributes of a teacher with further queries."""
        return {
            "_pupil": self._pupil.with_queries(embeddings),
            "_queries": np.concatenate([self._queries, embeddings]),
            "query_names": (*self.query_names, *names),
        }

    def __repr__(self) -> str:
        return f"Teacher({self.n_items:,} items, {self.marks!r})"


def _check_count(count: Any, name: str) -> None:
    if not isinstance(count, Integral) or int(count) < 1:
        raise InputError(f"{name} cannot be {count!r}. Ask for a whole number, 1 or more.")
