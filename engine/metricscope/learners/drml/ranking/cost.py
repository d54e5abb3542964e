"""The softmax ranking loss of one batch, and its gradient.

Y is the batch's embeddings. Anchor i gives candidate j the score sᵢⱼ = −β′·‖yᵢ − yⱼ‖², and pays

    nᵢ = log(K · mean over its negatives of exp(sᵢⱼ))
    pᵢ = log(mean over its positives of exp(γ·sᵢⱼ)) / γ
    lossᵢ = log(1 + exp(nᵢ − pᵢ))

With one positive, that is the cross-entropy of picking it from among K negatives by a softmax. K is
fixed, so that batches of any size give the same scale. With several positives, γ = 0 takes their
mean score, and γ = 1 lets the nearest ones speak for the rest.
"""

from dataclasses import dataclass

import numpy as np

from metricscope.geometry.euclidean import squared_norms
from metricscope.learners.drml.ranking.batches import BATCH_SIZE, Batch
from metricscope.learners.losses import sigmoid, softplus

#: γ for each value of `sampling`.
FOCUS = {"random": 0.0, "mixed": 0.5, "neighbours": 1.0}
_SHORTEST_PREFIX = 8
#: exp of less is nothing beside 1, and would lead to subnormal numbers, which are very slow.
_LEAST_EXPONENT = -40.0


def prefixes(p: int) -> list[int]:
    """The dimensions at which a nested embedding is trained: p, and the powers of two below it."""
    shortest = min(_SHORTEST_PREFIX, max(p // 4, 2))
    return [p, *(2**k for k in range(p.bit_length()) if shortest <= 2**k < p)]


@dataclass(frozen=True)
class SoftmaxLoss:
    """The mean loss of a batch's anchors, averaged over some prefixes of the embeddings.

    `sharpness` gives β′ for each length of prefix. With `cosine`, each is scaled to length 1.
    """

    sharpness: dict[int, float]
    focus: float
    cosine: bool

    @classmethod
    def scaled_to(
        cls, Y: np.ndarray, lengths: list[int], beta: float, focus: float, cosine: bool
    ) -> "SoftmaxLoss":
        """The loss whose β′ is β over the mean d² among the embeddings Y, or 2 for directions."""
        variances = np.cumsum(Y.var(axis=0, dtype=float))
        typical = {k: 2 * (1.0 if cosine else float(variances[k - 1]) or 1.0) for k in lengths}
        return cls({k: beta / typical[k] for k in lengths}, focus, cosine)

    def __call__(self, Y: np.ndarray, batch: Batch) -> tuple[float, np.ndarray]:
        """The loss, and its gradient in Y."""
        positives = _Cells(batch.positives, Y.dtype)
        negatives = _Cells(batch.negatives, Y.dtype)
        # An anchor counts by the mean weight of its positives, if it has something to rank.
        shares = positives.totals / positives.counts.clip(min=1) * (negatives.counts > 0)
        shares /= (shares.sum() or 1) * len(self.sharpness)
        total, gradient = 0.0, np.zeros_like(Y)
        for k, beta in self.sharpness.items():
            U = Y[:, :k]
            if self.cosine:
                lengths = np.sqrt(squared_norms(U))[:, None]
                lengths[lengths == 0] = np.inf
                U = U / lengths
            A, C = U[batch.anchors], U[batch.candidates]
            # −β‖a − c‖² = 2β·a·c − β‖c‖² − β‖a‖², and the last term cancels in n − p.
            S = A @ (2 * beta * C.T)
            S -= beta * squared_norms(C)
            n, push = negatives.soft_maximum(S, 1.0)
            p, pull = positives.soft_maximum(S, self.focus)
            margins = n + float(np.log(BATCH_SIZE)) - p
            total += float(shares @ softplus(margins))
            grad_S = np.subtract(push, pull, out=push)
            grad_S *= (2 * beta * shares * sigmoid(margins))[:, None]
            grad_U = np.zeros_like(U)
            grad_U[batch.anchors] += grad_S @ C
            grad_U[batch.candidates] += grad_S.T @ A - grad_S.sum(axis=0)[:, None] * C
            if self.cosine:  # scaling to length 1 loses the part along each embedding
                grad_U -= U * np.einsum("ij,ij->i", U, grad_U)[:, None]
                grad_U /= lengths
            gradient[:, :k] += grad_U
        return total, gradient


class _Cells:
    """The weighted cells of each anchor's row that are its positives, or its negatives."""

    def __init__(self, weights: np.ndarray, dtype: np.dtype) -> None:
        self._weights = weights.astype(dtype)
        self._ones = np.ones(weights.shape[1], dtype)
        chosen = self._weights if weights.dtype == bool else np.sign(self._weights)
        self.totals, self.counts = self._weights @ self._ones, chosen @ self._ones
        self._barrier = chosen - 1
        self._barrier *= 1e30

    def soft_maximum(self, S: np.ndarray, gamma: float) -> tuple[np.ndarray, np.ndarray]:
        """log(mean of exp(γ·s))/γ over each row's cells, and its derivative in S. 0 if none."""
        empty = self.counts == 0
        if gamma == 0:
            slopes = self._weights / (self.totals + empty)[:, None]
            return np.einsum("ij,ij->i", slopes, S), slopes
        E = S + self._barrier
        largest = E.max(axis=1)
        E -= largest[:, None]
        if gamma != 1:
            E *= gamma
        np.exp(np.maximum(E, _LEAST_EXPONENT, out=E), out=E)
        E *= self._weights
        sums = E @ self._ones + empty
        E *= (1 / sums)[:, None]
        return np.where(empty, 0, largest) + np.log(sums / (self.totals + empty)) / gamma, E
