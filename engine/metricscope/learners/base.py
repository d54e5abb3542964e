"""What every learner is: a scikit-learn estimator whose fit can be watched step by step."""

from collections import deque
from collections.abc import Generator, Iterator
from copy import copy
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar, Self, dataclass_transform

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from metricscope.errors import InputError
from metricscope.learners.inputs import check_items, check_needs, check_training
from metricscope.learners.metric import Metric
from metricscope.learners.plain import plain_metric
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.learners.tuning.search import SCORES, Plan, Search, one_at_a_time, run_search
from metricscope.settings import Setting, check_settings, is_auto, setting, settings_of


@dataclass_transform(eq_default=False)
@dataclass(eq=False, repr=False)
class Learner(BaseEstimator):
    """Base of all methods. A subclass declares its fields with `setting`, and writes `learn`.

    After fitting: `metric_`, `cost_`, `n_iter_`, `stop_reason_`, `settings_` (with every "auto"
    resolved), `search_` (None if nothing was "auto") and, given labels, `classes_`.
    """

    #: The kinds of features it takes: "vectors", "spd", "subspaces".
    kinds: ClassVar[tuple[str, ...]] = ("vectors",)
    #: The least that it learns from: "nothing", "pairs" (labels will do) or "labels".
    needs: ClassVar[str] = "pairs"
    #: Of "distance", "transform" and "predict". Scores of what is missing show as n/a.
    abilities: ClassVar[tuple[str, ...]] = ("distance", "predict")
    #: With fewer training items, validation scores are mostly noise, and `fallback` is used.
    fewest_to_validate: ClassVar[int] = 30

    _: KW_ONLY
    maximize: str = setting(
        "balanced",
        "Score to maximise",
        'What settings left on "auto" are chosen for. Balanced weighs AUC and ranking alike.',
        choices=SCORES,
        advanced=True,
    )
    random_state: Any = 0

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        dataclass(eq=False, repr=False)(cls)

    def learn(self, training: Training) -> Iterator[Step]:
        """Yield the steps, from step 0. No setting is "auto" here, and `self` must not change."""
        raise NotImplementedError

    def check(self, training: Training) -> None:
        """Raise InputError where settings and data clash. It runs before any work."""

    def settings_for(self, training: Training) -> dict[str, Setting]:
        """The settings that apply to these data, with their ranges narrowed to them."""
        return settings_of(self)

    def fallback(self, training: Training) -> dict[str, Any]:
        """Sound fixed values for the settings on "auto": where a search starts, or cannot run."""
        return {name: settings_of(self)[name].trials[0] for name in self.free_settings()}

    def lighter(self, training: Training) -> dict[str, Any]:
        """Settings that keep the steps quick enough to watch, where these data are large."""
        return {}

    def plan(self, training: Training) -> Plan:
        """Propose values for the settings on "auto"; each proposal is sent back its Trial."""
        return one_at_a_time(self.fallback(training), self.settings_for(training))

    def plain_metric(self, training: Training) -> Metric:
        """The distance that learning has to beat."""
        return plain_metric(training, "none")

    def affordable_distances(self, training: Training) -> int:
        """About how many of this method's distances can be scored in a few milliseconds."""
        return 100_000

    def steps(self, X: Any, y: Any = None, **known: Any) -> Generator[Step, None, None]:
        """Check the input, then return a generator that fits the model as it is drained.

        Besides or in place of labels `y`, it takes `pairs` (m, 2) with `same` (m,); and `groups`,
        `cameras`, `folds` and `protocol`, which tell the search for "auto" settings how to
        validate. That search runs before step 0; `search` shows it.
        Stopping early leaves a usable model.
        """
        probe = copy(self)  # checking notes the columns, and refused data must leave no trace
        training, classes = check_training(probe, X, y, **known)
        self._check_all(training)
        return self._follow(training, classes, True, getattr(probe, "feature_names_in_", None))

    def follow(
        self, training: Training, classes: Any, keep: bool = True
    ) -> Generator[Step, None, None]:
        """`steps`, for data that are checked already. `classes` are the labels behind the codes.

        Unless `keep`, ending does not encode the training items, and `predict` must wait for that.
        """
        self._check_all(training)
        return self._follow(training, classes, keep, None)

    def search(self, X: Any, y: Any = None, **known: Any) -> Iterator[Search]:
        """The search for the settings left on "auto", one optimiser step at a time.

        It changes nothing. `model.set_params(**state.best.settings)` adopts the best so far.
        """
        return self.search_on(check_training(copy(self), X, y, **known)[0])

    def search_on(self, training: Training) -> Iterator[Search]:
        """`search`, for data that are checked already."""
        self._check_all(training)
        return run_search(self, training)

    def fit(self, X: Any, y: Any = None, **known: Any) -> Self:
        """Drain `steps`."""
        for _ in self.steps(X, y, **known):
            pass
        return self

    def free_settings(self) -> tuple[str, ...]:
        """The names of the settings that are left on "auto"."""
        return tuple(name for name in settings_of(self) if is_auto(getattr(self, name)))

    def keep(self, step: Step, training: Training) -> Self:
        """Become the model of one of this run's steps, with the embeddings that `predict` needs."""
        self.reference_: tuple[np.ndarray, np.ndarray] | None
        self._adopt(step)
        if training.supervision.labels is not None and step.metric.classifier is None:
            self.reference_ = step.metric.encode(training.X), training.supervision.labels
        return self

    def encode(self, X: Any) -> np.ndarray:
        """The embeddings of checked items, for `metric_.between`, `paired` and `nearest`."""
        check_is_fitted(self, "metric_")
        return self.metric_.encode(check_items(self, X, fitting=False))

    def pairwise_distances(self, queries: Any, gallery: Any = None) -> np.ndarray:
        """Distances of shape (len(queries), len(gallery)); the gallery defaults to the queries."""
        embeddings = self.encode(queries)
        return self.metric_.between(
            embeddings, embeddings if gallery is None else self.encode(gallery)
        )

    def predict(self, X: Any) -> np.ndarray:
        """Each item's class: the nearest training item's, unless the method has its own rule."""
        embeddings = self.encode(X)
        if self.metric_.classifier is not None:
            return self.classes_[self.metric_.classifier.predict(embeddings)]
        if self.reference_ is None:
            raise InputError(
                "predict needs a finished fit with labels. Fit with y, or use pairwise_distances."
            )
        known, labels = self.reference_
        return self.classes_[labels[self.metric_.nearest(embeddings, known, 1)[1][:, 0]]]

    def score(self, X: Any, y: Any) -> float:
        """The share of items that `predict` gets right."""
        predicted, y = self.predict(X), np.ravel(y)
        if len(y) != len(predicted):
            raise InputError(
                f"There are {len(predicted)} items but {len(y)} labels. Give one each."
            )
        return float(np.mean(predicted == y))

    def _check_all(self, training: Training) -> None:
        check_settings(self)
        check_needs(self, training)
        self.check(training)

    def _adopt(self, step: Step) -> None:
        self.metric_: Metric = step.metric
        self.cost_ = step.cost
        self.reference_ = None

    def _note_data(self, training: Training, classes: Any, names: np.ndarray | None) -> None:
        self.classes_: np.ndarray = classes
        self.item_shape_, self.n_features_in_ = training.X.shape[1:], training.X.shape[1]
        self.__dict__.pop("feature_names_in_", None)
        if names is not None:
            self.feature_names_in_ = names

    def _follow(
        self, training: Training, classes: Any, keep: bool, names: np.ndarray | None
    ) -> Generator[Step, None, None]:
        search = deque(run_search(self, training), maxlen=1)[0] if self.free_settings() else None
        settled = replace(self, **search.best.settings) if search else self
        settings = {name: getattr(settled, name) for name in settings_of(self)}
        best: Step | None = None
        try:
            for step in settled.learn(training):
                best = step.better_of(best)
                # All that is fitted changes at once, so that two fits can never be mixed.
                self._adopt(best)
                self._note_data(training, classes, names)
                self.search_, self.settings_ = search, settings
                self.n_iter_, self.stop_reason_ = max(step.iteration, 1), step.stop
                yield step
        finally:
            # An abandoned generator may be closed after a later fit, which it must leave alone.
            if keep and best is not None and self.metric_ is best.metric:
                self.keep(best, training)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "metric_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = self.needs != "nothing"
        tags.input_tags.two_d_array = "vectors" in self.kinds
        tags.input_tags.three_d_array = "vectors" not in self.kinds
        return tags
