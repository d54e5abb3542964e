"""Adam (Kingma & Ba 2015), for a matrix whose gradient is known only from random batches."""

from collections.abc import Callable, Iterator
from itertools import count

import numpy as np

_MOMENTUM, _MEMORY = 0.9, 0.99
#: Iterate t enters the average with a weight that grows like t to this power.
_RECENCY = 4


def averaged_adam(
    gradient: Callable[[np.ndarray], np.ndarray], start: np.ndarray, rate: float, every: int
) -> Iterator[np.ndarray]:
    """Yield `start`, and then the average of the recent iterates after `every` updates, for ever.

    Averaging takes the place of a falling rate, so the path does not depend on where it will end.
    Each row has one scale, which makes an update move each column by about `rate` at most.
    """
    yield start
    point, average = start.copy(), start.copy()
    mean, squares = np.zeros_like(start), np.zeros(len(start))
    for t in count(1):
        G = gradient(point)
        mean += (1 - _MOMENTUM) * (G - mean)
        squares += (1 - _MEMORY) * (np.einsum("ij,ij->i", G, G) / G.shape[1] - squares)
        scales = np.sqrt(len(start) * squares / (1 - _MEMORY**t))
        point -= mean * (rate / (scales + 1e-8)).astype(start.dtype)[:, None]
        average += (point - average) * ((_RECENCY + 1) / (_RECENCY + t))
        if t % every == 0:
            yield average.copy()
