"""The closed form that turns two scatter matrices into a distance."""

import numpy as np

from metricscope.learners.teaching.space import Map

#: The scatter within classes is shrunk this far towards the identity, and half as far once there
#: are so many marks for each axis.
_SHRINKAGE, _MARKS_AN_AXIS = 0.24, 10
#: So many marks weigh as much as the starting distance.
FEW = 16
#: Neither the shrinkage nor the weight of the start falls below this.
_LEAST = 0.01
#: An axis whose ratio of scatters is b times the typical one has the weight (b / (b + knee))^power.
_KNEE, _POWER = 0.07, 0.5


def unit_trace(scatter: np.ndarray) -> np.ndarray:
    """A scatter matrix scaled to trace 1, unless it is zero."""
    return scatter / max(float(np.trace(scatter)), 1e-20)


def discriminant(
    within: np.ndarray, between: np.ndarray, variances: np.ndarray, n_marks: int
) -> Map:
    """Whiten `within`, keep the axes along which `between` is large, and blend with the start.

    The weights level off, so that every axis which parts some classes counts about equally.
    `variances` are those of all the space's axes, and the map keeps their sum. The more marks there
    are, the less of it the starting distance has.
    """
    r = len(within)
    identity = np.eye(r)
    shrinkage, plain_weight = _SHRINKAGE / (1 + n_marks / (_MARKS_AN_AXIS * r)), FEW / n_marks
    shrinkage, plain_weight = max(shrinkage, _LEAST), max(plain_weight, _LEAST)
    shrunk = (1 - shrinkage) * r * unit_trace(within) + shrinkage * identity
    whitener = np.linalg.inv(np.linalg.cholesky(shrunk)).T
    ratios, axes = np.linalg.eigh(whitener.T @ (between + 1e-9 * identity) @ whitener)
    ratios = ratios.clip(min=0)
    ratios /= ratios @ ratios / ratios.sum()
    L = whitener @ axes * (ratios / (ratios + _KNEE)) ** _POWER
    M = L @ L.T
    M = (M / (M.diagonal() @ variances[:r]) + plain_weight * identity) / (1 + plain_weight)
    return Map(np.linalg.cholesky(M), float(np.sqrt(plain_weight / (1 + plain_weight))))
