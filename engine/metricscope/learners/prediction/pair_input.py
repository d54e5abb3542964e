"""Pairs given as the items themselves, in an array (m, 2, ...), as metric-learn has them."""

from typing import Any

import numpy as np

from metricscope.errors import InputError


def holds_pairs(X: Any, kinds: tuple[str, ...]) -> bool:
    """Whether training data are pairs of items, and not 2×2 SPD matrices or lines in a plane."""
    shape = shape_of(X)
    if len(shape) not in (3, 4) or shape[1] != 2:
        return False
    if len(shape) == 4 or "vectors" not in kinds:
        return len(shape) == 4
    X = np.asarray(X)
    if shape[2] == 2:
        return not np.allclose(X[:, 0, 1], X[:, 1, 0])
    return shape[2] > 2 or not np.allclose((X**2).sum(axis=1), 1)


def are_pairs_of(X: Any, item_shape: tuple[int, ...]) -> bool:
    """Whether X is an array of pairs of items of that shape."""
    return shape_of(X)[1:] == (2, *item_shape)


def shape_of(X: Any) -> tuple[int, ...]:
    """The shape that X has as an array, or () if it has none."""
    try:
        return X.shape if hasattr(X, "shape") else np.asarray(X).shape
    except ValueError:  # rows of unequal length, which the checks on items report
        return ()


def items_and_pairs(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """(the distinct items in the order of their first appearance, the pairs as their numbers)."""
    X = np.asarray(X)
    X = X.astype(float) if X.dtype == object else X
    items, numbers = X.reshape(2 * len(X), *X.shape[2:]), dict[bytes, int]()
    ends = np.array([numbers.setdefault(item.tobytes(), len(numbers)) for item in items], np.intp)
    return items[np.unique(ends, return_index=True)[1]], ends.reshape(-1, 2)


def pair_flags(y: Any, n_pairs: int) -> np.ndarray:
    """Which pairs are similar, from 1 and −1, 1 and 0, or True and False."""
    flags = np.ravel(y)
    found = set(flags.tolist())
    if len(flags) != n_pairs or not (found <= {0, 1} or found <= {-1, 1}):
        raise InputError(
            f"X holds {n_pairs:,} pairs, so y must flag each: 1 if it is similar, and −1 if not."
        )
    return flags == 1
