"""Distances from every item to every other, a block at a time, for NCA, LMNN and LFDA."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from metricscope.geometry.euclidean import squared_distances, squared_norms
from metricscope.learners.baselines.vector.base import Space
from metricscope.learners.preprocessing.features import Features
from metricscope.learners.preprocessing.precision import float_type, single_holds_distances
from metricscope.support.blocks import blocks

#: Impostors are handed on once there are so many, which bounds their memory.
_BATCH = 2**16


def class_members(labels: np.ndarray) -> list[np.ndarray]:
    """The item numbers of each class that has two items or more."""
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    return [items for items in members if len(items) > 1]


def in_class_order(space: Space, labels: np.ndarray) -> tuple[Space, np.ndarray]:
    """The space and the labels with the items sorted by class, so that each class is a slice."""
    order = np.argsort(labels, kind="stable")
    features = Features(space.features.stages, space.features.X[order])
    return replace(space, features=features), labels[order]


def target_neighbours(X: np.ndarray, labels: np.ndarray, k: int) -> np.ndarray:
    """(N, k): each item's nearest of its own class; the item itself where the class runs out."""
    targets = np.repeat(np.arange(len(X))[:, None], k, axis=1)
    for items in class_members(labels):
        members, count = X[items], min(k, len(items) - 1)
        for rows in blocks(len(items), 2**20 // len(items)):
            # Single precision hides rounding, so that ties fall the same way in any units.
            D = squared_distances(members[rows], members).astype(np.float32)
            np.fill_diagonal(D[:, rows], np.inf)
            for rank in range(count):  # for a few, this is much quicker than partitioning
                nearest = D.argmin(axis=1)
                targets[items[rows], rank] = items[nearest]
                D[np.arange(len(D)), nearest] = np.inf
    return targets


def scaled_to_neighbours(space: Space, Z: np.ndarray, targets: np.ndarray, size: float) -> Space:
    """The space in units where the embeddings Z are a mean squared distance `size` from targets."""
    squared = np.concatenate([squared_norms(Z - Z[column]) for column in targets.T])
    spread = float(squared_norms(Z).mean())
    apart = squared[squared > 1e-12 * spread]
    return space.scaled((size / (apart.mean() if len(apart) else spread)) ** 0.5)


def working_embeddings(Z: np.ndarray) -> np.ndarray:
    """[Z, 1, ‖z‖²], in float32 where that is safe. A product with it sums the weights too."""
    norms = squared_norms(Z)
    dtype = float_type(len(Z), "items") if single_holds_distances(norms) else np.float64
    return augmented(Z, norms, dtype)


def augmented(Z: np.ndarray, norms: np.ndarray, dtype: Any) -> np.ndarray:
    """[Z, 1, ‖z‖²], given the squared norms."""
    columns = Z, np.ones((len(Z), 1)), norms[:, None]
    return np.concatenate(columns, axis=1, dtype=dtype)


def impostors(
    embeddings: np.ndarray, labels: np.ndarray, reach: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Batches of (i, j, d²ᵢⱼ), for the pairs of two classes with d² below either item's `reach`.

    It takes `working_embeddings` and sorted `labels`. Each pair comes once, in the order of i, with
    j in the later class. So at most half of all distances are formed.
    """
    left, right = distance_factors(embeddings)
    later = np.searchsorted(labels, labels, "right")  # where the classes after each item's begin
    height = max(min(2**18 // len(labels), len(labels) // 4), 64)
    parts = blocks(np.searchsorted(labels, labels[-1]), height)
    buffer, found = np.empty(height * len(labels), embeddings.dtype), []
    for rows in parts:
        first, last = later[rows.start], later[rows.stop - 1]
        shape = rows.stop - rows.start, len(labels) - first
        D = np.matmul(left[rows], right[:, first:], out=buffer[: math.prod(shape)].reshape(shape))
        within = reach[rows, None] > D
        within |= reach[first:] > D
        within[:, : last - first] &= labels[rows, None] < labels[first:last]
        cells = np.flatnonzero(within)
        i = cells // shape[1]
        found.append((i + rows.start, cells - i * shape[1] + first, D.take(cells)))
        if rows is parts[-1] or sum(len(batch[0]) for batch in found) > _BATCH:
            i, j, distances = map(np.concatenate, zip(*found, strict=True))
            yield i, j, distances
            found.clear()


def distance_factors(embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two matrices whose product is the squared distances: [−2a, ‖a‖², 1]·[b, 1, ‖b‖²]."""
    return np.hstack([-2 * embeddings[:, :-2], embeddings[:, :-3:-1]]), embeddings.T


def distance_gradient(Z: np.ndarray, sums: np.ndarray) -> np.ndarray:
    """The gradient in Z of Σ Wᵢⱼ·‖zᵢ − zⱼ‖², from sums = (W + Wᵀ) @ working_embeddings(Z)."""
    return 2 * (sums[:, -2:-1] * Z - sums[:, :-2])
