"""A table's features: a column of 0 and 1 for each value of a category, and NaN for each blank."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from metricscope.records import Record

#: The values that each category column takes.
Categories = Mapping[str, tuple[str, ...]]


class TableFeatures(np.ndarray):
    """An (N, n) array from a table with blanks or categories. Its slices keep the type.

    Learners impute its NaN, which in any other array they refuse as a sign of a fault.
    """

    __array_priority__ = 1.0  # np.concatenate then keeps the type too

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """Sums, means and the like are ordinary arrays and numbers."""
        if array.ndim == 2:
            return array.view(TableFeatures)
        return np.asarray(array)[()]


class Imputer(Record):
    """What the training items say about values that another item lacks, or that they lack."""

    #: Each feature's mean. Of all values for a blank, it has the least mean squared error.
    means: np.ndarray
    #: The features that are 0 or blank in every training item, as an unseen category's is.
    unseen: np.ndarray

    @classmethod
    def fit(cls, X: np.ndarray) -> "Imputer":
        """The imputer of training items."""
        if not isinstance(X, TableFeatures):
            return cls(X.mean(axis=0, dtype=float), np.zeros(X.shape[1], bool))
        X = np.asarray(X)
        known = ~np.isnan(X)
        means = X.sum(axis=0, dtype=float, where=known) / known.sum(axis=0).clip(min=1)
        return cls(means, ~np.asarray(X.any(axis=0, where=known)))

    def __call__(self, X: np.ndarray) -> np.ndarray:
        """X with the means in its blanks, and 0 for the unseen features."""
        X = np.asarray(X)
        if X.dtype.kind == "f" and (blank := np.isnan(X)).any():
            X = np.where(blank, self.means.astype(X.dtype), X)
        return X * ~self.unseen if self.unseen.any() else X


def imputed_by_group(X: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
    """A table's features with its own means in the blanks, or with those of each group.

    This is for finding copies and for recentring, which look at all items. It is not for learning.
    """
    if not isinstance(X, TableFeatures):
        return X
    groups, filled = np.zeros(len(X)) if groups is None else groups, np.array(X)
    for rows in (groups == group for group in np.unique(groups)):
        filled[rows] = Imputer.fit(X[rows])(X[rows])
    return filled


def feature_names(columns: Iterable[str], categories: Categories) -> tuple[str, ...]:
    """The features that columns give: their own names, but colour=red and so on for a category."""
    return tuple(
        name
        for column in columns
        for name in (
            [f"{column}={value}" for value in categories[column]]
            if column in categories
            else [column]
        )
    )


def column_of(names: Iterable[str], categories: Categories) -> dict[str, str]:
    """The column that each feature came from."""
    encoded = {name: c for c in categories for name in feature_names([c], categories)}
    return {name: encoded.get(name, name) for name in names}


def rearranged(X: np.ndarray, names: Sequence[str], wanted: Sequence[str]) -> np.ndarray:
    """The features called `wanted`, in that order. One that X lacks, as a category may, is 0."""
    places = {name: place for place, name in enumerate(names)}
    order = np.array([places.get(name, -1) for name in wanted])
    result = X[:, order]
    result[:, order < 0] = 0
    return result
