"""NCA: the map under which a softly chosen neighbour most often has the right class."""

import math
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
from metricscope.support.blocks import blocks

#: The mean squared distance to the nearest classmate at the start. Choices this soft bring whole
#: classes together, where harder ones mend only the nearest neighbour.
_STARTING_DISTANCE = 1.0
#: Affinities stay above e⁻⁵⁵, and their factors above e⁻²⁵, to avoid slow denormal floats.
_FARTHEST, _LEAST_FACTOR = 55.0, math.exp(-25)
#: An item whose affinities sum to less than this is lonely: beside them, e⁻⁵⁵ would count.
_LONELY = math.exp(-25)
#: The rows in a block, and the most affinities that are kept and not formed a second time.
_HEIGHT, _MOST_KEPT = 96, 2**23
_LATER = np.triu(np.ones((_HEIGHT, _HEIGHT), np.float32), 1)


class NCACost(MapCost):
    """The mean of 1 − pᵢ, where pᵢ = Σ pᵢⱼ over i's classmates and pᵢⱼ ∝ exp(−‖zᵢ − zⱼ‖²).

    The affinities exp(−‖zᵢ − zⱼ‖²) are symmetric, so only those with i < j are formed. The few
    items that are far from all others get whole rows as well, relative to their nearest neighbour.
    """

    def __init__(self, space: Space, labels: np.ndarray, regularization: float) -> None:
        space, self._labels = near.in_class_order(space, labels)
        self._class_ends = np.searchsorted(self._labels, self._labels, "right")
        self._buffer = np.empty(0)
        start = space.frame()
        Z = space.X @ start
        nearest = near.target_neighbours(Z, self._labels, 1)
        space = near.scaled_to_neighbours(space, Z, nearest, _STARTING_DISTANCE)
        super().__init__(space, start, regularization)

    def misfit(self, L: np.ndarray) -> Misfit:
        X, n_items = self.space.X, len(self._labels)
        Z = X @ L
        embeddings = near.working_embeddings(Z)
        # The gradient in Z takes W·Z and Wᵀ·Z. That in L needs only W·X, which is less work
        # unless L is narrow.
        narrow = 2 * L.shape[1] < len(L)
        summed = embeddings if narrow else X.astype(embeddings.dtype, copy=False)
        sums, degrees = np.zeros_like(summed), np.zeros(n_items, summed.dtype)
        ones, errors = np.ones_like(degrees), np.empty(n_items)
        for rows, first, W in self._slopes(embeddings, errors):
            sums[rows] += W @ summed[first:]
            if narrow:
                sums[first:] += W.T @ summed[rows]
            else:
                degrees[rows] += W @ ones[first:]
                degrees[first:] += ones[rows] @ W
        if narrow:
            gradient = X.T @ near.distance_gradient(Z, sums)
        else:  # Σ Wᵢⱼ·δδᵀ is the symmetric part of S
            S = summed.T @ (degrees[:, None] * summed - 2 * sums)
            gradient = (S + S.T) @ L
        return Misfit({"error": float(errors.mean())}, gradient / n_items)

    def _slopes(
        self, embeddings: np.ndarray, errors: np.ndarray
    ) -> Iterator[tuple[slice | np.ndarray, int, np.ndarray]]:
        """Blocks of the summed errors' derivatives in d²ᵢⱼ: (rows, first column, derivatives).

        It also writes each item's 1 − pᵢ to `errors`.
        """
        n_items, (left, right) = len(errors), near.distance_factors(embeddings)
        left *= -1
        kept = n_items * (n_items + _HEIGHT) // 2 <= _MOST_KEPT
        halves = list(self._halves(left, right, kept)) if kept else None
        ones, totals = np.ones(n_items, left.dtype), np.zeros((2, n_items))
        for rows, *parts in halves or self._halves(left, right, kept):
            for part, total in zip(parts, totals, strict=True):
                total[rows] += part @ ones[: part.shape[1]]
                total[rows.start : rows.start + part.shape[1]] += ones[rows] @ part
        lonely = np.flatnonzero(totals.sum(axis=0) < _LONELY)
        errors[:], factors = _errors_and_factors(totals)
        factors[:, lonely] = 0
        apart, together = factors.astype(left.dtype)
        for rows, others, mates in halves or self._halves(left, right, kept):
            others *= apart[rows, None] + apart[rows.start :]
            mates *= together[rows, None] + together[rows.start : rows.start + mates.shape[1]]
            others[:, : mates.shape[1]] += mates
            yield rows, rows.start, others
        for block in blocks(len(lonely), _HEIGHT):
            items = lonely[block]
            E = left[items] @ right
            E[np.arange(len(items)), items] = -np.inf
            E -= E.max(axis=1, keepdims=True)
            np.exp(E.clip(-_FARTHEST, 0, out=E), out=E)
            same = self._labels[items, None] == self._labels
            totals = np.array([(E * ~same) @ ones, (E * same) @ ones])
            errors[items], factors = _errors_and_factors(totals)
            yield items, 0, E * np.where(same, factors[1, :, None], factors[0, :, None])

    def _halves(
        self, left: np.ndarray, right: np.ndarray, kept: bool
    ) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        """(rows, their affinities to later items of other classes, and to later classmates).

        Columns begin at the first row. Unless `kept`, each block overwrites the last.
        """
        n_items, labels, used = len(left), self._labels, 0
        size = n_items * (n_items + _HEIGHT) // 2 + _HEIGHT**2 if kept else n_items * _HEIGHT
        if self._buffer.dtype != left.dtype or len(self._buffer) < size:
            self._buffer = np.empty(size, left.dtype)  # fresh memory is slow to touch
        for rows in blocks(n_items, _HEIGHT):
            first, last = rows.start, self._class_ends[rows.stop - 1]
            height = rows.stop - first
            E = self._buffer[used : used + height * (n_items - first)].reshape(height, -1)
            used += kept * E.size
            np.matmul(left[rows], right[:, first:], out=E)
            np.exp(E.clip(-_FARTHEST, 0, out=E), out=E)
            E[:, :height] *= _LATER[:height, :height]
            mates = E[:, : last - first] * (labels[rows, None] == labels[first:last])
            E[:, : last - first] -= mates
            yield rows, E, mates


def _errors_and_factors(totals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """1 − pᵢ, and what turns an affinity into ∂(1 − pᵢ)/∂d²ᵢⱼ, from the sums of affinities.

    The first row of `totals` and of the factors is for other classes, and the second for
    classmates. The derivatives are −pᵢⱼ·pᵢ and pᵢⱼ·(1 − pᵢ).
    """
    whole = totals.sum(axis=0)
    shares = totals / whole
    factors = (shares[::-1] / whole).clip(min=_LEAST_FACTOR)
    factors[0] *= -1
    return shares[0], factors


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

    regularization: float = regularization_setting(0.01, 0.1, 0.001, 1.0)
    max_iter: int = step_limit(50, slider=500)
    tolerance: float = tolerance_setting(0.1)

    def learn(self, training: Training) -> Iterator[Step]:
        cost = NCACost(self.space(training), training.labels, self.regularization)
        return cost.steps(self.max_iter, self.tolerance)
