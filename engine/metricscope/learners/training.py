"""Checked training data, as every learner receives them."""

from dataclasses import dataclass, field

import numpy as np

from metricscope.data.derived_pairs import value_pairs, weighted_pairs
from metricscope.data.pairs import Pairs, sample_pairs, thin_pairs, usual_pair_count
from metricscope.data.table_features import Imputer, TableFeatures
from metricscope.errors import InputError
from metricscope.evaluation.supervision import Supervision
from metricscope.support.lazy import lazy
from metricscope.support.memo import Memo

#: A sample takes so many items of each class before it takes more of any.
_OF_ONE_CLASS = 10
#: Weighted pairs are drawn from this many times as many unweighted ones.
_POOL = 8


@dataclass(frozen=True, eq=False)
class Training:
    """Finite features and their supervision. X may be the user's own array: never write to it.

    `kind` is "vectors" (N, n), "spd" (N, n, n) or "subspaces" (N, n, k).
    Vectors keep the user's numeric type; the other kinds are float64.
    """

    X: np.ndarray
    kind: str
    supervision: Supervision
    protocol: str
    seed: int
    #: For a part of the data, its items' numbers in the whole: a kernel matrix's columns.
    positions: np.ndarray | None = None
    #: `cached(key, compute)` remembers preparation, and `cached.trim(max_bytes)` forgets some.
    cached: Memo = field(default_factory=Memo, init=False, repr=False)
    #: X as it was given: for a table, with the blanks that have been imputed in X.
    given: np.ndarray = field(init=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "given", self.X)
        object.__setattr__(self, "X", self.imputed(self.X))

    @lazy
    def imputer(self) -> Imputer | None:
        """For vectors, the values that these items give to blanks."""
        return Imputer.fit(self.given) if self.kind == "vectors" else None

    def imputed(self, features: np.ndarray) -> np.ndarray:
        """Any items' features, with a table's blanks and categories settled by these items."""
        return (
            self.imputer(features)
            if isinstance(features, TableFeatures) and self.imputer
            else features
        )

    @property
    def labels(self) -> np.ndarray:
        """Label codes, one an item. Some codes may not occur."""
        if self.supervision.labels is None:
            raise InputError(
                "This method needs a label for each item. Pass y, or choose a method that "
                "learns from pairs, such as DRML."
            )
        return self.supervision.labels

    def rng(self) -> np.random.Generator:
        """A new generator at this run's seed."""
        return np.random.default_rng(self.seed)

    def pairs(self, n_pairs: int | None = None) -> Pairs:
        """At most `n_pairs` of the given pairs, or else pairs drawn from the labels or values.

        Where items have weights, a pair comes as often as the product of its two weights asks.
        """
        weights = self.supervision.item_weights
        if weights is None:
            return self._unweighted_pairs(n_pairs)
        count = n_pairs or usual_pair_count(len(weights))
        pool = self._unweighted_pairs(_POOL * count)
        count = n_pairs or min(count, _POOL * len(pool.same))
        return weighted_pairs(pool, weights[pool.items].prod(axis=1), count, self.rng())

    def _unweighted_pairs(self, n_pairs: int | None) -> Pairs:
        supervision = self.supervision
        if supervision.pairs is not None and supervision.same is not None:
            return thin_pairs(Pairs(supervision.pairs, supervision.same), n_pairs, self.rng())
        if supervision.values is not None:
            return value_pairs(supervision.values, n_pairs, self.rng())
        return sample_pairs(self.labels, n_pairs, self.rng(), cameras=supervision.cameras)

    def part(self, items: np.ndarray, pair_rows: np.ndarray | None, protocol: str) -> "Training":
        """Some of the items, with the pairs among them that are in `pair_rows`."""
        supervision = self.supervision.take(items, pair_rows)
        positions = items if self.positions is None else self.positions[items]
        return Training(self.given[items], self.kind, supervision, protocol, self.seed, positions)

    def sample(self, count: int) -> "Training":
        """About `count` of the items, with similar pairs among them, or all if there are fewer."""
        if self.supervision.n_items <= count:
            return self
        return self.cached(("sample", count), lambda: self.part(*self._some(count), self.protocol))

    def _some(self, count: int) -> tuple[np.ndarray, np.ndarray | None]:
        pairs, rng = self.supervision.pairs, self.rng()
        if pairs is not None:
            # Each pair brings two items, unless pairs are so many that they share them.
            order = rng.permutation(len(pairs))
            firsts = np.sort(np.unique(pairs[order].ravel(), return_index=True)[1])
            rows = np.sort(order[: firsts[:count][-1] // 2 + 1])
            return np.unique(pairs[rows]), rows
        turns = rng.permutation(self.labels.max() + 1)[self.labels]
        order = np.lexsort((rng.permutation(len(turns)), turns))
        places = np.arange(len(order)) - np.searchsorted(turns[order], turns[order])
        return np.sort(order[np.argsort(places // _OF_ONE_CLASS, kind="stable")[:count]]), None
