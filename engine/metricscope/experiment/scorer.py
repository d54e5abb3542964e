"""Scoring one metric after another on the same held-out items."""

from dataclasses import dataclass

import numpy as np

from metricscope.data.pairs import Pairs
from metricscope.evaluation.protocols import Split
from metricscope.evaluation.report import K, Report
from metricscope.evaluation.task import make_task
from metricscope.evaluation.verification import roc_curve
from metricscope.experiment.study import Study
from metricscope.learners.metric import ItemDistances, Measurer, Metric
from metricscope.learners.training import Training
from metricscope.learners.tuning.validation import score_task

_THRESHOLD_PAIRS = 150, 4_000


@dataclass(frozen=True, eq=False)
class Scored:
    """A metric's report, its threshold from training pairs, and its distances among the items."""

    report: Report
    threshold: float
    distances: ItemDistances


class Scorer:
    """Scores on a split's held-out part: all of it, or a fixed subset of about `max_distances`."""

    def __init__(
        self, study: Study, parts: Split, fitted_on: Training, max_distances: int | None = None
    ) -> None:
        self.task = make_task(study.supervision, parts, study.seed, max_distances)
        self._measure = Measurer(fitted_on.imputed(study.features[self.task.items]))
        fewest, most = _THRESHOLD_PAIRS
        count = min(most, max_distances or most)
        if max_distances and self.task.subset:  # each pair costs the embedding of two items
            count = int(np.clip(max_distances // 300, fewest, most))
        pairs = fitted_on.pairs(count)
        items, places = np.unique(pairs.items.ravel(), return_inverse=True)
        self._pairs = Pairs(places.reshape(-1, 2), pairs.same)
        self._measure_training = Measurer(fitted_on.X[items])

    def __call__(self, metric: Metric, n_neighbours: int = K) -> Scored:
        on_training = self._measure_training(metric).paired(*self._pairs.items.T)
        threshold = roc_curve(on_training, self._pairs.same).best_threshold
        distances = self._measure(metric)
        report = score_task(self.task, distances, threshold=threshold, n_neighbours=n_neighbours)
        return Scored(report, threshold, distances)
