"""Marks that are answered from labels, to measure what teaching gains."""

from collections.abc import Iterator

import numpy as np

from metricscope.errors import InputError
from metricscope.evaluation.ranking import rank_matches
from metricscope.experiment.teaching.marks import Marks
from metricscope.experiment.teaching.teacher import Teacher
from metricscope.learners.metric import Metric

#: Which pairs are judged, and how: a random query's nearest neighbours under the starting distance;
#: the teacher's suggestions; or those neighbours, with each answer by the toss of a coin.
CHOICES = ("neighbours", "suggested", "coin")


def simulated(
    teacher: Teacher, y: np.ndarray, choice: str, seed: int = 0, at_once: int = 8
) -> Iterator[Teacher]:
    """The teacher after each further `at_once` marks, which tell whether labels are equal."""
    if choice not in CHOICES:
        raise InputError(f"choice cannot be {choice!r}. Use one of {', '.join(CHOICES)}.")
    rng, plain = np.random.default_rng(seed), teacher.with_marks(Marks())
    for query in rng.permutation(teacher.n_items):
        if choice == "suggested":
            pairs = teacher.suggest(at_once)
        else:
            near = plain.neighbours(query, at_once).before.positions
            pairs = np.column_stack([np.full(len(near), query), near])
        alike = rng.random(len(pairs)) < 0.5 if choice == "coin" else np.equal(*y[pairs].T)
        teacher = teacher.with_marks(teacher.marks + Marks(pairs, alike))
        yield teacher


def search_map(
    metric: Metric, X: np.ndarray, y: np.ndarray, queries: np.ndarray, gallery: np.ndarray
) -> float:
    """The mean average precision when some rows search some others. None finds itself."""
    distances = metric.pairwise(X[queries], X[gallery])
    distances[np.equal.outer(queries, gallery)] = np.inf
    return rank_matches(distances, y[queries, None] == y[gallery]).means()["map"]
