"""From a table's columns to a data set."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from metricscope.data import limits
from metricscope.data.dataset import Dataset
from metricscope.data.judgements import label_sets_of
from metricscope.data.readers.labels import is_whole, merge_similar, one_each, split_marks
from metricscope.data.readers.names import tidy, words
from metricscope.data.readers.options import NONE, ROLES, listed
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.features import (
    choose_features,
    encoded,
    numbers_of,
    values_of,
)
from metricscope.data.readers.tables.label_sets import label_sets_in, with_label_lists
from metricscope.data.readers.tables.numbers import is_missing
from metricscope.data.readers.tables.roles import assign_roles
from metricscope.data.readers.tables.table import FREE_PADDING, Table
from metricscope.data.readers.tables.texts import text_column
from metricscope.data.table_features import feature_names
from metricscope.errors import InputError

#: The reasons for which a table loses rows among its items.
NO_LABEL, NO_TEXT, BAD_CELLS = "no label", "no text", "cells that are empty or not numbers"
_MISSING_LABEL = re.compile(r"(?i)#?n/?a|nan|null|\?")


def dataset_from_table(table: Table, reading: Reading) -> Dataset:
    """Vectors from a table's columns of numbers, or else its texts, with what else it tells."""
    limits.ITEMS.check(len(table.frame), repr(table.name))
    if not reading.elsewhere:  # Otherwise the labels are in a file of their own.
        table = with_label_lists(table, reading)
    reading.rows[:] = table.top()
    reading.choices["ignore"] = reading.choices["features"] = tuple(table.columns)
    ignored = set(_find(table, reading.options.ignore or ()))
    wanted = reading.options.features
    columns = []
    for name, count in table.frame.count().items():
        if name in ignored:
            reading.leave_out(name, "ignored")
        elif table.vectors.get(name) and _is_wanted(name, wanted):
            raise InputError(table.vectors[name])
        elif count == 0 or (name in table.worded and (table.text(name) == "").all()):
            if wanted is None:
                reading.leave_out(name, "empty")
        else:
            columns.append(name)
    if wanted is not None and not table.has_header and not set(wanted) <= set(table.columns):
        return _by_position(table, list(wanted), reading)
    text = text_column(table, columns, reading)
    asked = _asked_categories(table, reading) if text is None else [text]
    roles = assign_roles(table, [name for name in columns if name not in (asked or ())], reading)
    places = table.frame.index - table.frame.index[0] if table.counts_rows else None
    rows = np.arange(len(table.frame)) if places is None else places.to_numpy()
    if "label" in roles:
        table, rows = _only(table, rows, _labelled_rows(table, roles["label"], reading))
    free = [name for name in columns if name not in roles.values()]
    if text is not None:
        return _texts(table, rows, text, free, roles, reading)
    if wanted is None:
        features, coded = choose_features(table, free, asked, reading)
    else:
        features = _find(table, wanted)
        coded = [c for c in features if c in asked] if asked is not None else _text(table, features)
    if both := [name for name in features if name in roles.values()]:
        raise InputError(f"{listed(both)} cannot be a feature and have another use. Choose one.")
    # A model finds its features by the spelling that it asked with.
    spelled = (
        dict(zip(features, wanted, strict=True)) if wanted and len(wanted) == len(features) else {}
    )
    keep, numbers, features = _usable(table, features, coded, roles, reading)
    table, rows = _only(table, rows, keep)
    values = {name: values_of(table, name) for name in coded}
    X = encoded(table, features, values, numbers)
    known = known_columns(table, roles, reading)
    categories = {spelled.get(name, name): own for name, own in values.items()}
    if table.has_header or categories:
        known["feature_names"] = feature_names([spelled.get(c, c) for c in features], categories)
    if rows[-1] >= len(rows):
        known["row_numbers"] = rows
    if coded:
        reading.notes.append(f"Categories, with a feature for each value: {listed(coded)}.")
    reading.features[:], reading.categories[:] = features, coded
    return Dataset("", X, "vectors", categories=categories, **known)


def _texts(
    table: Table,
    rows: np.ndarray,
    text: str,
    free: list[str],
    roles: dict[str, str],
    reading: Reading,
) -> Dataset:
    """The texts of the column `text` as items. The other `free` columns are left out."""
    if text not in free:
        raise InputError(f"{text!r} cannot be the text and have another use. Choose one.")
    for name in free:
        if name != text:
            reading.leave_out(name, "the text alone is compared")
    blank = table.text(text) == ""
    if blank.all():
        raise InputError(f"No row of {table.name!r} has both a text and a label. Fill them in.")
    for number in table.frame.index[blank]:
        reading.leave_out(f"row {number}", NO_TEXT)
    table, rows = _only(table, rows, ~blank)
    keep = _usable(table, [text], [text], roles, reading)[0]
    table, rows = _only(table, rows, keep)
    if table.has_header or len(table.columns) > 1:
        reading.notes.append(f"Column {text!r} gives the texts.")
    known, texts = known_columns(table, roles, reading), table.text(text)
    return Dataset("", texts, "texts", row_numbers=rows if rows[-1] >= len(rows) else None, **known)


def _is_wanted(vector: str, wanted: Sequence[str] | None) -> bool:
    """Whether a column of vectors, or its first component, is among the features asked for."""
    return wanted is None or vector in wanted or f"{vector} 0" in wanted


def _text(table: Table, columns: list[str]) -> list[str]:
    return [c for c in columns if not table.is_numeric(c) and not table.blanks(c).all()]


def _asked_categories(table: Table, reading: Reading) -> list[str] | None:
    """The category columns that the user named, or else those of an earlier file, if any."""
    asked = reading.options.categories
    if asked is not None:
        return [] if list(asked) == [NONE] else _find(table, asked)
    return [c for c in reading.categories if c in table.columns] if reading.features else None


def _only(table: Table, rows: np.ndarray, keep: np.ndarray) -> tuple[Table, np.ndarray]:
    return (table, rows) if keep.all() else (replace(table, frame=table.frame[keep]), rows[keep])


def known_columns(table: Table, roles: dict[str, str], reading: Reading) -> dict[str, Any]:
    """The Dataset fields that the columns of `roles` hold."""
    known: dict[str, Any] = {}
    marks = [name for name in table.columns if words(name) == ["is", "query"]]
    for role, name in [*roles.items(), *(("split", n) for n in marks if "split" in roles)]:
        gaps = np.flatnonzero(_gaps(table, name))
        if gaps.size and role != "id":
            raise InputError(f"There is no value in {table.place(int(gaps[0]), name)}. Fill it in.")
        if role == "label" and (sets := label_sets_in(table, name, reading)) is not None:
            known["y"], known["label_sets"] = label_sets_of(sets)
            reading.notes.append(f"Column {name!r} gives the labels, as a list for each item.")
            continue
        values = _ids(table, name, gaps, reading) if role == "id" else column_values(table, name)
        if role == "label":
            values = merge_similar(values, reading)
        known |= split_marks(values, name) if role == "split" else {ROLES[role]: values}
        reading.notes.append(f"Column {name!r} gives the {role}{'' if role == 'split' else 's'}.")
    return known


def _ids(table: Table, name: str, gaps: np.ndarray, reading: Reading) -> np.ndarray:
    """A column of ids. An item that has none is called by its row, and a repeated id stays."""
    if gaps.size:
        text = table.text(name)
        text[gaps] = [f"row {number}" for number in table.frame.index[gaps]]
        reading.notes.append(f"Items without an id are called by their row: {listed(text[gaps])}.")
    ids = _padded(text, table, name) if gaps.size else column_values(table, name)
    if repeated := [value for value, count in Counter(ids.tolist()).items() if count > 1]:
        reading.notes.append(f"Ids that stand more than once: {listed(repeated)}.")
    return ids


def _padded(text: np.ndarray, table: Table, name: str) -> np.ndarray:
    """Text as an array of fixed width, which a model file can hold, unless it is too large."""
    lengths = np.fromiter(map(len, text), int, len(text))
    size = int(lengths.max()) * len(text)
    most = min(max(FREE_PADDING, 8 * int(lengths.sum())), limits.UNPACKED_BYTES.most // 4)
    if size > most:
        raise InputError(
            f"The text in {table.place(int(lengths.argmax()), name)} has {lengths.max():,} "
            f"characters, and among {len(text):,} rows the limit for an id or a label is "
            f"{most // len(text):,}. Shorten it, or add the column to ignore."
        )
    return text.astype(str)


def column_values(table: Table, name: str) -> np.ndarray:
    """A column as numbers if they say all that its text does (007 does not), else as text."""
    if name not in table.worded:
        return one_each(table.frame[name].to_numpy(), f"Column {name!r}")
    text = table.text(name)
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", cell) for cell in text):
        return text.astype(np.int64)
    numbers = table.numbers(name)
    are_fractions = np.isfinite(numbers).all() and not is_whole(numbers)
    if are_fractions and len(set(numbers)) == len(set(text)):
        return numbers
    return _padded(text, table, name)


def unlabelled(table: Table, name: str, reading: Reading, choices: tuple[str, ...]) -> np.ndarray:
    """Which rows to drop for a label such as NA. That may be a class, as it is beside EU."""
    text = table.text(name)
    labels = [] if table.is_numeric(name) else sorted(set(text))
    marks = list(filter(_MISSING_LABEL.fullmatch, labels))
    default = "keep" if all(re.fullmatch("[A-Z]{2}", label) for label in labels) else None
    question = (
        f"In column {name!r} of {table.name!r}, {listed(marks or [''])} may be a class or mark a "
        "missing label. Items without a label must be left out."
    )
    if marks and reading.choose("na_labels", choices, default, question) == "keep":
        marks = []
    return np.isin(text, marks)


def _labelled_rows(table: Table, name: str, reading: Reading) -> np.ndarray:
    missing = unlabelled(table, name, reading, ("drop rows", "keep"))
    if missing.all():
        raise InputError(f"No row of {table.name!r} has a label. Set label to 'none'.")
    for number in table.frame.index[missing]:
        reading.leave_out(f"row {number}", NO_LABEL)
    return ~missing


def _find(table: Table, names: Any) -> list[str]:
    """The columns called `names`, whatever their case and outer spaces. Vectors give many."""
    for vector in (name for name, fault in table.vectors.items() if not fault and name in names):
        parts = [c for c in table.columns if re.fullmatch(rf"{re.escape(vector)} \d+", c)]
        names = [part for name in names for part in (parts if name == vector else [name])]
    known = {name.casefold(): name for name in table.columns} | {n: n for n in table.columns}
    found = [known.get(tidy(name), known.get(tidy(name).casefold(), "")) for name in names]
    if absent := [name for name, column in zip(names, found, strict=True) if not column]:
        raise InputError(
            f"{table.name!r} has no column {listed(absent, 'or')}. "
            f"Its columns are {listed(table.columns, most=20)}."
        )
    return found


def _by_position(table: Table, wanted: list[str], reading: Reading) -> Dataset:
    """A table without names can stand in for named features only if their numbers agree."""
    reading.notes.append(f"{table.name!r} has no header, so its features are taken in order.")
    if len(table.columns) == len(wanted):
        named = replace(table, frame=table.frame.set_axis(wanted, axis=1), has_header=True)
        return dataset_from_table(named, reading.with_options(label=NONE))
    data = dataset_from_table(table, reading.with_options(features=None, categories=()))
    if data.items.shape[1] != len(wanted) or set(reading.options.categories or ()) - {NONE}:
        raise InputError(
            f"The items have {data.items.shape[1]:,} features where {len(wanted):,} are wanted. "
            f"Give the columns {listed(wanted)}."
        )
    return data


def _gaps(table: Table, name: str) -> np.ndarray:
    """Where a column such as the labels has no value. 'none' is a class, as is NA among words."""
    if name not in table.worded:
        return table.frame[name].isna().to_numpy()
    text = table.text(name)
    if table.is_numeric(name):
        return np.isin(text, [c for c in set(text) if is_missing(c) and c.casefold() != "none"])
    return text == ""


def _usable(
    table: Table, features: list[str], coded: list[str], roles: dict[str, str], reading: Reading
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """(the rows to keep, their numbers, the features), once cells that are no numbers are settled.

    Blanks are imputed unless the user says otherwise. Any other such cell may be a typing error,
    and is asked about, as is a missing label or group.
    """
    measured = [name for name in features if name not in coded]
    needed = [name for role, name in roles.items() if role != "id"]
    X = numbers_of(table, measured)
    bad = np.column_stack([~np.isfinite(X), *(_gaps(table, name) for name in needed)])
    if not bad.any():
        return np.ones(len(X), bool), X, features
    doubtful, width = bad.copy(), len(measured)
    for j in np.flatnonzero(bad[:, :width].any(axis=0)):
        doubtful[:, j] &= ~table.blanks(measured[j])
    # Imputing most of a long vector would make the item up.
    doubtful |= bad & (bad.sum(axis=1) > max(10, width / 2))[:, None]
    choices, question = ("impute", "drop rows", "drop columns"), ""
    if doubtful.any():
        row, column = np.unravel_index(doubtful.argmax(), bad.shape)
        name, count = [*measured, *needed][column], int(doubtful.sum())
        cell = table.text(name)[row]
        found = f"{cell[:80]!r} is not a finite number" if cell else "The cell is empty"
        others = f" ({count:,} cells in all cannot be used)" if count > 1 else ""
        question = f"{found} in {table.place(int(row), name)}{others}. Correct it, or leave it out."
    answer = reading.choose("incomplete", choices, None if question else "impute", question)
    flawed = [measured[j] for j in np.flatnonzero(bad[:, :width].any(axis=0))]
    if answer == "drop columns":
        for name in flawed:
            reading.leave_out(name, "some cells are unusable")
        X, dropped = X[:, ~bad[:, :width].any(axis=0)], set(flawed)
        features = [name for name in features if name not in dropped]
    elif answer == "impute" and flawed:
        X = np.where(bad[:, :width], np.nan, X)
        reading.notes.append(
            f"Blanks in {listed(flawed)} ({bad[:, :width].sum():,} in all) take the mean of the "
            "training items."
        )
    keep = ~np.asarray((bad if answer == "drop rows" else bad[:, width:]).any(axis=1))
    for number in table.frame.index[~keep]:
        reading.leave_out(f"row {number}", BAD_CELLS)
    if not (keep.any() and features):
        raise InputError(f"Nothing is left of {table.name!r} without its gaps. Fill them in.")
    return keep, X[keep], features
