"""One run of a race, with its measurements so far."""

from dataclasses import replace
from statistics import fmean

import numpy as np

from metricscope.evaluation.verification import roc_curve
from metricscope.experiment.live.projection import map_items
from metricscope.experiment.scorer import Scorer
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners.fitting import Fit
from metricscope.learners.metric import Measurer

_MOST_DISTANCES, _TRAINING_PAIRS, _MAP_POINTS = 100_000, 600, 160


class Lane:
    """It starts at step 0. Only the steps on which `measure` is called are scored."""

    def __init__(self, name: str, title: str, spec: Spec, study: Study) -> None:
        self.name, self.title, self.study = name, title, study
        training = study.training
        self.settings = study.opening_settings(spec.method, dict(spec.settings))
        learner = replace(spec, settings=self.settings).learner()
        self._steps = Fit(learner, training).steps(for_predict=False)
        self.step = next(self._steps)
        self._costs = [self.step.cost]
        budget = min(learner.policy.affordable_distances(training), _MOST_DISTANCES)
        self.scorer = training.cached(
            ("lane scorer", budget), lambda: Scorer(study, study.validation, training, budget)
        )
        self._on_training = Measurer(training.X)
        self._pairs = training.pairs(_TRAINING_PAIRS)
        self._maps: dict[bool, np.ndarray] = {}
        #: The measurements by step.
        self.measured: dict[int, dict[str, float]] = {}

    def advance(self) -> bool:
        """Take a step. False if the run has ended."""
        if self.step.stop is not None:
            return False
        self.step = next(self._steps)
        self._costs.append(self.step.cost)
        return True

    def measure(self) -> dict[str, float]:
        """The present step's costs and scores. Scores are on held-out items unless named train."""
        step, pairs = self.step, self._pairs
        if step.iteration not in self.measured:
            scored = self.scorer(step.metric, 0)
            self._held_out, self._fitted = scored.distances, self._on_training(step.metric)
            values = {"steps": step.iteration, "cost": step.cost, "mean_cost": fmean(self._costs)}
            values["train_auc"] = roc_curve(self._fitted.paired(*pairs.items.T), pairs.same).auc
            if step.pair_cost:
                distances = scored.report.pair_distances
                values["held_out_cost"] = step.pair_cost(distances, self.scorer.task.same)
            self.measured[step.iteration] = {**values, **step.terms, **scored.report.scores}
        return self.measured[step.iteration]

    def map(self, held_out: bool) -> tuple[np.ndarray, np.ndarray]:
        """Some items' places on a map under the step last measured, and their label codes."""
        task, training = self.scorer.task, self.study.training
        among, labels = (task.queries, task.labels) if held_out else (None, training.labels)
        items = training.rng().permutation(len(labels) if among is None else among)[:_MAP_POINTS]
        distances = self._held_out if held_out else self._fitted
        self._maps[held_out] = points = map_items(distances, items, self._maps.get(held_out))
        return points, labels[items]
