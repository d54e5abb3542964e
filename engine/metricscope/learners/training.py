"""Checked training data, as every learner receives them."""

from dataclasses import dataclass, field

import numpy as np

from metricscope.data.derived_pairs import value_pairs, weighted_pairs
from metricscope.data.pairs import Pairs, sample_pairs, thin_pairs, usual_pair_count
from metricscope.data.table_features import Imputer, TableFeatures
from metricscope.errors import InputError
from metricscope.evaluation.relevance import Relevance
from metricscope.evaluation.supervision import Supervision
from metricscope.support.lazy import lazy
from metricscope.support.memo import Memo
from metricscope.support.rows import take_rows

#: A sample takes so many items of each class before it takes more of any.
_OF_ONE_CLASS = 10
#: Weighted pairs are drawn from this many times as many unweighted ones.
_POOL = 8
#: Beside judgements, so many dissimilar pairs are drawn for each similar one, while those are few.
_DRAWN, _FEW_DRAWN = 4, 5_000
#: Pairs of unequal weight are repeated in proportion, so many times on average, while they are few.
_REPEATS, _FEW_REPEATED = 4, 200_000


@dataclass(frozen=True, eq=False)
class Training:
    """Finite features and their supervision. X may be the user's own array: never write to it.

    `kind` is "vectors" (N, n), "spd" (N, n, n) or "subspaces" (N, n, k).
    A large part of a memory-mapped file stays on disk for as long as X is only indexed by rows.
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

        Beside judgements, dissimilar pairs are drawn. A given pair comes as often as its grade and
        weight ask. Where items have weights, it counts by the product of its two weights too.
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
        if supervision.pairs is not None:
            return thin_pairs(self._given_pairs, n_pairs, self.rng())
        if supervision.values is not None:
            return value_pairs(supervision.values, n_pairs, self.rng())
        return sample_pairs(self.labels, n_pairs, self.rng(), cameras=supervision.cameras)

    @lazy
    def _given_pairs(self) -> Pairs:
        supervision, rng = self.supervision, self.rng()
        items, same, weights = supervision.pairs, supervision.same, supervision.pair_importance
        assert items is not None and same is not None
        is_uneven = any(np.ptp(weights[kind]) for kind in (same, ~same) if kind.any())
        if supervision.relevance is not None and len(anchors := items[same, 0]):
            count = max(len(anchors), min(_DRAWN * len(anchors), _FEW_DRAWN))
            drawn = Relevance.of(supervision).wrong_pairs(anchors, count, rng)
            usual = 1.0 if same.all() else weights[~same].mean()
            items, same = np.concatenate([items, drawn]), np.pad(same, (0, len(drawn)))
            weights = np.append(weights, np.full(len(drawn), usual))
        if not is_uneven:
            return Pairs(items, same)
        count = max(2 * np.bincount(same).max(), min(_REPEATS * len(same), _FEW_REPEATED))
        return weighted_pairs(Pairs(items, same), weights, int(count), rng)

    def part(self, items: np.ndarray, pair_rows: np.ndarray | None, protocol: str) -> "Training":
        """Some of the items, with the pairs among them that are in `pair_rows`."""
        supervision = self.supervision.take(items, pair_rows)
        positions = items if self.positions is None else self.positions[items]
        X = take_rows(self.given, items)
        return Training(X, self.kind, supervision, protocol, self.seed, positions)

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
            items = np.unique(pairs[rows])
            if self.supervision.relevance is None:
                return items, rows
            # A pair that was left out would count as dissimilar. Unjudged items fill any room.
            others = rng.permutation(len(self.X))[: max(count - len(items), 0)]
            return np.union1d(items, others), None
        turns = rng.permutation(self.labels.max() + 1)[self.labels]
        order = np.lexsort((rng.permutation(len(turns)), turns))
        places = np.arange(len(order)) - np.searchsorted(turns[order], turns[order])
        return np.sort(order[np.argsort(places // _OF_ONE_CLASS, kind="stable")[:count]]), None
