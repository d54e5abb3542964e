"""Symmetric positive definite matrices under the affine-invariant metric."""

from functools import cached_property

import numpy as np

from metricscope.geometry.manifolds.base import Manifold
from metricscope.geometry.matrices import from_eigenpairs, symmetric_part


class SPDPoint:
    """M = root·rootᵀ, which keeps whatever is derived from it. The root need not be symmetric."""

    def __init__(self, root: np.ndarray, logdet: float) -> None:
        self.root, self.logdet, self.shape = root, logdet, root.shape

    @classmethod
    def of(cls, matrix: np.ndarray) -> "SPDPoint":
        """The point for an SPD matrix."""
        root = np.linalg.cholesky(matrix)
        return cls(root, 2 * float(np.log(root.diagonal()).sum()))

    @cached_property
    def matrix(self) -> np.ndarray:
        """M."""
        return self.root @ self.root.T

    @cached_property
    def eigenpairs(self) -> tuple[np.ndarray, np.ndarray]:
        """M's eigenvalues, ascending, and its eigenvectors in columns."""
        values, vectors = np.linalg.eigh(self.matrix)
        return values.clip(min=values[-1] * np.finfo(float).eps), vectors

    @cached_property
    def inverse(self) -> np.ndarray:
        """M⁻¹."""
        values, vectors = self.eigenpairs
        return from_eigenpairs(1 / values, vectors)

    def burg(self, prior: "SPDPoint") -> float:
        """tr(M·M₀⁻¹) − log det(M·M₀⁻¹) − p: DRML's Eq. 10."""
        trace = np.vdot(self.matrix, prior.inverse)
        return float(trace - (self.logdet - prior.logdet) - len(self.root))

    def burg_gradient(self, prior: "SPDPoint") -> np.ndarray:
        """The derivative of `burg` in M: M₀⁻¹ − M⁻¹."""
        return prior.inverse - self.inverse


class Geodesic:
    """t → F·expm(t·F⁻¹ξF⁻ᵀ)·Fᵀ for M = FFᵀ (DRML's Eq. 20), which is elementwise in one basis."""

    def __init__(self, M: SPDPoint, xi: np.ndarray) -> None:
        values, vectors = M.eigenpairs
        whitener = vectors / np.sqrt(values)
        self._rates, rotation = np.linalg.eigh(whitener.T @ xi @ whitener)
        self._basis = (vectors * np.sqrt(values)) @ rotation
        self._logdet = float(np.log(values).sum())

    def __call__(self, t: float) -> SPDPoint:
        root = self._basis * np.exp(t * self._rates / 2)
        return SPDPoint(root, self._logdet + t * float(self._rates.sum()))


class SPD(Manifold):
    """p×p SPD matrices, as SPDPoints, with the metric tr(M⁻¹ξM⁻¹ζ)."""

    def __init__(self, p: int) -> None:
        self.p = p

    def project(self, point: SPDPoint, vector: np.ndarray) -> np.ndarray:
        return symmetric_part(vector)

    def lower(self, point: SPDPoint, tangent_vector: np.ndarray) -> np.ndarray:
        return point.inverse @ tangent_vector @ point.inverse

    def gradient(self, point: SPDPoint, euclidean_gradient: np.ndarray) -> np.ndarray:
        return symmetric_part(point.matrix @ euclidean_gradient @ point.matrix)

    def curve(self, point: SPDPoint, tangent_vector: np.ndarray) -> Geodesic:
        return Geodesic(point, tangent_vector)

    def random_point(self, rng: np.random.Generator) -> SPDPoint:
        A = rng.standard_normal((self.p, 3 * self.p))
        return SPDPoint.of(A @ A.T / (3 * self.p))
