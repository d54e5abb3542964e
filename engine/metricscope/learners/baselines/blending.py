"""Keeping a part of the plain distance in a learned linear one."""

import numpy as np


def blend_with_identity(L: np.ndarray, covariance: np.ndarray, plain_weight: float) -> np.ndarray:
    """A square factor of (1 − w)·LLᵀ + w·c·I, with its most stretched axis first.

    c gives both terms the same total variance on items of this covariance.
    """
    c = np.vdot(L, covariance @ L) / np.trace(covariance)
    values, vectors = np.linalg.eigh(L @ L.T)
    # Where L is silent rounding would choose the axes, so principal ones are taken.
    silent = values < 1e-12 * values[-1]
    rest = vectors[:, silent]
    rest = rest @ np.linalg.eigh(rest.T @ covariance @ rest)[1]
    vectors[:, silent] = rest * np.where(np.sqrt(np.arange(len(rest)) + 2) @ rest < 0, -1, 1)
    return (vectors * np.sqrt((1 - plain_weight) * values.clip(min=0) + plain_weight * c))[:, ::-1]
