"""Parts of a memory-mapped array that stay on disk."""

import math
from typing import Any

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from metricscope.support.blocks import blocks
from metricscope.support.lazy import lazy
from metricscope.support.mapped_files import map_of, read_rows
from metricscope.support.memory import require_memory

#: An array of fewer bytes is read into memory, where it is quicker to work with.
LEAST_BYTES_ON_DISK = 2**27


def take_rows(X: Any, rows: np.ndarray) -> Any:
    """X[rows], but not as a copy if X is a memory-mapped matrix and the copy would be large."""
    if isinstance(X, Rows):
        X, rows = X.source, X.rows[rows]
    is_large = X.ndim == 2 and len(rows) * X.shape[1] * X.itemsize >= LEAST_BYTES_ON_DISK
    return Rows(X, rows) if is_large and is_mapped(X) else read_rows(X, rows)


def snapshot(X: Any) -> Any:
    """X for later use: a copy, unless it is a read-only memory-mapped file, which stays on disk."""
    source = X.source if isinstance(X, Rows) else X
    return X if is_mapped(source) and not source.flags.writeable else X.copy()


def is_mapped(X: Any) -> bool:
    """Whether an array is a view of a memory-mapped file."""
    return map_of(X) is not None


class Rows(NDArrayOperatorsMixin):
    """Stands in for the array `source[rows]`.

    Indexing by rows reads only those, and `mean(axis=0)` reads a block at a time. Any other use
    reads all the rows into memory, once, so that every method works on it as on an array.
    """

    def __init__(self, source: np.ndarray, rows: np.ndarray) -> None:
        self.source, self.rows = source, rows
        self.shape = len(rows), source.shape[1]
        self.dtype, self.ndim, self.size = source.dtype, 2, math.prod(self.shape)
        self.nbytes = self.size * source.itemsize

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, key: Any) -> Any:
        rows, *columns = key if isinstance(key, tuple) else (key,)
        if rows is None or rows is Ellipsis or not all(isinstance(c, slice) for c in columns):
            return self._whole[key]
        return read_rows(self.source, self.rows[rows])[(..., *columns)]

    def mean(self, axis: int | None = None, dtype: Any = None, **options: Any) -> Any:
        """As `ndarray.mean`."""
        if axis != 0 or dtype is None or any(options.values()):
            return self._whole.mean(axis, dtype, **options)
        parts = blocks(len(self), 2**18 // self.shape[1])
        return sum(self[part].sum(axis=0, dtype=dtype) for part in parts) / len(self)

    @lazy
    def _whole(self) -> np.ndarray:
        work = f"Reading {self.shape[0]:,} × {self.shape[1]:,} features from their file"
        require_memory(self.nbytes, work, "Use fewer items, or DRML, which reads batches.")
        return read_rows(self.source, self.rows)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._whole, dtype, copy=copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        arrays = (x._whole if isinstance(x, Rows) else x for x in inputs)
        return getattr(ufunc, method)(*arrays, **options)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or not hasattr(np.ndarray, name):
            raise AttributeError(name)
        return getattr(self._whole, name)
