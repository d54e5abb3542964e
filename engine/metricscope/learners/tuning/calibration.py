"""The distance below which two items are called the same.

Learning draws the training pairs apart far better than it will new ones, so a threshold that is
best for them can be useless. It is set on pairs that the metric was not fitted to, and never on
test items.
"""

from collections import deque
from collections.abc import Callable, Generator
from dataclasses import replace
from typing import Any
from weakref import WeakKeyDictionary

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
#: A live run scores the same task at every step.
_halves: WeakKeyDictionary[Task, list[tuple[np.ndarray, np.ndarray]]] = WeakKeyDictionary()


class Calibration:
    """Finds the threshold for a learner that has been fitted on all of `training`.

    Its settings are fitted again on part of the items, and the best threshold is found on the
    rest. That carries over as a multiple of the mean distance of dissimilar training pairs. Where
    the items are too few to divide, the training pairs decide.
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
        if parts := _divide(learner, training):
            second = replace(learner, **learner.settings_)
            try:
                second.check(parts[0])
                for step in second.learn(parts[0]):
                    kept = step.better_of(kept)
                    yield step
            except InputError:  # the settings need more items than the part has
                kept = None
        again = None if kept is None else kept.metric
        self._threshold = _carried_over(learner.metric_, training, again, parts)


def plain_threshold(
    learner: Any, training: Training, metric_of: Callable[[Training], Metric]
) -> float:
    """The threshold for a plain distance, which `metric_of` fits to some training data.

    It too needs unseen pairs: PCA keeps more of the items that it was fitted to than of new ones.
    """
    parts = _divide(learner, training)
    try:
        again = metric_of(parts[0]) if parts else None
    except InputError:
        again = None
    return _carried_over(metric_of(training), training, again, parts)


def _divide(learner: Any, training: Training) -> tuple[Training, Task] | None:
    """The items of the second fit, and the task on those that are held out from it."""
    affordable = learner.policy.affordable_distances(training)

    def divide() -> tuple[Training, Task] | None:
        parts = hold_out(training.sample(_MOST_DIVIDED), affordable)
        return parts and (parts[0].sample(_MOST_ITEMS), parts[1])

    return training.cached(("calibration parts", affordable), divide)


def _carried_over(
    metric: Metric, training: Training, again: Metric | None, parts: tuple[Training, Task] | None
) -> float:
    """The best held-out threshold of `again`, the second fit, in the units of `metric`."""
    if again is None or parts is None or not (unit := _dissimilar_mean(again, parts[0])):
        return roc_curve(*_on_training_pairs(metric, training)).best_threshold
    fitting, task = parts
    held_out = Measurer(fitting.imputed(training.given[task.items]))(again)
    best = roc_curve(held_out.paired(*task.pairs.T), task.same).best_threshold
    return best * _dissimilar_mean(metric, training) / unit


def cross_validated_accuracy(task: Task, pair_distances: np.ndarray) -> float | None:
    """The verification accuracy on validation pairs, which are all the unseen pairs there are.

    Each half of the queries is judged at the other half's best threshold. None if they are too few.
    """
    if task not in _halves:
        _halves[task] = _pairs_in_halves(task)
    try:
        first, second = (roc_curve(pair_distances[rows], same) for rows, same in _halves[task])
    except InputError:
        return None
    return (first.accuracy(second.best_threshold) + second.accuracy(first.best_threshold)) / 2


def _pairs_in_halves(task: Task) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each half of the queries, the places of its pairs, and which of those are similar."""
    ends = task.pairs[:, 0] if task.closed else task.pairs.min(axis=1)  # (a, b) stays with (b, a)
    # The items take turns in the order of their labels, so that both halves have every class.
    askers = np.flatnonzero(np.bincount(ends))
    in_first = np.zeros(len(task.items), bool)
    in_first[askers[np.argsort(task.labels[askers], kind="stable")[::2]]] = True
    return [(np.flatnonzero(rows), task.same[rows]) for rows in (in_first[ends], ~in_first[ends])]


def _dissimilar_mean(metric: Metric, training: Training) -> float:
    distances, same = _on_training_pairs(metric, training)
    return float(distances[~same].mean())


def _on_training_pairs(metric: Metric, training: Training) -> tuple[np.ndarray, np.ndarray]:
    """The distances of some training pairs, and which of them are similar."""
    pairs = training.cached(("threshold pairs",), lambda: training.pairs(_TRAINING_PAIRS))
    items, places = np.unique(pairs.items.ravel(), return_inverse=True)
    return Measurer(training.X[items])(metric).paired(*places.reshape(-1, 2).T), pairs.same
