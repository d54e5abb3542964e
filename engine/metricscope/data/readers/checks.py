"""The checks that every data set passes, whatever it was read from."""

from dataclasses import replace
from hashlib import blake2b
from typing import Any

import numpy as np

from metricscope.data import limits
from metricscope.data.dataset import Dataset
from metricscope.data.judgements import checked_pairs
from metricscope.data.labels import make_supervision
from metricscope.data.readers.formats.pictures import LazyPictures
from metricscope.data.readers.labels import flags
from metricscope.data.readers.names import suits, words
from metricscope.data.readers.options import ROLES, listed
from metricscope.data.readers.reading import Reading
from metricscope.data.table_features import TableFeatures
from metricscope.data.targets import TARGETS, as_numbers, target_of_data, unlabelled_mark
from metricscope.errors import InputError
from metricscope.support.blocks import blocks
from metricscope.support.mapped_files import read_rows

#: Even under a name such as "size", so few values are the codes of classes.
_FEW_AMOUNTS = 10


def checked(data: Dataset, reading: Reading) -> Dataset:
    """`data` with its pairs in their final form. Raises InputError if its parts disagree."""
    limits.ITEMS.check(len(data), "The data set")
    for field in (*ROLES.values(), "is_query", "images", "label_sets"):
        values = getattr(data, field)
        if values is not None and len(values) != len(data):
            what = "labels" if field in ("y", "label_sets") else f"values of {field}"
            raise InputError(
                f"There are {len(values):,} {what} for {len(data):,} items. Give one for each item."
            )
    if data.kind == "vectors":
        _check_features(data, reading)
    if not isinstance(data.items, TableFeatures):  # Its NaN are blanks, which learners impute.
        _check_finite(data.items)
    if data.y is not None:
        data = _with_target(data, data.y, reading)
    if data.is_test is not None:
        data = _checked_split(data, data.is_test, reading)
    if data.target == "classes" and (data.cameras is not None or data.is_query is not None):
        _note_junk(data, reading)
    if data.pairs is not None:
        return _checked_pairs(data, reading)
    for name in ("same", "folds", "relevance", "pair_weights"):
        if getattr(data, name) is not None:
            raise InputError(
                f"Values of {name} describe pairs, and there are none. Pass pairs too."
            )
    return data


def _check_features(data: Dataset, reading: Reading) -> None:
    width, wanted = data.items.shape[1], reading.options.features
    limits.DIMENSION.check(width, "The data set")
    if wanted is not None and data.feature_names is None and len(wanted) != width:
        raise InputError(
            f"The items have {width:,} features where {len(wanted):,} are wanted. "
            f"Give the columns {listed(wanted)}."
        )


def _check_finite(items: Any) -> None:
    if isinstance(items, np.ndarray):
        # The extremes show any NaN or infinity, and need no array of flags.
        parts = (
            read_rows(items, rows)
            for rows in blocks(len(items), 2**20 // max(np.size(items[0]), 1))
        )
        if items.dtype.kind != "f" or all(np.isfinite([p.min(), p.max()]).all() for p in parts):
            return
    elif isinstance(items, LazyPictures) or not isinstance(items[0], np.ndarray):
        return
    for number, item in enumerate(items):
        if item.dtype.kind == "f" and not np.isfinite(item).all():
            place = np.argwhere(~np.isfinite(item))[0].tolist()
            raise InputError(
                f"Item {number} holds {item[tuple(place)]} at position {place}, counting from 0. "
                "Fill in the value, or drop the item."
            )


def _with_target(data: Dataset, y: np.ndarray, reading: Reading) -> Dataset:
    """`data`, with it settled whether its labels are classes or a number to predict."""
    are_people = data.cameras is not None or data.is_query is not None
    data = data if reading.options.y is None else replace(data, target="auto")
    if y.dtype.kind in "iuf" and y.ndim == 1:
        guess = _likely_target(data, y, reading)
        target = reading.choose("target", TARGETS, guess)
    else:
        target = reading.options.target or "classes"
    if target == "numbers":
        values = as_numbers(y, len(y))
        reading.notes.append(
            f"The labels are taken as a number to predict, from {values.min():g} to "
            f"{values.max():g}. If they name classes, set target to 'classes'."
        )
    elif y.ndim == 1:
        classes, sizes = np.unique(y, return_counts=True)
        mark = unlabelled_mark(classes)
        if mark.any() and not are_people:
            reading.notes.append(
                f"The {sizes[mark].sum():,} items labelled −1 are unlabelled: they are neither "
                "trained on nor scored."
            )
        lone = classes[(sizes == 1) & ~mark].tolist()
        if 0 < len(lone) < len(classes):
            reading.notes.append(f"Classes of a single item: {listed(lone)}.")
    return replace(data, target=target)


def _likely_target(data: Dataset, y: np.ndarray, reading: Reading) -> str:
    """By the values and features, unless whole numbers stand under a telling name."""
    last = ["", *words(str(reading.resolved.get("label", "")))][-1]
    if y.dtype.kind != "f" and data.target == "auto":
        if last in ("class", "id", "identity", "category", "code") or suits(last, "group"):
            return "classes"
        if (last == "year" or suits(last, "amount")) and len(np.unique(y)) > _FEW_AMOUNTS:
            return "numbers"
    return target_of_data(data)


def _note_junk(data: Dataset, reading: Reading) -> None:
    known = make_supervision(
        len(data), data.y, None, data.cameras, data.is_test, None, None, None, data.is_query
    )
    for name, what in {
        "is_junk": "id −1 are junk, which is neither trained on nor scored",
        "is_distractor": "id 0 are distractors, which only stand in the gallery",
    }.items():
        if name in known:
            reading.notes.append(f"The {known[name].sum():,} items with the {what}.")


def _checked_split(data: Dataset, is_test: np.ndarray, reading: Reading) -> Dataset:
    if is_test.all() or not is_test.any():
        reading.notes.append("The given split is not used: all items are on one side of it.")
        return replace(data, is_test=None)
    prints = [_fingerprint(data.items, number) for number in range(len(data))]
    trained = {prints[number] for number in np.flatnonzero(~is_test)}
    copies = [int(number) for number in np.flatnonzero(is_test) if prints[number] in trained]
    if copies:
        names = copies if data.ids is None else data.ids[copies].tolist()
        reading.notes.append(
            f"Duplicates across the split flatter test scores: {len(copies):,} of the test items "
            f"also stand among the training items ({listed(names, most=3)})."
        )
    return data


def _fingerprint(items: Any, number: int) -> bytes:
    """A digest of one item. Picture files are compared as they are stored, without decoding."""
    if isinstance(items, LazyPictures):
        file = items.files[number]
        return blake2b(file.read(), salt=str(file.page).encode()).digest()
    item = items[number]
    if isinstance(item, str):
        return item.encode(errors="replace")
    if isinstance(item, np.ndarray):
        return blake2b(item.tobytes()).digest()
    return b"".join(sorted(_fingerprint(item, member) for member in range(len(item))))


def _checked_pairs(data: Dataset, reading: Reading) -> Dataset:
    try:
        pairs = np.asarray(data.pairs, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError("pairs must be item numbers of shape (m, 2).") from error
    if pairs.ndim != 2 or pairs.shape[1] not in (2, 3) or not pairs.size:
        raise InputError(f"pairs has the shape {pairs.shape}. Give item numbers of shape (m, 2).")
    valid = (pairs >= 0) & (pairs < len(data)) & (pairs == pairs.round())
    if not valid.all():
        raise InputError(
            f"A pair names item {pairs[~valid][0]:g}, counting from 0, but there are "
            f"{len(data):,} items. Correct the pair."
        )
    pairs = pairs.astype(np.intp)
    if pairs.shape[1] == 3:
        known = checked_pairs(len(data), None, data.same, data.relevance, pairs, data.pair_weights)
        return replace(data, **known)
    same = None if data.same is None else flags(data.same, "same")
    if same is None and data.relevance is None and data.y is not None:
        same = data.y[pairs[:, 0]] == data.y[pairs[:, 1]]
    elif same is None and data.relevance is None:
        reading.notes.append("All the pairs are taken as similar. Dissimilar ones are drawn.")
    for name, values in (("same", same), ("folds", data.folds)):
        if values is not None and len(values) != len(pairs):
            raise InputError(
                f"There are {len(values):,} values of {name} for {len(pairs):,} pairs. "
                "Give one for each pair."
            )
    folds = None if data.folds is None else np.unique(data.folds, return_inverse=True)[1]
    known = checked_pairs(len(data), pairs, same, data.relevance, None, data.pair_weights)
    return replace(data, folds=folds, **known)
