"""One run of a Spec: its steps as they come, and any of them as a Frame or a model."""

import math
from dataclasses import replace

import numpy as np

from metricscope.evaluation.report import Report
from metricscope.experiment.live.frame import (
    N_NEIGHBOURS,
    Contributions,
    Explanation,
    Frame,
    Histograms,
    Neighbours,
    roc_outline,
)
from metricscope.experiment.live.history import History
from metricscope.experiment.live.overlay import Overlay
from metricscope.experiment.live.projection import Map
from metricscope.experiment.scorer import Scored, Scorer
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners.base import Learner
from metricscope.learners.fitting import Fit
from metricscope.learners.metric import Measurer, Metric, VectorMetric
from metricscope.learners.step import Step
from metricscope.support.lazy import lazy

_MOST_MAP_POINTS = 400


class Run:
    """One run of a Spec, which is fitted on the training part and scored on the validation part.

    This is what the dashboard shows. Making one does the work up to step 0. Use it from one thread
    at a time.

    Parameters
    ----------
    spec : Spec
        The data, the method and its settings.
    study : Study, optional
        The prepared data, if they are at hand.
    effort : float, default=1
        Scales the number of distances behind the scores of unfinished steps.
    max_distances : int, optional
        An upper limit on that number.
    history_bytes : int, default=2**26
        The most memory for earlier steps. Beyond it, some of them are dropped.

    Examples
    --------
    >>> import metricscope as ms
    >>> run = ms.Run(ms.Spec("rods", "nca"))
    >>> frame = run.frame(run.reach(3))
    >>> frame.report.scores["auc"] > frame.plain.scores["auc"]
    True
    """

    def __init__(
        self,
        spec: Spec,
        study: Study | None = None,
        *,
        effort: float = 1.0,
        max_distances: float = math.inf,
        history_bytes: int = 2**26,
    ) -> None:
        self.spec, self.study, self.effort = spec, study or Study(spec), effort
        self.learner, training = spec.learner(), self.study.training
        self._fit = Fit(self.learner, training, self.study.classes)
        self._steps = self._fit.steps(for_predict=False)
        self.history = History(history_bytes)
        self.advance()
        affordable = self.learner.policy.affordable_distances(training)
        budget = int(min(effort * affordable, max_distances))
        #: Scores a metric on the live task: as many validation items as each step can afford.
        self.scorer = self._scorer(budget)
        self.task = self.scorer.task
        self._plain_metric = self.learner.plain_metric(training)
        #: The positions in `task.items` of the map's points.
        self.map_items = np.sort(
            np.random.default_rng(0).permutation(self.task.queries)[
                : min(_MOST_MAP_POINTS, max(int(budget**0.5), 40))
            ]
        )
        self._map: Map | None = None
        self._validation_costs: dict[int, float] = {}

    @property
    def finished(self) -> bool:
        """Whether the last step has come."""
        return self.history.last.stop is not None

    def advance(self) -> Step:
        """Take one step, unless the run has finished. Returns the newest step."""
        if not self.history.costs or not self.finished:
            self.history.append(next(self._steps))
        return self.history.last

    def reach(self, iteration: int) -> Step:
        """Take steps until the run has come to an iteration, or has ended.

        Parameters
        ----------
        iteration : int
            The step that is wanted.

        Returns
        -------
        Step
            That step, or the nearest earlier one that the run holds.
        """
        while self.history.last.iteration < iteration and not self.finished:
            passed = self.history.last
            if passed.pair_cost and passed.iteration not in self._validation_costs:
                self._validate(passed, self._measure(passed.metric).paired(*self.task.pairs.T))
            self.advance()
        return self.history.at(iteration)

    def frame(
        self,
        step: Step | None = None,
        focus: int | None = None,
        pair: tuple[int, int] | None = None,
    ) -> Frame:
        """Score a step on the validation items, and work out all that the dashboard shows of it.

        Parameters
        ----------
        step : Step, optional
            By default, the newest step.
        focus : int, optional
            An item to make the first query.
        pair : (int, int), optional
            The two items whose distance is split into contributions. By default, they are the first
            query and its nearest neighbour.

        Returns
        -------
        Frame
            The step's `report`, the `plain` distance's, and the curves, neighbours and map.
        """
        step = step or self.history.last
        scored = live = self.scorer(step.metric, N_NEIGHBOURS)
        plain = self._plain
        if step.stop:  # even a live task of all the items may have only some of their pairs
            scored, plain = self._last_in_full, self._plain_in_full
        self._map = Map.of(live.distances, self.map_items, self.task.labels, self._map)
        self._validate(step, live.report.pair_distances)
        before, after = Neighbours.of(self._plain, focus), Neighbours.of(live, focus)
        first = before.order[0] if focus is None else 0
        pair = pair or (int(after.queries[first]), int(after.items[first, 0]))
        costs = self.history.costs
        return Frame(
            step=step,
            report=scored.report,
            plain=plain.report,
            threshold=scored.threshold,
            histograms=Histograms.of(scored.report),
            roc=roc_outline(scored.report),
            plain_roc=roc_outline(plain.report),
            costs=np.array(costs),
            validation_costs=np.array(
                [self._validation_costs.get(i, np.nan) for i in range(len(costs))]
            ),
            before=before,
            after=after,
            focus=focus,
            map=self._map,
            pair=pair,
            contributions=Contributions.of(live, pair),
            explanation=Explanation.of(live, pair, self.study.X),
            stretches=step.metric.stretches() if isinstance(step.metric, VectorMetric) else None,
            live=live,
        )

    def overlay(self, metric: Metric) -> Overlay:
        """A metric from another run of the same Study, scored as this run's are. Thread-safe."""
        return Overlay(self.scorer(metric, N_NEIGHBOURS), self._scorer(None)(metric).report)

    def step_or_kept(self, step: Step | None) -> Step:
        """The step that a model or an export is of: that given, or the one that the run keeps."""
        return step or self.history.kept or self.history.last

    def model(self, step: Step | None = None) -> Learner:
        """Give the learner as it was at a step.

        Parameters
        ----------
        step : Step, optional
            By default, the step that the run keeps.

        Returns
        -------
        Learner
            A fitted copy, which later steps do not change.
        """
        return self._fit.model_at(self.step_or_kept(step))

    def score_on_test(self, step: Step | None = None) -> tuple[Report, Report]:
        """Score a step on all the test items. Do this once, after the settings are chosen.

        Parameters
        ----------
        step : Step, optional
            By default, the step that the run keeps.

        Returns
        -------
        learned, plain : Report
            The scores of the step and of the plain distance.
        """
        step = self.step_or_kept(step)
        study = self.study
        test, fitted = study.test, study.validation
        parts = replace(test, train=fitted.train, train_pairs=fitted.train_pairs)
        scorer = Scorer(study, parts, study.training)
        learned, plain = self._scorer(None)(step.metric), self._plain_in_full
        return (
            scorer.test(step.metric).at_threshold(learned.threshold),
            scorer.test(self._plain_metric).at_threshold(plain.threshold),
        )

    def _scorer(self, max_distances: int | None) -> Scorer:
        training = self.study.training
        return training.cached(
            ("scorer", max_distances),
            lambda: Scorer(self.study, self.study.validation, training, max_distances),
        )

    def _validate(self, step: Step, pair_distances: np.ndarray) -> None:
        if step.pair_cost:
            self._validation_costs[step.iteration] = step.pair_cost(pair_distances, self.task.same)

    @property
    def _measure(self) -> Measurer:
        return self.study.training.cached(
            ("measurer", self.task), lambda: Measurer(self.study.X[self.task.items])
        )

    @lazy
    def _plain(self) -> Scored:
        key = ("plain", self.scorer, self._plain_metric)
        return self.study.training.cached(
            key, lambda: self.scorer(self._plain_metric, N_NEIGHBOURS)
        )

    @lazy
    def _last_in_full(self) -> Scored:
        return self._scorer(None)(self.history.last.metric)

    @lazy
    def _plain_in_full(self) -> Scored:
        key = ("plain in full", self._plain_metric)
        return self.study.training.cached(key, lambda: self._scorer(None)(self._plain_metric))
