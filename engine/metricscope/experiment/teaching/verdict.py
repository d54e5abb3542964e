"""Whether marks have helped, judged on marks that the distance has not learned from.

The queries are cut into folds, and each fold's marks are judged by a distance that is learned
without any mark on its queries. A marked item counts by its rank among the query's neighbours, so
that marks on different queries can be compared.

Marked items are no random sample: a distance put them forward. Among the items that one distance
finds near, any other distance that knows something looks better, even if it is worse overall. So
the winner must also keep the alike items about as near the top as the loser does.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from metricscope.experiment.teaching.marks import Marks
from metricscope.geometry.euclidean import squared_norms
from metricscope.learners.teaching.learning import Pupil
from metricscope.learners.teaching.space import Map, some_of
from metricscope.support.blocks import blocks
from metricscope.support.deferred import special

_FOLDS = 5
#: Each kind of mark must be on at least so many queries.
FEWEST_QUERIES = 5
#: The chance of a false claim in either direction. It is small, as people ask after every mark.
_LEVEL = 0.01
#: The winner's ranks of the alike items may be so many times the loser's, as a geometric mean.
_MOST_SLIP = 2.0
#: Ranks are counted among at most so many items, and for at most so many marks.
_MOST_ITEMS, _MOST_MARKS = 3_000, 1_000


@dataclass(frozen=True)
class Verdict:
    """Whether the marks have helped: an `outcome`, and a `sentence` that explains it.

    `before` and `after` are how often a held-out alike item ranks ahead of a different one, under
    the starting and the taught distance. They are None if the marks are too few.
    """

    outcome: Literal["too few", "unclear", "helped", "hurt"]
    sentence: str
    n_marks: int
    before: float | None = None
    after: float | None = None

    def __str__(self) -> str:
        return self.sentence


def verdict(pupil: Pupil, marks: Marks) -> Verdict:
    """The verdict on marks, of which no two are of one pair."""
    rows = np.union1d(
        *(np.flatnonzero(marks.alike == kind)[-_MOST_MARKS // 2 :] for kind in (0, 1))
    )
    judged = marks.take(rows)
    queries, groups = np.unique(judged.pairs[:, 0], return_inverse=True)
    counts = [len(np.unique(groups[kind])) for kind in (judged.alike, ~judged.alike)]
    if min(counts) < FEWEST_QUERIES:
        sentence = (
            f"There are too few marks to tell whether they help. That takes alike marks on "
            f"{FEWEST_QUERIES} queries and different marks on {FEWEST_QUERIES}; so far there are "
            f"{counts[0]} and {counts[1]}."
        )
        return Verdict("too few", sentence, len(marks))
    before, after = _ranks(pupil, None, judged.pairs), np.empty(len(judged))
    for fold in range(_FOLDS):
        rest = marks.take(~np.isin(marks.pairs, queries[fold::_FOLDS]).any(axis=1))
        learned = pupil.learn(rest.pairs, rest.alike) if rest else None
        held = groups % _FOLDS == fold
        after[held] = _ranks(pupil, learned, judged.pairs[held])
    (old, old_without), (new, new_without) = (
        _share_right(ranks, judged.alike, groups) for ranks in (before, after)
    )
    error = np.sqrt((len(queries) - 1) * np.var(new_without - old_without))  # by the jackknife
    # The rarer kind of mark decides how much is known.
    is_clear = abs(new - old) > special.stdtrit(min(counts) - 1, 1 - _LEVEL) * error
    slip = np.exp(np.sign(new - old) * np.log(after / before)[judged.alike].mean())
    figures = (
        f"On queries that it had not learned from, the distance ranks an alike item ahead of a "
        f"different one {new:.0%} of the time, against {old:.0%} before."
    )
    if not is_clear or slip > _MOST_SLIP or max(new, old) < 0.6:
        sentence = f"It is not yet clear whether the marks help. {figures}"
        return Verdict("unclear", sentence, len(marks), old, new)
    if new > old:
        return Verdict("helped", f"The marks have helped. {figures}", len(marks), old, new)
    return Verdict("hurt", f"The marks have done harm. {figures}", len(marks), old, new)


def _ranks(pupil: Pupil, learned: Map | None, pairs: np.ndarray) -> np.ndarray:
    """The rank of each pair's item among its query's neighbours, counted from 1."""
    n = len(pupil.space.X)
    others = some_of(n, _MOST_ITEMS)
    Z, ranks = pupil.mapped(learned, others), np.empty(len(pairs))
    for rows in blocks(len(pairs), 256):
        query, item = (pupil.mapped(learned, end) for end in pairs[rows].T)
        # ‖q − z‖² is ‖z‖² − 2q·z, and a constant for each query.
        own = squared_norms(item) - 2 * np.vecdot(query, item)
        nearer = squared_norms(Z) - 2 * query @ Z.T < own[:, None]
        nearer &= (others != pairs[rows, :1]) & (others != pairs[rows, 1:])
        ranks[rows] = 1 + nearer.sum(axis=1) * n / len(others)
    return ranks


def _share_right(
    ranks: np.ndarray, alike: np.ndarray, groups: np.ndarray
) -> tuple[float, np.ndarray]:
    """How often an alike item ranks ahead of a different one; and the same without each group."""
    right = (1 + np.sign(ranks[~alike] - ranks[alike, None])) / 2
    size, first, second = groups.max() + 1, groups[alike], groups[~alike]
    within = (right * (first[:, None] == second)).sum(axis=1)
    lost = np.bincount(first, right.sum(axis=1) - within, size)
    lost += np.bincount(second, right.sum(axis=0), size)
    left = [len(kind) - np.bincount(kind, minlength=size) for kind in (first, second)]
    return float(right.mean()), (right.sum() - lost) / (left[0] * left[1])
