"""Columns that pass for measurements, though they may only name the items or their classes."""

from dataclasses import replace

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.readers.labels import is_whole
from metricscope.data.readers.names import suits, words
from metricscope.data.readers.options import listed
from metricscope.data.readers.reading import Reading
from metricscope.data.table_features import column_of
from metricscope.errors import InputError

#: Among fewer items, a measurement could look like an id or a label by chance.
_ENOUGH = 20
#: Of 1,000 evenly spread samples, 999 have a smaller Kolmogorov-Smirnov distance times √N.
_EVEN = 1.95


def without_leaks(data: Dataset, reading: Reading) -> Dataset:
    """A table's items without such columns. It takes all files joined, and their labels known."""
    if not reading.features or reading.options.features is not None:
        return data
    names = list(data.feature_names or reading.features)
    source, label = column_of(names, data.categories), str(reading.resolved.get("label"))
    measured = [j for j, name in enumerate(names) if source[name] not in data.categories]
    X = np.asarray(data.items[:, measured] if data.categories else data.items)
    own = [names[j] for j in measured]
    reasons = dict.fromkeys(_label_copies(X, data.y, own, label), "the labels again, as numbers")
    reasons |= dict.fromkeys(_serials(X, own, reading), "an id or a row count")
    for column in data.categories if reading.options.categories is None else ():
        if _renames_labels(data.items[:, [source[name] == column for name in names]], data.y):
            reasons[column] = "the labels again, in other words"
    if not reasons:
        return data
    for name, reason in reasons.items():
        reading.leave_out(name, reason)
    kept = [j for j, name in enumerate(names) if source[name] not in reasons]
    if not kept:
        raise InputError(f"{listed(names)} only name the items or their classes. Add measurements.")
    named = data.feature_names and tuple(names[j] for j in kept)
    categories = {name: own for name, own in data.categories.items() if name not in reasons}
    items = data.items[:, kept]
    if not categories and not np.isnan(items.sum()):
        items = np.asarray(items)
    return replace(data, items=items, feature_names=named, categories=categories)


def _renames_labels(indicators: np.ndarray, y: np.ndarray | None) -> bool:
    """Whether a category's values and the classes correspond one to one."""
    if y is None or len(y) < _ENOUGH:
        return False
    rows, values = np.nonzero(np.asarray(indicators))
    labels = y[rows].tolist()
    both = set(zip(values.tolist(), labels, strict=True))
    return len(both) == len(set(labels)) == indicators.shape[1]


def _serials(X: np.ndarray, names: list[str], reading: Reading) -> list[str]:
    """The columns that look like ids, if the user says that they are."""
    top = X[:_ENOUGH]
    whole = np.flatnonzero(~(top > np.floor(top)).any(axis=0) & (len(X) >= _ENOUGH))
    highs = np.fmax.reduce(X, axis=0)
    third = np.sort(highs[whole])[-3] if len(whole) > 2 else 0
    timed = {name for name, *cells in zip(*reading.rows, strict=True) if ":" in "".join(cells)}
    found = []
    for j in whole:
        parts = words(names[j])
        is_named = any(suits(word, "serial") or word.endswith("id") for word in parts)
        # Counts and raw readings come in several columns of one size.
        is_amount = highs[j] < 10 * third or any(suits(word, "amount") for word in parts)
        is_amount |= names[j] in timed
        is_first = names[j] == reading.rows[0][0]
        if (is_named or not is_amount) and _is_serial(X[:, j], is_named or is_first):
            found.append(names[j])
    question = (
        f"The whole numbers in column {listed(found)} hardly repeat. They may be ids, to drop, "
        "or measurements, to keep."
    )
    is_dropped = found and reading.choose("id_like", ("drop", "keep"), None, question) == "drop"
    return found if is_dropped else []


def _is_serial(values: np.ndarray, is_likely: bool) -> bool:
    """Whether whole numbers do not repeat and are spread evenly, where measurements would bunch.

    If its name or place makes a column likely to hold ids, it is enough that few values repeat.
    """
    values = values[~np.isnan(values)]
    distinct, count = np.unique(values), len(values)
    if count < _ENOUGH or distinct[0] < 0 or not is_whole(distinct) or len(distinct) < 0.9 * count:
        return False
    if is_likely or len(distinct) < count:
        return is_likely
    spread = (distinct - distinct[0]) / np.ptp(distinct)
    return bool(np.abs(spread - np.linspace(0, 1, count)).max() * count**0.5 < _EVEN)


def _label_copies(X: np.ndarray, y: np.ndarray | None, names: list[str], source: str) -> list[str]:
    """The columns of whole numbers that are the labels in code.

    If the labels' own column, `source`, is species, so are dummies such as species_oak and oak.
    """
    if y is None:
        return []
    classes, first, codes = np.unique(y, return_index=True, return_inverse=True)
    if len(y) < _ENOUGH or not 1 < len(first) <= len(y) / 2:
        return []
    spelled = set(classes.tolist())

    def is_copy(name: str, values: np.ndarray) -> bool:
        own, of_class = values[first], codes
        if (blank := np.isnan(values)).any():
            values = values[~blank]
            _, seen, of_class = np.unique(codes[~blank], return_index=True, return_inverse=True)
            own = values[seen]
        is_code = len(set(own)) == len(own) > 1 or name.startswith(f"{source}_") or name in spelled
        is_code = is_code and len(values) >= 2 * len(own)
        return is_code and is_whole(own) and np.array_equal(own[of_class], values)

    return [name for name, values in zip(names, X.T, strict=True) if is_copy(name, values)]
