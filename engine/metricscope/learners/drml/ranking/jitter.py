"""Random changes to a batch's items, which keep the softmax loss from learning them by heart.

With few items for each dimension, a map can soon rank all of them perfectly. The loss then has
nothing more to teach, although new items lie further from their classes than the training items
do. So an item x of a class with the mean m is replaced by

    x + s·(x − m) + s·σ·noise

where σ is the coordinates' typical size. The strength s rises while the loss is low, and falls
while it is high. Data that are hard enough as they are get none.

Given pairs have no class means, and are learned by heart even at a high loss. They get the noise
alone, at a strength that follows from their number.
"""

import numpy as np

from metricscope.learners.drml.ranking.batches import Batches, LabelBatches, class_means
from metricscope.learners.drml.ranking.space import Space
from metricscope.learners.drml.settings import DRMLSettings
from metricscope.learners.training import Training

#: The loss that s steers towards, and by how much s changes after each batch.
_TARGET, _CHANGE = 0.6, 0.02
#: Each batch's noise is a stretch of one long draw, which starts at one of so many places.
_STARTS = 2**14


class Jitter:
    """Adds noise of a fixed strength s. `size` is σ."""

    def __init__(self, strength: float, size: float, rng: np.random.Generator) -> None:
        self._strength, self._size, self._rng = strength, size, rng
        self._noise = np.empty(0)

    def __call__(self, X: np.ndarray, items: np.ndarray) -> np.ndarray:
        """The coordinates X of these items, changed."""
        return X + self._strength * self._change(X, items) if self._strength else X

    def follow(self, loss: float) -> None:
        """Take note of the loss of the latest batch."""

    def _change(self, X: np.ndarray, items: np.ndarray) -> np.ndarray:
        if len(self._noise) < X.size + _STARTS:
            noise = self._rng.standard_normal(2 * X.size + _STARTS, np.float32)
            self._noise = self._size * noise.astype(X.dtype)
        first = self._rng.integers(len(self._noise) - X.size)
        return self._noise[first : first + X.size].reshape(X.shape)


class ClassJitter(Jitter):
    """Also moves items away from their classes' means. s follows the loss, from 0 to `most`."""

    def __init__(
        self, most: float, size: float, rng: np.random.Generator, space: Space, labels: np.ndarray
    ) -> None:
        super().__init__(0.0, size, rng)
        self._most, self._labels = most, labels
        self._means = space.of_features(class_means(space.features.X, labels))

    def follow(self, loss: float) -> None:
        change = _CHANGE if loss < _TARGET else -_CHANGE
        self._strength = min(max(self._strength + change, 0.0), self._most)

    def _change(self, X: np.ndarray, items: np.ndarray) -> np.ndarray:
        return X - self._means[self._labels[items]] + super()._change(X, items)


def jitter_for(
    settings: DRMLSettings, training: Training, space: Space, batches: Batches, some: np.ndarray
) -> Jitter:
    """The jitter of a run, which is weaker the more the examples outnumber the dimensions.

    `some` is the coordinates of some items.
    """
    size, rng = float(np.sqrt(np.square(some, dtype=float).mean())), training.rng().spawn(1)[0]
    supervision, has_kernel = training.supervision, settings.kernel is not None
    if isinstance(batches, LabelBatches) and len(space.features.X) == len(training.X):
        ratio = space.width / len(training.X)
        # Most of a kernel's dimensions are faint, so with five items for each it needs none.
        limit = 2 * (ratio - 0.2) if has_kernel else 1.5 * ratio**0.5
        if (most := settings.jitter * min(limit, 1.0)) > 0:
            return ClassJitter(most, size, rng, space, training.labels)
    if supervision.same is None or supervision.documents is not None or has_kernel:
        return Jitter(0.0, size, rng)
    ratio = space.width / max(int(supervision.same.sum()), 1)
    return Jitter(settings.jitter * min(2.5 * max(ratio - 0.01, 0.0) ** 0.5, 1.0), size, rng)
