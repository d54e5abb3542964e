"""What an optimiser needs to know of a cost function."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, Protocol, TypeVar

from metricscope.geometry.manifolds.base import Manifold


class Evaluation(Protocol):
    """The cost at one point, holding the products that its gradient will reuse."""

    @property
    def point(self) -> Any:
        """The point. A line search reads only `cost`, so this may be formed on demand."""

    @property
    def cost(self) -> float:
        """The cost; infinite where the point is unusable."""

    def euclidean_gradient(self) -> Any:
        """The partial derivatives: an array, or a tuple with one for each factor of a product."""


EvaluationT = TypeVar("EvaluationT", bound=Evaluation)


class Problem(ABC, Generic[EvaluationT]):
    """A cost function on a manifold."""

    manifold: Manifold

    @property
    def resolution(self) -> float:
        """The fraction of the cost below which a gain may be mere rounding, and is not sought."""
        return 0.0

    @abstractmethod
    def evaluate(self, point: Any) -> EvaluationT:
        """The cost at `point`."""

    def line(self, origin: EvaluationT, direction: Any) -> Callable[[float], EvaluationT]:
        """t → the cost at retract(origin, t·direction). Override it to share work between t's."""
        curve = self.manifold.curve(origin.point, direction)
        return lambda t: self.evaluate(curve(t))
