"""A model's classes, numbers and verdicts on pairs, for raw items."""

from copy import copy
from typing import Any

import numpy as np

from metricscope.data.targets import as_numbers, unlabelled_mark
from metricscope.errors import InputError
from metricscope.experiment.model.measuring import Measuring
from metricscope.learners.base import Learner
from metricscope.learners.prediction.pair_input import are_pairs_of


class Predicting(Measuring):
    """The methods of a `Model` that predict, by its training items or else by its gallery."""

    def predict(self, items: Any) -> np.ndarray:
        """Give each item a class or a number, or tell whether each pair of features is similar.

        Parameters
        ----------
        items : array-like, DataFrame, Dataset or path
            Raw items, or their features.

        Returns
        -------
        ndarray of shape (N,)
            The predicted labels.
        """
        learner, X = self._asked(items)
        return learner.predict(X)

    def predict_proba(self, items: Any) -> np.ndarray:
        """Estimate the probability of each class, as `Learner.predict_proba` does.

        Parameters
        ----------
        items : array-like, DataFrame, Dataset or path
            As for `predict`.

        Returns
        -------
        ndarray of shape (N, n_classes)
            The probabilities, with the classes in sorted order.
        """
        if self.learner.target_ == "numbers":
            raise InputError("This model predicts numbers, not classes. Use predict.")
        learner, X = self._asked(items)
        return learner.predict_proba(X)

    def decision_function(self, items: Any) -> np.ndarray:
        """Score each class or pair, as `Learner.decision_function` does.

        Parameters
        ----------
        items : array-like, DataFrame, Dataset or path
            As for `predict`.

        Returns
        -------
        ndarray of shape (N, n_classes), or (N,) for two classes and for pairs
            The scores.
        """
        if self.learner.target_ == "numbers":
            raise InputError("This model predicts numbers, not classes. Use predict.")
        learner, X = self._asked(items)
        return learner.decision_function(X)

    def score(self, items: Any, y: Any) -> float:
        """Measure the accuracy of `predict`, or its R² for a numeric target.

        Parameters
        ----------
        items : array-like, DataFrame, Dataset or path
            Raw items, or their features.
        y : array-like of shape (N,)
            Their true labels.

        Returns
        -------
        float
            The fraction of the items that are given the right label, or R².
        """
        learner, X = self._asked(items)
        return learner.score(X, y)

    def _asked(self, items: Any) -> tuple[Learner, Any]:
        """The learner that predicts these items or pairs, and their features."""
        is_array = isinstance(items, np.ndarray | list) and self.input_format.descriptor is None
        if is_array and are_pairs_of(items, self.input_format.shape):
            return self.learner, items
        return self._predictor(), self.features(items)

    def _predictor(self) -> Learner:
        """The learner, which predicts by the gallery if it was saved without its own items."""
        learner, gallery = copy(self.learner), self.gallery
        is_numeric = learner.target_ == "numbers"
        if learner.reference_ is None and (is_numeric or learner.metric_.classifier is None):
            if gallery is None or gallery.labels is None:
                raise InputError(
                    "This model holds no labelled items to predict by. Give it some with "
                    "with_gallery(items, labels=labels), or save it with its data."
                )
            if is_numeric:
                learner.reference_ = gallery.embeddings, as_numbers(gallery.labels, len(gallery))
                return learner
            distinct = np.unique(gallery.labels)
            known = ~np.isin(gallery.labels, distinct[unlabelled_mark(distinct)])
            learner.classes_, codes = np.unique(gallery.labels[known], return_inverse=True)
            learner.reference_, learner.target_ = (gallery.embeddings[known], codes), "classes"
        return learner
