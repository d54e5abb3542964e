"""The distance below which two items are called the same.

Learning draws the training pairs apart far better than it will new ones, so a threshold that is
best for them can be useless. It is set on pairs that the metric was not fitted to, and never on
test items.
"""

from collections import deque
from collections.abc import Generator
from dataclasses import replace
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.evaluation.task import Task
from metricscope.evaluation.verification import roc_curve
from metricscope.learners.metric import Measurer, Metric
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.learners.tuning.validation import hold_out

#: The second fit takes about so many items at most.
_MOST_ITEMS = 3_000
#: They and the held-out items come from a sample of at most so many.
_MOST_DIVIDED = 50_000
_TRAINING_PAIRS = 2_000


class Calibration:
    """Finds the threshold for a learner that has been fitted on all of `training`.

    Its settings are fitted again on part of the items, and the best threshold is found on the
    rest. That carries over as a multiple of the mean distance of dissimilar training pairs. Where
    nothing was learned, or the items are too few to divide, the training pairs decide.
    """

    def __init__(self, learner: Any, training: Training) -> None:
        self._learner, self._training = learner, training
        self._threshold: float | None = None

    @property
    def threshold(self) -> float:
        """The threshold. Unless `steps` has been drained, this does its work first."""
        if self._threshold is None:
            deque(self.steps(), maxlen=0)
        assert self._threshold is not None
        return self._threshold

    def steps(self) -> Generator[Step, None, None]:
        """The steps of the second fit, for callers that show progress or may be cancelled."""
        learner, training, kept = self._learner, self._training, None
        learned = learner.needs != "nothing" and learner.settings_.get("learning", True)
        budget = learner.policy.affordable_distances(training)
        if learned and (parts := hold_out(training.sample(_MOST_DIVIDED), budget)):
            fitting, task = parts[0].sample(_MOST_ITEMS), parts[1]
            second = replace(learner, **learner.settings_)
            try:
                second.check(fitting)
                for step in second.learn(fitting):
                    kept = step.better_of(kept)
                    yield step
            except InputError:  # the settings need more items than the part has
                kept = None
        if kept is None or not (unit := _dissimilar_mean(kept.metric, fitting)):
            self._threshold = plain_threshold(learner.metric_, training)
            return
        held_out = Measurer(fitting.imputed(training.given[task.items]))(kept.metric)
        best = roc_curve(held_out.paired(*task.pairs.T), task.same).best_threshold
        self._threshold = best * _dissimilar_mean(learner.metric_, training) / unit


def plain_threshold(metric: Metric, training: Training) -> float:
    """The best threshold on training pairs, which is sound for a metric that no pair has shaped."""
    return roc_curve(*_on_training_pairs(metric, training)).best_threshold


def cross_validated_accuracy(task: Task, pair_distances: np.ndarray) -> float | None:
    """The verification accuracy on validation pairs, which are all the unseen pairs there are.

    Each half of the queries is judged at the other half's best threshold. None if they are too few.
    """
    ends = task.pairs[:, 0] if task.closed else task.pairs.min(axis=1)  # (a, b) stays with (b, a)
    # The items take turns in the order of their labels, so that both halves have every class.
    askers = np.flatnonzero(np.bincount(ends))
    in_first = np.zeros(len(task.items), bool)
    in_first[askers[np.argsort(task.labels[askers], kind="stable")[::2]]] = True
    halves = in_first[ends], ~in_first[ends]
    try:
        first, second = (roc_curve(pair_distances[rows], task.same[rows]) for rows in halves)
    except InputError:
        return None
    return (first.accuracy(second.best_threshold) + second.accuracy(first.best_threshold)) / 2


def _dissimilar_mean(metric: Metric, training: Training) -> float:
    distances, same = _on_training_pairs(metric, training)
    return float(distances[~same].mean())


def _on_training_pairs(metric: Metric, training: Training) -> tuple[np.ndarray, np.ndarray]:
    """The distances of some training pairs, and which of them are similar."""
    pairs = training.cached(("threshold pairs",), lambda: training.pairs(_TRAINING_PAIRS))
    items, places = np.unique(pairs.items.ravel(), return_inverse=True)
    return Measurer(training.X[items])(metric).paired(*places.reshape(-1, 2).T), pairs.same
