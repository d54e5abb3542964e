"""A 2-D map of items under a metric, turned to match the map before it."""

from dataclasses import dataclass

import numpy as np

from metricscope.geometry.principal import principal_axes
from metricscope.learners.metric import ItemDistances, VectorMetric

_MOST_NAMED_CLASSES = 10


@dataclass(frozen=True, eq=False)
class Map:
    """`points` (len(items), 2); and where classes are few, their label codes and centres."""

    items: np.ndarray
    points: np.ndarray
    classes: np.ndarray
    centres: np.ndarray

    @classmethod
    def of(
        cls, distances: ItemDistances, items: np.ndarray, labels: np.ndarray, before: "Map | None"
    ) -> "Map":
        """The map of some positions in a task, whose label codes are `labels`."""
        points = map_items(distances, items, before.points if before else None)
        classes = np.unique(labels[items])
        if not 1 < len(classes) <= _MOST_NAMED_CLASSES:
            classes = classes[:0]
        members = classes[:, None] == labels[items]
        return cls(items, points, classes, members @ points / members.sum(axis=1)[:, None])


def map_items(distances: ItemDistances, items: np.ndarray, before: np.ndarray | None) -> np.ndarray:
    """Coordinates (len(items), 2) with a root mean square radius of 1, by classical scaling.

    A map is free to turn and to mirror, so the one nearest to `before` is chosen (Procrustes).
    """
    if isinstance(distances.metric, VectorMetric):  # for vectors, classical scaling is PCA
        embeddings = distances.embeddings[items] - distances.embeddings[items].mean(axis=0)
        points = (
            embeddings
            if embeddings.shape[1] <= 2
            else embeddings @ principal_axes(embeddings, 2)[1]
        )
    else:
        D = distances.metric.lengths(distances.matrix(items, items))
        squared = ((D + D.T) / 2) ** 2
        centred = squared - squared.mean(axis=0) - squared.mean(axis=1)[:, None] + squared.mean()
        values, vectors = np.linalg.eigh(-centred / 2)
        points = (vectors * np.sqrt(values.clip(min=0)))[:, :-3:-1]
    points = np.pad(points, ((0, 0), (0, 2 - points.shape[1])))
    points = points / (np.sqrt(np.mean(np.sum(points**2, axis=1))) or 1.0)
    if before is None:
        return points
    left, _, right = np.linalg.svd(points.T @ before)
    return points @ (left @ right)
