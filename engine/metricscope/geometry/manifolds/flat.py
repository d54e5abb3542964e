"""Manifolds of plain arrays: all of them, and the positive ones."""

from collections.abc import Callable

import numpy as np

from metricscope.geometry.manifolds.base import Manifold


class Flat(Manifold):
    """All arrays of one shape, with Euclidean geometry."""

    def __init__(self, *shape: int) -> None:
        self.shape = shape

    def project(self, point: np.ndarray, vector: np.ndarray) -> np.ndarray:
        return vector

    def curve(self, point: np.ndarray, tangent_vector: np.ndarray) -> Callable[[float], np.ndarray]:
        return lambda t: point + t * tangent_vector

    def random_point(self, rng: np.random.Generator) -> np.ndarray:
        return rng.standard_normal(self.shape)


class Positive(Flat):
    """The positive orthant with the metric Σ u·v / x², which puts zero infinitely far away."""

    def lower(self, point: np.ndarray, tangent_vector: np.ndarray) -> np.ndarray:
        return tangent_vector / point**2

    def gradient(self, point: np.ndarray, euclidean_gradient: np.ndarray) -> np.ndarray:
        return euclidean_gradient * point**2

    def curve(self, point: np.ndarray, tangent_vector: np.ndarray) -> Callable[[float], np.ndarray]:
        return lambda t: point * np.exp(t * tangent_vector / point)

    def random_point(self, rng: np.random.Generator) -> np.ndarray:
        return np.exp(super().random_point(rng) / 2)
