"""Scoring candidates on a validation part of the training data that mirrors the task."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from metricscope.errors import InputError
from metricscope.evaluation.copies import with_copies
from metricscope.evaluation.protocols import Split, inner_protocol, split
from metricscope.evaluation.report import NEEDS_SORTING, Report, evaluate
from metricscope.evaluation.supervision import Supervision
from metricscope.evaluation.task import Task, make_task
from metricscope.learners.metric import ItemDistances, Measurer, Metric
from metricscope.learners.training import Training

VALIDATION_FRACTION = 0.3
_FLOOR = 0.02
#: With at most so many groups, so many turns of them are held out.
_FEW_GROUPS, _MOST_TURNS = 8, 3


@dataclass(frozen=True)
class Verdict:
    """The score being maximised, the usual scores, and whether one fell below the plain."""

    score: float
    scores: Mapping[str, float]
    harmful: bool = False
    #: For a numeric target, the share of the plain distance's squared error that is removed.
    gain: float = 0.0

    @property
    def merit(self) -> tuple[bool, float]:
        """Larger is better: first do no harm, then score well."""
        return not self.harmful, self.score


def score_task(task: Task, distances: ItemDistances, **options: Any) -> Report:
    """`evaluate`, with the method's own classifier where it has one."""
    predicted = distances.predict(task.queries) if task.closed else None
    return evaluate(task, distances, predicted=predicted, **options)


def validation_split(supervision: Supervision, protocol: str, seed: int) -> Split:
    """Training items divided again, by the outer `protocol` as far as it still applies."""
    return split(supervision, inner_protocol(supervision, protocol), seed, VALIDATION_FRACTION)


def hold_out(training: Training, max_distances: int, turn: int = 0) -> tuple[Training, Task] | None:
    """A part of the training data to fit on and a task on the rest, or None if they are too few.

    Copies stay on one side. Each `turn` holds out another part.
    """
    supervision = training.cached(
        ("copies",), lambda: with_copies(training.supervision, training.X)
    )
    try:
        parts = validation_split(supervision, training.protocol, training.seed + turn)
        task = make_task(supervision, parts, training.seed, max_distances)
    except InputError:
        return None
    fitting = training.part(parts.train, parts.train_pairs, parts.protocol)
    same = fitting.pairs(100).same
    return None if same.all() or not same.any() else (fitting, task)


class Validator:
    """Holds a part to fit candidates on, and scores their metrics on the rest."""

    def __init__(self, training: Training, task: Task, X: np.ndarray, maximize: str) -> None:
        self.training, self._task, self._maximize = training, task, maximize
        self._measure = Measurer(X)
        self._reference: Mapping[str, float] = {}
        #: How much each query counts in the balanced score.
        self._weights = np.ones(len(task.queries))
        self.n_copies = task.copy_count.found
        self._is_search = task.relevance is not None
        self._pairs_only = task.cells is None and not self._is_search
        self.n_validation = len(task.items if self._pairs_only else task.queries)

    @classmethod
    def of(cls, learner: Any, training: Training, turn: int = 0) -> "Validator | None":
        """The validator for a learner's search, or None if the data are too few to divide.

        Each `turn` holds out another part.
        """
        if training.supervision.n_items < learner.policy.fewest_to_validate:
            return None
        parts = hold_out(training, 8 * learner.policy.affordable_distances(training), turn)
        if parts is None:
            return None
        fitting, task = parts
        X, weights = fitting.imputed(training.given[task.items]), training.supervision.item_weights
        validator = cls(fitting, task, X, learner.maximize)
        if weights is not None:
            validator._weights = weights[task.items[task.queries]]
        return validator

    @classmethod
    def second_opinions(cls, learner: Any, training: Training) -> list["Validator"]:
        """Validators of other groups, where validation has only one or two, with their references.

        What helps on one new subject or session may well do harm on the next.
        """
        supervision = training.supervision
        if (
            learner.maximize != "balanced"
            or inner_protocol(supervision, training.protocol) != "grouped"
        ):
            return []
        assert supervision.groups is not None
        count = len(np.unique(supervision.groups))
        turns = range(1, min(count, _MOST_TURNS) if count <= _FEW_GROUPS else 1)
        validators = [validator for turn in turns if (validator := cls.of(learner, training, turn))]
        for validator in validators:
            validator.set_reference(learner.plain_metric(validator.training))
        return validators

    def set_reference(self, plain: Metric) -> Verdict:
        """Score the plain distance, which later candidates must not fall below."""
        verdict = self(plain)
        self._reference = verdict.scores
        if self._task.values is not None:
            # R² on few items is so noisy that the plain distance has to win by a clear margin.
            return replace(
                verdict, score=verdict.score - 2 * (1 - verdict.score) / self.n_validation**0.5
            )
        return verdict

    def __call__(self, metric: Metric) -> Verdict:
        classifies = metric.classifier is not None and self._task.closed
        sorts = self._is_search or self._maximize in NEEDS_SORTING
        brief = {"n_neighbours": 0, "first_ranks_only": not sorts}
        report = score_task(self._task, self._measure(metric), **brief)
        if self._task.values is not None:
            error, plain = report.scores["rmse"], self._reference.get("rmse")
            gain = 1 - (error / plain) ** 2 if plain else 0.0
            return Verdict(report.scores.get("r2", -error), report.scores, gain=gain)
        scores = {"accuracy": report.scores.get("rank1", 0.0)} | report.scores
        if self._maximize != "balanced":
            return Verdict(scores.get(self._maximize, scores["auc"]), report.scores)
        if self._is_search:  # mAP looks past the first results, and so steadies nDCG
            return Verdict((scores["ndcg"] + scores["map"]) / 2, report.scores)
        if classifies or self._pairs_only:
            return Verdict(scores["accuracy" if classifies else "auc"], report.scores)
        # One minus a geometric mean of two errors, so that halving a small error counts as much as
        # halving a large one. The reciprocal rank is rank-1 with less noise.
        found = np.nonzero(report.shot_ranks)
        reciprocal = np.average(1 / report.shot_ranks[found], weights=self._weights[found[0]])
        ranking_error, pair_error = 1 - float(reciprocal), 1 - scores["auc"]
        score = 1 + _FLOOR - (ranking_error + _FLOOR) ** 0.75 * (pair_error + _FLOOR) ** 0.25
        return Verdict(score, report.scores, self._harmful(scores))

    def _harmful(self, scores: Mapping[str, float]) -> bool:
        """Whether AUC or rank-1 is more than a standard error below the plain distance's."""
        return any(
            scores[name] < plain - math.sqrt(plain * (1 - plain) / self.n_validation)
            for name in ("auc", "rank1")
            if (plain := self._reference.get(name)) is not None
        )
