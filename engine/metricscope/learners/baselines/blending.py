"""Keeping a part of the plain distance in a learned linear one."""

from typing import Any

import numpy as np

from metricscope.evaluation.verification import roc_curve
from metricscope.geometry.euclidean import squared_norms
from metricscope.geometry.matrices import from_eigenpairs
from metricscope.learners.common_settings import PLAIN_WEIGHT
from metricscope.learners.training import Training

#: The plain distance is noise if its AUC is below the first, but above the second once whitened.
_NEAR_CHANCE, _CLEAR = 0.56, 0.8
#: With fewer items or pairs for each feature, whitening would lift any AUC on the training pairs.
_FOR_EACH_FEATURE, _MOST_PAIRS = 10, 4_000


def plain_share(plain_weight: Any, training: Training, X: np.ndarray) -> float:
    """`plain_weight` as a number, with "if useful" settled on the training items' features X.

    An AUC near chance is not enough to drop the plain distance: two classes may just be alike.
    """
    if not isinstance(plain_weight, str):
        return plain_weight
    fewest = _FOR_EACH_FEATURE * X.shape[1]
    if len(X) < fewest:
        return PLAIN_WEIGHT
    items, same = training.pairs(_MOST_PAIRS)
    deltas = np.subtract(X[items[:, 0]], X[items[:, 1]], dtype=float)
    if (
        same.sum() < fewest
        or same.all()
        or roc_curve(squared_norms(deltas), same).auc > _NEAR_CHANCE
    ):
        return PLAIN_WEIGHT
    whitened = np.vecdot(deltas @ np.linalg.pinv(deltas[same].T @ deltas[same]), deltas)
    return 0.0 if roc_curve(whitened, same).auc > _CLEAR else PLAIN_WEIGHT


def blend_with_identity(M: np.ndarray, covariance: np.ndarray, plain_weight: float) -> np.ndarray:
    """A square factor of (1 − w)·M + w·c·I, with its most stretched axis first.

    c gives both terms the same total variance on items of this covariance.
    """
    c = np.vdot(M, covariance) / np.trace(covariance)
    values, vectors = np.linalg.eigh(M)
    # Where M is silent rounding would choose the axes, so principal ones are taken.
    silent = values < 1e-12 * values[-1]
    rest = vectors[:, silent]
    rest = rest @ np.linalg.eigh(rest.T @ covariance @ rest)[1]
    vectors[:, silent] = rest * np.where(np.sqrt(np.arange(len(rest)) + 2) @ rest < 0, -1, 1)
    stretches = np.sqrt((1 - plain_weight) * values.clip(min=0) + plain_weight * c)
    return np.multiply(vectors[:, ::-1], stretches[::-1], order="C")


def blended_root(L: np.ndarray, covariance: np.ndarray, plain_weight: float) -> np.ndarray:
    """The symmetric factor of that blend for M = LLᵀ, which is little work if L is narrow."""
    plain = plain_weight * np.vdot(L, covariance @ L) / np.trace(covariance)
    values, vectors = np.linalg.eigh(L.T @ L)
    # Along an axis where M has the eigenvalue s, the root exceeds √plain by s times this.
    gains = (1 - plain_weight) / (np.sqrt((1 - plain_weight) * values.clip(0) + plain) + plain**0.5)
    return from_eigenpairs(gains, L @ vectors) + plain**0.5 * np.eye(len(L))
