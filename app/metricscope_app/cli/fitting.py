"""The stages of `metricscope fit`: search, fit, score, fit again on everything."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import replace
from functools import cache

import numpy as np

from metricscope.errors import InputError
from metricscope.evaluation.protocols import Split
from metricscope.experiment.new_classes import NewClasses, holds_out_classes, needs_new_classes
from metricscope.experiment.scorer import Scorer, most_distances
from metricscope.experiment.scores import PlainMetrics, Scores
from metricscope.experiment.study import Study
from metricscope.learners.base import Learner
from metricscope.learners.fitting import Fit
from metricscope.learners.step import Step
from metricscope.learners.tuning.calibration import Calibration
from metricscope.learners.tuning.search import Search
from metricscope_app.cli.interrupts import Interrupts
from metricscope_app.cli.terminal import progress_bar, say, waiting


class Fitting:
    """One fit from the command line. Ctrl-C ends it within moments, and keeps the best model."""

    def __init__(self, study: Study, learner: Learner, interrupts: Interrupts, depth: int) -> None:
        self.study, self.learner, self._interrupts, self._depth = study, learner, interrupts, depth
        self.n_fitted = len(study.test.train)
        self.search: Search | None = None
        self.scores: Scores | None = None
        #: The scores on classes that were not trained on, which may be the test scores themselves.
        self.new_classes: Scores | None = None
        self.refitted = False
        #: The step of the search's best candidate, and the best step of the fit itself.
        self._leader: Step | None = None
        self._best: Step | None = None

    @property
    def interrupted(self) -> bool:
        """Whether Ctrl-C has been pressed."""
        return self._interrupts.pressed

    def run(self, refit: bool) -> None:
        """Leave the best model in `learner`. Raises KeyboardInterrupt only if there is none."""
        fit = Fit(self.learner, self.study.development, self.study.classes)
        is_fitted = False
        try:
            if fit.needs_search:
                self._search(fit)
            self._follow(fit.steps(), f"Fitting on {self.n_fitted:,} items")
            is_fitted = True
            self._score()
            self._score_new_classes()
            if refit and not self.interrupted:
                self._refit()
        except KeyboardInterrupt:
            self._interrupts.finish()
            if not is_fitted:
                self._salvage(fit)
        finally:
            self._interrupts.finish()

    def _salvage(self, fit: Fit) -> None:
        """With no time to finish the fit, keep the search's best candidate, or else a step."""
        if (step := self._leader or self._best) is None:
            say("No model had been fitted yet, so none is saved.")
            raise KeyboardInterrupt
        self._settle(fit)
        fit.adopt(step)
        if step is self._leader and fit.search:
            self.n_fitted = fit.search.n_training
            say(
                f"Keeping the search's best candidate, which was fitted on {self.n_fitted:,} items."
            )

    def _search(self, fit: Fit) -> None:
        with progress_bar("Choosing settings", "{percentage:3.0f}% |{bar:20}|", total=1.0) as bar:
            for state in fit.search_states():
                bar.n = min(state.progress, 1.0)
                self._leader = None if state.best.is_plain else state.best.step or self._leader
                bar.set_postfix_str(f"{len(state.trials)} candidates tried", refresh=False)
                bar.update(0)
                if self.interrupted:
                    break
        if self._interrupts.take():
            say("Search stopped. Fitting the best settings so far, if that is quick.")
        self._settle(fit)

    def _settle(self, fit: Fit) -> None:
        self.search = None if fit.cut_short else fit.search
        self.learner.set_params(**fit.chosen)  # the refit and the model file use the same values

    def _follow(self, steps: Generator[Step, None, None], title: str) -> bool:
        """Take steps until the last one, or Ctrl-C. Returns whether the last one came."""
        with closing(steps), progress_bar(title, "step {n}") as bar:
            for step in steps:
                self._best = step.better_of(self._best)
                bar.set_postfix_str(f"cost {step.cost:.6g}", refresh=False)
                bar.update(step.iteration - bar.n)
                if self._interrupts.take():
                    break
        return step.stop is not None

    def _score(self) -> None:
        learner, study, fitted_on = self.learner, self.study, self.study.development
        try:
            most = most_distances(learner, fitted_on)
            scorer = Scorer(study, study.test, fitted_on, most, depth=self._depth)
        except InputError as error:
            say(f"No scores: {error}")
            return
        plain, score = PlainMetrics.of(learner, fitted_on), cache(scorer.test)
        with waiting("Scoring"):
            self.scores = plain.beside("test", score(learner.metric_), score)
        calibration = Calibration(learner, fitted_on)
        if self._goes_on(calibration.steps(), "Calibrating the threshold"):
            self.scores = plain.beside(
                "test",
                score(learner.metric_).at_threshold(calibration.threshold),
                lambda metric: score(metric).at_threshold(
                    plain.threshold(metric, learner, fitted_on)
                ),
            )

    def _score_new_classes(self) -> None:
        if self.scores and holds_out_classes(self.study):
            self.new_classes = self.scores
        if self.interrupted or not needs_new_classes(self.study):
            return
        try:
            trial = NewClasses(self.study, self.learner)
            if self._goes_on(trial.fit.steps(for_predict=False), "Fitting without some classes"):
                with waiting("Scoring on those classes"):
                    self.new_classes = trial.scores()
        except InputError as error:
            say(f"No scores on new classes: {error}")

    def _goes_on(self, steps: Generator[Step, None, None], title: str) -> bool:
        """Take the steps of a fit that serves only a score. Returns False after Ctrl-C."""
        if not self.interrupted:
            with closing(steps), waiting(title):
                for _ in steps:
                    if self.interrupted:
                        break
        return not self.interrupted

    def _refit(self) -> None:
        """Replace the scored model by one fitted on all items, but only by a finished one."""
        study, learner, test = self.study, replace(self.learner), self.study.test
        items, rows = study.supervision.identified, None
        if test.train_pairs is not None and study.supervision.pairs is not None:
            items, rows = np.arange(len(study.features)), np.arange(len(study.supervision.pairs))
        try:
            training = study.training_of(Split(test.protocol, items, items[:0], rows))
            steps = Fit(learner, training, study.classes).steps()
            self.refitted = self._follow(steps, f"Fitting again on all {len(items):,} items")
        except InputError as error:
            say(f"Keeping the model that was scored. {error}")
        if self.refitted:
            self.learner, self.n_fitted = learner, len(items)
