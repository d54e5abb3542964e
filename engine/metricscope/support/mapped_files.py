"""Reading rows of a memory-mapped matrix from its file, so that no mapped page becomes resident."""

import mmap
import os
from itertools import pairwise
from pathlib import Path
from typing import IO, Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

#: One read takes rows that are at most so many bytes apart, and at most about so many in all.
_GAP_BYTES, _READ_BYTES = 2**13, 2**21


class _Origin(NamedTuple):
    path: Path
    state: os.stat_result
    offset: int
    #: The matrix's address, shape, strides and type, which tell it from any other view of the map.
    interface: dict[str, Any]


_origins: WeakKeyDictionary[mmap.mmap, _Origin] = WeakKeyDictionary()


def map_matrix(stream: IO[bytes], dtype: np.dtype, shape: tuple[int, ...]) -> np.ndarray:
    """The matrix that starts at the position of `stream`, a file on disk, as a read-only map."""
    offset = stream.tell()
    X = np.asarray(np.memmap(stream, dtype, "r", offset, shape))
    path, state = Path(stream.name).absolute(), os.fstat(stream.fileno())
    _origins[map_of(X)] = _Origin(path, state, offset, X.__array_interface__)
    return X


def map_of(X: Any) -> Any:
    """The memory map that an array is a view of, or None."""
    while isinstance(X, np.ndarray):
        X = X.base
    return X if isinstance(X, mmap.mmap) else None


def read_rows(X: Any, rows: Any) -> np.ndarray:
    """X[rows]. The rows of a matrix from `map_matrix` come from its file, while it is there."""
    origin = _origins.get(map_of(X)) if _origins and map_of(X) is not None else None
    if origin is None or origin.interface != X.__array_interface__:
        return X[rows]
    numbers = np.arange(*rows.indices(len(X))) if isinstance(rows, slice) else np.asarray(rows)
    is_plain = numbers.dtype.kind in "iu" and numbers.ndim == 1 and numbers.size > 0
    if is_plain and 0 <= numbers.min() <= numbers.max() < len(X):
        try:
            with origin.path.open("rb", buffering=0) as file:
                if os.path.samestat(os.fstat(file.fileno()), origin.state):
                    return _read(file, origin.offset, X, numbers.astype(np.int64))
        except OSError:  # The map outlives a file that is moved or deleted.
            pass
    return X[rows]


def _read(file: Any, offset: int, X: np.ndarray, rows: np.ndarray) -> np.ndarray:
    size, result = X.strides[0], np.empty((len(rows), X.shape[1]), X.dtype)

    def fill(target: np.ndarray, first: int) -> np.ndarray:
        file.seek(offset + first * size)
        if file.readinto(target) != target.nbytes:
            raise OSError("The read was cut short.")
        return target

    if (np.diff(rows) == 1).all():
        return fill(result, int(rows[0]))
    order = np.argsort(rows, kind="stable")
    rows = rows[order]
    apart = (np.diff(rows) * size > _GAP_BYTES + size) | (np.diff(rows * size // _READ_BYTES) > 0)
    span = np.empty((_READ_BYTES // size + 2, X.shape[1]), X.dtype)
    numbers, places = rows.tolist(), order.tolist()
    for start, stop in pairwise([0, *(np.flatnonzero(apart) + 1).tolist(), len(rows)]):
        first = numbers[start]
        if stop - start == 1:
            fill(result[places[start]], first)
        else:
            near = fill(span[: numbers[stop - 1] - first + 1], first)
            result[order[start:stop]] = near[rows[start:stop] - first]
    return result
