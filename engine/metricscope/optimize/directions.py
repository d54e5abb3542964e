"""Which way to go: the three rules that tell the optimisers apart."""

from collections import deque
from typing import Any

from metricscope.geometry.manifolds.base import Manifold, dot


class Steepest:
    """Against the gradient. The base of the rules that remember earlier steps."""

    #: The line search may stop this factor away from the line's minimum.
    slack = 1.5

    def __init__(self, manifold: Manifold) -> None:
        self.manifold = manifold

    def direction(self, point: Any, gradient: Any) -> Any:
        """The tangent vector at `point` to search along."""
        return -gradient

    def moved(self, direction: Any, t: float) -> None:
        """Note that the step t·direction was taken."""

    def forget(self) -> None:
        """Drop what is remembered, so that the next direction is the steepest."""

    @property
    def scaled(self) -> bool:
        """Whether the last direction has about the right length already."""
        return False


class Conjugate(Steepest):
    """Conjugate gradient, by the non-negative Hestenes–Stiefel formula that Manopt uses."""

    slack = 1.2

    def __init__(self, manifold: Manifold) -> None:
        super().__init__(manifold)
        self._gradient: Any = None
        self._direction: Any = None

    def direction(self, point: Any, gradient: Any) -> Any:
        old_gradient, self._gradient = self._gradient, gradient
        if self._direction is None:
            return -gradient
        carried = self.manifold.transport(point, self._direction)
        # Transport is an orthogonal projection, so ⟨transport(g), v⟩ = ⟨g, v⟩ for tangent v.
        change = gradient - old_gradient
        curvature = self.manifold.inner(point, change, carried)
        if curvature <= 0:
            return -gradient
        weight = max(self.manifold.inner(point, change, gradient) / curvature, 0.0)
        return weight * carried - gradient

    def moved(self, direction: Any, t: float) -> None:
        self._direction = direction

    def forget(self) -> None:
        self._direction = None


class QuasiNewton(Steepest):
    """L-BFGS.

    Steps are kept as vectors and gradient changes as covectors, so the two-loop recursion needs
    only plain dot products. Nothing is transported: the result is projected once.
    """

    slack = 3.0

    def __init__(self, manifold: Manifold, memory: int = 8) -> None:
        super().__init__(manifold)
        self._history: deque[tuple[Any, Any, float]] = deque(maxlen=memory)
        self._previous: tuple[Any, Any] = (None, None)
        self._step: Any = None
        self._scale = 1.0

    def direction(self, point: Any, gradient: Any) -> Any:
        covector = self.manifold.lower(point, gradient)
        if self._step is not None:
            change = covector - self._previous[1]
            curvature, size = dot(self._step, change), dot(gradient - self._previous[0], change)
            if curvature > 0 and size > 0:
                self._history.append((self._step, change, curvature))
                self._scale = curvature / size
        self._previous = gradient, covector
        if not self._history:
            return -gradient
        weights = []
        for step, change, curvature in reversed(self._history):
            weights.append(dot(step, covector) / curvature)
            covector = covector - weights[-1] * change
        result = self._scale * self.manifold.gradient(point, covector)
        for (step, change, curvature), weight in zip(self._history, reversed(weights), strict=True):
            result = result + (weight - dot(change, result) / curvature) * step
        return -self.manifold.project(point, result)

    def moved(self, direction: Any, t: float) -> None:
        self._step = t * direction

    def forget(self) -> None:
        self._history.clear()
        self._step = None

    @property
    def scaled(self) -> bool:
        return bool(self._history)
