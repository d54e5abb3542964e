"""Stages that take SPD matrices to SPD matrices."""

from collections.abc import Callable
from functools import partial

import numpy as np

from metricscope.geometry.matrices import powm, symmetric_part
from metricscope.learners.metric import Stage
from metricscope.support.blocks import blocks, map_blocks

#: Beyond this n LAPACK uses the cores itself, and threads of ours would only compete with it.
_THREADED_SIZE = 32


class Congruence(Stage):
    """WᵀXW."""

    W: np.ndarray

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return symmetric_part(self.W.T @ X @ self.W)


class MatrixPower(Stage):
    """X to a power below 1. Without it, any projection of X sees little but its largest axes."""

    exponent: float

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return in_blocks(partial(powm, exponent=self.exponent), X)


def in_blocks(function: Callable[[np.ndarray], np.ndarray], X: np.ndarray) -> np.ndarray:
    """A function of each matrix, spread over the cores."""
    size = 2**18 // X[0].size
    if X.shape[1] > _THREADED_SIZE:
        return np.concatenate([function(X[rows]) for rows in blocks(len(X), size)])
    return np.concatenate(map_blocks(lambda rows: function(X[rows]), len(X), size))
