"""Learning from marks as a learner's run, for pairs that are given to `fit`."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from metricscope.geometry.euclidean import squared_norms
from metricscope.geometry.principal import principal_axes
from metricscope.learners.metric import Metric, VectorMetric
from metricscope.learners.step import Step, closed_form
from metricscope.learners.teaching.learning import Pupil
from metricscope.learners.teaching.space import Space, some_of, usual_start
from metricscope.learners.training import Training

#: More pairs than this are enough for a search to validate on, and for a loss to learn from.
MOST_MARKS = 2_000
#: Alike pairs alone are judgements for retrieval, unless they are this few, on this few queries.
_MOST_ALIKE, _MOST_QUERIES = 400, 25
#: Marks are nearer, at the median, than all but this share of random pairs, unless very few.
_NEAR, _VERY_FEW = 0.15, 20
#: The learned part acts on at most so many items, besides the marked ones.
_MOST_ITEMS = 20_000


def are_marks(training: Training) -> bool:
    """Whether all that is known is a few judgements of near neighbours, as a search gives them."""
    return training.cached("are marks", lambda: _are_marks(training))


def _are_marks(training: Training) -> bool:
    known = training.supervision
    pairs, same = known.pairs, known.same
    others = known.labels, known.label_sets, known.folds, known.pair_weights, known.item_weights
    if pairs is None or same is None or any(part is not None for part in others):
        return False
    if known.relevance is not None:
        is_few = len(pairs) <= _MOST_ALIKE and len(np.unique(pairs[:, 0])) <= _MOST_QUERIES
        if not is_few or (known.relevance != 1).any():
            return False
    if len(pairs) <= _VERY_FEW or len(pairs) > MOST_MARKS:
        return len(pairs) <= _VERY_FEW
    # Alike items are near in any list of pairs, so it is the different ones that tell.
    telling = pairs if same.all() else pairs[~same]
    telling = telling[some_of(len(telling), 200)]
    drawn = np.random.default_rng(0).integers(len(training.X), size=(300, 2))
    start = usual_start(training)
    own, usual = (
        start.paired(*(start.encode(training.X[end]) for end in rows.T))
        for rows in (telling, drawn)
    )
    return bool(np.median(own) < np.quantile(usual, _NEAR))


def steps_from_marks(training: Training, start: VectorMetric, p: int | None) -> Iterator[Step]:
    """The start, and then what the pairs teach as marks, on at most p principal axes.

    The cost is the alike pairs' mean squared distance, as a share of that of random pairs.
    """
    pairs, alike = training.supervision.pairs, training.supervision.same
    if pairs is None or alike is None:
        pairs, alike = training.pairs(MOST_MARKS)
    items = np.union1d(some_of(len(training.X), _MOST_ITEMS), pairs)
    X, pairs = training.X[items], np.searchsorted(items, pairs)

    def solve() -> Metric:
        space = Space.of(start, start.encode(X))
        return narrowed(space.metric(Pupil.of(space).learn(pairs, alike)))

    def narrowed(metric: VectorMetric) -> VectorMetric:
        if p is None:
            return metric
        Z = metric.encode(X)
        axes = principal_axes(Z - Z.mean(axis=0), p)[1]
        axes = np.pad(axes, ((0, 0), (0, p - axes.shape[1])))
        return replace(metric, L=axes if metric.L is None else metric.L @ axes)

    def cost(metric: Metric) -> float:
        Z = metric.encode(X)
        own = squared_norms(Z[pairs[alike, 0]] - Z[pairs[alike, 1]])
        return float(own.sum() / max(len(own), 1) / (2 * Z.var(axis=0).sum()))

    return closed_form(narrowed(start), solve, cost)
