"""One fit of a learner: the search for its "auto" settings, and then its steps.

`Learner.fit`, live runs, comparisons and the command line all fit through this.
"""

from collections import deque
from collections.abc import Generator, Iterable, Iterator, Mapping
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from metricscope.learners.inputs import COLUMN_ATTRIBUTES, check_needs
from metricscope.learners.metric import Metric
from metricscope.learners.prediction.discriminant import Discriminant, discriminant_if_better
from metricscope.learners.preprocessing.features import Features
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.learners.tuning.calibration import Calibration
from metricscope.learners.tuning.search import Search, run_search
from metricscope.settings import check_settings, settings_of
from metricscope.support.rows import snapshot

if TYPE_CHECKING:
    from metricscope.learners.base import Learner


class Fit:
    """Fits `learner` in place, on data that are checked already.

    Making one raises InputError if the settings and the data clash, and does no other work.
    `classes` are the labels that the label codes stand for. `columns` holds the attributes that
    describe the columns which the user passed, such as `feature_names_in_`.
    """

    def __init__(
        self,
        learner: "Learner",
        training: Training,
        classes: np.ndarray | None = None,
        columns: Mapping[str, Any] | None = None,
    ) -> None:
        check_settings(learner)
        check_needs(learner, training)
        learner.check(training)
        self.learner, self.training = learner, training
        supervision, self._columns = training.supervision, columns or {}
        self._target = None if supervision.pairs is None else "pairs"
        if supervision.labels is not None:
            self._target = "classes" if supervision.values is None else "numbers"
        are_flags = classes is not None and classes.tolist() in ([-1, 1], [0, 1])
        has_classes = self._target == "classes" or (self._target == "pairs" and are_flags)
        self._classes = classes if has_classes else None
        if supervision.values is not None and learner.target == "auto":
            # A grid search around this learner passes for a classifier, and scorers ask for these.
            self._classes = np.unique(supervision.values)
        #: The search's latest state, or None if no search has begun.
        self.search: Search | None = None

    @property
    def needs_search(self) -> bool:
        """Whether settings are left on "auto", and no search for them has begun."""
        return self.search is None and bool(self.learner.policy.free_settings())

    @property
    def cut_short(self) -> bool:
        """Whether the search was left before any learned candidate had finished."""
        search = self.search
        return search is not None and not search.done and all(t.is_plain for t in search.trials)

    @property
    def chosen(self) -> Mapping[str, Any]:
        """The values for the settings on "auto", as far as the search has come."""
        if self.search is None:
            return {}
        return self.search.fallback if self.cut_short else self.search.best.settings

    def search_states(self) -> Iterator[Search]:
        """Run the search, one optimiser step at a time. It may be left at any point."""
        for state in run_search(self.learner, self.training):
            self.search = state
            yield state

    def steps(self, for_predict: bool = True) -> Generator[Step, None, None]:
        """Learn with the chosen settings, after a whole search if one is still needed.

        After each step the learner is the best model so far. With `for_predict`, ending or
        closing the generator also embeds the training items, which `predict` compares with.
        """
        if self.needs_search:
            deque(self.search_states(), maxlen=0)
        learner = self.learner
        settled = replace(learner, **self.chosen) if self.chosen else learner
        settings = {name: getattr(settled, name) for name in settings_of(learner)}
        best: Step | None = None
        try:
            for step in self._with_classifier(settled, settled.learn(self.training)):
                best = step.better_of(best)
                self._store(learner, settings, best, step)
                yield step
        finally:
            # An abandoned generator may be closed after a later fit, which it must leave alone.
            if for_predict and best is not None and learner.metric_ is best.metric:
                self._embed_training_items(learner)
                if learner.stop_reason_ is not None:
                    self._await_threshold(learner)

    def model_at(self, step: Step) -> "Learner":
        """A fitted copy of the learner, as of one of the steps that `steps` has yielded."""
        model = copy(self.learner)
        self._store(model, self.learner.settings_, step, step)
        self._embed_training_items(model)
        self._await_threshold(model)
        return model

    def adopt(self, step: Step) -> None:
        """Make the learner the model of a step, of the fit or of the search's best candidate."""
        settings = {name: getattr(self.learner, name) for name in settings_of(self.learner)}
        (step,) = self._with_classifier(self.learner, [step])
        self._store(self.learner, settings | dict(self.chosen), step, step)
        self._embed_training_items(self.learner)

    def _with_classifier(self, learner: "Learner", steps: Iterable[Step]) -> Iterator[Step]:
        has_classes = self._target == "classes"
        rule = learner.classifier(self.training) if has_classes else None
        for step in steps:
            if has_classes and step.stop and learner.policy.tries_discriminant(self.training):
                rule = discriminant_if_better(self._encoded(step.metric), self.training.labels)
            yield replace(step, metric=replace(step.metric, classifier=rule)) if rule else step

    def _store(self, model: "Learner", settings: dict[str, Any], best: Step, last: Step) -> None:
        """Set every fitted attribute at once, so that two fits can never be mixed."""
        X = self.training.X
        model.metric_, model.cost_, model.reference_ = best.metric, best.cost, None
        model.n_iter_, model.stop_reason_ = max(last.iteration, 1), last.stop
        model.search_, model.settings_, model.classes_ = self.search, settings, self._classes
        model.target_, model._threshold = self._target, None
        model.item_shape_, model.imputer_ = X.shape[1:], self.training.imputer
        for name in COLUMN_ATTRIBUTES:
            model.__dict__.pop(name, None)
        model.__dict__.update({"n_features_in_": X.shape[1], **self._columns})

    def _embed_training_items(self, model: "Learner") -> None:
        supervision, X, metric = self.training.supervision, self.training.X, model.metric_
        if supervision.values is not None:
            model.reference_ = self._encoded(metric), supervision.values
        elif supervision.labels is not None and isinstance(metric.classifier, Discriminant | None):
            # A Discriminant does not outlive a cut of the embeddings, and then the items take over.
            known = supervision.identified
            embeddings = self._encoded(metric) if len(known) == len(X) else metric.encode(X[known])
            model.reference_ = embeddings, supervision.labels[known]

    def _encoded(self, metric: Metric) -> np.ndarray:
        """The training items' embeddings, from their prepared features if those are at hand."""
        X, stages = self.training.X, metric.stages
        for kept in self.training.cached.values() if stages else ():
            if isinstance(kept, Features) and kept.stages is stages and len(kept.X) == len(X):
                return replace(metric, stages=()).encode(kept.X)
        return metric.encode(X)

    def _await_threshold(self, model: "Learner") -> None:
        """After a fit on pairs, keep what it takes to set the threshold when it is first wanted."""
        same = self.training.supervision.same
        if same is not None and same.any():  # marks may all be "different"
            own = replace(self.training, X=snapshot(self.training.given))  # the user's may change
            model._threshold = Calibration(copy(model), own)
