"""Time and peak memory of DRML, kDRML and evaluation, at a tenth of the size and in full."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import metricscope as ms
from benchmarks.measure import Row, timed_with_memory
from benchmarks.synthetic import labelled_vectors
from metricscope.data.pairs import sample_pairs
from metricscope.evaluation.protocols import Split
from metricscope.evaluation.report import evaluate
from metricscope.evaluation.supervision import Supervision
from metricscope.evaluation.task import make_task
from metricscope.learners.metric import ItemDistances, VectorMetric


def _memory_row(work: str, job, at_most: float | None = None) -> Row:
    seconds, peak, _ = timed_with_memory(job)
    return Row(work, peak / 1e9, "GB", at_most=at_most, detail=f"{seconds:.3g} s")


def _drml(n_items: int) -> Row:
    X, y = labelled_vectors(n_items, 2000, n_items // 50, np.float32)
    model = ms.DRML.published(50, n_pairs=10 * n_items)
    seconds, peak, _ = timed_with_memory(partial(model.fit, X, y))
    return Row(
        f"DRML on {n_items:,} × 2,000 float32, {10 * n_items:,} pairs, p=50: memory in all",
        1 + peak / X.nbytes,
        "× the data",
        at_most=2 if n_items >= 100_000 else None,
        detail=f"{seconds:.3g} s for 25 steps; {peak / 1e9:.2f} GB beside {X.nbytes / 1e9:.2f} GB",
    )


def _evaluate(n_queries: int, n_gallery: int):
    X, y = labelled_vectors(n_queries + n_gallery, 64, n_gallery // 20)
    items = np.arange(len(X))
    parts = Split("stratified", items[n_queries:], items[:n_queries])
    return lambda: evaluate(
        make_task(Supervision(len(X), y), parts, 0), ItemDistances(VectorMetric(), X)
    )


def rows() -> Iterator[Row]:
    """Measure."""
    yield _drml(10_000)
    yield _drml(100_000)
    X, y = labelled_vectors(3697, 5000, 400)
    pairs, same = sample_pairs(y, 5400, np.random.default_rng(0))
    for p in 500, 1000:
        fit = partial(ms.DRML.published(p).fit, X, pairs=pairs, same=same)
        yield _memory_row(f"DRML at ASLAN's shape, p={p:,}, 25 steps", fit)
    for n_items in 5_000, 50_000:
        fit = partial(ms.DRML.published(50, kernel="rbf").fit, *labelled_vectors(n_items, 200, 100))
        yield _memory_row(f"kDRML on {n_items:,} × 200, 2,000 landmarks, 25 steps", fit)
    X, y = labelled_vectors(50_000, 384, 100, np.float32)
    fit = partial(ms.DRML(32, kernel="rbf", verbose=False).fit, X, y)
    yield _memory_row("Default kDRML(32) on 50,000 × 384 float32, with its search", fit, at_most=1)
    for n_queries in 1_000, 10_000:
        work = f"Every score of {n_queries:,} queries against 100,000 items"
        yield _memory_row(work, _evaluate(n_queries, 100_000), at_most=1)
