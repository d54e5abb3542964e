"""LDML: logistic regression on a pair's squared distance."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from metricscope.data.pair_graph import PairGraph
from metricscope.data.pairs import Pairs
from metricscope.geometry.euclidean import squared_norms
from metricscope.learners.baselines.vector.base import Baseline, Space
from metricscope.learners.baselines.vector.map_cost import (
    MapCost,
    Misfit,
    pair_count_setting,
    regularization_setting,
)
from metricscope.learners.common_settings import step_limit, tolerance_setting
from metricscope.learners.losses import LOSSES, PairLoss
from metricscope.learners.preprocessing.precision import float_type
from metricscope.learners.step import Step
from metricscope.learners.training import Training

#: The mean squared distance between items at the start.
_STARTING_DISTANCE = 10.0
_LOSS = LOSSES["threshold"]


class LDMLCost(MapCost):
    """The negative log-likelihood of P(same) = sigmoid(b − ‖Lᵀδ‖²), at the best b.

    Each kind of pair has half the weight.
    """

    def __init__(self, space: Space, pairs: Pairs, regularization: float) -> None:
        self._graph, self._loss = PairGraph(pairs.items, len(space.X)), PairLoss(_LOSS, pairs.same)
        start = space.frame()
        usual = 2 * float(squared_norms(space.X @ start).mean())
        super().__init__(space.scaled((_STARTING_DISTANCE / usual) ** 0.5), start, regularization)

    def misfit(self, L: np.ndarray) -> Misfit:
        X = self.space.X
        Z = (X @ L).astype(float_type(len(self._loss.same), "pairs"), copy=False)
        squared, same = self._graph.squared_distances(Z), self._loss.same
        b = self._loss.threshold(squared)
        costs = self._loss.values(squared, b)
        return Misfit(
            {"similar": float(costs @ same), "dissimilar": float(costs @ ~same)},
            X.T @ self._graph.laplacian_product(2 * self._loss.slopes(squared, b), Z),
            {"b": np.array(b)},
            partial(_pair_cost, b),
        )


def _pair_cost(b: float, distances: np.ndarray, same: np.ndarray) -> float:
    return float(PairLoss(_LOSS, same).values(distances**2, b).sum())


class LDML(Baseline):
    """Logistic discriminant metric learning: logistic regression on a pair's squared distance.

    L and the threshold b minimise the negative log-likelihood of

        P(similar) = sigmoid(b − ‖Lᵀ(x − x̃)‖²)

    plus (λ/p)·‖L − L₀‖² for the starting map L₀. Each kind of pair has half the weight. It learns
    from labels or from pairs alone.

    References
    ----------
    M. Guillaumin, J. Verbeek and C. Schmid, "Is That You? Metric Learning Approaches for Face
    Identification", ICCV 2009.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("rods")
    >>> model = ms.LDML(n_components=2).fit(data.X, data.y)
    >>> model.transform(data.X[:5]).shape
    (5, 2)
    """

    weighs = True

    regularization: float = regularization_setting(0.2, 2.0, 0.02, 20.0)
    n_pairs: int | None = pair_count_setting()
    max_iter: int = step_limit(50, slider=500)
    tolerance: float = tolerance_setting()

    def learn(self, training: Training) -> Iterator[Step]:
        cost = LDMLCost(self.space(training), training.pairs(self.n_pairs), self.regularization)
        return cost.steps(self.max_iter, self.tolerance)
