"""Any scikit-learn transformer as a method in a comparison."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from metricscope.errors import InputError
from metricscope.geometry.matrices import half_vectorize, logm
from metricscope.learners.base import Learner
from metricscope.learners.inputs import check_features
from metricscope.learners.metric import Stage, VectorMetric
from metricscope.learners.plain import without_learning
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.optimize.iterate import StopReason
from metricscope.settings import setting
from metricscope.support.deferred import importing, is_sparse


class Transformed(Learner):
    """The Euclidean distance after a transformer, or the log-Euclidean if it gives SPD matrices.

    A copy is fitted on each split's training items and their y, with the split's seed wherever it
    has none of its own.
    """

    kinds = ("vectors", "spd", "subspaces")

    transformer: Any = setting(None, "Transformer", "An object with fit and transform.")

    def learn(self, training: Training) -> Iterator[Step]:
        with importing:
            from sklearn.base import clone

        fitted, supervision = clone(self.transformer, safe=False), training.supervision
        for name, value in getattr(fitted, "get_params", dict)().items():
            if name.rpartition("__")[2] == "random_state" and value is None:
                fitted.set_params(**{name: training.seed})
        y = supervision.labels if supervision.values is None else supervision.values
        fitted.fit(np.array(training.X), None if y is None else y.copy())  # it may write to them
        metric = VectorMetric(stages=(cast(Stage, _Output(fitted)),))
        return without_learning(metric, StopReason.CLOSED_FORM)


@dataclass(frozen=True, eq=False)
class _Output:
    """A fitted transformer as a stage. It is no Record, since a model file cannot hold code."""

    fitted: Any

    def __call__(self, X: np.ndarray) -> np.ndarray:
        result = self.fitted.transform(np.array(X))
        result = np.asarray(result.toarray() if is_sparse(result) else result, dtype=float)
        if result.shape[:1] != (len(X),) or not np.isfinite(result).all():
            raise InputError(
                f"{type(self.fitted).__name__} did not give finite features for each item. "
                "Check its settings."
            )
        if result.ndim == 3 and result.shape[1] == result.shape[2]:
            return half_vectorize(logm(check_features(result)))
        return result.reshape(len(X), -1)


def is_transformer(method: Any) -> bool:
    """Whether something can be fitted, and can then transform new items."""
    return hasattr(method, "fit") and hasattr(method, "transform")


def name_of(transformer: Any) -> str:
    """The name of its class; for a Pipeline, those of its steps."""
    steps = [step for _, step in getattr(transformer, "steps", ()) if is_transformer(step)]
    return " + ".join(map(name_of, steps)) or type(transformer).__name__
