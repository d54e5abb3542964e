"""Who is nearest? Ranking scores and neighbour votes, from distances of shape (queries, gallery).

A tie counts against the method: among equal distances, wrong items rank first. An infinite
distance takes a gallery item out of that query's ranking. A query with no match has rank 0 and
is left out of every mean.
"""

from typing import NamedTuple

import numpy as np

from metricscope.errors import InputError
from metricscope.evaluation.verification import check_distances, sort_with_flags

#: How many results nDCG and recall look at, unless told otherwise.
DEPTH = 10


class Ranking(NamedTuple):
    """Each score has one entry a query. All but `first_rank` are empty where only it was asked."""

    #: The rank of the first match, from 1.
    first_rank: np.ndarray
    average_precision: np.ndarray = np.empty(0)
    #: The fraction of the first k results that are matches.
    precision: np.ndarray = np.empty(0)
    #: With R matches in all, the precision at each match among the first R results, summed, over R.
    average_precision_at_r: np.ndarray = np.empty(0)
    #: The fraction of the matches that are among the first `depth` results.
    recall: np.ndarray = np.empty(0)
    #: `ndcg` of the first `depth` results, with every match of grade 1.
    ndcg: np.ndarray = np.empty(0)

    def means(self, chosen: np.ndarray | bool = True) -> dict[str, float]:
        """The scores by their usual names, averaged over the chosen queries that have a match."""
        matched = chosen & (self.first_rank > 0)
        each = {
            "mrr": 1 / self.first_rank.clip(min=1),
            "map": self.average_precision,
            "map_at_r": self.average_precision_at_r,
            "precision": self.precision,
            "recall": self.recall,
            "ndcg": self.ndcg,
        }
        if not matched.any():
            return {}
        return {name: float(values[matched].mean()) for name, values in each.items() if values.size}


def rank_matches(
    distances: np.ndarray, match: np.ndarray, k: int = 5, depth: int = DEPTH
) -> Ranking:
    """Rank the gallery for each query, and score where the query's matches fall.

    Parameters
    ----------
    distances : ndarray of shape (queries, gallery)
        The distances. An infinite one takes that item out of that query's ranking.
    match : ndarray of shape (queries, gallery)
        Whether each gallery item is a right answer for each query.
    k : int, default=5
        The number of results behind precision.
    depth : int, default=10
        The number of results behind recall and nDCG.

    Returns
    -------
    Ranking
        Each query's `first_rank` and scores. Its `means()` averages them.

    Examples
    --------
    >>> from metricscope.evaluation.ranking import rank_matches
    >>> rank_matches([[0.1, 0.2, 0.3]], [[False, True, False]]).first_rank.tolist()
    [2]
    """
    distances, match = _checked(distances, match, min(k, depth))
    flags = sort_with_flags(distances, np.logical_and(match, distances < np.inf))[1]
    found, rows = np.flatnonzero(flags), np.arange(len(flags) + 1)
    starts = found.searchsorted(rows * flags.shape[1])
    counts = starts[1:] - starts[:-1]
    query = rows[:-1].repeat(counts)
    place, earlier = found - query * flags.shape[1], np.arange(len(found)) - starts[query]
    precisions, n_matches = (earlier + 1) / (place + 1), counts.clip(min=1)
    top = flags[:, :depth]
    discounts = _discounts(np.arange(top.shape[1]))
    return Ranking(
        np.where(counts > 0, flags.argmax(axis=1) + 1, 0),
        np.bincount(query, precisions, len(flags)) / n_matches,
        flags[:, :k].mean(axis=1),
        np.bincount(query, precisions * (place < counts[query]), len(flags)) / n_matches,
        top.sum(axis=1) / n_matches,
        top @ discounts / np.cumsum(discounts)[n_matches.clip(max=len(discounts)) - 1],
    )


def ndcg(distances: np.ndarray, relevance: np.ndarray, k: int = DEPTH) -> np.ndarray:
    """Each query's normalised discounted cumulative gain over its first k results.

    `relevance` grades each gallery item for each query: 0 or less is irrelevant, and more is
    better. The gain is Σ grade / log₂(rank + 1), as in trec_eval, over that of the best possible
    order. A query with nothing relevant scores 0. For exponential gains pass 2**grade − 1.
    """
    distances, relevance = _checked(distances, relevance, k)
    check_distances(distances)
    if not np.isfinite(relevance).all():
        raise InputError("Some grades are NaN or infinite. Give 0 to items that were not judged.")
    grades = np.where(distances < np.inf, relevance, 0).astype(np.float64).clip(min=0)
    k = min(k, distances.shape[1])
    # Only the items up to the k-th distance need sorting, with the lower grade first among ties.
    query, column = np.nonzero(distances <= np.partition(distances, k - 1, axis=1)[:, [k - 1]])
    found = grades[query, column]
    found = found[np.lexsort((found, distances[query, column], query))]
    top = found[np.searchsorted(query, np.arange(len(grades)))[:, None] + np.arange(k)]
    best = np.sort(np.partition(grades, -k, axis=1)[:, -k:], axis=1)[:, ::-1]
    gain, ideal = (order @ _discounts(np.arange(k)) for order in (top, best))
    return gain / np.where(ideal > 0, ideal, 1)


def _discounts(places: np.ndarray) -> np.ndarray:
    return 1 / np.log2(places + 2)


def _checked(distances: np.ndarray, relevance: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    distances, relevance = np.asarray(distances), np.asarray(relevance)
    if distances.ndim != 2 or relevance.shape not in (distances.shape, distances.shape[1:]):
        raise InputError(
            f"The distances have shape {distances.shape} and the matches {relevance.shape}. "
            "Give both as (queries, gallery)."
        )
    if k < 1:
        raise InputError(f"The first {k} results cannot be scored. Use 1 or more.")
    return distances, relevance


def first_match_ranks(distances: np.ndarray, match: np.ndarray) -> np.ndarray:
    """`Ranking.first_rank` alone, along the last axis, with no sorting."""
    nearest = np.where(match, distances, np.inf).min(axis=-1, keepdims=True)
    ahead = ((distances <= nearest) > match).sum(axis=-1, dtype=np.int32)
    return np.where(nearest[..., 0] < np.inf, ahead + 1, 0)


def cmc_curve(first_ranks: np.ndarray, length: int) -> np.ndarray:
    """Compute the cumulative match characteristic (CMC) curve.

    Parameters
    ----------
    first_ranks : ndarray of int
        The rank of each query's first match, from 1. Queries with 0 have none, and are left out.
    length : int
        The last rank on the curve.

    Returns
    -------
    ndarray of shape (length,)
        For each rank from 1, the fraction of the queries that have a match by that rank.

    Examples
    --------
    >>> import numpy as np
    >>> from metricscope.evaluation.ranking import cmc_curve
    >>> cmc_curve(np.array([1, 1, 2, 5]), 3).tolist()
    [0.5, 0.75, 0.75]
    """
    counts = np.bincount(first_ranks.ravel(), minlength=length + 1)[1:]
    return np.cumsum(counts[:length]) / counts.sum()


def smallest(distances: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """(distances, columns) of the k smallest in each row, nearest first."""
    k = min(k, distances.shape[1])
    if k == 1:
        columns = distances.argmin(axis=1)[:, None]
    else:
        columns = np.sort(np.argpartition(distances, k - 1, axis=1)[:, :k], axis=1)
    found = np.take_along_axis(distances, columns, axis=1)
    order = np.argsort(found, axis=1, kind="stable")
    return np.take_along_axis(found, order, axis=1), np.take_along_axis(columns, order, axis=1)


def leading(
    distances: np.ndarray,
    match: np.ndarray,
    first_ranks: np.ndarray,
    k: int,
    nearest: tuple[np.ndarray, np.ndarray] | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """`smallest`, with a match first only where its rank is 1, and so never by a tie.

    `nearest` is the result of `smallest`, if that is at hand.
    """
    found, columns = nearest or smallest(distances, k)
    tied = match[np.arange(len(match)), columns[:, 0]] & (first_ranks > 1)
    if tied.any():
        columns = columns.copy()
        columns[tied] = np.lexsort((match[tied], distances[tied]))[:, : columns.shape[1]]
    return found, columns


def vote(neighbour_labels: np.ndarray) -> np.ndarray:
    """The commonest label in each row of (queries, k); among equals, the nearest one."""
    support = (neighbour_labels[:, :, None] == neighbour_labels[:, None, :]).sum(axis=2)
    return neighbour_labels[np.arange(len(support)), support.argmax(axis=1)]


def confusion_matrix(true: np.ndarray, predicted: np.ndarray, n_classes: int) -> np.ndarray:
    """Counts of label codes, with true classes in rows and predicted classes in columns."""
    return np.bincount(true * n_classes + predicted, minlength=n_classes**2).reshape(n_classes, -1)
