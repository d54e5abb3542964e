"""A distance from a few marks, in closed form. docs/methods/marks.md has the formulas."""

from dataclasses import dataclass, replace

import numpy as np

from metricscope.geometry.euclidean import squared_norms
from metricscope.learners.teaching.clusters import Clusters
from metricscope.learners.teaching.discriminant import FEW, discriminant, unit_trace
from metricscope.learners.teaching.space import Map, Space

#: The weights in the scatter within classes of alike items' differences, and of their centres'.
#: The first grows with the marks for each axis, up to the second, as it becomes a sound estimate.
_ALIKE, _ALIKE_CENTRES = 0.3, 3.0
#: The second is scaled by the share of alike marks, down to this.
_LEAST_JOIN = 0.6
#: The weight in the scatter between classes of the differences of different items' centres.
_DIFFERENT_CENTRES = 1.0
#: Among tight clusters, alike marks count fully once this share of the marks is different.
_SURPRISING = 1 / 3
#: A neighbour that is marked as different must move away, so it keeps this much of its strength.
_LEAST_PUSH = 0.4
#: A lone mark about halves or doubles its squared distance. With so many of a kind, each has half
#: that strength, so that their accidents do not bend the whole space.
_SHARED_BY = 8


@dataclass(frozen=True, eq=False)
class Pupil:
    """Items that are ready to learn from marks. All that does not depend on marks is done once.

    Items are numbered as the rows of the space, and any queries from outside it follow them.
    """

    clusters: Clusters
    centres: np.ndarray
    #: The rows and centres of those queries. They are kept apart, as many pupils share the rest.
    queries: np.ndarray
    query_centres: np.ndarray

    @classmethod
    def of(cls, space: Space) -> "Pupil":
        """The pupil of a space's items."""
        clusters = Clusters.of(space)
        centres = clusters.all_centres()
        return cls(clusters, centres, space.X[:0], centres[:0])

    @property
    def space(self) -> Space:
        """The space of the items."""
        return self.clusters.space

    def with_queries(self, embeddings: np.ndarray) -> "Pupil":
        """This pupil with further queries, which the starting distance has embedded."""
        X = self.space.place(embeddings)
        centres = np.vstack([self.query_centres, self.clusters.centres_of(X)])
        return replace(self, queries=np.vstack([self.queries, X]), query_centres=centres)

    def rows(self, items: np.ndarray) -> np.ndarray:
        """The rows of some items or queries."""
        return rows_of(self.space.X, self.queries, items)

    def mapped(self, learned: Map | None, items: np.ndarray | None = None) -> np.ndarray:
        """Vectors with the learned or else the starting distances; by default, of the space."""
        X = self.space.X if items is None else self.rows(items)
        return self.space.scaled(learned(X) if learned else X)

    def gaps(self, pairs: np.ndarray) -> np.ndarray:
        """The difference between the local centres of each pair's two items."""
        first, second = (rows_of(self.centres, self.query_centres, end) for end in pairs.T)
        return first - second

    def trust(self, pairs: np.ndarray, alike: np.ndarray) -> float:
        """How far the marks agree that the items of one cluster are alike, from 0.05 to 1."""
        return float(np.clip((self._purity(pairs, alike, 2, 1.0) - 0.5) / 0.3, 0.05, 1))

    def breadth(self, pairs: np.ndarray, alike: np.ndarray) -> float:
        """The weight of the broad clusters against the fine ones. Only pure ones get it all."""
        return float(np.clip((self._purity(pairs, alike, 8, 0.88) - 0.84) / 0.12, 0, 1))

    def _purity(self, pairs: np.ndarray, alike: np.ndarray, count: float, presumed: float) -> float:
        """The share of alike marks within clusters, with `count` more of a presumed share."""
        closeness = np.exp(-squared_norms(self.gaps(pairs)) / self.clusters.spread)
        return float((closeness @ alike + count * presumed) / (closeness.sum() + count))

    def learn(self, pairs: np.ndarray, alike: np.ndarray) -> Map:
        """The map that one or more marks teach. `pairs` is (m, 2), and `alike` has m flags."""
        r, looseness = self.space.n_learned, self.clusters.looseness
        trust = looseness * self.trust(pairs, alike)
        # Marks that are all alike only repeat the clusters, and then count no more than those do.
        news = min(((~alike).sum() + 1) / (len(alike) + 2) / _SURPRISING, 1) ** 2
        credit = max(looseness, news)
        deltas, gaps = (self.rows(pairs[:, 0]) - self.rows(pairs[:, 1]))[:, :r], self.gaps(pairs)
        scales = trust * np.array([1 - (breadth := self.breadth(pairs, alike)), breadth])
        doubt = (1 - trust) * np.eye(r) / r
        own = min(_ALIKE * (1 + alike.sum() / (3 * r)), _ALIKE_CENTRES)
        near = _scatter(deltas[alike])
        # The fewer marks are alike, the likelier it is that one joins two clusters by chance.
        joins = _ALIKE_CENTRES * max(alike.mean(), _LEAST_JOIN) * _scatter(gaps[alike])
        near = credit * (own * near + joins) / (np.trace(near) + 1e-20)
        # Wide gaps are levelled, for clusters that are far apart need no more parting.
        levelled = gaps / np.sqrt(squared_norms(gaps) + 2 * self.clusters.spread)[:, None]
        far = _DIFFERENT_CENTRES * unit_trace(_scatter(levelled[~alike]))
        learned = discriminant(
            np.tensordot(scales, self.clusters.within, 1) + doubt + _weight(alike.sum()) * near,
            np.tensordot(scales, self.clusters.between, 1) + doubt + _weight((~alike).sum()) * far,
            self.space.variances,
            len(alike),
        )
        L = learned.head
        L = L @ np.linalg.inv(_stretch(deltas[alike] @ L, credit)).T
        return replace(learned, head=L @ _stretch(deltas[~alike] @ L, max(credit, _LEAST_PUSH)))


def rows_of(first: np.ndarray, rest: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """Rows of two arrays that are numbered as one, without joining them."""
    rows, later = first[numbers.clip(max=len(first) - 1)], numbers >= len(first)
    rows[later] = rest[numbers[later] - len(first)]
    return rows


def _scatter(rows: np.ndarray) -> np.ndarray:
    return (rows.T @ rows).astype(float)


def _weight(count: float) -> float:
    return count / (count + FEW)


def _stretch(deltas: np.ndarray, strength: float = 1.0) -> np.ndarray:
    """A factor of I + c·Σuuᵀ over the deltas' directions u, where c falls as they grow many."""
    directions = deltas / np.sqrt(squared_norms(deltas)).clip(min=1e-20)[:, None]
    r = deltas.shape[1]
    each = strength / (1 + len(deltas) / min(_SHARED_BY, r / 2))
    return np.linalg.cholesky(np.eye(r) + each * _scatter(directions))
