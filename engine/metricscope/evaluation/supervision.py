"""What is known of a set of items, apart from their features."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Supervision:
    """Labels or pairs, and the structure that a fair split must respect. Any may be None.

    `labels`, `groups` and `cameras` are whole-number codes from 0, one an item (a part of a data
    set need not hold every code). `is_test` is a given split. `pairs` is (m, 2) item numbers;
    `same` and `folds` have one entry a pair.
    """

    n_items: int
    labels: np.ndarray | None = None
    groups: np.ndarray | None = None
    cameras: np.ndarray | None = None
    is_test: np.ndarray | None = None
    pairs: np.ndarray | None = None
    same: np.ndarray | None = None
    folds: np.ndarray | None = None

    def take(self, items: np.ndarray, pair_rows: np.ndarray | None = None) -> "Supervision":
        """What is known of `items`, renumbered from 0.

        It keeps the pairs that have both ends among them, and of those only `pair_rows`, if given.
        """
        per_item = (self.labels, self.groups, self.cameras, self.is_test)
        labels, groups, cameras, is_test = (_rows(values, items) for values in per_item)
        if self.pairs is None:
            return Supervision(len(items), labels, groups, cameras, is_test)
        position = np.full(self.n_items, -1)
        position[items] = np.arange(len(items))
        rows = np.arange(len(self.pairs)) if pair_rows is None else pair_rows
        rows = rows[(position[self.pairs[rows]] >= 0).all(axis=1)]
        pairs = position[self.pairs[rows]]
        same, folds = _rows(self.same, rows), _rows(self.folds, rows)
        return Supervision(len(items), labels, groups, cameras, is_test, pairs, same, folds)


def _rows(values: np.ndarray | None, rows: np.ndarray) -> np.ndarray | None:
    return None if values is None else values[rows]
