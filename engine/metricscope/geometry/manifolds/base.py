"""The interface between manifolds and optimisers."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np


class Parts(tuple[Any, ...]):
    """A tangent vector of a product: one part for each factor, with a vector's arithmetic."""

    __array_ufunc__ = None  # so that a NumPy scalar on the left defers to __rmul__

    def __add__(self, other: Any) -> "Parts":
        return Parts(a + b for a, b in zip(self, other, strict=True))

    def __sub__(self, other: Any) -> "Parts":
        return Parts(a - b for a, b in zip(self, other, strict=True))

    def __mul__(self, factor: Any) -> "Parts":
        return Parts(float(factor) * a for a in self)

    def __neg__(self) -> "Parts":
        return Parts(-a for a in self)

    __rmul__ = __mul__


def dot(u: Any, v: Any) -> float:
    """The sum of the elementwise product of two arrays, or of two tuples of arrays."""
    if isinstance(u, tuple):
        return sum(dot(a, b) for a, b in zip(u, v, strict=True))
    return float(np.vdot(u, v))


class Manifold(ABC):
    """A Riemannian manifold whose tangent vectors are arrays, or Parts of arrays."""

    @abstractmethod
    def project(self, point: Any, vector: Any) -> Any:
        """The tangent vector at `point` that is nearest to any vector of the same shape."""

    @abstractmethod
    def curve(self, point: Any, tangent_vector: Any) -> Callable[[float], Any]:
        """t → retract(point, t·tangent_vector), with the work that all t share done once."""

    @abstractmethod
    def random_point(self, rng: np.random.Generator) -> Any:
        """A random point."""

    def random_tangent_vector(self, point: Any, rng: np.random.Generator) -> Any:
        """A random tangent vector at `point`."""
        return self.project(point, rng.standard_normal(point.shape))

    def lower(self, point: Any, tangent_vector: Any) -> Any:
        """The metric applied to a tangent vector u, so that inner(u, v) = dot(lower(u), v)."""
        return tangent_vector

    def gradient(self, point: Any, euclidean_gradient: Any) -> Any:
        """The tangent vector g with inner(g, v) = dot(euclidean_gradient, v) for all tangent v."""
        return self.project(point, euclidean_gradient)

    def inner(self, point: Any, u: Any, v: Any) -> float:
        """The Riemannian inner product."""
        return dot(self.lower(point, u), v)

    def norm(self, point: Any, tangent_vector: Any) -> float:
        """The length of a tangent vector."""
        return math.sqrt(max(self.inner(point, tangent_vector, tangent_vector), 0.0))

    def retract(self, point: Any, tangent_vector: Any) -> Any:
        """The point reached by moving along a tangent vector and returning to the manifold."""
        return self.curve(point, tangent_vector)(1.0)

    def transport(self, destination: Any, tangent_vector: Any) -> Any:
        """Carry a tangent vector from a nearby point to `destination`, by projection."""
        return self.project(destination, tangent_vector)
