"""Which columns of a table are features, and their values as one matrix."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from metricscope.data import limits
from metricscope.data.readers.labels import is_whole
from metricscope.data.readers.names import suits, words
from metricscope.data.readers.options import listed
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.numbers import is_missing
from metricscope.data.readers.tables.roles import bookkeeping, holds_dates
from metricscope.data.readers.tables.table import Table
from metricscope.data.readers.tables.vectors import spread_vectors
from metricscope.data.table_features import Categories, TableFeatures
from metricscope.errors import InputError

#: Text with more values than this is a category only on request.
MOST_VALUES = 100


def choose_features(
    table: Table, columns: list[str], asked: Sequence[str] | None, reading: Reading
) -> tuple[list[str], list[str]]:
    """(the features among `columns`, the categories among them, which may be `asked` for)."""
    reasons = bookkeeping(table, columns)
    text = [name for name in columns if not table.is_numeric(name)]
    if asked is not None:
        categories = [name for name in columns if name in asked]
    elif table.vectors:  # Beside an embedding, words such as a source describe it, and are no part.
        categories = []
    else:
        categories = [name for name in text if name not in reasons and is_category(table, name)]
    reasons |= dict.fromkeys(text, "text, not numbers")
    measured = [name for name in columns if name not in reasons and name not in categories]
    reasons |= dict.fromkeys(_codes(table, measured, reading), "codes, not measurements")
    reasons = {name: reason for name, reason in reasons.items() if name not in categories}
    for name, reason in reasons.items():
        reading.leave_out(name, reason)
    features = [name for name in columns if name not in reasons]
    if not features:
        raise InputError(
            f"{table.name!r} has no column of numbers to use as a feature. Its columns are "
            f"{listed(table.columns)}. Check the separator, the decimal mark and the header row. "
            "If it holds the labels of other files, name it 'labels', or give it as labels_file. "
            "To compare the words of a column, set text to it."
        )
    return features, categories


def is_category(table: Table, name: str) -> bool:
    """Whether text fills most of a column with a few values that repeat."""
    count = table.frame[name].nunique()
    if count > 2 * MOST_VALUES or holds_dates(table, name):
        return False
    filled = int((~table.blanks(name)).sum())
    # A value must stand in five rows on average, or in two if there are only a few values.
    most = min(MOST_VALUES, max(filled / 5, min(filled / 2, 10)))
    return 1 < len(values_of(table, name)) <= most and 2 * filled >= len(table.frame)


def _codes(table: Table, columns: list[str], reading: Reading) -> list[str]:
    """The columns that mix whole numbers with codes such as AB 1234, unless the user keeps them."""
    sure, doubtful, example = [], [], ""
    for name in (name for name in columns if name in table.worded):
        numbers = table.worded[name]
        odd = np.flatnonzero(np.isnan(numbers) & ~table.blanks(name))
        coded = {cell: i for i, cell in zip(odd, table.text(name)[odd], strict=True)}
        coded = {cell: i for cell, i in coded.items() if re.search(r"\d", cell)}
        if not coded or not is_whole(numbers):
            continue
        if any(suits(word, "serial") for word in words(name)):
            sure.append(name)
        elif len(coded) > 1 or next(iter(coded))[0].isalpha():
            doubtful.append(name)
            cell, position = next(iter(coded.items()))
            example = example or f"{cell!r} stands in {table.place(int(position), name)}"
    question = (
        f"{example}, among whole numbers. Column {listed(doubtful)} may hold codes, to drop, or "
        "measurements, to keep."
    )
    if doubtful and reading.choose("id_like", ("drop", "keep"), None, question) == "drop":
        return sure + doubtful
    return sure


def values_of(table: Table, name: str) -> tuple[str, ...]:
    """The values that a category column takes, in alphabetical order."""
    return tuple(sorted({_plain(cell) for cell in set(table.text(name)) if not is_missing(cell)}))


def _plain(cell: str) -> str:
    """One spelling for Red, red and "red.". A single letter keeps its case, as a code may need."""
    text = unicodedata.normalize("NFKC", cell).rstrip(".") or cell
    return text.casefold() if len(text) > 1 else text


def numbers_of(table: Table, columns: list[str]) -> np.ndarray:
    """Columns as a matrix, with NaN for each cell that is no number."""
    parsed = {name: table.worded[name] for name in columns if name in table.worded}
    frame = table.frame[columns].assign(**parsed)
    dtype = np.float32 if columns and (frame.dtypes == np.float32).all() else np.float64
    return frame.to_numpy(dtype, na_value=np.nan)


def encoded(
    table: Table, columns: list[str], categories: Categories, numbers: np.ndarray
) -> np.ndarray:
    """The features of `columns`, given the `numbers` of those that are not categories.

    A category gives a feature of 0 and 1 for each value. A blank or any other value is 0 in all.
    """
    if not categories:
        return numbers.view(TableFeatures) if np.isnan(numbers.sum()) else numbers
    widths = np.array([len(categories[name]) if name in categories else 1 for name in columns])
    starts = dict(zip(columns, widths.cumsum() - widths, strict=True))
    indicators = sum(map(len, categories.values()))
    subject = f"With a feature for each value of {listed([*categories])}, {table.name!r}"
    limits.Limit(limits.SPARSE_CELLS.most, "cells", "Use fewer categories.").check(
        len(numbers) * indicators, subject
    )
    X = np.zeros((len(numbers), widths.sum()), numbers.dtype)
    X[:, [starts[name] for name in columns if name not in categories]] = numbers
    for name, values in categories.items():
        rows, cells = pd.factorize(table.text(name))
        codes = pd.Index(values, dtype=object).get_indexer([*map(_plain, cells)])[rows]
        X[codes >= 0, starts[name] + codes[codes >= 0]] = 1
    return X.view(TableFeatures)


def frame_features(frame: pd.DataFrame, known: Categories | None) -> tuple[np.ndarray, Categories]:
    """(the features of all columns of a DataFrame, its categories, unless they are `known`)."""
    columns = [str(name) for name in frame.columns]
    if len(set(columns)) < len(columns):
        raise InputError("Two columns of X have the same name. Rename one.")
    frame, vectors = spread_vectors(frame.set_axis(columns, axis=1), "X")
    if vectors:
        raise InputError(
            f"Column {listed([*vectors])} holds a vector in each cell. Pass the vectors as an "
            "array, or read the table with ms.load."
        )
    table = Table("X", frame)
    if known is None:
        known = {name: values_of(table, name) for name in columns if _is_text(table, name)}
        for name, values in known.items():
            is_free_text = len(values) > max(MOST_VALUES, len(frame) / 2)
            if is_free_text or len(values) == len(frame) > 20 or holds_dates(table, name):
                raise InputError(
                    f"Column {name!r} holds ids, dates or free text, not categories. "
                    "Drop it, or read the table with ms.load."
                )
    if absent := [name for name in known if name not in columns]:
        raise InputError(f"X has no column {listed(absent)}. Give the training items' columns.")
    measured = [name for name in columns if name not in known]
    numbers = numbers_of(table, measured)
    for name in (name for name in measured if name in table.worded):
        if (odd := np.flatnonzero(np.isnan(table.worded[name]) & ~table.blanks(name))).size:
            cell, place = table.text(name)[odd[0]], table.place(int(odd[0]), name)
            raise InputError(f"{cell!r} is not a number in {place}. Correct it, or make it NaN.")
    return encoded(table, columns, known, numbers), known


def _is_text(table: Table, name: str) -> bool:
    """Whether a column holds words, or is declared to hold categories and has some."""
    if name not in table.worded or table.blanks(name).all():
        return False
    has_words = bool((np.isnan(table.worded[name]) & ~table.blanks(name)).any())
    return not table.is_numeric(name) or (has_words and table.frame[name].dtype == "category")
