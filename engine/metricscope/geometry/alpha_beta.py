"""The alpha-beta divergence (the set-to-set paper's Eq. 3), one eigenvalue at a time.

With x = log λ, an eigenvalue adds  log((α·e^(βx) + β·e^(−αx)) / (α + β)) / (αβ).
As written, that cancels to nothing near α = β = 0. The argument of the log is 1 + q, with
q = (α·expm1(βx) + β·expm1(−αx)) / (α + β), and log1p(q) keeps its digits.
"""

import numpy as np

#: (α, β) of the named members of the family, up to a constant factor.
NAMED_DIVERGENCES = {
    "Affine-invariant": (0.0, 0.0),
    "Stein": (0.5, 0.5),
    "Burg": (0.0, 1.0),
    "Burg, reversed": (1.0, 0.0),
}
#: Past this exponent a term is linear in x to the last digit, and soon it would overflow.
_LARGEST_EXPONENT = 200.0


class AlphaBeta:
    """The terms of log-eigenvalues x, and their derivatives. Positive α and β broadcast with x."""

    def __init__(self, x: np.ndarray, alpha: np.ndarray | float, beta: np.ndarray | float) -> None:
        self.x, self._alpha, self._beta = x, alpha, beta
        up, down = beta * x, -alpha * x
        excess: np.ndarray | float = 0.0
        if max(np.max(up, initial=0), np.max(down, initial=0)) > _LARGEST_EXPONENT:
            excess = (np.maximum(up, down) - _LARGEST_EXPONENT).clip(min=0)
            up, down = up - excess, down - excess
        self._u, self._v = np.expm1(up), np.expm1(down)
        self._q = (alpha * self._u + beta * self._v) / (alpha + beta)
        self.terms: np.ndarray = (np.log1p(self._q) + excess).clip(min=0) / (alpha * beta)

    def slopes(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The terms' derivatives in x (Eq. 17 times λ), α (Eq. 12) and β (Eq. 13, corrected)."""
        x, alpha, beta, u, v, q = self.x, self._alpha, self._beta, self._u, self._v, self._q
        below = (alpha + beta) * (1 + q)
        grad_alpha = (u - q - beta * x * (1 + v)) / (below * alpha * beta) - self.terms / alpha
        grad_beta = (v - q + alpha * x * (1 + u)) / (below * alpha * beta) - self.terms / beta
        return (u - v) / below, grad_alpha, grad_beta
