"""What learners take from scikit-learn, which is slower to import than a small fit is to run.

In a program, learners derive from scikit-learn's own base classes. The commands `fit`, `query` and
`serve` need no more of those than the parameters, so there they derive from the stand-ins below.
In both, the checks settle the usual case themselves, and leave every other to scikit-learn.
"""

from collections.abc import Callable
from dataclasses import fields
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from metricscope.support import standalone
from metricscope.support.deferred import importing

__all__ = [
    "BaseEstimator",
    "ClassNamePrefixFeaturesOutMixin",
    "TransformerMixin",
    "available_if",
    "check_is_fitted",
    "validate_items",
]


class _Parameters:
    """The parameters of a dataclass, as a scikit-learn estimator gives and takes them."""

    def get_params(self: Any, deep: bool = True) -> dict[str, Any]:
        names = sorted(entry.name for entry in fields(self) if entry.init)
        return {name: getattr(self, name) for name in names}

    def set_params(self, **values: Any) -> Self:
        if unknown := values.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)!r}.")
        vars(self).update(values)
        return self

    def __sklearn_tags__(self) -> Any:
        """scikit-learn's checks ask for these."""
        from sklearn.base import BaseEstimator as Estimator
        from sklearn.base import TransformerMixin as Transformer

        return type("Usual", (Transformer, Estimator), {})().__sklearn_tags__()


if TYPE_CHECKING or not standalone.is_declared():
    with importing:
        from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
        from sklearn.utils.metaestimators import available_if
else:
    BaseEstimator = _Parameters
    ClassNamePrefixFeaturesOutMixin = type("ClassNamePrefixFeaturesOutMixin", (), {})
    TransformerMixin = type("TransformerMixin", (), {})

    def available_if(check: Callable[[Any], bool]) -> Callable[[Any], Any]:
        return lambda method: method


def check_is_fitted(learner: Any, attribute: str) -> None:
    """Raise scikit-learn's NotFittedError unless the learner has this fitted attribute."""
    if not hasattr(learner, attribute):
        with importing:
            from sklearn.utils import validation

        validation.check_is_fitted(learner, attribute)


def validate_items(learner: Any, X: Any, fitting: bool, skip_check_array: bool) -> Any:
    """scikit-learn's `validate_data`, for items of any number of axes that need not be finite."""
    is_plain = isinstance(X, np.ndarray) and X.dtype.kind in "biuf" and X.ndim > 1 and X.size
    if is_plain and not hasattr(learner, "feature_names_in_"):
        if fitting:
            learner.n_features_in_ = X.shape[1]
        if getattr(learner, "n_features_in_", None) == X.shape[1]:
            return np.asarray(X)
    with importing:
        from sklearn.utils.validation import validate_data

    checks = {"allow_nd": True, "ensure_all_finite": False, "skip_check_array": skip_check_array}
    return validate_data(learner, X, reset=fitting, **checks)
