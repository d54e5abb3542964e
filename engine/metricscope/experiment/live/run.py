"""One run of a Spec: its steps as they come, and any of them as a Frame or a model."""

import math
from dataclasses import replace
from typing import ClassVar

import numpy as np

from metricscope.evaluation.report import Report
from metricscope.experiment.live.frame import (
    N_NEIGHBOURS,
    Contributions,
    Explanation,
    Frame,
    Histograms,
    Reading,
    roc_outline,
)
from metricscope.experiment.live.history import History
from metricscope.experiment.live.neighbours import Neighbours
from metricscope.experiment.live.overlay import Overlay
from metricscope.experiment.live.projection import Map
from metricscope.experiment.scorer import Scored, Scorer
from metricscope.experiment.scores import PlainMetrics, Scores
from metricscope.experiment.spec import Spec
from metricscope.experiment.study import Study
from metricscope.learners.base import Learner
from metricscope.learners.fitting import Fit
from metricscope.learners.metric import Measurer, Metric, VectorMetric
from metricscope.learners.step import Step
from metricscope.support.lazy import lazy

_MOST_MAP_POINTS = 400
#: The validation cost of a ranking is taken on so many judgements, and as many random items.
_RANKED_PAIRS = 128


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

    #: Whether a live subset keeps the whole gallery, as the switch to all queries at the end needs.
    _whole_gallery: ClassVar[bool] = True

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
        self._validation_costs: dict[int, float] = {}
        self.advance()
        affordable = self.learner.policy.affordable_distances(training)
        budget = int(min(effort * affordable, max_distances))
        #: Scores a metric on the live task: as many validation queries as each step can afford.
        self.scorer = self._scorer(budget)
        self.task = self.scorer.task
        #: The positions in `task.items` of the map's points.
        self.map_items = np.sort(
            np.random.default_rng(0).permutation(np.append(self.task.queries, self.task.skipped))[
                : min(_MOST_MAP_POINTS, max(int(budget**0.5), 40))
            ]
        )
        self._map: Map | None = None
        self._plain_scores: dict[tuple[object, ...], Scored] = {}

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
            self._validate_alone(self.history.last)
            self.advance()
        return self.history.at(iteration)

    def reading(self, step: Step) -> Reading:
        """Score a step as `frame` does, but more quickly, by looking for no neighbours.

        Parameters
        ----------
        step : Step
            One of the run's steps.

        Returns
        -------
        Reading
            The step's `report`, the `plain` distance's, and the curves.
        """
        return self._reading(step, self._scored(step, listed=False))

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
            An item to make the first query. It is left out of the scores and counts.
        pair : (int, int), optional
            The two items whose distance is split into contributions. By default, they are the first
            query and its nearest neighbour.

        Returns
        -------
        Frame
            The step's `report`, the `plain` distance's, and the curves, neighbours and map.
        """
        step = step or self.history.last
        scored = self._scored(step, listed=True)
        plain = self._scored_plain(self._in_full if step.stop else self.scorer, self._plain.own)
        self._map = Map.of(scored.distances, self.map_items, self.task.labels, self._map)
        before, after = Neighbours.of(plain, focus), Neighbours.of(scored, focus)
        first = before.order[0] if focus is None else 0
        pair = pair or (int(after.queries[first]), int(after.items[first, 0]))
        return Frame(
            **vars(self._reading(step, scored)),
            before=before,
            after=after,
            focus=focus,
            map=self._map,
            pair=pair,
            contributions=Contributions.of(scored, pair),
            explanation=Explanation.of(scored, pair, self.study.X),
            stretches=step.metric.stretches() if isinstance(step.metric, VectorMetric) else None,
            live=scored,
        )

    def overlay(self, metric: Metric) -> Overlay:
        """A metric from another run of the same Study, scored as this run's are. Thread-safe."""
        return Overlay(_listed(self.scorer, metric), _listed(self._in_full, metric))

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
        scores = self.test_scores(step)
        return scores.learned, scores.plain

    def test_scores(self, step: Step | None = None) -> Scores:
        """`score_on_test`, with the full plain distance too where the other comes after PCA."""
        study, metric = self.study, self.step_or_kept(step).metric
        test, fitted, validating = study.test, study.validation, self._in_full
        parts = replace(test, train=fitted.train, train_pairs=fitted.train_pairs)
        scorer = Scorer(study, parts, study.training)
        return self._plain.beside(
            "test",
            scorer.test(metric).at_threshold(validating(metric).threshold),
            lambda m: scorer.test(m).at_threshold(self._scored_plain(validating, m).threshold),
        )

    def _scored(self, step: Step, listed: bool) -> Scored:
        """A step's scores; and if `listed`, its neighbours. This also takes its validation cost."""
        # Even a live task with all the queries may have only some of their pairs.
        if step.stop:
            scored = self._last_in_full
        elif listed:
            scored = _listed(self.scorer, step.metric)
        else:
            at_hand = step.training_embeddings() if step.training_embeddings else None
            scored = self.scorer.briefly(step.metric, at_hand)
        if step.pair_cost and step.iteration not in self._validation_costs:
            self._validate(
                step,
                scored.distances.paired(*self.task.pairs.T)
                if step.stop
                else scored.report.pair_distances,
            )
        self._validate_ranking(step)
        return scored

    def _reading(self, step: Step, scored: Scored) -> Reading:
        scorer, costs = self._in_full if step.stop else self.scorer, self.history.costs
        scores = self._plain.beside(
            "validation", scored.report, lambda m: self._scored_plain(scorer, m).report
        )
        return Reading(
            step=step,
            scores=scores,
            threshold=scored.threshold,
            histograms=Histograms.of(scored.report),
            roc=roc_outline(scored.report),
            plain_roc=roc_outline(scores.plain),
            costs=np.array(costs),
            validation_costs=np.array(
                [self._validation_costs.get(i, np.nan) for i in range(len(costs))]
            ),
        )

    def _scorer(self, max_distances: int | None) -> Scorer:
        study, options = self.study, (max_distances, self._whole_gallery)
        return study.training.cached(
            ("scorer", *options), lambda: Scorer(study, study.validation, study.training, *options)
        )

    def _validate(self, step: Step, pair_distances: np.ndarray) -> None:
        if step.pair_cost:
            self._validation_costs[step.iteration] = step.pair_cost(pair_distances, self.task.same)

    def _validate_alone(self, step: Step) -> None:
        """Take the validation cost of a step that has not been scored."""
        if step.pair_cost and step.iteration not in self._validation_costs:
            self._validate(step, self.scorer.pair_distances(step.metric))
        self._validate_ranking(step)

    def _validate_ranking(self, step: Step) -> None:
        if step.label_cost and step.iteration not in self._validation_costs and self._ranked:
            measure, labels = self._ranked
            embeddings = measure(step.metric).embeddings
            self._validation_costs[step.iteration] = step.label_cost(embeddings, labels)

    @lazy
    def _ranked(self) -> tuple[Measurer, np.ndarray] | None:
        """Held-out items and their labels, if those labels say which of the items match.

        Under judgements, they are some queries and then some answers, with the grades between them.
        """
        task = self.task
        if task.relevance is not None:
            rng = np.random.default_rng(0)
            first, second = rng.permutation(task.pairs[task.same])[:_RANKED_PAIRS].T
            queries, answers = (
                np.unique(first),
                np.union1d(second, rng.choice(task.gallery, _RANKED_PAIRS)),
            )
            items = task.items[np.concatenate([queries, answers])]
            return Measurer(self.study.X[items]), task.grades(queries[:, None], answers)
        items = task.queries if task.closed else np.arange(len(task.items))
        first, second = task.labels[task.pairs.T]
        labels = task.labels[items]
        if ((first == second) != task.same).any() or len(np.unique(labels)) == len(labels):
            return None
        return Measurer(self.study.X[task.items[items]]), labels

    def _scored_plain(self, scorer: Scorer, metric: Metric) -> Scored:
        """Other runs share it through the study's cache. This run keeps it if that is trimmed."""
        key = ("plain", scorer.task, metric)
        if key not in self._plain_scores:
            cached = self.study.training.cached
            self._plain_scores[key] = cached(key, lambda: _listed(scorer, metric))
        return self._plain_scores[key]

    @lazy
    def _plain(self) -> PlainMetrics:
        return PlainMetrics.of(self.learner, self.study.training)

    @lazy
    def _in_full(self) -> Scorer:
        return self._scorer(None)

    @lazy
    def _last_in_full(self) -> Scored:
        return _listed(self._in_full, self.history.last.metric)


def _listed(scorer: Scorer, metric: Metric) -> Scored:
    return scorer(metric, N_NEIGHBOURS, listed=True)
