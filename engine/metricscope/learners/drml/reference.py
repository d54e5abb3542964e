"""DRML as its paper prints it, to be read beside the paper.

Harandi, Salzmann & Hartley, "Joint Dimensionality Reduction and Metric Learning: A Geometric
Take", ICML 2017. Each function is named for its equation, and ERRATUM marks a correction.

Nothing here is cached or guarded against rounding, so it is slow and needs features of moderate
size. `metricscope.DRML` computes the same things quickly, and the tests hold it to this file.

Pair i is (X[i], X_tilde[i]), both (m, n), and y[i] is True if it is similar. W is (n, p) with
orthonormal columns, and M is (p, p) and SPD. A tangent vector is a tuple (ξ_W, ξ_M).
"""

from collections.abc import Iterator

import numpy as np
from numpy import ndarray as Array
from numpy.linalg import det, inv
from scipy.linalg import expm, solve_sylvester, sqrtm

Tangent = tuple[Array, Array]


def eq1_mahalanobis(X: Array, X_tilde: Array, M: Array) -> Array:
    """(x − x̃)ᵀM(x − x̃) for each pair, shape (m,)."""
    return np.array([delta @ M @ delta for delta in X - X_tilde])


def eq5_squared_distance(X: Array, X_tilde: Array, W: Array, M: Array) -> Array:
    """Eq. 1 between the projections Wᵀx and Wᵀx̃."""
    return eq1_mahalanobis(X @ W, X_tilde @ W, M)


def eq6_similar_loss(p: Array) -> Array:
    """log(1 + p), which is least for a pair at distance 0."""
    return np.log(1 + p)


def eq7_p(squared_distance: Array, beta: float) -> Array:
    """p = exp(β·d²). The paper uses the letter p for the subspace's dimension too."""
    return np.exp(beta * squared_distance)


def eq8_dissimilar_loss(p: Array) -> Array:
    """log(1 + 1/p), which falls to 0 as a pair moves apart."""
    return np.log(1 + 1 / p)


def eq9_cost(
    W: Array, M: Array, X: Array, X_tilde: Array, y: Array, beta: float, lam: float, M0: Array
) -> float:
    """The losses of all pairs, plus λ times the Burg divergence of M from the prior M₀."""
    p = eq7_p(eq5_squared_distance(X, X_tilde, W, M), beta)
    pairs = eq6_similar_loss(p[y]).sum() + eq8_dissimilar_loss(p[~y]).sum()
    return float(pairs + lam * eq10_burg(M, M0))


def eq9_gradient(
    W: Array, M: Array, X: Array, X_tilde: Array, y: Array, beta: float, lam: float, M0: Array
) -> Tangent:
    """Eq. 9's partial derivatives in W and M, which the paper leaves to its supplement."""
    p = eq7_p(eq5_squared_distance(X, X_tilde, W, M), beta)
    slopes = beta * (y - 1 / (1 + p))  # of each pair's loss in its d²
    delta = X - X_tilde
    S = delta.T @ (slopes[:, None] * delta)  # the sum of slope·δδᵀ over the pairs
    return 2 * S @ W @ M, W.T @ S @ W + lam * (inv(M0) - inv(M))


def eq10_burg(M: Array, M0: Array) -> float:
    """tr(M·M₀⁻¹) − log det(M·M₀⁻¹) − p, which is 0 at M = M₀ and positive elsewhere."""
    return float(np.trace(M @ inv(M0)) - np.log(det(M @ inv(M0))) - len(M))


def eq14_rotate(W: Array, M: Array, R: Array) -> tuple[Array, Array]:
    """(WR, RᵀMR) for an orthogonal R: another member of the class of (W, M) in Eq. 15.

    ERRATUM: Eq. 13 says that this leaves the cost unchanged. That needs M₀ to be a multiple of I.
    """
    return W @ R, R.T @ M @ R


def eq16_inner_product(M: Array, xi: Tangent, zeta: Tangent) -> float:
    """The Riemannian metric: 2·tr(ξ_Wᵀζ_W) + tr(M⁻¹ξ_M·M⁻¹ζ_M)."""
    return float(2 * np.trace(xi[0].T @ zeta[0]) + np.trace(inv(M) @ xi[1] @ inv(M) @ zeta[1]))


def eq16_riemannian_gradient(W: Array, M: Array, partials: Tangent) -> Tangent:
    """The tangent vector whose Eq. 16 product with any ξ is the cost's slope along ξ."""
    grad_W, grad_M = _tangent_part(W, partials)
    return grad_W / 2, M @ grad_M @ M  # the ½ undoes the 2 of Eq. 16


def eq17_vertical(W: Array, M: Array, theta: Array) -> Tangent:
    """The velocity of the rotation expm(tΘ), for a skew Θ. It changes no distance.

    Eq. 17 calls a vector horizontal if it is orthogonal to all of these. ERRATUM: such a vector
    has Wᵀξ_W = ½(M⁻¹V − VM⁻¹) for ξ_M = V, where the paper prints VM⁻¹ − M⁻¹V.
    """
    return W @ theta, M @ theta - theta @ M


def eq18_horizontal_part(W: Array, M: Array, xi: Tangent) -> Tangent:
    """A tangent vector without the part that only rotates."""
    vertical = eq17_vertical(W, M, eq19_theta(W, M, xi))
    return xi[0] - vertical[0], xi[1] - vertical[1]


def eq19_theta(W: Array, M: Array, xi: Tangent) -> Array:
    """The Θ of Eq. 18, from a Sylvester equation."""
    xi_W, xi_M = xi
    printed = M @ (xi_W.T @ W - W.T @ xi_W + inv(M) @ xi_M - xi_M @ inv(M)) @ M
    return solve_sylvester(M @ M, M @ M, -printed)  # ERRATUM: the paper has no minus sign


def eq20_retract(W: Array, M: Array, xi: Tangent) -> tuple[Array, Array]:
    """The point that a step ξ leads to. W stays orthonormal (Eq. 11), and M stays SPD."""
    A, root = W + xi[0], sqrtm(M)
    return A @ inv(sqrtm(A.T @ A)), root @ expm(inv(root) @ xi[1] @ inv(root)) @ root


def eq22_kernel_features(k: Array, K: Array) -> Array:
    """k(x, D)·K(D, D)^(−½) for each row k(x, D) of k. K must have full rank.

    On these features, and with B in the place of W, Eq. 5 is Eq. 22 and Eq. 9 is Eq. 21.
    """
    return k @ inv(sqrtm(K))


def eq12_minimize(
    W: Array, M: Array, X: Array, X_tilde: Array, y: Array, beta: float, lam: float
) -> Iterator[tuple[Array, Array, float]]:
    """Conjugate gradient on the quotient, with M₀ = I. Yields (W, M, cost), the start first.

    The paper leaves the details to Manopt. These are the Hestenes–Stiefel rule, and a step that
    is halved until the cost falls enough. It ends when no step lowers the cost.
    """
    given = X, X_tilde, y, beta, lam, np.eye(len(M))
    cost, before = eq9_cost(W, M, *given), None
    if not np.isfinite(cost):
        raise ValueError("exp(β·d²) overflows at the start. Lower beta, or scale the features.")
    while True:
        yield W, M, cost
        gradient = eq16_riemannian_gradient(W, M, eq9_gradient(W, M, *given))
        direction = _times(-1, gradient)
        if before is not None:  # carry the last gradient and direction here, and mix them in
            old, last = (eq18_horizontal_part(W, M, _tangent_part(W, xi)) for xi in before)
            change = _plus(gradient, _times(-1, old))
            weight = eq16_inner_product(M, change, gradient) / eq16_inner_product(M, change, last)
            mixed = _plus(direction, _times(max(weight, 0), last))
            direction = mixed if eq16_inner_product(M, gradient, mixed) < 0 else direction
        slope = eq16_inner_product(M, gradient, direction)
        length = np.sqrt(eq16_inner_product(M, direction, direction)) or 1.0
        for t in 0.5 ** np.arange(30) / length:
            new_W, new_M = eq20_retract(W, M, _times(t, direction))
            if (lower := eq9_cost(new_W, new_M, *given)) < cost + 0.3 * t * slope:
                break
        else:
            return
        W, M, cost, before = new_W, new_M, lower, (gradient, direction)


def _tangent_part(W: Array, xi: Tangent) -> Tangent:
    """The part of any two matrices that is tangent to the Stiefel and SPD manifolds."""
    return xi[0] - W @ (W.T @ xi[0] + xi[0].T @ W) / 2, (xi[1] + xi[1].T) / 2


def _plus(xi: Tangent, zeta: Tangent) -> Tangent:
    return xi[0] + zeta[0], xi[1] + zeta[1]


def _times(t: float, xi: Tangent) -> Tangent:
    return t * xi[0], t * xi[1]
