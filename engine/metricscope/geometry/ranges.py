"""Uniform draws from rows of unequal length, such as all similar pairs, without listing them."""

import numpy as np


def draw_from_ranges(
    starts: np.ndarray, stops: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """Distinct cells (i, j) with starts[i] ≤ j < stops[i]: `count` of them, or all if fewer.

    The result has shape (cells, 2), and is sorted by i.
    """
    ends = np.cumsum(stops - starts)
    total = int(ends[-1]) if len(ends) else 0
    if count >= total:
        cells = np.arange(total)
    else:
        cells = np.sort(rng.choice(total, count, replace=False, shuffle=False))
    rows = np.searchsorted(ends, cells, side="right")
    return np.column_stack([rows, stops[rows] - (ends[rows] - cells)])
