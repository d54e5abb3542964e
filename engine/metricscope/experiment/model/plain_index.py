"""The distance by which items are searched while nothing is known of them."""

from typing import Any

from metricscope.errors import InputError
from metricscope.learners.base import Learner
from metricscope.learners.baselines.vector.euclidean import Euclidean
from metricscope.learners.fitting import Fit
from metricscope.learners.inputs import check_training
from metricscope.learners.preprocessing.features import scales_features
from metricscope.learners.step import Step
from metricscope.learners.teaching.space import usual_start
from metricscope.optimize.iterate import StopReason


def plain_learner(X: Any) -> Learner:
    """A fitted Euclidean whose distance is the one that teaching by marks starts from."""
    if len(X) < 2:
        raise InputError("There is only one item, so there is nothing to search. Give more.")
    learner = Euclidean()
    training, _ = check_training(learner, X, None)
    metric = usual_start(training)
    learner.scoring = "cosine" if metric.cosine else "euclidean"
    Fit(learner, training).adopt(Step(0, 0.0, metric, stop=StopReason.NOTHING_TO_LEARN))
    return learner


def plain_words(learner: Learner) -> str:
    """What the distance of a `plain_learner` is, to follow "by" in a sentence."""
    shape = learner.item_shape_
    if len(shape) == 2:
        return f"the {'log-Euclidean' if shape[0] == shape[1] else 'projection'} distance"
    name = "centred cosine" if learner.settings_["scoring"] == "cosine" else "Euclidean distance"
    return name + ", with each feature at unit variance" * scales_features(learner.metric_.stages)
