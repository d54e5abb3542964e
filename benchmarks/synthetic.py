"""Seeded stand-ins for data sets that cannot be shipped."""

import numpy as np

from metricscope.support.blocks import blocks


def labelled_vectors(n_items: int, n: int, n_classes: int, dtype=np.float64, seed: int = 0):
    """(X, y) with a slowly falling spectrum, and classes that show in only some directions."""
    rng = np.random.default_rng(seed)
    rank = min(200, n)
    y = rng.permutation(n_items) % n_classes
    spectrum = np.arange(1, rank + 1) ** -0.5
    centres = rng.standard_normal((n_classes, rank)) * (rng.random(rank) < 0.25)
    mixing = (spectrum[:, None] * rng.standard_normal((rank, n))).astype(dtype)
    X = np.empty((n_items, n), dtype)
    for rows in blocks(n_items, 2000):
        latent = centres[y[rows]] + rng.standard_normal((len(y[rows]), rank))
        X[rows] = latent.astype(dtype) @ mixing + rng.standard_normal(X[rows].shape, dtype) + 1
    return X, y
