"""Costs of a linear map L that depend on the embeddings Z = XL, and their descent by L-BFGS."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from metricscope.geometry.manifolds.flat import Flat
from metricscope.learners.baselines.vector.base import Space
from metricscope.learners.step import Step
from metricscope.optimize.descent import minimize
from metricscope.optimize.problem import Problem
from metricscope.settings import setting


def regularization_setting(*trials: float) -> Any:
    """The weight of `MapCost.regularizer`. The first trial is the default."""
    return setting(
        trials[0],
        "Regularization",
        "How firmly the metric is held near the plain one.",
        symbol="λ",
        limits=(0.0, 1e6),
        slider=(1e-3, 100.0),
        log=True,
        trials=trials,
    )


def pair_count_setting() -> Any:
    """The number of training pairs."""
    return setting(
        None,
        "Training pairs",
        "How many pairs to learn from. None takes all the given pairs, or about 20 for each item.",
        symbol="m",
        choices=(None,),
        limits=(2, 10**8),
        slider=(10, 50_000),
        log=True,
    )


@dataclass(frozen=True, eq=False)
class Misfit:
    """The data's part of a cost: its terms, and their sum's gradient in L."""

    terms: dict[str, float]
    gradient: np.ndarray
    parameters: dict[str, np.ndarray] = field(default_factory=dict)
    #: (distances, same) → the same cost on other pairs.
    on_pairs: Callable[[np.ndarray, np.ndarray], float] | None = None


@dataclass(frozen=True, eq=False)
class MapEvaluation:
    """The whole cost at one L."""

    point: np.ndarray
    cost: float
    misfit: Misfit
    penalty: float
    gradient: np.ndarray

    def euclidean_gradient(self) -> np.ndarray:
        """The gradient in L."""
        return self.gradient


class _Preconditioned(Flat):
    """Matrices under the inner product tr(UᵀHV), so that gradients are H⁻¹ times the usual."""

    def __init__(self, H: np.ndarray, p: int) -> None:
        super().__init__(len(H), p)
        self._H, self._inverse = H, np.linalg.inv(H)

    def lower(self, point: np.ndarray, tangent_vector: np.ndarray) -> np.ndarray:
        return self._H @ tangent_vector

    def gradient(self, point: np.ndarray, euclidean_gradient: np.ndarray) -> np.ndarray:
        return self._inverse @ euclidean_gradient


class MapCost(Problem[MapEvaluation]):
    """misfit(L) + (λ/p)·regularizer(L), for L of shape (n, p). A subclass writes `misfit`."""

    def __init__(self, space: Space, start: np.ndarray, regularization: float) -> None:
        self.space, self.start = space, start
        self.weight = regularization / start.shape[1]
        # The misfit curves like the covariance, and the regularizer like the identity.
        C, n = space.covariance, len(start)
        H = C * (n / np.trace(C)) + (regularization + 0.01) * np.eye(n)
        self.manifold = _Preconditioned(H / (1 + regularization), start.shape[1])

    def misfit(self, L: np.ndarray) -> Misfit:
        """How badly the embeddings Z = XL, of shape (N, p), fit the labels or the pairs."""
        raise NotImplementedError

    def regularizer(self, L: np.ndarray) -> tuple[float, np.ndarray]:
        """‖L − L₀‖², and its gradient."""
        change = L - self.start
        return float(np.vdot(change, change)), 2 * change

    def evaluate(self, point: np.ndarray) -> MapEvaluation:
        misfit = self.misfit(point)
        size, slope = self.regularizer(point)
        penalty = self.weight * size
        cost = sum(misfit.terms.values()) + penalty
        return MapEvaluation(point, cost, misfit, penalty, misfit.gradient + self.weight * slope)

    def steps(self, max_iter: int, tolerance: float) -> Iterator[Step]:
        """The run from `start`."""
        # Cosine scoring and a cut to p dimensions give other distances than the cost is of.
        comparable = not self.space.cosine and self.start.shape[1] <= self.space.p
        for iterate in minimize(self, self.start, "l-bfgs", max_iter, tolerance):
            here = iterate.evaluation
            on_pairs = here.misfit.on_pairs if comparable else None
            yield Step.of(
                iterate,
                self.space.metric(here.point),
                terms={**here.misfit.terms, "regularizer": here.penalty},
                parameters={"L": here.point, **here.misfit.parameters},
                pair_cost=partial(_plus, here.penalty, on_pairs) if on_pairs else None,
            )


def _plus(penalty: float, on_pairs: Callable[..., float], d: np.ndarray, same: np.ndarray) -> float:
    return penalty + on_pairs(d, same)
