"""Losses on pairs: functions of z = s·(β′d² − b), with s = +1 if similar and −1 if not."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from metricscope.data.pairs import balanced_weights
from metricscope.support.deferred import optimize

#: Newton's method squares its error, so after a step this short the error is about 1e-8.
_LAST_NEWTON_STEP, _MOST_NEWTON_STEPS = 1e-4, 6


@dataclass(frozen=True)
class Loss:
    """A loss of your own for DRML, as a function of one number for each pair.

    That number is z = s·(β·d² − b), where s is +1 for a similar pair and −1 for a dissimilar one.
    So z is large where a pair is badly placed.

    Parameters
    ----------
    value : callable
        The loss for an array of z. It must be convex, and must never fall as z grows.
    slope : callable
        Its derivative, for an array of z.
    learns_threshold : bool, default=True
        Whether the threshold b is learned. Otherwise b is 0.

    Examples
    --------
    >>> import metricscope as ms
    >>> import numpy as np
    >>> loss = ms.Loss(lambda z: np.logaddexp(0, z), lambda z: (1 + np.tanh(z / 2)) / 2)
    >>> data = ms.load("rods")
    >>> ms.DRML.published(2, loss=loss).fit_transform(data.X, data.y).shape
    (300, 2)
    """

    value: Callable[[np.ndarray], np.ndarray]
    slope: Callable[[np.ndarray], np.ndarray]
    learns_threshold: bool = True


def softplus(z: np.ndarray) -> np.ndarray:
    """log(1 + eᶻ), without overflow."""
    return np.maximum(z, 0) + np.log1p(np.exp(-np.abs(z)))


def sigmoid(z: np.ndarray) -> np.ndarray:
    """1 / (1 + e⁻ᶻ), without overflow."""
    return 0.5 + 0.5 * np.tanh(z / 2)


def squared_hinge(z: np.ndarray) -> np.ndarray:
    """max(0, 1 + z)²."""
    return np.maximum(1 + z, 0) ** 2


def squared_hinge_slope(z: np.ndarray) -> np.ndarray:
    """2·max(0, 1 + z)."""
    return 2 * np.maximum(1 + z, 0)


LOSSES = {
    "logistic": Loss(softplus, sigmoid, learns_threshold=False),
    "threshold": Loss(softplus, sigmoid),
    "margin": Loss(squared_hinge, squared_hinge_slope),
}


class PairLoss:
    """Σ weight·loss(s·(u − b)) over fixed pairs, as a function of their scaled distances u.

    If `balanced`, each kind of pair has half the weight; otherwise each pair has weight 1.
    """

    def __init__(self, loss: Loss, same: np.ndarray, balanced: bool = True) -> None:
        self.loss, self.same = loss, same
        self.signs = np.where(same, 1.0, -1.0)
        self.weights = balanced_weights(same) if balanced else np.ones(len(same))
        self._signed_weights = self.signs * self.weights

    def threshold(self, u: np.ndarray, guess: float = math.nan) -> float:
        """The best b for these distances; NaN if they have overflowed. A `guess` saves time.

        As the cost is flat in b there, the gradient in everything else may treat b as fixed.
        """
        if not np.isfinite(u.sum()):  # a line search's wild guess, which its cost will turn down
            return np.nan
        if not self.loss.learns_threshold:
            return 0.0
        if self.loss.slope is sigmoid and (found := self._newton(u, guess)) is not None:
            return found

        def slope(b: float) -> float:
            return float(self._signed_weights @ self.loss.slope(self.signs * (u - b)))

        # 40 beyond every distance, one kind of pair has stopped pulling.
        return float(optimize.brentq(slope, u.min() - 40, u.max() + 40, xtol=1e-8, disp=False))

    def _newton(self, u: np.ndarray, b: float) -> float | None:
        """The logistic loss's best threshold, from a b near it; None if that is too far off.

        With t = tanh((u − b)/2), the slope in b is −½·Σ weight·(t + s), and the curvature is
        ¼·Σ weight·(1 − t²).
        """
        if not math.isfinite(b):
            return None
        surplus, total = self._signed_weights.sum(), self.weights.sum()
        for _ in range(_MOST_NEWTON_STEPS):
            t = np.tanh(0.5 * (u - b))
            curvature = total - (self.weights * t) @ t
            if not curvature > 1e-6 * total:
                break
            b += (step := float(2 * (self.weights @ t + surplus) / curvature))
            if abs(step) < _LAST_NEWTON_STEP:
                return b
        return None

    def values(self, u: np.ndarray, b: float) -> np.ndarray:
        """Each pair's contribution to the cost."""
        return self.weights * self.loss.value(self.signs * (u - b))

    def slopes(self, u: np.ndarray, b: float) -> np.ndarray:
        """The derivative of the cost in each u."""
        return self._signed_weights * self.loss.slope(self.signs * (u - b))
