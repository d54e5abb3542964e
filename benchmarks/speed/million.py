"""A memory-mapped file of 1,000,000 × 384: fitting it, and exact search beside FAISS's flat index.

It needs 2 GB of disk in the temporary folder. METRICSCOPE_ROWS sets another number of rows.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path

import faiss
import numpy as np
import psutil

import metricscope as ms
from benchmarks.measure import Row, against, timed
from benchmarks.synthetic import labelled_vectors

WIDTH, DIMENSION, K, N_QUERIES = 384, 32, 10, 1_000
_IN_PYTHON = f"""
import numpy as np, metricscope as ms
X, y = np.load("X.npy", mmap_mode="r"), np.load("y.npy")
ms.save(ms.DRML({DIMENSION}).fit(X, y), "model.msmodel", ms.load(X, y=y))
"""
_COMMAND = f"fit X.npy --labels-file y.npy --n-components {DIMENSION} --out model.msmodel"
_WAYS = {
    "`fit` and `save`": ["-c", _IN_PYTHON],
    "`metricscope fit`, with its scores": ["-m", "metricscope_app", *_COMMAND.split()],
}


def _write_files(folder: Path, n_items: int) -> np.ndarray:
    """Write X.npy and y.npy, and return further items as queries."""
    X, y = labelled_vectors(n_items + N_QUERIES, WIDTH, 1_000, np.float32)
    np.save(folder / "X.npy", X[:n_items])
    np.save(folder / "y.npy", y[:n_items])
    return X[n_items:].copy()


def _watched(words: list[str], folder: Path) -> tuple[float, float, float]:
    """A new Python's seconds, and its most GB without and with the pages of mapped files.

    The system takes those pages back when it needs them. Only Linux counts them apart.
    """
    start, own, resident = time.perf_counter(), 0, 0
    with psutil.Popen([sys.executable, *words], cwd=folder, stdout=sys.stderr) as process:
        while process.poll() is None:
            with suppress(psutil.NoSuchProcess):
                memory = process.memory_info()
                own = max(own, memory.rss - getattr(memory, "shared", 0))
                resident = max(resident, memory.rss)
            time.sleep(0.01)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, words)
    return time.perf_counter() - start, own / 1e9, resident / 1e9


def _search_rows(model: ms.Model, queries: np.ndarray) -> Iterator[Row]:
    """Both sides start from raw queries, with an index of the same embeddings that is ready."""
    linear, index = model.linear_map(), faiss.IndexFlatL2(DIMENSION)
    index.add(model.searched.embeddings.astype(np.float32))
    model.nearest(queries[:1])
    for count, repeats in (N_QUERIES, 3), (1, 20):
        asked = queries[:count]
        ours, found = timed(partial(model.nearest, asked, K), repeats)
        peer, (squared, _) = timed(lambda X=asked: index.search(linear(X), K), repeats)
        work = (
            f"Exact search of {index.ntotal:,} × {DIMENSION} for the {K} nearest of {count:,} "
            f"quer{'y' if count == 1 else 'ies'}, against FAISS's flat index"
        )
        yield against(work, ours, peer, 1, sound=np.allclose(found.distances**2, squared, 1e-3))


def rows() -> Iterator[Row]:
    """Measure."""
    n_items = int(os.environ.get("METRICSCOPE_ROWS", 1_000_000))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        queries = _write_files(folder, n_items)
        for way, words in _WAYS.items():
            seconds, own, resident = _watched(words, folder)
            work = f"DRML({DIMENSION}) on a mapped {n_items:,} × {WIDTH} float32 file, by {way}"
            yield Row(f"{work}: time", seconds, "s", at_most=120)
            if words[0] == "-c":  # The caller's own map is read as a map.
                detail = f"{resident:.2f} GB resident with the mapped file's pages"
                yield Row(f"{work}: memory of its own", own, "GB", at_most=2, detail=detail)
            else:
                yield Row(f"{work}: resident memory", resident, "GB", at_most=2)
        yield from _search_rows(ms.load_model(folder / "model.msmodel"), queries)
