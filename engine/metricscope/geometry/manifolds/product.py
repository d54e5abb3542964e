"""The product of manifolds."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from metricscope.geometry.manifolds.base import Manifold, Parts


class Product(Manifold):
    """Points are tuples, tangent vectors are Parts, and every operation goes factor by factor."""

    def __init__(self, *factors: Manifold) -> None:
        self.factors = factors

    def _each(self, *tuples: Any) -> Iterator[tuple[Any, ...]]:
        return zip(self.factors, *tuples, strict=True)

    def project(self, point: tuple[Any, ...], vector: Any) -> Parts:
        return Parts(factor.project(x, v) for factor, x, v in self._each(point, vector))

    def lower(self, point: tuple[Any, ...], tangent_vector: Parts) -> Parts:
        return Parts(factor.lower(x, v) for factor, x, v in self._each(point, tangent_vector))

    def gradient(self, point: tuple[Any, ...], euclidean_gradient: Any) -> Parts:
        return Parts(
            factor.gradient(x, g) for factor, x, g in self._each(point, euclidean_gradient)
        )

    def inner(self, point: tuple[Any, ...], u: Parts, v: Parts) -> float:
        return sum(factor.inner(x, a, b) for factor, x, a, b in self._each(point, u, v))

    def curve(self, point: tuple[Any, ...], tangent_vector: Parts) -> Callable[[float], Any]:
        curves = [factor.curve(x, v) for factor, x, v in self._each(point, tangent_vector)]
        return lambda t: tuple(curve(t) for curve in curves)

    def random_point(self, rng: np.random.Generator) -> tuple[Any, ...]:
        return tuple(factor.random_point(rng) for factor in self.factors)

    def random_tangent_vector(self, point: tuple[Any, ...], rng: np.random.Generator) -> Parts:
        parts = Parts(factor.random_tangent_vector(x, rng) for factor, x in self._each(point))
        return self.project(point, parts)
