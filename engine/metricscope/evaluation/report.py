"""Every curve and score of one metric on one task."""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Protocol

import numpy as np

from metricscope.errors import InputError
from metricscope.evaluation.ranking import (
    DEPTH,
    Ranking,
    cmc_curve,
    confusion_matrix,
    first_match_ranks,
    leading,
    ndcg,
    rank_matches,
    smallest,
    vote,
)
from metricscope.evaluation.regression import NEIGHBOURS, regression_scores
from metricscope.evaluation.task import Task
from metricscope.evaluation.verification import ROC, roc_curve
from metricscope.support.blocks import blocks

K = 5
CMC_LENGTH = 20
SCORE_TITLES = {
    "r2": "R²",
    "rmse": "RMSE",
    "mae": "MAE",
    "auc": "AUC",
    "eer": "EER",
    "verification": "Verification accuracy",
    "rank1": "Rank-1",
    "rank5": "Rank-5",
    "rank10": "Rank-10",
    "rank20": "Rank-20",
    "mrr": "MRR",
    "map": "mAP",
    "map_at_r": "MAP@R",
    "ndcg": f"nDCG@{DEPTH}",
    "precision": f"Precision@{K}",
    "recall": f"Recall@{DEPTH}",
    "knn": f"{K}-NN accuracy",
    "accuracy": "Accuracy",
}
#: The scores of a numeric target.
REGRESSION_SCORES = ("r2", "rmse", "mae")
LOWER_IS_BETTER = frozenset({"eer", "rmse", "mae"})
#: What judgements are scored by, the main one first.
SEARCH_SCORES = ("ndcg", "recall", "mrr", "map_at_r")
#: The scores that need each query's gallery sorted.
NEEDS_SORTING = frozenset({"map", "map_at_r", "ndcg", "precision", "recall"})


def titles_at(depth: int) -> dict[str, str]:
    """SCORE_TITLES where nDCG and recall are taken at this depth. Raises if it is no depth."""
    if not isinstance(depth, Integral) or depth < 1:
        raise InputError(f"depth cannot be {depth!r}. Use a whole number of 1 or more.")
    return SCORE_TITLES | {"ndcg": f"nDCG@{depth}", "recall": f"Recall@{depth}"}


class Distances(Protocol):
    """Distances among a task's items, asked by position. Each call returns a new array."""

    def matrix(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        """Shape (len(queries), len(gallery))."""

    def paired(self, queries: np.ndarray, gallery: np.ndarray) -> np.ndarray:
        """One distance for each (query, gallery item) in the same place."""


@dataclass(frozen=True, eq=False)
class Report:
    """`scores` has the names of SCORE_TITLES, less those that do not apply to the task."""

    task: Task
    scores: dict[str, float]
    roc: ROC
    cmc: np.ndarray
    #: The distances of `task.pairs`.
    pair_distances: np.ndarray
    #: Each query against the whole gallery.
    ranking: Ranking
    #: The first ranks behind the CMC: (queries, repeats).
    shot_ranks: np.ndarray
    #: Each query's nearest gallery items, as positions in the task, and their distances.
    neighbours: np.ndarray
    neighbour_distances: np.ndarray
    #: Each query's predicted label code, where the task is closed and neighbours were asked for.
    predicted: np.ndarray | None
    #: On request, the distances and items that lead each of `shot_ranks`: (queries, repeats, k).
    listing: tuple[np.ndarray, ...] | None = None
    #: For a numeric target, each query's predicted value.
    estimates: np.ndarray | None = None

    def title(self, name: str) -> str:
        """A score's title, with the depth at which it was taken."""
        return titles_at(self.task.depth)[name]

    @property
    def n_unmatched(self) -> int:
        """How many queries have no match in the gallery, and so count in no ranking score."""
        return int(np.count_nonzero(self.ranking.first_rank == 0))

    def at_threshold(self, threshold: float) -> "Report":
        """This report with the verification accuracy at a threshold that other pairs have set."""
        return self.with_scores(verification=self.roc.accuracy(threshold))

    def with_scores(self, **scores: float) -> "Report":
        """This report with further scores, by their names in SCORE_TITLES."""
        if self.task.values is not None:  # a number is neither the same nor different
            scores.pop("verification", None)
        return replace(self, scores=_in_order(self.scores | scores))

    def confusion(self) -> tuple[np.ndarray, np.ndarray] | None:
        """(label codes, counts with true classes in rows), or None if nothing was classified."""
        if self.predicted is None:
            return None
        both = np.stack([self.task.labels[self.task.queries], self.predicted])
        codes, places = np.unique(both, return_inverse=True)
        true, predicted = places.reshape(2, -1)
        return codes, confusion_matrix(true, predicted, len(codes))

    def by_group(self) -> dict[int, dict[str, float]]:
        """The number of queries, and their ranking and class scores, for each group code."""
        if self.task.groups is None:
            return {}
        groups = self.task.groups[self.task.queries]
        if self.task.values is not None and self.estimates is not None:
            true = self.task.values[self.task.queries]
            return {
                int(group): {"queries": int((groups == group).sum())}
                | regression_scores(true[groups == group], self.estimates[groups == group])
                for group in np.unique(groups)
            }
        return {
            int(group): {"queries": int((groups == group).sum())}
            | _query_scores(
                self.task, self.ranking, self.shot_ranks, self.predicted, groups == group
            )
            for group in np.unique(groups)
        }


def evaluate(
    task: Task,
    distances: Distances,
    predicted: np.ndarray | None = None,
    n_neighbours: int = K,
    first_ranks_only: bool = False,
    listed: bool = False,
) -> Report:
    """Score a metric, a block of queries at a time.

    `predicted` is the method's own label code for each query; without it, the nearest
    neighbour's is used. `first_ranks_only` leaves out the scores of NEEDS_SORTING. Verification
    accuracy needs a threshold, and is added by `Report.at_threshold`. `listed` asks for
    `Report.listing`.
    """
    if task.values is not None:
        n_neighbours, first_ranks_only = max(n_neighbours, NEIGHBOURS), True
    rankings, shots, nearest, cells, listings = [], [], [], [], []
    width = max(len(task.gallery), 0 if task.shots is None else task.shots.size)
    for rows in blocks(len(task.queries), 2**23 // width):
        queries = task.queries[rows]
        D = distances.matrix(queries, task.gallery)
        if task.cells is not None:
            first, last = np.searchsorted(task.cells[:, 0], (rows.start, rows.stop))
            cells.append(D[task.cells[first:last, 0] - rows.start, task.cells[first:last, 1]])
        if not task.closed or task.cameras is not None:
            D[task.barred(queries[:, None], task.gallery)] = np.inf
        match = grades = task.grades(queries[:, None], task.gallery)
        if task.relevance is not None:
            match = grades > 0
        if first_ranks_only:
            rankings.append(Ranking(first_match_ranks(D, match)))
        else:
            rankings.append(rank_matches(D, match, K, task.depth))
            if task.relevance is not None:
                rankings[-1] = rankings[-1]._replace(ndcg=ndcg(D, grades, task.depth))
        if task.shots is not None:
            drawn = D[:, task.shots], match[:, task.shots]
            shots.append(first_match_ranks(*drawn))
        nearest.append(
            smallest(D, n_neighbours) if n_neighbours else (D[:, :0].copy(), match[:, :0])
        )
        if listed and task.shots is not None:
            listings.append(
                _shot_listing(task.gallery[task.shots], *drawn, shots[-1], n_neighbours)
            )
        elif listed:
            found, columns = leading(D, match, rankings[-1].first_rank, n_neighbours, nearest[-1])
            listings.append((found[:, None], task.gallery[columns][:, None]))

    ranking = Ranking(*map(np.concatenate, zip(*rankings, strict=True)))
    shot_ranks = np.concatenate(shots) if shots else ranking.first_rank[:, None]
    neighbour_distances, columns = map(np.concatenate, zip(*nearest, strict=True))
    neighbours = task.gallery[columns.astype(np.intp)]
    pair_distances = np.concatenate(cells) if cells else distances.paired(*task.pairs.T)
    roc = roc_curve(pair_distances, task.same)
    scores = {"auc": roc.auc, "eer": roc.eer}
    estimates = None
    if task.values is not None:
        estimates = task.values[neighbours[:, :NEIGHBOURS]].mean(axis=1)
    if not task.closed or estimates is not None:
        predicted = None
    elif n_neighbours:
        votes = task.labels[neighbours[:, :K]]
        scores["knn"] = float(np.mean(vote(votes) == task.labels[task.queries]))
        predicted = votes[:, 0] if predicted is None else predicted
    scores |= _query_scores(task, ranking, shot_ranks, predicted, np.ones(len(shot_ranks), bool))
    if task.values is not None and estimates is not None:
        scores = regression_scores(task.values[task.queries], estimates) | {"auc": roc.auc}
    return Report(
        task,
        _in_order(scores),
        roc,
        cmc_curve(shot_ranks, CMC_LENGTH) if shot_ranks.any() else np.zeros(CMC_LENGTH),
        pair_distances,
        ranking,
        shot_ranks,
        neighbours,
        neighbour_distances,
        predicted,
        tuple(map(np.concatenate, zip(*listings, strict=True))) or None,
        estimates,
    )


def _shot_listing(
    galleries: np.ndarray, D: np.ndarray, match: np.ndarray, ranks: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray]:
    """The k nearest in each drawn gallery, from arrays of shape (queries, repeats, identities)."""
    rows = -1, galleries.shape[1]
    nearest = leading(D.reshape(rows), match.reshape(rows), ranks.ravel(), k)
    found, columns = (array.reshape(*ranks.shape, -1) for array in nearest)
    return found, np.take_along_axis(galleries[None], columns, axis=2)


def _in_order(scores: dict[str, float]) -> dict[str, float]:
    return {name: scores[name] for name in SCORE_TITLES if name in scores}


def _query_scores(
    task: Task,
    ranking: Ranking,
    shot_ranks: np.ndarray,
    predicted: np.ndarray | None,
    chosen: np.ndarray,
) -> dict[str, float]:
    scores = {}
    if shot_ranks[chosen].any():
        cmc = cmc_curve(shot_ranks[chosen], CMC_LENGTH)
        scores = {f"rank{rank}": float(cmc[rank - 1]) for rank in (1, 5, 10, 20)}
        scores |= ranking.means(chosen)
    if predicted is not None:
        scores["accuracy"] = float(np.mean((predicted == task.labels[task.queries])[chosen]))
    return scores
