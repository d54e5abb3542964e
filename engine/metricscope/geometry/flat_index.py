"""Exact nearest neighbours among many vectors, at the speed of a float32 matrix product.

float32 scores rule out nearly all the vectors, with a margin for their rounding errors. Those that
remain are measured in float64, so the result is that of measuring them all in float64.
"""

import math

import numpy as np

from metricscope.geometry.euclidean import squared_norms
from metricscope.support.blocks import blocks

#: The scores of a tile stay in the processor's cache between the product and their maximum.
_TILE_ENTRIES = 2**18
_SMALLEST_GROUP, _LARGEST_GROUP = 8, 128
#: Beyond this many radii from the vectors' centre, a query's float32 scores could overflow.
_FARTHEST = 1e30


class FlatIndex:
    """Searches the rows of `vectors` by Euclidean distance. It holds a float32 copy of them."""

    def __init__(self, vectors: np.ndarray) -> None:
        self._vectors = vectors
        n, p = vectors.shape
        parts = blocks(n, 2**16 // p)
        self._centre = vectors.mean(axis=0, dtype=float)
        reach = max(squared_norms(vectors[rows] - self._centre).max() for rows in parts)
        self._radius = math.sqrt(reach) or 1.0
        # [z, −‖z‖²/2]·[q, 1] = (‖q‖² − ‖q − z‖²)/2, so the highest score is the nearest vector's.
        padded = -(-n // _LARGEST_GROUP) * _LARGEST_GROUP
        self._items = np.empty((padded, p + 1), np.float32, order="F")
        self._items[n:, :p], self._items[n:, p] = 0, np.finfo(np.float32).min
        for rows in parts:
            Z = (vectors[rows] - self._centre) / self._radius
            self._items[rows, :p], self._items[rows, p] = Z, -squared_norms(Z) / 2

    def search(self, queries: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
        """(distances, rows) of each query's k nearest, nearest first. Ties go to the lower row."""
        n, p = self._vectors.shape
        k = min(k, n)
        # Larger groups leave fewer maxima to go through, but more vectors to measure again.
        size = 2 ** int(
            math.log2(np.clip(math.sqrt(8 * n / k / p), _SMALLEST_GROUP, _LARGEST_GROUP))
        )
        at_once = min(int(np.clip(2 * p, 128, 512)), 2**24 * size // n)
        distances, found = np.empty((len(queries), k)), np.empty((len(queries), k), np.intp)
        for part in blocks(len(queries), at_once):
            Q = (queries[part] - self._centre) / self._radius
            lengths = np.sqrt(squared_norms(Q))
            Q[lengths > _FARTHEST] = 0  # their margins then take in every vector
            # A dot product of p + 1 rounded terms errs by under (p + 3)·(ε/2)·Σ|terms|, and two
            # scores are compared.
            margins = (p + 4) * float(np.finfo(np.float32).eps) * (lengths + 0.5)
            maxima, firsts, strides = self._group_maxima(Q, size)
            for i, best, margin in zip(range(part.start, part.stop), maxima, margins, strict=True):
                # k groups have a score as high as this, so the k nearest vectors do too.
                floor = np.partition(best, -k)[-k] if k <= len(best) else -np.inf
                groups = np.flatnonzero(best >= np.float64(floor) - margin)
                rows = np.sort(firsts[groups] + strides[groups] * np.arange(size)[:, None], None)
                distances[i], found[i] = self._nearest_of(rows[rows < n], queries[i], k)
        return distances, found

    def _group_maxima(self, Q: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Each query's highest score in each group of `size` rows; their first rows and strides.

        A group's rows are spread evenly over a tile, so the maximum runs along contiguous memory.
        """
        asked = np.vstack([Q.T, np.ones(len(Q))], dtype=np.float32)
        height = max(_TILE_ENTRIES // len(Q) // _LARGEST_GROUP, 1) * _LARGEST_GROUP
        maxima = np.empty((len(self._items) // size, len(Q)), np.float32)
        tile = np.empty((height, len(Q)), np.float32)
        firsts, strides = np.arange(len(maxima)), np.empty(len(maxima), np.intp)
        for rows in blocks(len(self._items), height):
            scores = np.matmul(self._items[rows], asked, out=tile[: rows.stop - rows.start])
            groups = slice(rows.start // size, rows.stop // size)
            scores.reshape(size, -1, len(Q)).max(axis=0, out=maxima[groups])
            firsts[groups] += rows.start - groups.start
            strides[groups] = groups.stop - groups.start
        return np.ascontiguousarray(maxima.T), firsts, strides

    def _nearest_of(
        self, rows: np.ndarray, query: np.ndarray, k: int
    ) -> tuple[np.ndarray, np.ndarray]:
        squared = np.empty(len(rows))
        for part in blocks(len(rows), 2**16 // len(query)):
            squared[part] = squared_norms(
                np.subtract(self._vectors[rows[part]], query, dtype=float)
            )
        near = np.flatnonzero(squared <= np.partition(squared, k - 1)[k - 1])
        near = near[np.argsort(squared[near], kind="stable")[:k]]
        return np.sqrt(squared[near]), rows[near]
