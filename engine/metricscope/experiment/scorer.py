"""Scoring one metric after another on the same held-out items."""

from dataclasses import dataclass, replace

import numpy as np

from metricscope.evaluation.protocols import Split
from metricscope.evaluation.ranking import DEPTH
from metricscope.evaluation.report import K, Report
from metricscope.evaluation.task import make_task
from metricscope.experiment.study import Study
from metricscope.learners.base import Learner
from metricscope.learners.metric import ItemDistances, Measurer, Metric
from metricscope.learners.training import Training
from metricscope.learners.tuning.calibration import cross_validated_accuracy
from metricscope.learners.tuning.validation import score_task
from metricscope.support.lazy import lazy
from metricscope.support.mapped_files import read_rows

#: Final scores take at most this many times the distances that a live frame can afford.
_FINAL_EFFORT = 5_000
#: Data of more values are scored against a part of their gallery, on at most so many distances.
_MOST_VALUES, _DISTANCES_OF_LARGE_DATA = 2**26, 100_000_000


def most_distances(learner: Learner, training: Training) -> int:
    """The number of distances past which a fit's final scores are taken on a subset."""
    return _FINAL_EFFORT * learner.policy.affordable_distances(training)


@dataclass(frozen=True, eq=False)
class Scored:
    """A metric's report on validation items, its best threshold there, and its distances."""

    report: Report
    threshold: float
    distances: ItemDistances


class Scorer:
    """Scores on a split's held-out part: all of it, or a fixed subset, as `make_task` draws it."""

    def __init__(
        self,
        study: Study,
        parts: Split,
        fitted_on: Training,
        max_distances: int | None = None,
        whole_gallery: bool = True,
        depth: int = DEPTH,
    ) -> None:
        if study.features.size > _MOST_VALUES:
            max_distances = min(max_distances or _DISTANCES_OF_LARGE_DATA, _DISTANCES_OF_LARGE_DATA)
            whole_gallery = False
        task = make_task(study.supervision, parts, study.seed, max_distances, whole_gallery)
        self.task = replace(task, depth=depth)
        self._fitted_items = fitted_on.positions
        self._X = fitted_on.imputed(read_rows(study.features, self.task.items))
        #: Gives the distances among the task's items under a metric.
        self.measure = Measurer(self._X)

    def __call__(self, metric: Metric, n_neighbours: int = K, listed: bool = False) -> Scored:
        """Score on validation items, whose own pairs set the threshold."""
        return self._score(self.measure(metric), n_neighbours, listed)

    def briefly(self, metric: Metric, of_training: np.ndarray | None) -> Scored:
        """Score with no neighbours. `of_training` are the training items' embeddings, if known.

        Of the result's embeddings, only those that the scores need are then filled in.
        """
        if of_training is None or metric.scorer is not metric or self._beside_training is None:
            return self(metric, 0)
        known, places, others, measure = self._beside_training
        embeddings = np.zeros((len(self._X), *of_training.shape[1:]))
        embeddings[known], embeddings[others] = of_training[places], measure(metric).embeddings
        return self._score(ItemDistances(metric, embeddings), 0, False)

    @lazy
    def _beside_training(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, Measurer] | None:
        """The task's training items, their places in the training part, and its other items."""
        task = self.task
        if self._fitted_items is None or not task.closed:
            return None
        _, known, places = np.intersect1d(task.items, self._fitted_items, return_indices=True)
        others = np.setdiff1d(np.union1d(task.queries, task.gallery), known)
        return known, places, others, Measurer(self._X[others])

    def _score(self, distances: ItemDistances, n_neighbours: int, listed: bool) -> Scored:
        report = score_task(self.task, distances, n_neighbours=n_neighbours, listed=listed)
        if (accuracy := cross_validated_accuracy(self.task, report.pair_distances)) is not None:
            report = report.with_scores(verification=accuracy)
        return Scored(report, report.roc.best_threshold, distances)

    def pair_distances(self, metric: Metric) -> np.ndarray:
        """The distances of the task's pairs alone. Only their items are embedded."""
        measure, pairs = self._paired
        return measure(metric).paired(*pairs.T)

    @lazy
    def _paired(self) -> tuple[Measurer, np.ndarray]:
        items, places = np.unique(self.task.pairs, return_inverse=True)
        measure = self.measure if len(items) == len(self._X) else Measurer(self._X[items])
        return measure, places.reshape(-1, 2)

    def test(self, metric: Metric) -> Report:
        """Score on test items. They set no threshold, so `Report.at_threshold` must add one."""
        return score_task(self.task, self.measure(metric))
