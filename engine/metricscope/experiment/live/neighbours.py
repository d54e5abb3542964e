"""The searches behind rank-1, each with its nearest items."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from metricscope.evaluation.ranking import first_match_ranks, leading
from metricscope.experiment.scorer import Scored


@dataclass(frozen=True, eq=False)
class Neighbours:
    """A row for each search that rank-1 counts. Items are positions in the live task's `items`.

    A search is a query that has a match. Under single-shot scoring, it is a query in one of the
    drawn galleries. So the fraction of the counted rows that are `found` is rank-1.
    """

    queries: np.ndarray
    #: The queries' label codes.
    labels: np.ndarray
    #: The rank of each row's first match. It is 0 for a row that is shown but not counted.
    ranks: np.ndarray
    #: Each (rows, N_NEIGHBOURS) or narrower. An infinite distance marks an empty place.
    items: np.ndarray
    distances: np.ndarray
    right: np.ndarray

    @classmethod
    def of(cls, scored: Scored, focus: int | None) -> "Neighbours":
        """A report's searches. Any `focus` comes first, in the whole gallery and not counted."""
        report, task = scored.report, scored.report.task
        assert report.listing is not None
        counted = report.shot_ranks > 0
        queries, ranks = task.queries[counted.nonzero()[0]], report.shot_ranks[counted]
        distances, items = (array[counted] for array in report.listing)
        if focus is not None:
            row = scored.distances.matrix(np.array([focus]), task.gallery)
            row[0, task.barred(np.array(focus), task.gallery)] = np.inf
            match = task.matches(np.array([[focus]]), task.gallery)
            nearest, columns = leading(row, match, first_match_ranks(row, match), items.shape[1])
            queries, ranks = np.insert(queries, 0, focus), np.insert(ranks, 0, 0)
            items = np.vstack([task.gallery[columns], items])
            distances = np.vstack([nearest, distances])
        right = task.matches(queries[:, None], items)
        return cls(queries, task.labels[queries], ranks, items, distances, right)

    @property
    def found(self) -> np.ndarray:
        """Whether each row's nearest item is a right one."""
        return self.ranks == 1

    @cached_property
    def order(self) -> np.ndarray:
        """The counted rows: first the wrong ones, a class at a time, the nearest misses leading."""
        found, misses = self.found, (~self.right).sum(axis=1)
        kinds = 2 * self.labels + found
        rows = np.lexsort((misses, kinds))
        rows = rows[self.ranks[rows] > 0]
        turns = np.arange(len(rows)) - np.searchsorted(kinds[rows], kinds[rows])
        return rows[np.lexsort((misses[rows], turns, found[rows]))]
