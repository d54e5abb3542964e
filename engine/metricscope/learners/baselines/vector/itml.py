"""ITML: the metric nearest the plain one that keeps pairs within, or beyond, two bounds."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from metricscope.data.pair_graph import PairGraph
from metricscope.data.pairs import Pairs, balanced_weights
from metricscope.errors import InputError
from metricscope.learners.baselines.vector.base import Baseline, Space
from metricscope.learners.baselines.vector.map_cost import (
    MapCost,
    Misfit,
    pair_count_setting,
    regularization_setting,
)
from metricscope.learners.common_settings import step_limit, tolerance_setting
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.settings import setting

#: Squared distances below this, where features have variance 1, are those of identical items.
_TWINS = 1e-20


class ITMLCost(MapCost):
    """(λ/n)·LogDet(LLᵀ, I) + ½·mean over similar + ½·mean over dissimilar pairs of r − log r − 1.

    The paper's best slack for a pair is its own d² if that breaks its bound, and else the bound;
    r is the slack over the bound. What is left has no constraints and a continuous gradient, so
    L-BFGS solves it in whole-array steps. With as many pairs of each kind, its optimum is that of
    the paper's projections for γ = n / (λ·m).
    """

    def __init__(
        self, space: Space, pairs: Pairs, percentile: float, regularization: float
    ) -> None:
        squared = PairGraph(pairs.items, len(space.X)).squared_distances(space.X)
        apart = squared > _TWINS  # no metric moves identical items
        if not apart.any():
            raise InputError("Every pair is of two identical items. Give pairs that differ.")
        self._graph, self._same = PairGraph(pairs.items[apart], len(space.X)), pairs.same[apart]
        self._weights = balanced_weights(self._same)
        self._bounds = np.percentile(squared[apart], [percentile, 100 - percentile])
        super().__init__(space, np.eye(space.X.shape[1]), regularization)

    def misfit(self, L: np.ndarray) -> Misfit:
        X = self.space.X
        Z = X @ L
        squared = self._graph.squared_distances(Z).clip(min=_TWINS)
        r = _slack_ratios(self._bounds, squared, self._same)
        costs = self._weights * (r - np.log(r) - 1)
        return Misfit(
            {"similar": float(costs @ self._same), "dissimilar": float(costs @ ~self._same)},
            X.T @ self._graph.laplacian_product(2 * self._weights * (r - 1) / squared, Z),
            {"bounds": self._bounds},
            partial(_pair_cost, self._bounds),
        )

    def regularizer(self, L: np.ndarray) -> tuple[float, np.ndarray]:
        """tr A − log det A − n for A = LLᵀ, and its gradient."""
        sign, log_volume = np.linalg.slogdet(L)
        if not sign:
            return np.inf, L
        return float(np.vdot(L, L) - 2 * log_volume - len(L)), 2 * (L - np.linalg.inv(L).T)


def _slack_ratios(bounds: np.ndarray, squared: np.ndarray, same: np.ndarray) -> np.ndarray:
    return np.where(same, np.maximum(squared / bounds[0], 1), np.minimum(squared / bounds[1], 1))


def _pair_cost(bounds: np.ndarray, distances: np.ndarray, same: np.ndarray) -> float:
    r = _slack_ratios(bounds, (distances**2).clip(min=_TWINS), same)
    return float(balanced_weights(same) @ (r - np.log(r) - 1))


class ITML(Baseline):
    """Information-theoretic metric learning: stay near the plain metric, and keep pairs in bounds.

    Similar pairs should lie below one bound and dissimilar pairs above another. M minimises

        (λ/n)·LogDet(M, I) + mean over pairs of (r − log r − 1)

    where r is a pair's squared distance over its bound if it breaks that bound, and otherwise 1.
    Each kind of pair has half the weight. It learns from labels or from pairs alone.

    References
    ----------
    J. Davis, B. Kulis, P. Jain, S. Sra and I. Dhillon, "Information-Theoretic Metric Learning",
    ICML 2007.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("rods")
    >>> model = ms.ITML(n_components=2).fit(data.X, data.y)
    >>> model.transform(data.X[:5]).shape
    (5, 2)
    """

    weighs = True

    # fmt: off
    regularization: float = regularization_setting(0.1, 1.0, 0.01)
    percentile: float = setting(
        5.0, "Bounds",
        "Similar pairs should lie below this percentile of the pairs' distances, and dissimilar "
        "pairs above 100 minus it.",
        limits=(0.0, 50.0), trials=(5.0, 30.0), advanced=True)
    n_pairs: int | None = pair_count_setting()
    max_iter: int = step_limit(100, slider=500)
    tolerance: float = tolerance_setting()
    # fmt: on

    def learn(self, training: Training) -> Iterator[Step]:
        pairs = training.pairs(self.n_pairs)
        cost = ITMLCost(self.space(training), pairs, self.percentile, self.regularization)
        return cost.steps(self.max_iter, self.tolerance)
