"""NCA: the map under which a softly chosen neighbour most often has the right class."""

from collections.abc import Iterator

import numpy as np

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

#: The mean squared distance to the nearest classmate at the start: neither hard nor flat choices.
_STARTING_DISTANCE = 4.0
#: Weights below e⁻³⁰ count for nothing, and left smaller they would become slow denormal floats.
_FARTHEST = 30.0


class NCACost(MapCost):
    """The mean of 1 − pᵢ, where pᵢ = Σ pᵢⱼ over i's classmates and pᵢⱼ ∝ exp(−‖zᵢ − zⱼ‖²)."""

    def __init__(self, space: Space, labels: np.ndarray, regularization: float) -> None:
        space, labels = near.in_class_order(space, labels)
        _, starts, self._classes = np.unique(labels, return_index=True, return_inverse=True)
        self._edges = np.append(starts, len(labels))
        start = space.frame()
        Z = space.X @ start
        nearest = near.target_neighbours(Z, labels, 1)
        space = near.scaled_to_neighbours(space, Z, nearest, _STARTING_DISTANCE)
        super().__init__(space, start, regularization)

    def misfit(self, L: np.ndarray) -> Misfit:
        X = self.space.X
        Z = X @ L
        embeddings = near.working_embeddings(Z)
        # The gradient in Z takes W·Z and Wᵀ·Z. That in L needs only W·X, which is less work
        # unless L is narrow.
        narrow = 2 * L.shape[1] < len(L)
        summed = embeddings if narrow else X.astype(embeddings.dtype, copy=False)
        sums, degrees, errors = np.zeros_like(summed), np.zeros(len(Z), summed.dtype), 0.0
        ones = np.ones_like(degrees)
        for rows, D in near.distance_blocks(embeddings):
            np.fill_diagonal(D[:, rows], np.inf)
            np.subtract(D.min(axis=1, keepdims=True), D, out=D)
            E = np.exp(D.clip(-_FARTHEST, 0, out=D), out=D)
            # The rows' own classes lie side by side, between the columns `first` and `last`.
            own = self._classes[rows]
            edges = self._edges[own[0] : own[-1] + 2]
            first, last, alike = edges[0], edges[-1], own[:, None] == np.arange(own[0], own[-1] + 1)
            by_class = np.add.reduceat(E[:, first:last], edges[:-1] - first, axis=1)
            right, wrong = by_class[alike], by_class.sum(axis=1, where=~alike)
            wrong += E[:, :first] @ ones[:first] + E[:, last:] @ ones[last:]
            total = right + wrong
            errors += float((wrong / total).sum(dtype=float))
            # ∂(1 − pᵢ)/∂d²ᵢⱼ is pᵢⱼ·(1 − pᵢ) for a classmate and −pᵢⱼ·pᵢ for any other item.
            W = np.multiply(E, (-right / total**2)[:, None], out=E)
            factors = np.where(alike, (-wrong / right)[:, None], 1)
            W[:, first:last] *= factors.repeat(np.diff(edges), axis=1)
            sums[rows] += W @ summed
            if narrow:
                sums += W.T @ summed[rows]
            else:
                degrees += ones[rows] @ W
        if narrow:
            gradient = X.T @ near.distance_gradient(Z, sums)
        else:  # each row of W sums to 0, so Σ Wᵢⱼ·δδᵀ is the symmetric part of S
            S = summed.T @ (degrees[:, None] * summed - 2 * sums)
            gradient = (S + S.T) @ L
        return Misfit({"error": errors / len(Z)}, gradient / len(Z))


class NCA(Baseline):
    """Neighbourhood components analysis: make a softly chosen neighbour have the right class.

    With z = Lᵀx, item i picks item j with probability pᵢⱼ ∝ exp(−‖zᵢ − zⱼ‖²). L minimises

        mean over i of (1 − Σ pᵢⱼ over i's classmates j) + (λ/p)·‖L − L₀‖²

    where L₀ is the plain map that it starts from. With `regularization=0` this is the paper's cost.
    It needs labels, and a step takes time in proportion to N².

    References
    ----------
    J. Goldberger, S. Roweis, G. Hinton and R. Salakhutdinov, "Neighbourhood Components Analysis",
    NIPS 2004.

    Examples
    --------
    >>> import metricscope as ms
    >>> data = ms.load("rods")
    >>> model = ms.NCA(n_components=2).fit(data.X, data.y)
    >>> model.transform(data.X[:5]).shape
    (5, 2)
    """

    needs = "labels"

    regularization: float = regularization_setting(0.03, 0.3, 0.003, 3.0)
    max_iter: int = step_limit(50, slider=500)
    tolerance: float = tolerance_setting(0.02)

    def learn(self, training: Training) -> Iterator[Step]:
        cost = NCACost(self.space(training), training.labels, self.regularization)
        return cost.steps(self.max_iter, self.tolerance)
