"""The ways to write DRML's metric as F·M·Fᵀ: the geometries of the paper's Table 2.

F is n×p and M is p×p. Each class says what the optimiser's point holds, and on what manifold.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from metricscope.geometry.manifolds.base import Manifold
from metricscope.geometry.manifolds.flat import Flat, Positive
from metricscope.geometry.manifolds.product import Product
from metricscope.geometry.manifolds.quotients import FactorQuotient, StiefelSPDQuotient
from metricscope.geometry.manifolds.spd import SPD, SPDPoint
from metricscope.geometry.manifolds.stiefel import PolarCurve, Stiefel


class Move(NamedTuple):
    """A point t along a line, known only in p×p terms until it is accepted.

    With F + tξ called `moved`, its factor L is moved @ mixing, and `M` is what the Burg term
    sees. `land()` gives the point itself, and the T with which its F is moved @ T.
    """

    mixing: np.ndarray
    M: SPDPoint
    land: Callable[[], tuple[Any, np.ndarray | None]]


class Joint:
    """WMWᵀ, with the point (W, M) on the product of the Stiefel and SPD manifolds."""

    def __init__(self, W: np.ndarray, prior: SPDPoint) -> None:
        self.start: Any = W, prior
        self.manifold: Manifold = Product(Stiefel(len(W), W.shape[1], weight=2.0), SPD(W.shape[1]))

    def factors(self, point: Any) -> tuple[np.ndarray, SPDPoint]:
        """(F, M)."""
        return point[0], point[1]

    def regularized(self, point: Any) -> SPDPoint:
        """The p×p matrix that the Burg term sees."""
        return self.factors(point)[1]

    def gradient(self, point: Any, grad_F: Callable[[], Any], grad_M: Any, grad_burg: Any) -> Any:
        """The cost's gradient at `point`, from the loss's in F and M and the Burg term's."""
        return grad_F(), grad_M + grad_burg

    def path(self, point: Any, direction: Any) -> tuple[np.ndarray | None, Callable[[float], Move]]:
        """(ξ, t → Move) along a direction; ξ is None if F stays still."""
        assert isinstance(self.manifold, Product)
        W_curve = PolarCurve(point[0], direction[0])
        M_curve = self.manifold.factors[1].curve(point[1], direction[1])

        def move(t: float) -> Move:
            second = M_curve(t)
            M = self.factors((None, second))[1]

            def land() -> tuple[Any, np.ndarray]:
                W, T = W_curve.land(t)
                return (W, second), T

            return Move(W_curve.factor(t) @ M.root, M, land)

        return direction[0], move


class JointQuotient(Joint):
    """WMWᵀ with (W, M) ~ (WR, RᵀMR): the paper's geometry."""

    def __init__(self, W: np.ndarray, prior: SPDPoint) -> None:
        super().__init__(W, prior)
        self.manifold = StiefelSPDQuotient(*W.shape)


class Diagonal(Joint):
    """VDVᵀ, with D diagonal and positive."""

    def __init__(self, W: np.ndarray, prior: SPDPoint) -> None:
        self.start = W, prior.matrix.diagonal().copy()
        self.manifold = Product(Stiefel(len(W), W.shape[1], weight=2.0), Positive(W.shape[1]))

    def factors(self, point: Any) -> tuple[np.ndarray, SPDPoint]:
        with np.errstate(divide="ignore"):
            return point[0], SPDPoint(np.diag(np.sqrt(point[1])), float(np.log(point[1]).sum()))

    def gradient(self, point: Any, grad_F: Callable[[], Any], grad_M: Any, grad_burg: Any) -> Any:
        return grad_F(), (grad_M + grad_burg).diagonal()


class FixedFrame(Joint):
    """WMWᵀ with W held at its start: PCA first, then a metric."""

    def __init__(self, W: np.ndarray, prior: SPDPoint) -> None:
        self._W, self.start, self.manifold = W, prior, SPD(W.shape[1])

    def factors(self, point: Any) -> tuple[np.ndarray, SPDPoint]:
        return self._W, point

    def gradient(self, point: Any, grad_F: Callable[[], Any], grad_M: Any, grad_burg: Any) -> Any:
        return grad_M + grad_burg

    def path(self, point: Any, direction: Any) -> tuple[np.ndarray | None, Callable[[float], Move]]:
        curve = self.manifold.curve(point, direction)

        def move(t: float) -> Move:
            M = curve(t)
            return Move(M.root, M, lambda: (M, None))

        return None, move


class Factor(Joint):
    """LLᵀ with Euclidean geometry. The Burg term sees LᵀL, which has M's eigenvalues."""

    def __init__(self, W: np.ndarray, prior: SPDPoint) -> None:
        self.start = (W @ prior.root).astype(W.dtype)
        self.manifold = Flat(*W.shape)
        self._identity = SPDPoint.of(np.eye(W.shape[1]))

    def factors(self, point: Any) -> tuple[np.ndarray, SPDPoint]:
        return point, self._identity

    def regularized(self, point: Any) -> SPDPoint:
        L = point.astype(np.float64)
        try:
            return SPDPoint.of(L.T @ L)
        except np.linalg.LinAlgError:  # L has lost rank, where the Burg term is infinite
            return SPDPoint(self._identity.root, -np.inf)

    def gradient(self, point: Any, grad_F: Callable[[], Any], grad_M: Any, grad_burg: Any) -> Any:
        return grad_F() + point @ (2 * grad_burg).astype(point.dtype)

    def path(self, point: Any, direction: Any) -> tuple[np.ndarray | None, Callable[[float], Move]]:
        def move(t: float) -> Move:
            L = point + t * direction
            return Move(self._identity.root, self.regularized(L), lambda: (L, None))

        return direction, move


class FactorClass(Factor):
    """LLᵀ with L ~ LR."""

    def __init__(self, W: np.ndarray, prior: SPDPoint) -> None:
        super().__init__(W, prior)
        self.manifold = FactorQuotient(*W.shape)


GEOMETRIES: dict[str, type[Joint]] = {
    "quotient": JointQuotient,
    "product": Joint,
    "diagonal": Diagonal,
    "euclidean-factor": Factor,
    "quotient-factor": FactorClass,
    "fixed-w": FixedFrame,
}
