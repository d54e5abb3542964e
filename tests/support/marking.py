"""Items with hidden classes, and marks that are simulated from those."""

import numpy as np

import metricscope as ms


def hidden_classes(seed=100, n_items=360, n_features=48, n_classes=8):
    """(X, y): classes that a few directions of strong noise partly hide."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_items) % n_classes
    noise = rng.normal(size=(n_items, 4)) @ rng.normal(size=(4, n_features))
    means = rng.normal(size=(n_classes, n_features))
    return means[y] + 0.7 * noise + 1.5 * rng.normal(size=noise.shape), y


def neighbour_marks(teacher, y, queries, k=8):
    """Marks on the k nearest neighbours of each query, under the teacher's present distance."""
    near = [teacher.neighbours(query, k).after.positions for query in queries]
    pairs = np.column_stack([np.repeat(queries, k), np.ravel(near)])
    return ms.Marks(pairs, y[pairs[:, 0]] == y[pairs[:, 1]])


def suggested_marks(teacher, y, count, at_once=16):
    """The teacher after it has had `count` of its suggestions answered."""
    while len(teacher.marks) < count:
        pairs = teacher.suggest(at_once)
        teacher = teacher.with_marks(teacher.marks + ms.Marks(pairs, np.equal(*y[pairs].T)))
    return teacher


def mean_average_precision(metric, X, y):
    """In per cent, with each item as a query for the others."""
    distances = metric.pairwise(X, X)
    np.fill_diagonal(distances, np.inf)
    hits = y[distances.argsort(axis=1)[:, :-1]] == y[:, None]
    precisions = hits.cumsum(axis=1) / np.arange(1, len(y))
    return 100 * np.mean((precisions * hits).sum(axis=1) / hits.sum(axis=1))
