"""The pairs that are most worth judging next.

A query's nearest neighbours are mostly alike, and marking them tells little. What the distance
cannot know is whether two clusters side by side are one class or two. So the pairs that are asked
about are fairly near, yet have local centres that differ in a direction which no mark has covered.
"""

import numpy as np

from metricscope.geometry.euclidean import squared_norms
from metricscope.learners.teaching.learning import Pupil
from metricscope.learners.teaching.space import nearest_rows

#: Pairs are chosen among those of at least so many queries,
_QUERIES = 128
#: and reach as far as this share of the items, within limits.
_REACH, _FEWEST, _MOST = 1 / 32, 9, 100
#: One pair in so many is of close neighbours, which tells whether the clusters can be trusted.
_CLOSE_EVERY = 4


def suggest(
    pupil: Pupil,
    Z: np.ndarray,
    marked: np.ndarray,
    alike: np.ndarray,
    count: int,
    asked: tuple[int, np.ndarray] | None,
) -> np.ndarray:
    """At most `count` unmarked pairs, the best first. Z are the items under the present distance.

    `asked` is the number and the vector of the one query that all pairs are to have.
    """
    rng, n = np.random.default_rng(len(marked)), len(Z)
    reach = int(np.clip(_REACH * n, _FEWEST, _MOST))
    # Where the clusters are not what is meant, alike items may lie in other clusters, far away.
    reach = max(reach, min(int(reach / pupil.trust(marked, alike) ** 2), n // 2))
    if asked:
        queries, vectors = np.array([asked[0]]), asked[1]
        ranks = np.arange(max(reach, 2 * count) + (marked == asked[0]).sum() + 1)
    else:
        queries = rng.permutation(n)
        queries = queries[np.argsort(np.isin(queries, marked), kind="stable")]
        queries = queries[: max(_QUERIES, count)]
        vectors, ranks = Z[queries], np.geomspace(2, reach, 4).astype(int)
        if n < _QUERIES:  # few items would soon run out of pairs at those ranks
            ranks = np.arange(1, reach + 1 + (2 * len(marked) + 2 * count) // n)
    near = nearest_rows(vectors, Z, ranks[-1] + 1)
    near = near[:, np.unique(ranks.clip(max=n - 1))]
    pairs = np.column_stack([queries.repeat(near.shape[1]), near.ravel()])
    is_close = np.tile(np.arange(near.shape[1]) < (reach // 3 if asked else 1), len(queries))
    fresh = _unmarked(pairs, marked)
    return _most_telling(pupil, pairs[fresh], is_close[fresh], marked, count)


def _unmarked(pairs: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """The rows of `pairs` that are of two items, and are neither marked nor repeats."""
    both = np.sort(np.vstack([marked, pairs]))
    rows = np.sort(np.unique(both[:, 0] << 32 | both[:, 1], return_index=True)[1]) - len(marked)
    rows = rows[rows >= 0]
    return rows[pairs[rows, 0] != pairs[rows, 1]]


def _most_telling(
    pupil: Pupil, pairs: np.ndarray, is_close: np.ndarray, marked: np.ndarray, count: int
) -> np.ndarray:
    """Choose greedily the gaps g with the largest gᵀ(λI + Σggᵀ)⁻¹g, a D-optimal design.

    The sum is over the marked pairs and those chosen so far.
    """
    if not len(pairs):
        return pairs
    gaps, old = pupil.gaps(pairs), pupil.gaps(marked)
    covered = (old.T @ old).astype(float)
    ridge = max(float(squared_norms(gaps).mean()), 1e-5 * np.trace(covered), 1e-12)
    gaps = gaps @ np.linalg.inv(np.linalg.cholesky(covered + ridge * np.eye(len(covered)))).T
    free, chosen = np.ones(len(pairs), bool), []
    for turn in range(len(marked), len(marked) + min(count, len(pairs))):
        if turn % _CLOSE_EVERY == _CLOSE_EVERY - 1 and (free & is_close).any():
            best = (free & is_close).argmax()
        else:
            best = np.where(free, squared_norms(gaps), -1).argmax()
        free[best], gap = False, gaps[best].copy()
        chosen.append(best)
        # (I + ggᵀ)^(−½) = I − ggᵀ / (s + √s), where s = 1 + gᵀg.
        size = 1 + gap @ gap
        gaps -= np.outer(gaps @ gap, gap / (size + np.sqrt(size)))
    return pairs[chosen]
