"""The set-to-set cost (Eq. 5) and its gradient in W, A and M (Eqs. 6 to 17, corrected).

Each item is projected and factored once, and pairs are then taken in blocks.
"""

import math
from dataclasses import dataclass

import numpy as np

from metricscope.data.pairs import Pairs
from metricscope.geometry.alpha_beta import AlphaBeta
from metricscope.geometry.jacobi import gram_spectra
from metricscope.geometry.manifolds.base import Manifold
from metricscope.geometry.manifolds.spd import SPDPoint
from metricscope.learners.set_to_set.metric import divergence_of, project
from metricscope.optimize.problem import Problem
from metricscope.support.blocks import even_block, map_blocks
from metricscope.support.deferred import sparse

#: (W, A, M), of shapes (n, m·p), (m, 2) and (m, m).
Point = tuple[np.ndarray, np.ndarray, SPDPoint]

_BLOCK_ENTRIES = 2**19
#: LAPACK inverts larger matrices more quickly.
_LARGEST_SUBSTITUTED = 24
#: The fraction of pairs that meet calibrated margins at the start, and the least ζd / ζs.
_SATISFIED, _LEAST_RATIO = 0.2, 2.0


@dataclass(frozen=True)
class Hinge:
    """Eq. 5's loss on pairs: the mean of max(D − ζs, 0)² plus the mean of max(ζd − D, 0)².

    With `relative`, D and the margins are taken by their logarithms. D grows as the fourth power
    of a length, so that otherwise a few far pairs make up the whole cost.
    """

    near: float
    far: float
    relative: bool = False

    @classmethod
    def calibrated(cls, D: np.ndarray, same: np.ndarray) -> "Hinge":
        """Relative margins that four in five pairs of each kind violate at these distances.

        Margins that most pairs meet already would be fitted to a few odd items.
        """
        floor = max(1e-6 * float(D.mean()), 1e-24)  # items can be identical
        near, far = np.quantile(D[same], _SATISFIED), np.quantile(D[~same], 1 - _SATISFIED)
        far = max(float(far), _LEAST_RATIO * float(near), floor)
        return cls(max(float(near), 1e-6 * far), far, relative=True)

    def __call__(self, D: np.ndarray, same: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's contribution to the cost, and its derivative in D (Eq. 7)."""
        margins = np.where(same, self.near, self.far)
        if self.relative:
            D = D + 1e-3 * self.near  # identical items have a logarithm too
            gaps, rates = np.log(D / margins), 1 / D
        else:
            gaps, rates = D - margins, np.ones(len(D))
        violations = np.where(same, gaps.clip(min=0), gaps.clip(max=0))
        counts = np.where(same, np.count_nonzero(same), np.count_nonzero(~same))
        return violations**2 / counts, 2 * violations * rates / counts


@dataclass(eq=False)
class SetToSetProblem(Problem["SetToSetEvaluation"]):
    """Eq. 5 over pairs of the (N, n, n) matrices X. The large work is done in X's precision."""

    X: np.ndarray
    pairs: Pairs
    manifold: Manifold
    hinge: Hinge
    regularization: float
    learns_projections: bool = True

    @property
    def resolution(self) -> float:
        return 100 * float(np.finfo(self.X.dtype).eps)

    def evaluate(self, point: Point) -> "SetToSetEvaluation":
        return SetToSetEvaluation(self, point)


class SetToSetEvaluation:
    """The cost at one point, with the eigenpairs that its gradient needs."""

    def __init__(self, problem: SetToSetProblem, point: Point) -> None:
        self.problem, self.point = problem, point
        W, _, M = point
        m = len(M.root)
        self._prior = SPDPoint(np.eye(m), 0.0)
        self._block = even_block(len(problem.pairs.same), _BLOCK_ENTRIES * m // W.shape[1] ** 2)
        Y, self._XW = project(problem.X, W.astype(problem.X.dtype), m)
        roots = np.linalg.cholesky(Y.astype(np.float64))
        self._roots, self._whiteners = roots.astype(Y.dtype), _lower_inverse(roots).astype(Y.dtype)
        self._spectra = map_blocks(self._decompose, len(problem.pairs.same), self._block)
        self._d = np.vstack([divergence.terms.sum(axis=1).T for divergence, _ in self._spectra])
        #: Eq. 4 for each pair.
        self.distances = np.vecdot(self._d @ M.matrix, self._d)
        losses, self._slopes = problem.hinge(self.distances, problem.pairs.same)
        self.terms = {
            "similar": float(losses[problem.pairs.same].sum()),
            "dissimilar": float(losses[~problem.pairs.same].sum()),
            "regularizer": problem.regularization * M.burg(self._prior),
        }
        self.cost = math.fsum(self.terms.values())

    def _decompose(self, rows: slice) -> tuple[AlphaBeta, np.ndarray]:
        """For Y = LLᵀ, YᵢYⱼ⁻¹ has the eigenvalues of FFᵀ, with F = Lⱼ⁻¹Lᵢ."""
        i, j = self.problem.pairs.items[rows].T
        x, U = gram_spectra(self._whiteners.take(j, axis=0) @ self._roots.take(i, axis=0))
        return divergence_of(x, self.point[1]), U

    def euclidean_gradient(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The partial derivatives in W, A and M."""
        problem, (W, A, M) = self.problem, self.point
        weighted = self._slopes[:, None] * self._d
        grad_M = weighted.T @ self._d + problem.regularization * M.burg_gradient(self._prior)
        grad_d = 2 * weighted @ M.matrix  # Eq. 11
        grad_A, grad_Y = np.zeros(A.shape), np.zeros((len(problem.X), self._roots[0].size))
        for part, items, sums in map_blocks(
            lambda rows: self._pair_gradients(rows, grad_d[rows]), len(grad_d), self._block
        ):
            grad_A += part
            grad_Y[items] += sums
        if not problem.learns_projections:
            return np.zeros_like(W), grad_A, grad_M
        XW, slopes = self._XW, grad_Y.reshape(self._roots.shape).astype(self._XW.dtype)
        size = _BLOCK_ENTRIES // W.size
        parts = map_blocks(lambda rows: (XW[rows] @ slopes[rows]).sum(axis=0), len(XW), size)
        grad_W = np.sum(parts, axis=0, dtype=float)
        return 2 * grad_W.swapaxes(0, 1).reshape(W.shape), grad_A, grad_M  # Eq. 14

    def _pair_gradients(
        self, rows: slice, grad_d: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """A block's part of the gradient in A; its items; and the gradient in their Y's.

        With Yᵢv = λYⱼv and vᵀYⱼv = 1, ∂log λ/∂Yᵢ = vvᵀ/λ and ∂log λ/∂Yⱼ = −vvᵀ (Eqs. 15, 16).
        """
        divergence, U = self._spectra[rows.start // self._block]
        grad_x, *grad_ab = divergence.slopes()
        grad_A = np.column_stack([np.vecdot(slope.sum(axis=1), grad_d.T) for slope in grad_ab])
        active = np.flatnonzero(grad_d.any(axis=1) & self.problem.learns_projections)
        i, j = self.problem.pairs.items[rows][active].T
        U = U if len(active) == len(U) else U[active]
        V = U.mT @ self._whiteners.take(j, axis=0)  # its rows are v = Lⱼ⁻ᵀu
        weights = grad_x * grad_d.T[:, None]
        items, places = np.unique(np.concatenate([i, j]), return_inverse=True)
        sums = np.zeros((len(items), self._roots[0].size), V.dtype)
        for ends, factors in (
            (places[: len(i)], weights * np.exp(-divergence.x)),
            (places[len(i) :], -weights),
        ):
            by_row = np.moveaxis(factors.astype(V.dtype), -1, 0)[active]
            scaled = by_row.repeat(V.shape[-1]).reshape(V.shape)
            outer = V.mT @ np.multiply(scaled, V, out=scaled)
            ones = np.ones(len(i), V.dtype), ends, np.arange(len(i) + 1)
            by_pair = outer.reshape(len(i), sums.shape[1])
            sums += sparse.csc_array(ones, shape=(len(items), len(i))) @ by_pair
        return grad_A, items, sums


def _lower_inverse(L: np.ndarray) -> np.ndarray:
    """The inverses of many small lower triangular matrices, by forward substitution on them all."""
    p = L.shape[-1]
    if p > _LARGEST_SUBSTITUTED:
        return np.linalg.inv(L)
    rows = np.moveaxis(L.reshape(-1, p, p), 0, -1).copy()
    for r, row in enumerate(rows):  # each row of L gives way to that of its inverse
        row[r] = 1 / row[r]
        row[:r] = -row[r] * np.einsum("kb,kcb->cb", row[:r], rows[:r, :r])
    return np.moveaxis(rows, -1, 0).copy().reshape(L.shape)
