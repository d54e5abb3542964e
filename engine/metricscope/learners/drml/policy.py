"""How DRML is tuned and shown."""

import math
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from metricscope.evaluation.protocols import inner_protocol
from metricscope.learners.drml.plans import (
    MANY_CLASSES,
    PAIR_START,
    SoftmaxPlan,
    gentle_start,
    pair_plan,
    query_noise,
    search_start,
    usual_regularization,
)
from metricscope.learners.drml.settings import GATHERING, SAMPLE_SIZE, USUAL_DIMENSION
from metricscope.learners.preprocessing.kernel_features import kernel_setting, kernels_to_try
from metricscope.learners.teaching.fitting import are_marks
from metricscope.learners.training import Training
from metricscope.learners.tuning.search import Plan, one_at_a_time
from metricscope.learners.vector import VectorPolicy
from metricscope.settings import Setting, is_auto

if TYPE_CHECKING:
    from metricscope.learners.drml.estimator import DRML

#: With pairs alone, a pair loss is a candidate too, on at most so many items and feature values.
_ITEMS_FOR_PAIR_LOSS, _ENTRIES_FOR_PAIR_LOSS = 5_000, 2_000_000
#: With fewer classes, validation on held-out ones errs by about so much between two candidates.
_MANY_IDENTITIES, _CLASS_NOISE = 100, 0.01
#: A run on the search's sample overfits more than it will on all the items, so it is given this.
_FOR_MORE_ITEMS = 0.05
#: With so many items, a numeric target's validation score is steady enough to choose by.
_MANY_VALUES = 1_000
#: A kernel that is narrower or more strongly whitened than this blurs classes that it has not seen.
_NARROWEST, _MOST_WHITENED = 1.0, 0.8
#: Few classes leave none to check that on, so such a kernel must win by this much.
_FOR_OTHER_CLASSES = 0.05
#: A class needs about so many items for its centre to be worth drawing others to.
_FEWEST_TO_GATHER = 10
#: A discriminant needs so many items for each feature and each class.
_FOR_DISCRIMINANT = 7
#: The settings of a run. Whoever gives one wants a run, and not the closed form for marks.
_OF_A_RUN = ("beta", "regularization", "init", "max_iter", "sampling", "scoring", "whitening")


class DRMLPolicy(VectorPolicy):
    """Hides the settings that have no effect, and tries the changes that matter most first."""

    learner: "DRML"
    most_to_search = SAMPLE_SIZE

    def takes_as_marks(self, training: Training) -> bool:
        learner = self.learner
        if not is_auto(learner.loss):
            return bool(learner.loss == "marks") and training.supervision.pairs is not None
        untouched = all(is_auto(getattr(learner, name)) for name in _OF_A_RUN)
        usual = learner.ranks and not (learner.kernel or learner.nested or learner.n_components)
        return untouched and usual and are_marks(training)

    def plan(self, training: Training) -> Plan:
        learner, declared = self.learner, self.settings_for(training)
        if not isinstance(learner.init, str):
            declared.pop("whitening")
        if self._is_picture:
            declared.pop("scoring")
        if learner.loss == "marks":
            return one_at_a_time(self.fallback(training), {})
        if not learner.ranks:
            return pair_plan(self.fallback(training), declared)
        p = learner.given_dimension or learner.largest_dimension(training)
        plan = SoftmaxPlan(self.fallback(training), declared, p, learner.maximize != "balanced")
        if training.supervision.values is not None:
            return plan.for_numbers(len(training.X) >= _MANY_VALUES)
        if n_classes := _known_classes(training):
            return plan.for_many_classes() if n_classes >= MANY_CLASSES else plan.for_few_classes()
        if n_queries := _queries(training):
            return plan.for_queries(query_noise(n_queries))
        X, has_pairs = training.X, training.supervision.pairs is not None
        small = len(X) <= _ITEMS_FOR_PAIR_LOSS and X.size <= _ENTRIES_FOR_PAIR_LOSS
        return plan.for_new_classes(has_pairs and small and not (learner.nested or learner.kernel))

    def head_start(self, settings: Mapping[str, Any], training: Training) -> float:
        if self.learner.ranks and _has_few_identities(training):
            # A bolder candidate often suits the few held-out classes by luck.
            start = self._gentle_start(training)
            asked = start | dict(settings)
            firm = asked["regularization"] >= start["regularization"]
            return _CLASS_NOISE if firm and asked["whitening"] <= start["whitening"] else 0.0
        # A run that λ holds near its start seldom does harm, but few queries often make it seem to.
        is_run = self.learner.ranks and settings.get("max_iter") != 0
        if n_classes := _known_classes(training):
            lead = _FOR_MORE_ITEMS if is_run and len(training.X) > 0.65 * SAMPLE_SIZE else 0.0
            return lead - _FOR_OTHER_CLASSES * self._risks_new_classes(settings, n_classes)
        return query_noise(n) if is_run and (n := _queries(training)) else 0.0

    def _risks_new_classes(self, settings: Mapping[str, Any], n_classes: int) -> bool:
        """Whether the candidate's kernel would suit a few known classes at the cost of others."""
        learner = self.learner
        if not (learner.kernel and learner.ranks and learner.maximize == "balanced"):
            return False
        if n_classes >= MANY_CLASSES or self._is_picture:
            return False
        narrow = settings.get("bandwidth", _NARROWEST) < _NARROWEST
        return bool(narrow or settings.get("whitening", 0.0) > _MOST_WHITENED)

    def _gentle_start(self, training: Training) -> dict[str, float]:
        p = self.learner.given_dimension or USUAL_DIMENSION
        return gentle_start(p, self.learner.largest_dimension(training))

    def stops_early(self, settings: Mapping[str, Any]) -> bool:
        # With softmax λ does that job, and marks take no steps.
        return settings.get("loss", self.learner.loss) not in ("softmax", "marks")

    def tries_discriminant(self, training: Training) -> bool:
        # It cannot heed weights or given pairs, nor leave distractors out.
        supervision = training.supervision
        is_wanted = self.learner.prediction == "discriminant" and not supervision.shapes_pairs
        return is_wanted and len(supervision.identified) == len(training.X)

    def guards_new_classes(self, training: Training) -> bool:
        return _known_classes(training) >= MANY_CLASSES and not self._is_picture

    def milder(self, settings: Mapping[str, Any]) -> dict[str, Any] | None:
        if "regularization" in settings and settings.get("max_iter") != 0:
            stronger = 4 * settings["regularization"]
            if stronger <= 20:
                return {**settings, "regularization": stronger}
        if settings.get("gathering") and settings.get("max_iter") != 0:
            return {**settings, "gathering": 0.0}
        if settings.get("whitening", 0) > 0.3:
            return {**settings, "whitening": 0.3}
        return None

    @property
    def _is_picture(self) -> bool:
        """Whether p is so small that it is meant for a plot, which a cosine would make a circle."""
        return (self.learner.given_dimension or math.inf) <= 3

    def free_settings(self) -> tuple[str, ...]:
        learner, free = self.learner, super().free_settings()
        searched = learner.ranks and "regularization" in free
        unused = {
            "bandwidth": not learner.kernel,
            "gathering": not (searched and learner.kernel),
            "prediction": not searched,
        }
        return tuple(name for name in free if not unused.get(name))

    def settings_for(self, training: Training) -> dict[str, Setting]:
        declared, kernel = super().settings_for(training), self.learner.kernel
        declared["kernel"] = kernel_setting(declared["kernel"], training)
        ranks = self.learner.ranks
        unused = {
            "bandwidth": kernel in (None, "linear", "chi2", "projection", "log-euclidean"),
            "degree": kernel != "polynomial",
            "n_landmarks": kernel is None,
            "sampling": training.supervision.pairs is not None and not ranks,
            "scaling": training.kind != "vectors",
            **dict.fromkeys(("nested", "jitter"), not ranks),
            "gathering": kernel is None or not ranks,
            **dict.fromkeys(("geometry", "optimizer", "normalize", "tolerance"), ranks),
        }
        if self.learner.loss == "marks":
            others = "geometry", "optimizer", "normalize", "tolerance", "n_pairs", "prior"
            unused |= dict.fromkeys((*_OF_A_RUN, *others), True)
        return {name: entry for name, entry in declared.items() if not unused.get(name)}

    def fallback(self, training: Training) -> dict[str, Any]:
        fixed: dict[str, Any] = {"kernel": kernels_to_try(training)[0]}
        if self.takes_as_marks(training):
            fixed["loss"] = "marks"
        elif not self.learner.ranks:
            fixed |= PAIR_START
        elif training.supervision.values is not None:
            fixed |= {"scoring": "euclidean", "whitening": 0.5, "beta": 5.0, "regularization": 1.0}
        elif n_classes := _known_classes(training):
            fixed["regularization"] = usual_regularization(n_classes)
            if MANY_CLASSES <= n_classes <= len(training.X) / _FEWEST_TO_GATHER:
                fixed["gathering"] = 0.0 if self.learner.nested or self._is_picture else GATHERING
        elif n_queries := _queries(training):
            fixed |= search_start(n_queries)
        elif _has_few_identities(training):
            fixed |= self._gentle_start(training)
        if _suits_discriminant(training):
            fixed["prediction"] = "discriminant"
        if self._is_picture or training.X[0].size <= 3:
            fixed["scoring"] = "euclidean"
        if not isinstance(self.learner.init, str):  # a given W is in the features' own coordinates
            fixed["whitening"] = 0.0
        return {name: fixed.get(name, value) for name, value in super().fallback(training).items()}

    def live_settings(self, training: Training) -> dict[str, Any]:
        # A discriminant comes only with the last step, so it would change the scores on show.
        would_have = "prediction" in self.free_settings() and _suits_discriminant(training)
        light: dict[str, Any] = {"prediction": "nearest"} if would_have else {}
        if len(training.X) < 5000:
            return light
        light["n_components"] = min(32, self.learner.largest_dimension(training))
        return light if self.learner.ranks else light | {"n_pairs": 40_000}


def _suits_discriminant(training: Training) -> bool:
    """Whether there are few known classes, and too many items for a map to learn by heart."""
    n_classes = _known_classes(training)
    most = max(n_classes, training.X[0].size)
    return 0 < n_classes < MANY_CLASSES and len(training.X) >= _FOR_DISCRIMINANT * most


def _queries(training: Training) -> int:
    """How many queries there are, if the task is to find documents for new ones; otherwise 0."""
    documents = training.supervision.documents
    return 0 if documents is None else len(training.X) - len(documents)


def _has_few_identities(training: Training) -> bool:
    """Whether the task is about new classes, and there are few to learn and validate on."""
    supervision = training.supervision
    if supervision.labels is None or inner_protocol(supervision, training.protocol) != "identities":
        return False
    return int(np.count_nonzero(np.bincount(supervision.labels))) < _MANY_IDENTITIES


def _known_classes(training: Training) -> int:
    """How many classes there are, if the task is about new items of them; otherwise 0."""
    supervision = training.supervision
    if supervision.values is not None:
        return 0
    if supervision.labels is None or inner_protocol(supervision, training.protocol) != "stratified":
        return 0
    return int(np.count_nonzero(np.bincount(supervision.labels)))
