"""Labels, groups, ids and flags: one clean value for each item."""

import unicodedata
from collections import Counter, defaultdict
from typing import Any

import numpy as np

from metricscope.data.readers.names import PARTS, QUERY_PARTS, tidy, words
from metricscope.data.readers.options import listed
from metricscope.data.readers.reading import Reading
from metricscope.errors import InputError

_YES = dict.fromkeys(["1", "true", "yes", "y", "same", "match", "genuine"], True)
_NO = dict.fromkeys(["0", "-1", "false", "no", "n", "different", "mismatch", "impostor"], False)


def one_each(values: Any, what: str) -> np.ndarray:
    """`values` as a vector of numbers or text, with no gaps. One-hot rows become class numbers."""
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError(f"{what} has entries of unequal length. Give one value each.") from error
    if array.ndim == 2 and 1 in array.shape:
        array = array.ravel()
    elif array.ndim == 2 and is_one_hot(array):
        array = array.argmax(axis=1)
    if array.ndim != 1:
        raise InputError(f"{what} has the shape {array.shape}. Give one value for each item.")
    if array.dtype.kind in "Of":
        import pandas as pd

        if (gaps := np.flatnonzero(pd.isna(array))).size:
            raise InputError(f"{what} has no value at position {gaps[0]}. Fill it in or drop it.")
    if array.dtype.kind == "O":
        plain = all(isinstance(value, int | float | np.number | np.bool_) for value in array)
        array = np.array(array.tolist() if plain else [str(value) for value in array])
    if array.dtype.kind == "S":
        array = np.char.decode(array, "utf-8", "replace")
    if array.dtype.kind == "f" and (np.abs(array.astype(float)) < 2**53).all() and is_whole(array):
        return array.astype(np.int64)
    if array.dtype.kind in "biuf":
        return array
    distinct, codes = np.unique(array, return_inverse=True)
    return np.array([tidy(str(value)) for value in distinct], dtype=str)[codes]


def is_whole(values: np.ndarray) -> bool:
    """Whether no number has a fraction. NaN has none."""
    return not (values > np.floor(values)).any()


def is_one_hot(array: np.ndarray) -> bool:
    """Whether each row of a matrix is all zeros but for a single 1."""
    if array.dtype.kind not in "biuf" or not np.isin(array[:1], (0, 1)).all():
        return False
    return bool(((array != 0).sum(axis=1) == 1).all() and (array.sum(axis=1) == 1).all())


def flags(values: Any, what: str, meanings: dict[str, bool] | None = None) -> np.ndarray:
    """Booleans from 1 and 0, yes and no, and the words of `meanings`."""
    known = _YES | _NO | (meanings or {})
    distinct, codes = np.unique(one_each(values, what), return_inverse=True)
    found = [str(value).casefold() for value in distinct]
    if unknown := [word for word in found if word not in known]:
        remedy = "'train' and 'test', or 1 for test items" if meanings else "1 and 0"
        raise InputError(f"{what} holds {listed(unknown)}. Use {remedy}.")
    return np.array([known[word] for word in found], dtype=bool)[codes]


def split_marks(values: Any, name: str) -> dict[str, np.ndarray]:
    """A Dataset's `is_test` and perhaps `is_query`, from words or from a flag such as is_train."""
    if words(name) == ["is", "query"]:
        return {"is_query": flags(values, repr(name))}
    meanings = PARTS
    if "train" in name.casefold() and "test" not in name.casefold():
        meanings = PARTS | {word: not flag for word, flag in (_YES | _NO).items()}
    marks = {"is_test": flags(values, repr(name), meanings)}
    is_query = flags(values, name, {word: word in QUERY_PARTS for word in (*PARTS, *_YES)})
    return marks | {"is_query": is_query} if is_query.any() else marks


def merge_similar(labels: np.ndarray, reading: Reading) -> np.ndarray:
    """Labels with 'Cat' and 'cat.' spelled as the commonest of them, if the user says so."""
    if labels.dtype.kind != "U":
        return labels
    spellings = defaultdict(list)
    for label, _ in Counter(labels.tolist()).most_common():
        key = unicodedata.normalize("NFKC", label).casefold().rstrip(".")
        # The letters A and a are different classes in handwriting data.
        spellings[key if len(key) > 1 else label].append(label)
    alike = next((group for group in spellings.values() if len(group) > 1), None)
    if alike is None:
        return labels
    question = f"The labels {listed(alike)} may be one class."
    if reading.choose("similar_labels", ("merge", "keep"), None, question) == "keep":
        return labels
    usual = {label: group[0] for group in spellings.values() for label in group}
    return np.array([usual[label] for label in labels.tolist()])
