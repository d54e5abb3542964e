"""A Run in a lesson, with the scores and maps that lessons show of it."""

from dataclasses import replace
from statistics import fmean

import numpy as np

from metricscope.evaluation.verification import roc_curve
from metricscope.experiment.live.projection import map_items
from metricscope.experiment.live.run import Run
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners.metric import Measurer
from metricscope.learners.set_to_set.channels import ChannelWeights, channel_weights
from metricscope.learners.set_to_set.metric import SetToSetMetric
from metricscope.learners.step import Step

_MOST_DISTANCES, _TRAINING_PAIRS, _MAP_POINTS = 100_000, 600, 160


class LessonRun(Run):
    """Adds scores and maps of the training items, which lessons set beside the held-out ones.

    Only the steps on which `measure` is called are scored.
    """

    #: Lessons only compare runs with one another, for which more queries are worth more.
    _whole_gallery = False

    def __init__(self, name: str, title: str, spec: Spec, study: Study) -> None:
        spec = replace(spec, settings=study.opening_settings(spec.method, dict(spec.settings)))
        # A lesson keeps its pictures, and so never goes back to an earlier step.
        super().__init__(spec, study, max_distances=_MOST_DISTANCES, history_bytes=0)
        self.name, self.title, training = name, title, study.training
        self._on_training = Measurer(training.X)
        self._pairs = training.pairs(_TRAINING_PAIRS)
        self._maps: dict[bool, np.ndarray] = {}
        #: The measurements by step.
        self.measured: dict[int, dict[str, float]] = {}

    @property
    def step(self) -> Step:
        """The newest step."""
        return self.history.last

    def measure(self) -> dict[str, float]:
        """The present step's costs and scores. Scores are on held-out items unless named train."""
        step, pairs = self.step, self._pairs
        if step.iteration not in self.measured:
            scored = self.scorer(step.metric, 0)
            self._held_out, self._fitted = scored.distances, self._on_training(step.metric)
            values = {"steps": step.iteration, "cost": step.cost}
            values["mean_cost"] = fmean(self.history.costs)
            values["train_auc"] = roc_curve(self._fitted.paired(*pairs.items.T), pairs.same).auc
            if step.pair_cost:
                distances = scored.report.pair_distances
                values["held_out_cost"] = step.pair_cost(distances, self.task.same)
                values["cost_gap"] = values["held_out_cost"] - step.cost
            if weights := self.channel_weights():
                values["likeness"] = weights.likeness
            self.measured[step.iteration] = {**values, **step.terms, **scored.report.scores}
        return self.measured[step.iteration]

    def channel_weights(self) -> ChannelWeights | None:
        """The present W beside the true sources, for set-to-set on simulated signals."""
        metric, sources = self.step.metric, self.study.dataset.sources
        if sources is None or not isinstance(metric, SetToSetMetric):
            return None
        return channel_weights(metric, self.study.training.X, sources)

    def map(self, held_out: bool) -> tuple[np.ndarray, np.ndarray]:
        """Some items' places on a map under the step last measured, and their class numbers."""
        task, training = self.task, self.study.training
        among, labels = (task.queries, task.labels) if held_out else (None, training.labels)
        items = training.rng().permutation(len(labels) if among is None else among)[:_MAP_POINTS]
        distances = self._held_out if held_out else self._fitted
        self._maps[held_out] = points = map_items(distances, items, self._maps.get(held_out))
        return points, labels[items]
