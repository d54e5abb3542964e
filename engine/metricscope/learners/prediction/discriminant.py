"""Naming classes by Gaussians in the learned space, where that beats the nearest training item.

Where compact classes overlap, the nearest item is often a stray one, and a boundary that all the
items have a say in does better. Where classes curve or fall into clumps, it does worse.
"""

import numpy as np

from metricscope.geometry.euclidean import squared_distances
from metricscope.learners.metric import Classifier
from metricscope.support.blocks import blocks

#: How far the classes' shared covariance is moved towards a sphere.
_SHRINKAGE = 0.1
#: The two rules are compared on at most so many of the training items.
_MOST_CHECKED = 2_000


class Discriminant(Classifier):
    """embeddings @ weights + offsets are the log-probabilities of `classes`, up to a constant."""

    classes: np.ndarray
    weights: np.ndarray
    offsets: np.ndarray

    def predict(self, embeddings: np.ndarray) -> np.ndarray:
        return self.classes[self.scores(embeddings)[1].argmax(axis=1)]

    def scores(self, embeddings: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.classes, embeddings @ self.weights + self.offsets


def discriminant_if_better(Z: np.ndarray, labels: np.ndarray) -> Discriminant | None:
    """Fit to the embeddings Z. None if the nearest other item names more items' classes."""
    classes, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    means = np.array([Z[codes == code].mean(axis=0) for code in range(len(classes))])
    offsets = Z - means[codes]
    within = offsets.T @ offsets / len(Z)
    typical = within.diagonal().mean()
    if not typical > 0:
        return None
    within = (1 - _SHRINKAGE) * within + _SHRINKAGE * typical * np.eye(len(within))
    weights = np.linalg.solve(within, means.T)
    rule = Discriminant(classes, weights, np.log(sizes) - np.vecdot(means, weights.T) / 2)
    checked, by_neighbour = np.random.default_rng(0).permutation(len(Z))[:_MOST_CHECKED], 0
    for rows in blocks(len(checked), 2**22 // len(Z)):
        D = squared_distances(Z[checked[rows]], Z)
        D[np.arange(len(D)), checked[rows]] = np.inf
        by_neighbour += np.sum(labels[D.argmin(axis=1)] == labels[checked[rows]])
    return rule if np.sum(rule.predict(Z[checked]) == labels[checked]) >= by_neighbour else None
