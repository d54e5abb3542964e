"""Matrices with orthonormal columns, and the subspaces that they span."""

from collections.abc import Callable

import numpy as np

from metricscope.geometry.manifolds.base import Manifold
from metricscope.geometry.matrices import from_eigenpairs, symmetric_part


def orthonormalize(A: np.ndarray) -> np.ndarray:
    """Q of A = QR, with R's diagonal positive: only then is Q continuous in A."""
    Q, R = np.linalg.qr(A)
    return Q * np.where(R.diagonal() < 0, -1, 1).astype(Q.dtype)


class PolarCurve:
    """t → uf(W + tξ) = (W + tξ)·T(t), where T(t) = (I + t²ξᵀξ)^(−½) because Wᵀξ is skew."""

    def __init__(self, W: np.ndarray, xi: np.ndarray) -> None:
        self._W, self._xi = W, xi
        self._values, self._vectors = np.linalg.eigh((xi.T @ xi).astype(np.float64))

    def factor(self, t: float) -> np.ndarray:
        """T(t), in p×p work alone."""
        return from_eigenpairs((1 + t * t * self._values.clip(min=0)) ** -0.5, self._vectors)

    def land(self, t: float) -> tuple[np.ndarray, np.ndarray]:
        """The point at t, and the T that gave it."""
        moved, T = self._W + t * self._xi, self.factor(t)
        gram = T @ (moved.T @ moved) @ T
        if np.abs(gram - np.eye(len(T))).max() > 1e-3:  # so long a step that ξᵀξ lacks the digits
            U, values, Vt = np.linalg.svd(moved, full_matrices=False)
            return U @ Vt, from_eigenpairs(1 / values, Vt.T)
        # One Newton step towards TᵀGT = I, so that rounding errors cannot pile up.
        T = (1.5 * T - 0.5 * T @ gram).astype(moved.dtype)
        return moved @ T, T

    def __call__(self, t: float) -> np.ndarray:
        return self.land(t)[0]


class Stiefel(Manifold):
    """St(p, n) = {W ∈ ℝⁿˣᵖ : WᵀW = I}, with the metric weight·tr(ξᵀζ) and polar retraction."""

    def __init__(self, n: int, p: int, weight: float = 1.0) -> None:
        self.shape, self.weight = (n, p), weight

    def project(self, point: np.ndarray, vector: np.ndarray) -> np.ndarray:
        return vector - point @ symmetric_part(point.T @ vector)

    def lower(self, point: np.ndarray, tangent_vector: np.ndarray) -> np.ndarray:
        return self.weight * tangent_vector

    def gradient(self, point: np.ndarray, euclidean_gradient: np.ndarray) -> np.ndarray:
        gradient = self.project(point, euclidean_gradient)
        gradient /= self.weight
        return gradient

    def inner(self, point: np.ndarray, u: np.ndarray, v: np.ndarray) -> float:
        return self.weight * float(np.vdot(u, v))

    def curve(self, point: np.ndarray, tangent_vector: np.ndarray) -> Callable[[float], np.ndarray]:
        return PolarCurve(point, tangent_vector)

    def random_point(self, rng: np.random.Generator) -> np.ndarray:
        return orthonormalize(rng.standard_normal(self.shape))


class QRStiefel(Stiefel):
    """The Stiefel manifold with the QR retraction of the set-to-set paper's Eq. 18."""

    def curve(self, point: np.ndarray, tangent_vector: np.ndarray) -> Callable[[float], np.ndarray]:
        return lambda t: orthonormalize(point + t * tangent_vector)


class Grassmann(Stiefel):
    """The p-dimensional subspaces of ℝⁿ, each held as any of its orthonormal bases."""

    def project(self, point: np.ndarray, vector: np.ndarray) -> np.ndarray:
        return vector - point @ (point.T @ vector)
