"""Random changes to a batch's items, which keep the softmax loss from learning them by heart.

With few items for each dimension, a map can soon rank all of them perfectly. The loss then has
nothing more to teach, although new items lie further from their classes than the training items
do. So an item x of a class with the mean m is replaced by

    x + s·(x − m) + s·σ·noise

where σ is the coordinates' typical size. The strength s rises while the loss is low, and falls
while it is high. Data that are hard enough as they are get none.
"""

import numpy as np

from metricscope.geometry.euclidean import class_means
from metricscope.learners.drml.ranking.space import Space

#: The loss that s steers towards, and by how much s changes after each batch.
_TARGET, _CHANGE = 0.6, 0.02
#: Each batch's noise is a stretch of one long draw, which starts at one of so many places.
_STARTS = 2**14


def strongest(space: Space, has_kernel: bool) -> float:
    """The limit of s, from 0 to 1. It falls as the items outnumber the dimensions.

    Most of a kernel's dimensions are faint, so with five items for each it needs no jitter.
    """
    ratio = space.width / len(space.items)
    return float(np.clip(2 * (ratio - 0.2) if has_kernel else 1.5 * ratio**0.5, 0, 1))


class Jitter:
    """Changes the batches of one run. `size` is σ, and `most` is the limit of s."""

    def __init__(
        self, space: Space, labels: np.ndarray, size: float, most: float, rng: np.random.Generator
    ) -> None:
        self._space, self._labels, self._size, self._rng = space, labels, size, rng
        self._most, self.strength = most, 0.0
        self._means: np.ndarray | None = None
        self._noise = np.empty(0)

    def __call__(self, X: np.ndarray, items: np.ndarray) -> np.ndarray:
        """The coordinates X of these items, changed."""
        if not self.strength:
            return X
        if self._means is None:
            self._means = self._space.of_features(class_means(self._space.features.X, self._labels))
        if len(self._noise) < X.size + _STARTS:
            noise = self._rng.standard_normal(2 * X.size + _STARTS, np.float32)
            self._noise = self._size * noise.astype(X.dtype)
        first = self._rng.integers(len(self._noise) - X.size)
        changed = X - self._means[self._labels[items]]
        changed += self._noise[first : first + X.size].reshape(X.shape)
        changed *= self.strength
        changed += X
        return changed

    def follow(self, loss: float) -> None:
        """Adapt the strength to the loss of the latest batch."""
        change = _CHANGE if loss < _TARGET else -_CHANGE
        self.strength = min(max(self.strength + change, 0.0), self._most)
