"""Two quotients by the rotations O(p), under which WMWᵀ and LLᵀ do not change.

Tangent vectors are held as horizontal vectors: those orthogonal to every mere rotation. The
gradient of a cost that ignores rotations is horizontal already.
"""

from typing import Any

import numpy as np

from metricscope.geometry.manifolds.base import Parts
from metricscope.geometry.manifolds.flat import Flat
from metricscope.geometry.manifolds.product import Product
from metricscope.geometry.manifolds.spd import SPD, SPDPoint
from metricscope.geometry.manifolds.stiefel import Stiefel
from metricscope.geometry.matrices import symmetric_part


def solve_sylvester(values: np.ndarray, vectors: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Θ with ΘS + SΘ = right, for S of these eigenpairs: a division in S's eigenbasis."""
    return vectors @ (vectors.T @ right @ vectors / (values[:, None] + values)) @ vectors.T


class StiefelSPDQuotient(Product):
    """(St(p, n) × SPD(p)) / O(p), where (W, M) ~ (WR, RᵀMR): Theorem 1 of the DRML paper."""

    def __init__(self, n: int, p: int) -> None:
        super().__init__(Stiefel(n, p, weight=2.0), SPD(p))  # the 2 of Eq. 16

    def project(self, point: Any, vector: Any) -> Parts:
        """Eq. 18: take away the vertical part (WΘ, MΘ − ΘM).

        Eq. 19 as printed has the wrong sign. Θ solves
        ΘM² + M²Θ = M(Wᵀξ_W − ξ_WᵀW + ξ_M·M⁻¹ − M⁻¹ξ_M)M.
        """
        W: np.ndarray = point[0]
        M: SPDPoint = point[1]
        overlap, xi_M = W.T @ vector[0], symmetric_part(vector[1])
        half = M.matrix @ (overlap @ M.matrix + xi_M)
        values, vectors = M.eigenpairs
        theta = solve_sylvester(values**2, vectors, half - half.T)
        # One n×p product takes away the normal part, W·sym(Wᵀξ), and the vertical part.
        xi_W = vector[0] - W @ (symmetric_part(overlap) + theta).astype(W.dtype)
        return Parts((xi_W, xi_M - 2 * symmetric_part(M.matrix @ theta)))


class FactorQuotient(Flat):
    """Full-rank n×p matrices with L ~ LR: the rank-p matrices LLᵀ (Journée et al. 2010)."""

    def project(self, point: np.ndarray, vector: np.ndarray) -> np.ndarray:
        """Take away LΘ, where Θ·LᵀL + LᵀL·Θ = Lᵀξ − ξᵀL."""
        overlap = point.T @ vector
        values, vectors = np.linalg.eigh((point.T @ point).astype(np.float64))
        values = values.clip(min=values[-1] * np.finfo(point.dtype).eps)
        theta = solve_sylvester(values, vectors, overlap - overlap.T)
        return vector - point @ theta.astype(point.dtype)
