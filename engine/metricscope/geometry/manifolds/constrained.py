"""Manifolds for parameters that may move only so far, at their own pace, or not at all."""

from collections.abc import Callable
from typing import Any

import numpy as np

from metricscope.geometry.manifolds.base import Manifold
from metricscope.geometry.manifolds.flat import Flat


class Bounded(Flat):
    """A manifold of arrays, cut to entries from `low` to `high`. Curves stop at the walls."""

    def __init__(self, inside: Flat, low: float, high: float) -> None:
        super().__init__(*inside.shape)
        self._inside, self._low, self._high = inside, low, high

    def lower(self, point: np.ndarray, tangent_vector: np.ndarray) -> np.ndarray:
        return self._inside.lower(point, tangent_vector)

    def gradient(self, point: np.ndarray, euclidean_gradient: np.ndarray) -> np.ndarray:
        blocked = np.where(euclidean_gradient > 0, point <= self._low, point >= self._high)
        return self._inside.gradient(point, np.where(blocked, 0.0, euclidean_gradient))

    def curve(self, point: np.ndarray, tangent_vector: np.ndarray) -> Callable[[float], np.ndarray]:
        free = self._inside.curve(point, tangent_vector)
        return lambda t: free(t).clip(self._low, self._high)

    def random_point(self, rng: np.random.Generator) -> np.ndarray:
        return rng.uniform(self._low, self._high, self.shape)


class Scaled(Flat):
    """A manifold of arrays with its metric divided by `rate`, which multiplies every gradient."""

    def __init__(self, inside: Flat, rate: float) -> None:
        super().__init__(*inside.shape)
        self._inside, self._rate = inside, rate

    def lower(self, point: np.ndarray, tangent_vector: np.ndarray) -> np.ndarray:
        return self._inside.lower(point, tangent_vector) / self._rate

    def gradient(self, point: np.ndarray, euclidean_gradient: np.ndarray) -> np.ndarray:
        return self._rate * self._inside.gradient(point, euclidean_gradient)

    def curve(self, point: np.ndarray, tangent_vector: np.ndarray) -> Callable[[float], np.ndarray]:
        return self._inside.curve(point, tangent_vector)

    def random_point(self, rng: np.random.Generator) -> np.ndarray:
        return self._inside.random_point(rng)


class Frozen(Manifold):
    """A single point: the factor of a product that is not to be learned."""

    def __init__(self, point: Any) -> None:
        self._point = point

    def project(self, point: Any, vector: Any) -> np.ndarray:
        return np.zeros(())

    def curve(self, point: Any, tangent_vector: Any) -> Callable[[float], Any]:
        return lambda t: point

    def random_point(self, rng: np.random.Generator) -> Any:
        return self._point
