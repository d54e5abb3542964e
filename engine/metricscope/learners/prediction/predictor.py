"""`predict`, its probabilities and its score: for classes, for numbers and for pairs."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from metricscope.data.targets import as_numbers, is_minus_one
from metricscope.errors import InputError
from metricscope.learners.inputs import check_items, check_weights
from metricscope.learners.prediction.neighbours import ABSENT, class_scores, neighbour_means
from metricscope.learners.prediction.pair_input import are_pairs_of, pair_flags
from metricscope.learners.prediction.pairs import PairMethods
from metricscope.learners.prediction.scikit import available_if, check_is_fitted
from metricscope.support.deferred import importing, special

#: The log-odds of a pair at distance 0. They fall in a line, and are 0 at the threshold.
_SUREST_PAIR = 8.0
#: The predicted class leads by at least this much, so that ties break as in `predict`.
_LEAD = 1e-9


def _classifies(model: "Predictor") -> bool:
    return (getattr(model, "target_", None) or model.target) != "numbers"


class Predictor(PairMethods):
    """The methods that make a `Learner` a scikit-learn classifier, or regressor."""

    target: str
    target_: str | None
    classes_: Any
    reference_: tuple[np.ndarray, np.ndarray] | None

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Give each item a class or a number, or tell whether each pair is similar.

        The class is that of the nearest training item, unless the method has its own rule. A number
        is the mean of the five nearest training items'. A pair is similar within `threshold_`.

        Parameters
        ----------
        X : array-like
            Items of the shape that the learner was fitted on, or pairs of them as (m, 2, ...).

        Returns
        -------
        ndarray of shape (len(X),)
            The labels or numbers. Pairs get 1 and −1, or the flags that the training pairs had.
        """
        if self._takes_as_pairs(X):
            flags = self.classes_ if self.target_ == "pairs" else None
            flags = np.array([-1, 1]) if flags is None else flags
            return flags[(self._pair_margins(X) > 0).astype(int)]
        X, metric = check_items(self, X, fitting=False), self.metric_
        if self.target_ == "numbers":
            return neighbour_means(metric, metric.encode(X), *self._known())
        if metric.classifier is not None:
            return self.classes_[metric.classifier.predict(metric.scorer.encode(X))]
        known, codes = self._known()
        return self.classes_[codes[metric.nearest(metric.encode(X), known, 1)[1][:, 0]]]

    @available_if(_classifies)
    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Estimate the probability of each class. The largest is always that of `predict`.

        They fall with the distance to each class's nearest training item, or follow the method's
        own class scores. They are not calibrated; `CalibratedClassifierCV` does that.

        Parameters
        ----------
        X : array-like
            Items or pairs, as for `predict`.

        Returns
        -------
        ndarray of shape (len(X), n_classes)
            The columns are in the order of `classes_`; for pairs, dissimilar and then similar.
        """
        return np.exp(self._log_probabilities(X))

    @available_if(_classifies)
    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """Score each class, in the order that `predict_proba` gives them.

        Parameters
        ----------
        X : array-like
            Items or pairs, as for `predict`.

        Returns
        -------
        ndarray of shape (len(X), n_classes), or (len(X),) for two classes and for pairs
            The log-probabilities, or the log-odds of the second class. For pairs, `threshold_`
            less the distance.
        """
        if self._takes_as_pairs(X):
            return self._pair_margins(X)
        scores = self._log_probabilities(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Measure the accuracy of `predict`, or its R² for a numeric target.

        Parameters
        ----------
        X : array-like
            Items or pairs, as for `predict`.
        y : array-like of shape (len(X),)
            The true labels, numbers or flags. Unlabelled items, marked −1, do not count.
        sample_weight : array-like of shape (len(X),), optional
            How much each counts.

        Returns
        -------
        float
            The fraction that is predicted rightly, or R².
        """
        predicted, y = self.predict(X), np.ravel(np.asarray(y))
        if len(y) != len(predicted):
            raise InputError(
                f"There are {len(predicted)} items but {len(y)} labels. Give one each."
            )
        weights = np.ones(len(y)) if sample_weight is None else check_weights(sample_weight, len(y))
        if self._takes_as_pairs(X):
            return float(np.average((predicted == 1) == pair_flags(y, len(y)), weights=weights))
        if self.target_ == "numbers":
            with importing:
                from sklearn.metrics import r2_score

            return float(r2_score(as_numbers(y, len(y)), predicted, sample_weight=weights))
        if not is_minus_one(self.classes_).any():
            weights = weights * ~is_minus_one(y)
        if not weights.any():
            raise InputError("Every item is unlabelled (−1). Give some labelled items to score.")
        return float(np.average(predicted == y, weights=weights))

    def _takes_as_pairs(self, X: Any) -> bool:
        check_is_fitted(self, "metric_")
        return are_pairs_of(X, self.item_shape_)

    def _known(self) -> tuple[np.ndarray, np.ndarray]:
        if self.reference_ is None:
            raise InputError(
                "predict needs a finished fit with labels, one for each item. Fit with such a y, "
                "or use pairwise_distances."
                + " This model predicts pairs, given as X[pairs]."
                * (self.target_ == "pairs")
            )
        return self.reference_

    def _log_probabilities(self, X: ArrayLike) -> np.ndarray:
        if self._takes_as_pairs(X):
            margins = self._pair_margins(X)
            odds = _SUREST_PAIR * margins / (abs(self.threshold_) or 1.0)
            scores, winners = np.column_stack([np.zeros(len(odds)), odds]), (margins > 0) * 1
        elif (classifier := self.metric_.classifier) is not None:
            embeddings = self.metric_.scorer.encode(check_items(self, X, fitting=False))
            codes, own = classifier.scores(embeddings)
            scores = np.full((len(own), len(self.classes_)), ABSENT)
            scores[:, codes] = (own - own.max(axis=1, keepdims=True)).clip(min=ABSENT)
            winners = classifier.predict(embeddings)
        else:
            metric, (known, codes) = self.metric_, self._known()
            embeddings = metric.encode(check_items(self, X, fitting=False))
            scores = class_scores(metric, embeddings, known, codes, len(self.classes_))
            winners = codes[metric.nearest(embeddings, known, 1)[1][:, 0]]
        scores[np.arange(len(scores)), winners] = scores.max(axis=1) + _LEAD
        return special.log_softmax(scores, axis=1)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, RegressorTags

        tags = super().__sklearn_tags__()
        if _classifies(self):
            tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        else:
            tags.estimator_type, tags.regressor_tags = "regressor", RegressorTags()
        return tags
