"""A fitted learner's distance between the two items of a pair, and its threshold."""

from collections.abc import Callable
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from metricscope.errors import InputError
from metricscope.evaluation.verification import roc_curve
from metricscope.learners.inputs import check_items
from metricscope.learners.metric import Metric
from metricscope.learners.prediction.pair_input import are_pairs_of, pair_flags
from metricscope.learners.prediction.scikit import BaseEstimator, check_is_fitted
from metricscope.learners.tuning.calibration import Calibration


class PairMethods(BaseEstimator):
    """The methods of a `Learner` that take pairs of items."""

    metric_: Metric
    item_shape_: tuple[int, ...]
    #: A fit on pairs leaves a Calibration, whose second fit waits until the threshold is wanted.
    _threshold: Calibration | float | None = None

    @property
    def threshold_(self) -> float:
        """The largest distance at which a pair is called similar."""
        if self._threshold is None:
            raise AttributeError("threshold_ needs a fit on pairs, or calibrate_threshold.")
        found = self._threshold
        return found.threshold if isinstance(found, Calibration) else found

    def pair_distance(self, pairs: ArrayLike) -> np.ndarray:
        """Measure the learned distance between the two items of each pair.

        Parameters
        ----------
        pairs : array-like of shape (m, 2, n), or (m, 2, n, n) for matrices
            The items themselves. For pairs of row numbers, pass `X[pairs]`.

        Returns
        -------
        ndarray of shape (m,)
            The distances.
        """
        check_is_fitted(self, "metric_")
        if not are_pairs_of(pairs, self.item_shape_):
            shape = ", ".join(map(str, self.item_shape_))
            raise InputError(
                f"This needs pairs of items, in an array of shape (m, 2, {shape}). For pairs of "
                "row numbers, pass X[pairs]."
            )
        sides = (check_items(self, np.asarray(pairs)[:, end], fitting=False) for end in (0, 1))
        return self.metric_.paired(*map(self.metric_.encode, sides))

    def pair_score(self, pairs: ArrayLike) -> np.ndarray:
        """Give each pair a score that is higher the more alike its items are: minus the distance.

        Parameters
        ----------
        pairs : array-like of shape (m, 2, n)
            As for `pair_distance`.

        Returns
        -------
        ndarray of shape (m,)
            The scores.
        """
        return -self.pair_distance(pairs)

    def set_threshold(self, threshold: float) -> Self:
        """Choose the largest distance at which `predict` calls a pair similar.

        Parameters
        ----------
        threshold : float
            The distance.

        Returns
        -------
        self
            The learner.
        """
        check_is_fitted(self, "metric_")
        if not isinstance(threshold, Real) or np.isnan(float(threshold)):
            raise InputError(f"The threshold cannot be {threshold!r}. Give a number.")
        self._threshold = float(threshold)
        return self

    def calibrate_threshold(self, pairs: ArrayLike, y: ArrayLike) -> Self:
        """Set the threshold that is best for some pairs, which should not be training pairs.

        Parameters
        ----------
        pairs : array-like of shape (m, 2, n)
            As for `pair_distance`.
        y : array-like of shape (m,)
            1 for each similar pair, and −1 or 0 for the others.

        Returns
        -------
        self
            The learner.
        """
        distances = self.pair_distance(pairs)
        curve = roc_curve(distances, pair_flags(y, len(distances)))
        return self.set_threshold(curve.best_threshold)

    def get_metric(self) -> Callable[..., float]:
        """Give the learned distance as a function of two items, which later fits do not change.

        Returns
        -------
        callable
            `distance(u, v, squared=False)`, as scikit-learn and SciPy take it for `metric`.
        """
        check_is_fitted(self, "metric_")
        return partial(_distance, self.metric_, self.item_shape_)

    def _pair_margins(self, pairs: ArrayLike) -> np.ndarray:
        """How far each pair's distance is below the threshold."""
        distances = self.pair_distance(pairs)
        if self._threshold is None:
            raise InputError(
                "This model has no threshold for pairs, which a finished fit on pairs sets and "
                "cutting drops. Call calibrate_threshold or set_threshold, or use pair_distance."
            )
        return np.nextafter(self.threshold_, np.inf) - distances

    def __getstate__(self) -> dict[str, Any]:
        """A pickle holds the threshold, and not the training items that wait to set it."""
        state = super().__getstate__()
        return state if self._threshold is None else state | {"_threshold": self.threshold_}

    def __copy__(self) -> Self:
        twin = object.__new__(type(self))  # the default would set the threshold, as a pickle does
        twin.__dict__.update(vars(self))
        return twin


def _distance(
    metric: Metric, shape: tuple[int, ...], u: ArrayLike, v: ArrayLike, squared: bool = False
) -> float:
    if not np.size(u) == np.size(v) == np.prod(shape):
        raise InputError(f"The distance takes two items of shape {shape}. Pass one at a time.")
    items = np.array([np.reshape(u, shape), np.reshape(v, shape)], dtype=float)
    if not np.isfinite(items).all():
        raise InputError("An item holds NaN or an infinite value. Fill in such values.")
    embeddings = metric.encode(items)
    return float(metric.paired(embeddings[:1], embeddings[1:])[0]) ** (2 if squared else 1)
