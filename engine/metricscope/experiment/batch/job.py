"""One fit and its scores: the unit of work of comparisons and sweeps."""

import logging
import time
from collections.abc import Generator, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from metricscope import __version__
from metricscope.errors import InputError
from metricscope.evaluation.ranking import DEPTH
from metricscope.evaluation.report import Report
from metricscope.experiment.batch.prepared import PreparedData, digest
from metricscope.experiment.scorer import Scorer
from metricscope.experiment.study import Study
from metricscope.learners.base import Learner
from metricscope.learners.fitting import Fit
from metricscope.learners.tuning.calibration import Calibration, plain_threshold
from metricscope.settings import settings_of

_PLAIN = str | int | float | None


@dataclass(frozen=True)
class Outcome:
    """What a Job gave, as JSON data. A failed job has `error` and no scores."""

    name: str
    seed: int
    #: Those of SCORE_TITLES that the task and the method's abilities allow.
    scores: dict[str, float] = field(default_factory=dict)
    #: The number of queries and their scores, by the name of each held-out group.
    groups: dict[str, dict[str, float]] = field(default_factory=dict)
    #: Every setting as it was fitted, with each "auto" resolved.
    settings: dict[str, Any] = field(default_factory=dict)
    #: How many candidates the search tried, and its winner's validation score.
    candidates: int = 0
    validation: float | None = None
    #: The time of the search and the fit.
    seconds: float = 0.0
    #: Items, or pairs under a protocol of pairs.
    n_fitted: int = 0
    n_scored: int = 0
    error: str | None = None


@dataclass(frozen=True, eq=False)
class Job:
    """A learner to fit and score on the split of a seed."""

    name: str
    learner: Learner
    seed: int
    #: Fit on the development part and score on test; or else on training and validation.
    on_test: bool = True
    #: Score the distance that the learner has to beat, and fit nothing.
    plain: bool = False
    #: Reuse the PCA and kernels of earlier jobs on this split, whose time then goes uncounted.
    reuses_cache: bool = False
    #: The k of nDCG@k and Recall@k.
    depth: int = DEPTH

    def key(self, prepared: PreparedData) -> str | None:
        """A hash of all that decides the outcome.

        None where a class or function of the user's has a say, as its code may have changed.
        """
        owner = type(self.learner)
        values = {name: _plain(getattr(self.learner, name)) for name in settings_of(owner)}
        known = all(isinstance(value, _PLAIN | np.ndarray) for value in values.values())
        if not known or not owner.__module__.startswith("metricscope."):
            return None
        trials = [(name, entry.trials) for name, entry in settings_of(owner).items()]
        how = self.seed, self.on_test, self.plain, self.reuses_cache, self.depth
        return digest(
            __version__, prepared.fingerprint, owner.__name__, trials, how, *values.values()
        )

    def failure(self, error: BaseException) -> Outcome:
        """The Outcome of this job having raised `error`."""
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        return Outcome(self.name, self.seed, error=f"{kind}{error}")

    def steps(self, study: Study) -> Iterator[Outcome | None]:
        """Yield None after each optimiser step, the search's too, and last the Outcome."""
        try:
            outcome = yield from self._attempt(study)
        except Exception as error:  # whatever one method does, the others go on
            if not isinstance(error, InputError):  # a fault in code: its author needs the traceback
                logging.getLogger(__name__).exception("%s failed.", self.name)
            outcome = self.failure(error)
        yield outcome

    def _attempt(self, study: Study) -> Generator[None, None, Outcome]:
        parts = study.test if self.on_test else study.validation
        shared = study.development if self.on_test else study.training
        training = shared if self.reuses_cache else replace(shared)  # a copy has an empty cache
        learner = replace(self.learner, random_state=self.seed)
        fit, watch = Fit(learner, training), _Stopwatch()
        if self.plain:
            metric, settings = learner.plain_metric(training), learner.__dict__
        else:
            if fit.needs_search:
                yield from watch.timing(fit.search_states())
            yield from watch.timing(fit.steps(for_predict=False))
            metric, settings = learner.metric_, learner.settings_
        scorer = shared.cached(
            ("job scorer", self.depth), lambda: Scorer(study, parts, shared, depth=self.depth)
        )
        if not self.on_test:
            report = scorer(metric).report
        elif "distance" not in learner.abilities and not self.plain:
            report = scorer.test(metric)
        elif self.plain:
            threshold = plain_threshold(learner, shared, learner.plain_metric)
            report = scorer.test(metric).at_threshold(threshold)
        else:
            calibration = Calibration(learner, training)
            yield from (None for _ in calibration.steps())
            report = scorer.test(metric).at_threshold(calibration.threshold)
        search = fit.search
        verdict = search.best.verdict if search else None
        return Outcome(
            self.name,
            self.seed,
            self._allowed(report.scores),
            self._by_group(report, study),
            {name: _shown(settings[name]) for name in settings_of(learner)},
            len(search.trials) if search else 0,
            float(verdict.score) if verdict else None,
            watch.seconds,
            *study.sizes(parts),
        )

    def _allowed(self, scores: dict[str, float]) -> dict[str, float]:
        abilities = self.learner.abilities
        return {
            name: _plain(value)
            for name, value in scores.items()
            if name == "queries" or ("predict" if name == "accuracy" else "distance") in abilities
        }

    def _by_group(self, report: Report, study: Study) -> dict[str, dict[str, float]]:
        codes, names = study.supervision.groups, study.dataset.groups
        if codes is None or names is None:
            return {}
        return {
            str(np.asarray(names)[np.argmax(codes == code)]): self._allowed(scores)
            for code, scores in report.by_group().items()
        }


class _Stopwatch:
    """Counts the time spent inside iterators, and not what the caller does between steps."""

    seconds = 0.0

    def timing(self, steps: Iterator[Any]) -> Iterator[None]:
        """Yield None after each of the steps."""
        start = time.perf_counter()
        for _ in steps:
            self.seconds += time.perf_counter() - start
            yield
            start = time.perf_counter()


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _shown(value: Any) -> Any:
    return _plain(value) if isinstance(_plain(value), _PLAIN) else f"<{type(value).__name__}>"
