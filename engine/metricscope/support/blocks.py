"""Work in blocks: bounded memory, warm caches, and threads where NumPy releases the GIL."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TypeVar

import numpy as np

from metricscope.support.deferred import joblib

T = TypeVar("T")

#: OpenBLAS does a product of up to this many multiplications without its threads.
_UNTHREADED = 2**18
_TILE_COLUMNS, _FEWEST_TILE_ROWS = 32, 16


def blocks(length: int, size: int) -> list[slice]:
    """Slices of at most `size` (at least 1) that cover range(length)."""
    size = max(size, 1)
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def even_block(length: int, most: int) -> int:
    """A size of at most `most` that cuts range(length) into one block, or pairs of equal blocks."""
    count = -(-length // max(most, 1))
    return max(-(-length // (count + count % 2)) if count > 1 else length, 1)


@cache
def _pool() -> ThreadPoolExecutor | None:
    # joblib and Dask set OMP_NUM_THREADS in their workers, so that cores are not oversubscribed.
    asked = os.environ.get("OMP_NUM_THREADS", "")
    threads = int(asked) if asked.isdigit() else joblib.cpu_count()
    return ThreadPoolExecutor(threads, "metricscope-block") if threads > 1 else None


if hasattr(os, "register_at_fork"):  # A forked child inherits the pool, but none of its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def map_blocks(work: Callable[[slice], T], length: int, size: int) -> list[T]:
    """`work` on each block, spread over the cores. `work` must not call this function itself."""
    parts = blocks(length, size)
    pool = _pool() if len(parts) > 1 else None
    return list(map(work, parts) if pool is None else pool.map(work, parts))


def quiet_product(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """A @ B for a tall A, ahead of other work in `map_blocks`.

    After a large product, BLAS's idle threads spin for some 20 ms, and take the cores from ours.
    So where tiles are not too thin, our threads do it in tiles that leave those asleep.
    """
    n = len(B)
    height = _UNTHREADED // (n * _TILE_COLUMNS)
    if not _FEWEST_TILE_ROWS <= height <= len(A) or _pool() is None:
        return A @ B
    result = np.empty((len(A), B.shape[1]), np.result_type(A, B))
    whole = len(A) - len(A) % height
    strips = [(columns, B[:, columns].copy()) for columns in blocks(B.shape[1], _TILE_COLUMNS)]

    def fill(part: slice) -> None:
        for columns, strip in strips:
            np.matmul(tiles[part], strip, out=products[part, :, columns])

    tiles, products = (x[:whole].reshape(-1, height, x.shape[1]) for x in (A, result))
    map_blocks(fill, len(tiles), 2**18 // (height * n))
    for columns, strip in strips:
        result[whole:, columns] = A[whole:] @ strip
    return result


def thin_product(A: np.ndarray, B: np.ndarray, transposed: bool = False) -> np.ndarray:
    """A @ B, or Aᵀ @ B, for a large A and a B of few columns.

    BLAS takes the columns in eights, and the rest in passes of four, two and one. Where that would
    be more than one pass, columns of zeros fill the first.
    """
    p = B.shape[1]
    if (p % 8).bit_count() > 1 and A.size > _UNTHREADED:
        B = np.concatenate([B, np.zeros((len(B), -p % 4), B.dtype)], axis=1)
    # Either way, A is read row by row.
    return np.ascontiguousarray(((B.T @ A).T if transposed else A @ B)[:, :p])
