"""Keeping a part of the plain distance in a learned linear one."""

import numpy as np

from metricscope.geometry.matrices import from_eigenpairs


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
