"""The set-to-set metric as its paper prints it, to be read beside the paper.

Gao, Wu & Jia, "Set-to-Set Distance Metric Learning on SPD Manifolds", PRCV 2018. Each function is
named for its equation, and ERRATUM marks a correction.

It takes one pair at a time, and nothing is cached or guarded against rounding.
`metricscope.SetToSet` computes the same things quickly, and the tests hold it to this file.

X is (N, n, n). A row (i, j) of `pairs` names two of its matrices, and y is True where they are
similar. W is (n, m·p) with orthonormal columns, A holds the m rows (α, β), and M is (m, m) and SPD.
"""

from collections.abc import Iterator

import numpy as np
from numpy import log
from numpy import ndarray as Array
from numpy.linalg import det, inv
from scipy.linalg import eigh, expm, sqrtm

#: The values of the paper's experiments. Its M₀ is the identity.
ZETA_S, ZETA_D, XI = 5.0, 100.0, 0.01


def eq1_distance(Xi: Array, Xj: Array, W: Array, A: Array, M: Array) -> float:
    """Project both matrices, compare them on each small manifold, and combine the results."""
    return eq4_combine(
        eq3_divergences(eq2_project(Xi, W, len(A)), eq2_project(Xj, W, len(A)), A), M
    )


def eq2_project(Xi: Array, W: Array, m: int) -> list[Array]:
    """The set of m small matrices WₖᵀXᵢWₖ."""
    return [Wk.T @ Xi @ Wk for Wk in np.hsplit(W, m)]


def eq3_divergence(lam: Array, alpha: float, beta: float) -> float:
    """The alpha-beta divergence, from the eigenvalues λ of Xᵢᵏ(Xⱼᵏ)⁻¹.

    In this form it loses all its digits as α and β approach 0.
    """
    mix = alpha * lam**beta + beta * lam**-alpha
    return float(log(mix / (alpha + beta)).sum() / (alpha * beta))


def eq3_divergences(set_i: list[Array], set_j: list[Array], A: Array) -> Array:
    """The vector d, with one divergence for each small manifold."""
    spectra = [np.linalg.eigvals(P @ inv(Q)).real for P, Q in zip(set_i, set_j, strict=True)]
    return np.array([eq3_divergence(lam, *row) for lam, row in zip(spectra, A, strict=True)])


def eq4_combine(d: Array, M: Array) -> float:
    """D = dᵀMd."""
    return float(d @ M @ d)


def eq5_loss(
    W: Array, A: Array, M: Array, X: Array, pairs: Array, y: Array,
    zeta_s: float = ZETA_S, zeta_d: float = ZETA_D, xi: float = XI,
) -> float:  # fmt: skip
    """Penalise similar pairs beyond ζs, dissimilar pairs within ζd, and an M far from I."""
    D = np.array([eq1_distance(X[i], X[j], W, A, M) for i, j in pairs])
    similar = np.mean(np.maximum(D[y] - zeta_s, 0) ** 2)
    dissimilar = np.mean(np.maximum(zeta_d - D[~y], 0) ** 2)
    return float(similar + dissimilar + xi * (np.trace(M) - log(det(M)) - len(M)))


def eq5_gradient(
    W: Array, A: Array, M: Array, X: Array, pairs: Array, y: Array,
    zeta_s: float = ZETA_S, zeta_d: float = ZETA_D, xi: float = XI,
) -> tuple[Array, Array, Array]:  # fmt: skip
    """The partial derivatives in W, A and M: the sums over pairs of Eqs. 6, 9, 10 and 14."""
    m = len(A)
    blocks = np.hsplit(W, m)
    grad_blocks, grad_A, grad_M = (
        np.zeros(np.shape(blocks)),
        np.zeros((m, 2)),
        xi * eq8_grad_burg(M),
    )
    for (i, j), similar in zip(pairs, y, strict=True):
        set_i, set_j = eq2_project(X[i], W, m), eq2_project(X[j], W, m)
        d = eq3_divergences(set_i, set_j, A)
        # ERRATUM: Eq. 14 needs this 1/|S| or 1/|D| too, as Eqs. 6, 9 and 10 have it.
        grad_D = eq7_grad_D(eq4_combine(d, M), similar, zeta_s, zeta_d) / np.sum(y == similar)
        grad_M += grad_D * np.outer(d, d)  # Eq. 6
        for k, grad_d in enumerate(eq11_grad_d(grad_D, d, M)):
            lam, V = eigh(set_i[k], set_j[k])
            grad_A[k, 0] += grad_d * eq12_slope_in_alpha(lam, *A[k])  # Eq. 9
            grad_A[k, 1] += grad_d * eq13_slope_in_beta(lam, *A[k])  # Eq. 10
            grad_lam = eq17_grad_lambda(grad_d, lam, *A[k])
            grad_blocks[k] += eq14_grad_Wk(X[i], blocks[k], eq15_grad_Xi(V, grad_lam))
            grad_blocks[k] += eq14_grad_Wk(X[j], blocks[k], eq16_grad_Xj(V, grad_lam, lam))
    return np.hstack(list(grad_blocks)), grad_A, grad_M


def eq7_grad_D(D: float, y: bool, zeta_s: float, zeta_d: float) -> float:
    """The derivative of one pair's loss in its distance."""
    return 2 * y * max(D - zeta_s, 0) + 2 * (y - 1) * max(zeta_d - D, 0)


def eq8_grad_burg(M: Array) -> Array:
    """M₀⁻¹ − M⁻¹, with M₀ = I."""
    return np.eye(len(M)) - inv(M)


def eq11_grad_d(grad_D: float, d: Array, M: Array) -> Array:
    """The derivative of the loss in a pair's m divergences."""
    return grad_D * d @ (M.T + M)


def eq12_slope_in_alpha(lam: Array, alpha: float, beta: float) -> float:
    """The derivative of Eq. 3 in α."""
    mix = alpha * lam**beta + beta * lam**-alpha
    first = (alpha * lam**beta - alpha * beta * lam**-alpha * log(lam)) / mix
    terms = first - alpha / (alpha + beta) - log(mix / (alpha + beta))
    return float(terms.sum() / (alpha**2 * beta))


def eq13_slope_in_beta(lam: Array, alpha: float, beta: float) -> float:
    """The derivative of Eq. 3 in β. ERRATUM: the paper has a minus for the plus in `first`."""
    mix = alpha * lam**beta + beta * lam**-alpha
    first = (beta * lam**-alpha + alpha * beta * lam**beta * log(lam)) / mix
    terms = first - beta / (alpha + beta) - log(mix / (alpha + beta))
    return float(terms.sum() / (alpha * beta**2))


def eq14_grad_Wk(Xi: Array, Wk: Array, grad_Xik: Array) -> Array:
    """What one matrix of a pair adds to the derivative in Wₖ."""
    return Xi.T @ Wk @ grad_Xik + Xi @ Wk @ grad_Xik.T


def eq15_grad_Xi(V: Array, grad_lam: Array) -> Array:
    """The derivative of the loss in a pair's first small matrix.

    ERRATUM: Eqs. 15 and 16 take the eigenvectors of Xᵢᵏ(Xⱼᵏ)⁻¹ to be orthogonal, and they are not.
    The columns of V solve Xᵢᵏv = λXⱼᵏv with vᵀXⱼᵏv = 1. Then ∂λ/∂Xᵢᵏ = vvᵀ and ∂λ/∂Xⱼᵏ = −λvvᵀ.
    """
    return V @ np.diag(grad_lam) @ V.T


def eq16_grad_Xj(V: Array, grad_lam: Array, lam: Array) -> Array:
    """The same for the second small matrix. ERRATUM: see Eq. 15."""
    return -V @ np.diag(lam * grad_lam) @ V.T


def eq17_grad_lambda(grad_d: float, lam: Array, alpha: float, beta: float) -> Array:
    """The derivative of the loss in each eigenvalue. The paper's factors αβ cancel."""
    mix = alpha * lam**beta + beta * lam**-alpha
    return grad_d * (lam ** (beta - 1) - lam ** (-alpha - 1)) / mix


def eq18_update_W(W: Array, grad_W: Array, eta: float) -> Array:
    """A step along the Stiefel manifold, and back onto it by a QR decomposition."""
    Q, R = np.linalg.qr(W - eta * (grad_W - W @ (W.T @ grad_W + grad_W.T @ W) / 2))
    return Q * np.sign(np.diag(R))  # ERRATUM: without this, a column of Q may flip its sign


def eq19_update_M(M: Array, grad_M: Array, eta: float) -> Array:
    """A step along a geodesic of the SPD manifold."""
    riemannian, root = M @ (grad_M + grad_M.T) / 2 @ M, sqrtm(M)
    return root @ expm(-eta * inv(root) @ riemannian @ inv(root)) @ root


def algorithm1(
    W: Array, A: Array, M: Array, X: Array, pairs: Array, y: Array, eta: float
) -> Iterator[tuple[Array, Array, Array, float]]:
    """Gradient descent at the rate η. Yields (W, A, M, loss), the start first, without end."""
    while True:
        yield W, A, M, eq5_loss(W, A, M, X, pairs, y)  # lines 2 to 4
        grad_W, grad_A, grad_M = eq5_gradient(W, A, M, X, pairs, y)  # lines 5 to 7
        A = A - eta * grad_A  # line 9
        if not (A > 0).all():
            raise ValueError("α or β has left the positive numbers, where Eq. 3 holds. Lower eta.")
        W, M = eq18_update_W(W, grad_W, eta), eq19_update_M(M, grad_M, eta)  # lines 8 and 10
