"""DRML's cost (Eq. 9) and its gradient, computed quickly. reference.py has them as printed.

X is the (N, n) training items. The metric is F·M·Fᵀ, where F is (n, p) and M = RRᵀ is (p, p).
In the paper F is W; geometries.py has the other ways to factorise the metric. The cost is

    Z = X·F                      the items in the subspace
    Y = Z·R                      their embeddings, so that d² = ‖yᵢ − yⱼ‖² (Eq. 5)
    u = β·d²                     one number for each pair
    cost = Σ loss(±(u − b)) + λ·Burg(M, M₀)        (Eq. 9, in which the threshold b is 0)

`DRMLEvaluation` goes from Y to the cost, and `euclidean_gradient` goes back up by the chain rule.
Two things make this quick. The items are projected, and never the pairs' differences. And a line
search only mixes p columns, so an iteration takes just two products with X.
"""

import math
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from metricscope.data.pair_graph import PairGraph
from metricscope.data.pairs import Pairs
from metricscope.errors import InputError
from metricscope.geometry.euclidean import squared_norms
from metricscope.geometry.manifolds.spd import SPDPoint
from metricscope.geometry.matrices import symmetric_part
from metricscope.learners.drml.geometries import Joint
from metricscope.learners.losses import Loss, PairLoss
from metricscope.optimize.problem import Problem
from metricscope.support.blocks import thin_product

#: Z is updated from step to step, and formed anew this often to shed its rounding errors.
_REFRESH = 50


class DRMLProblem(Problem["DRMLEvaluation"]):
    """cost = Σ weight·loss(s·(β′d² − b)) + λ′·Burg(M, M₀), where d² = δᵀFMFᵀδ.

    With `normalize`, each kind of pair weighs ½, β′ is β over the mean d² at the start, and λ′ is
    λ/p. Without, these are Eq. 9's raw sums. With `cosine`, d² is 2 − 2·cos under FMFᵀ.
    """

    def __init__(
        self,
        X: np.ndarray,
        pairs: Pairs,
        factorization: Joint,
        prior: SPDPoint,
        loss: Loss,
        *,
        beta: float,
        regularization: float,
        cosine: bool = False,
        normalize: bool = True,
    ) -> None:
        self.X, self.factorization, self.prior, self.cosine = X, factorization, prior, cosine
        self.manifold = factorization.manifold
        self.graph = PairGraph(pairs.items, len(X))
        self.loss = PairLoss(loss, pairs.same, balanced=normalize)
        self.beta, self.regularization = beta, regularization
        F, M = factorization.factors(factorization.start)
        self._first_Z = X @ F
        if normalize:
            embeddings = self.embeddings(self._first_Z @ M.root.astype(X.dtype))[0]
            typical = float(self.graph.squared_distances(embeddings).mean())
            if not typical > 0:
                raise InputError(
                    "Every training pair is at distance 0 at the start. Give pairs of items that "
                    "differ, a larger n_components, or another init."
                )
            self.beta, self.regularization = beta / typical, regularization / F.shape[1]

    def embeddings(self, Y: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """The vectors whose Euclidean distances are d, and what their lengths were divided by."""
        if not self.cosine:
            return Y, None
        lengths = np.sqrt(squared_norms(Y))[:, None]
        lengths[lengths == 0] = np.inf
        return Y / lengths, lengths

    def evaluate(self, point: Any) -> "DRMLEvaluation":
        """The cost at a point, computed from X."""
        F, M = self.factorization.factors(point)
        Z = self._first_Z if point is self.factorization.start else self.X @ F
        Y = Z @ M.root.astype(Z.dtype)
        return DRMLEvaluation(self, Y, self.factorization.regularized(point), lambda: (point, Z), 0)

    def line(self, origin: "DRMLEvaluation", direction: Any) -> Callable[[float], "DRMLEvaluation"]:
        """The cost at a distance t along a direction ξ, as a function of t.

        The retraction makes F + tξ orthonormal by multiplying it with a p×p matrix T. So the new Z
        is (Z + t·Xξ)·T, and once Xξ is known, no trial value of t touches X.
        """
        point, Z = origin.point_and_Z
        xi, move = self.factorization.path(point, direction)
        X_xi = None if xi is None else thin_product(self.X, xi)
        age, b = (origin.age + 1) % _REFRESH, origin.threshold

        def evaluate_at(t: float) -> DRMLEvaluation:
            mixing, M, land = move(t)  # mixing is T·R
            moved = Z if X_xi is None else Z + t * X_xi

            def accept() -> tuple[Any, np.ndarray]:
                point, T = land()
                if age == 0:
                    return point, self.X @ self.factorization.factors(point)[0]
                return point, moved if T is None else moved @ T

            return DRMLEvaluation(self, moved @ mixing.astype(Z.dtype), M, accept, age, b)

        return evaluate_at


class DRMLEvaluation:
    """The cost at one point, from that point's embeddings Y.

    A line search turns most trial points down, so the point itself and its Z are formed only on
    demand, by `accept()`. `age` counts the steps since Z was last computed from X, and
    `guess` is the threshold of a point nearby.
    """

    def __init__(
        self,
        problem: DRMLProblem,
        Y: np.ndarray,
        regularized: SPDPoint,
        accept: Callable[[], tuple[Any, np.ndarray]],
        age: int,
        guess: float = math.nan,
    ) -> None:
        self._problem, self._regularized, self._accept, self.age = problem, regularized, accept, age
        self._embeddings, self._lengths = problem.embeddings(Y)
        self._u = problem.beta * problem.graph.squared_distances(self._embeddings)
        self.cost, self.threshold = math.inf, problem.loss.threshold(self._u, guess)
        if not math.isnan(self.threshold):
            values = problem.loss.values(self._u, self.threshold)
            similar = float(values @ problem.loss.same)
            self.terms = {
                "similar": similar,
                "dissimilar": float(values.sum()) - similar,
                "regularizer": problem.regularization * regularized.burg(problem.prior),
            }
            self.cost = sum(self.terms.values())

    @cached_property
    def point_and_Z(self) -> tuple[Any, np.ndarray]:
        """The point and its Z."""
        return self._accept()

    @property
    def point(self) -> Any:
        """The point."""
        return self.point_and_Z[0]

    def euclidean_gradient(self) -> Any:
        """The cost's gradient in F and M, by the chain rule through u, Y and Z.

        The loss depends on ZMZᵀ alone. So with G its gradient in Z, that in M is ½·ZᵀG·M⁻¹.
        """
        problem, (point, Z) = self._problem, self.point_and_Z
        M = problem.factorization.factors(point)[1]
        slopes = 2 * problem.beta * problem.loss.slopes(self._u, self.threshold)
        # Row i is Σⱼ slopeᵢⱼ·(yᵢ − yⱼ), summed over the pairs that item i is in.
        grad_Y = problem.graph.laplacian_product(slopes, self._embeddings)
        if self._lengths is not None:  # scaling to length 1 loses the part along each embedding
            grad_Y -= self._embeddings * np.einsum("ij,ij->i", self._embeddings, grad_Y)[:, None]
            grad_Y /= self._lengths
        grad_Z = grad_Y @ M.root.T.astype(Z.dtype)
        return problem.factorization.gradient(
            point,
            lambda: thin_product(problem.X, grad_Z, transposed=True),
            symmetric_part(Z.T @ grad_Z @ M.inverse) / 2,
            problem.regularization * self._regularized.burg_gradient(problem.prior),
        )
