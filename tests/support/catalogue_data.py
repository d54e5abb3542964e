"""Small labelled data of each kind, for the tests that cover many methods."""

import numpy as np

import metricscope as ms

VECTOR_METHODS = list(ms.methods("vectors"))


def hidden_classes(n_items=72, n_features=8, seed=100):
    """Three classes that differ in two features, drowned by wider noise in two others."""
    rng = np.random.default_rng(seed)
    y = np.arange(n_items) % 3
    X = rng.standard_normal((n_items, n_features))
    X[:, :2] += 5 * np.eye(3, 2)[y]
    X[:, 2:4] *= 6
    return X, y


def classes_in_noise(n_items, n_features, n_classes, seed=100, separation=1.5):
    """Gaussian classes that differ in five directions, under correlated noise of variance 1."""
    rng = np.random.default_rng(seed)
    y = rng.permutation(np.arange(n_items) % n_classes)
    X = rng.standard_normal((n_items, n_features))
    X[:, :5] += separation * rng.standard_normal((n_classes, n_features))[y, :5]
    X *= rng.uniform(0.5, 2, n_features)
    X = X @ np.linalg.qr(rng.standard_normal((n_features, n_features)))[0]
    return X / X.std(), y


def all_pairs(y):
    pairs = np.column_stack(np.triu_indices(len(y), 1))
    return pairs, y[pairs[:, 0]] == y[pairs[:, 1]]


def signals(n_items=36, seed=100):
    """(N, 5 channels, 40 samples), where each of three classes is loud in its own channel."""
    y = np.arange(n_items) % 3
    noise = np.random.default_rng(seed).standard_normal((n_items, 5, 40))
    return noise * (1 + 2 * np.eye(3, 5))[y, :, None], y


def items_of(kind):
    """(X, y) for "vectors", "spd" or "subspaces"."""
    if kind == "vectors":
        return hidden_classes(36, 5)
    X, y = signals()
    return (X @ X.mT / 40 if kind == "spd" else np.linalg.svd(X)[0][:, :, :2]), y
