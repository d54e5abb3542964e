"""LMNN: pull each item's target neighbours in, and push other classes a margin beyond them."""

from collections.abc import Iterator

import numpy as np

from metricscope.data.pair_graph import PairGraph
from metricscope.learners.baselines.vector import neighbourhoods as near
from metricscope.learners.baselines.vector.base import Baseline, Space
from metricscope.learners.baselines.vector.map_cost import (
    MapCost,
    Misfit,
    regularization_setting,
)
from metricscope.learners.common_settings import step_limit, tolerance_setting
from metricscope.learners.step import Step
from metricscope.learners.training import Training
from metricscope.settings import setting
from metricscope.support.deferred import sparse

#: The mean squared distance to the targets at the start, in margins.
_STARTING_DISTANCE = 2.0


class LMNNCost(MapCost):
    """The mean, over items i and their targets j, of (1 − μ)·d²ᵢⱼ + μ·Σₗ max(0, 1 + d²ᵢⱼ − d²ᵢₗ).

    l runs over all items of other classes, at every evaluation, so the cost is exact.
    """

    def __init__(
        self, space: Space, labels: np.ndarray, k: int, push: float, regularization: float
    ) -> None:
        space, self._labels = near.in_class_order(space, labels)
        targets = near.target_neighbours(space.X, self._labels, k)
        items = np.arange(len(labels))
        self._real = items != targets.T
        self._targets = PairGraph(np.column_stack([np.tile(items, k), targets.T.flat]), len(items))
        self._pull, self._push = np.array([1 - push, push]) / self._real.sum()
        start = space.frame()
        space = near.scaled_to_neighbours(space, space.X @ start, targets, _STARTING_DISTANCE)
        super().__init__(space, start, regularization)

    def misfit(self, L: np.ndarray) -> Misfit:
        X, n_items = self.space.X, len(self._labels)
        Z = X @ L
        embeddings = near.working_embeddings(Z)
        to_targets = self._targets.squared_distances(Z).reshape(self._real.shape)  # (k, N)
        margins = np.where(self._real, 1 + to_targets, -1).astype(embeddings.dtype)
        sums, intrusions, depth = np.zeros_like(embeddings), np.zeros(margins.shape), 0.0
        # Only impostors, the items within another's widest margin, add anything.
        for i, j, distances in near.impostors(embeddings, self._labels, margins.max(axis=0)):
            hinges = np.zeros_like(distances)  # how many hinges each pair is active in
            for anchors in i, j:
                for margin, counts in zip(margins, intrusions, strict=True):
                    gaps = margin.take(anchors) - distances
                    crossed = gaps > 0
                    depth += float((gaps * crossed).sum(dtype=float))
                    counts += np.bincount(anchors, crossed, n_items)
                    hinges += crossed
            starts = np.searchsorted(i, np.arange(n_items + 1))
            W = sparse.csr_array((hinges, j, starts), (n_items, n_items))
            sums += W @ embeddings + W.T @ embeddings
        inward = 2 * self._targets.laplacian_product(
            (self._pull + self._push * intrusions).ravel(), Z
        )
        terms = {"pull": float(self._pull * to_targets.sum()), "push": float(self._push * depth)}
        return Misfit(terms, X.T @ (inward - self._push * near.distance_gradient(Z, sums)))


class LMNN(Baseline):
    """Large-margin nearest neighbours: pull near classmates in, and push other classes beyond them.

    With d = ‖Lᵀ(x − x̃)‖, L minimises the mean, over items i and their target neighbours j, of

        (1 − μ)·d²ᵢⱼ + μ·Σₗ max(0, 1 + d²ᵢⱼ − d²ᵢₗ)

    where l runs over the items of other classes, plus (λ/p)·‖L − L₀‖² for the starting map L₀.
    With `regularization=0` this is the paper's cost. It needs labels.

    References
    ----------
    K. Weinberger and L. Saul, "Distance Metric Learning for Large Margin Nearest Neighbor
    Classification", JMLR 2009.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("rods")
    >>> model = ms.LMNN(n_components=2).fit(data.X, data.y)
    >>> model.transform(data.X[:5]).shape
    (5, 2)
    """

    needs = "labels"

    # fmt: off
    n_neighbors: int = setting(
        3, "Target neighbours", "How many of its nearest classmates each item pulls in.",
        symbol="k", limits=(1, 100), slider=(1, 20), trials=(3, 7))
    regularization: float = regularization_setting(3.0, 30.0, 0.3)
    push: float = setting(
        0.5, "Push", "The weight of pushing other classes out, against pulling targets in.",
        symbol="μ", limits=(0.01, 1.0), advanced=True)
    max_iter: int = step_limit(60, slider=500)
    tolerance: float = tolerance_setting(0.01)
    # fmt: on

    def learn(self, training: Training) -> Iterator[Step]:
        cost = LMNNCost(
            self.space(training), training.labels, self.n_neighbors, self.push, self.regularization
        )
        return cost.steps(self.max_iter, self.tolerance)
