"""Sums over pairs, done on the items: nothing here stores a difference for every pair."""

import numpy as np

from metricscope.support.blocks import blocks
from metricscope.support.deferred import sparse


class PairGraph:
    """Fixed pairs (i, j) among N items. B is their incidence matrix: (BY)ₖ = Yᵢ − Yⱼ."""

    def __init__(self, pairs: np.ndarray, n_items: int) -> None:
        self._first, self._second = np.ascontiguousarray(pairs.T)
        self._n_items = n_items
        # The Laplacian's pattern never changes, so it is sorted into rows once.
        items = np.arange(n_items)
        rows = np.concatenate([self._first, self._second, items])
        order = np.argsort(rows.astype(np.min_scalar_type(n_items)), kind="stable")  # by radix
        columns = np.concatenate([self._second, self._first, items])[order]
        # The pair behind each entry. A row ends with its diagonal, which reads one place further.
        pair = np.arange(len(self._first))
        self._sources = np.concatenate([pair, pair, np.full(n_items, len(pair))])[order]
        starts = np.append(0, np.cumsum(np.bincount(rows)))
        self._pattern = columns.astype(np.int32), starts.astype(np.int32)

    def squared_distances(self, Y: np.ndarray) -> np.ndarray:
        """‖Yᵢ − Yⱼ‖² for each pair, as float64."""
        Y, result = np.ascontiguousarray(Y), np.empty(len(self._first))
        ones = np.ones(Y.shape[1], Y.dtype)
        for rows in blocks(len(result), 2**16 // Y.shape[1]):
            differences = Y.take(self._first[rows], axis=0)
            differences -= Y.take(self._second[rows], axis=0)
            result[rows] = np.square(differences, out=differences) @ ones
        return result

    def laplacian_product(self, weights: np.ndarray, Y: np.ndarray) -> np.ndarray:
        """Bᵀ·diag(weights)·B·Y: half the gradient in Y of Σ weightₖ·‖Yᵢ − Yⱼ‖²."""
        columns, starts = self._pattern
        entries = np.append(-weights, 0.0).take(self._sources)
        entries[starts[1:] - 1] = -np.add.reduceat(entries, starts[:-1])
        entries = entries.astype(Y.dtype, copy=False)
        return sparse.csr_array((entries, columns, starts), shape=(self._n_items,) * 2) @ Y

    def scatter(self, weights: np.ndarray, Y: np.ndarray) -> np.ndarray:
        """Σ weightₖ·δδᵀ over the pairs' differences δ = Yᵢ − Yⱼ, as float64. Y must be centred."""
        S = (Y.T @ self.laplacian_product(weights, Y)).astype(np.float64)
        return (S + S.T) / 2
