"""From a table's columns to a data set."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from metricscope.data import limits
from metricscope.data.dataset import Dataset
from metricscope.data.readers.labels import is_whole, merge_similar, one_each, split_flags
from metricscope.data.readers.names import tidy
from metricscope.data.readers.options import NONE, ROLES, listed
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.numbers import is_missing
from metricscope.data.readers.tables.roles import assign_roles, bookkeeping
from metricscope.data.readers.tables.table import Table
from metricscope.errors import InputError

#: The reasons for which a table loses rows among its items.
NO_LABEL, BAD_CELLS = "no label", "cells that are empty or not numbers"
_MISSING_LABEL = re.compile(r"(?i)#?n/?a|nan|null|\?")


def dataset_from_table(table: Table, reading: Reading) -> Dataset:
    """Vectors from a table's columns of numbers, and what its other columns tell of them."""
    limits.ITEMS.check(len(table.frame), repr(table.name))
    reading.rows[:] = table.top()
    reading.choices["ignore"] = reading.choices["features"] = tuple(table.columns)
    ignored = _find(table, reading.options.ignore or ())
    columns = []
    for name, count in table.frame.count().items():
        if name in ignored:
            reading.leave_out(name, "ignored")
        elif count == 0 or (name in table.worded and (table.text(name) == "").all()):
            reading.leave_out(name, "empty")
        else:
            columns.append(name)
    wanted = reading.options.features
    if wanted is not None and not table.has_header and not set(wanted) <= set(table.columns):
        return _by_position(table, len(wanted), reading)
    roles = assign_roles(table, columns, reading)
    if "label" in roles:
        table = _labelled_rows(table, roles["label"], reading)
    if wanted is None:
        features = _measurements(table, columns, roles, reading)
    else:
        features = _find(table, wanted)
    if both := [name for name in features if name in roles.values()]:
        raise InputError(f"{listed(both)} cannot be a feature and have another use. Choose one.")
    table, X, features = _complete(table, features, roles, reading)
    known = known_columns(table, roles, reading)
    reading.features[:] = features
    names = tuple(wanted or features) if table.has_header else None
    return Dataset("", X, "vectors", feature_names=names, **known)


def known_columns(table: Table, roles: dict[str, str], reading: Reading) -> dict[str, Any]:
    """The Dataset fields that the columns of `roles` hold."""
    known = {}
    for role, name in roles.items():
        if (gaps := np.flatnonzero(_gaps(table, name))).size:
            raise InputError(f"There is no value in {table.place(int(gaps[0]), name)}. Fill it in.")
        values = column_values(table, name)
        if role == "label":
            values = merge_similar(values, reading)
        known[ROLES[role]] = split_flags(values, name) if role == "split" else values
        reading.notes.append(f"Column {name!r} gives the {role}{'' if role == 'split' else 's'}.")
    return known


def column_values(table: Table, name: str) -> np.ndarray:
    """A column as numbers if they say all that its text does (007 does not), else as text."""
    if name not in table.worded:
        return one_each(table.frame[name].to_numpy(), f"Column {name!r}")
    text = table.text(name)
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", cell) for cell in text):
        return text.astype(np.int64)
    numbers = table.numbers(name)
    are_fractions = np.isfinite(numbers).all() and not is_whole(numbers)
    return numbers if are_fractions and len(set(numbers)) == len(set(text)) else text


def unlabelled(table: Table, name: str, reading: Reading, choices: tuple[str, ...]) -> np.ndarray:
    """Which rows to drop for a label such as NA. That may be a class, as it is beside EU."""
    text = table.text(name)
    labels = [] if table.is_numeric(name) else np.unique(text).tolist()
    marks = list(filter(_MISSING_LABEL.fullmatch, labels))
    default = "keep" if all(re.fullmatch("[A-Z]{2}", label) for label in labels) else None
    question = (
        f"In column {name!r} of {table.name!r}, {listed(marks or [''])} may be a class or mark a "
        "missing label. Items without a label must be left out."
    )
    if marks and reading.choose("na_labels", choices, default, question) == "keep":
        marks = []
    return np.isin(text, marks)


def _labelled_rows(table: Table, name: str, reading: Reading) -> Table:
    missing = unlabelled(table, name, reading, ("drop rows", "keep"))
    if not missing.any():
        return table
    if missing.all():
        raise InputError(f"No row of {table.name!r} has a label. Set label to 'none'.")
    for number in table.frame.index[missing]:
        reading.leave_out(f"row {number}", NO_LABEL)
    return replace(table, frame=table.frame[~missing])


def _find(table: Table, names: Any) -> list[str]:
    """The columns called `names`, whatever their case and outer spaces."""
    known = {name.casefold(): name for name in table.columns} | {n: n for n in table.columns}
    found = [known.get(tidy(name), known.get(tidy(name).casefold(), "")) for name in names]
    if absent := [name for name, column in zip(names, found, strict=True) if not column]:
        raise InputError(
            f"{table.name!r} has no column {listed(absent, 'or')}. "
            f"Its columns are {listed(table.columns, most=20)}."
        )
    return found


def _by_position(table: Table, count: int, reading: Reading) -> Dataset:
    """A table without names can stand in for named features only if their numbers agree."""
    no_label = {"label": NONE} if len(table.columns) == count else {}
    data = dataset_from_table(table, reading.with_options(features=None, **no_label))
    reading.notes.append(f"{table.name!r} has no header, so its features are taken in order.")
    return data


def _measurements(
    table: Table, columns: list[str], roles: dict[str, str], reading: Reading
) -> list[str]:
    columns = [name for name in columns if name not in roles.values()]
    reasons = bookkeeping(table, columns)
    reasons |= {name: "text, not numbers" for name in columns if not table.is_numeric(name)}
    for name, reason in reasons.items():
        reading.leave_out(name, reason)
    features = [name for name in columns if name not in reasons]
    if not features:
        raise InputError(
            f"{table.name!r} has no column of numbers to use as a feature. Its columns are "
            f"{listed(table.columns)}. Check the separator, the decimal mark and the header row. "
            "If it holds the labels of other files, name it 'labels', or give it as labels_file."
        )
    return features


def _gaps(table: Table, name: str) -> np.ndarray:
    """Where a column such as the labels has no value. 'none' is a class, as is NA among words."""
    if name not in table.worded:
        return table.frame[name].isna().to_numpy()
    text = table.text(name)
    if table.is_numeric(name):
        return np.isin(
            text,
            [cell for cell in np.unique(text) if is_missing(cell) and cell.casefold() != "none"],
        )
    return text == ""


def _complete(
    table: Table, features: list[str], roles: dict[str, str], reading: Reading
) -> tuple[Table, np.ndarray, list[str]]:
    """The table, its feature matrix and their names, once bad cells are refused or dropped."""
    parsed = {name: table.worded[name] for name in features if name in table.worded}
    frame = table.frame[features].assign(**parsed)
    dtype = np.float32 if (frame.dtypes == np.float32).all() else np.float64
    X = frame.to_numpy(dtype, na_value=np.nan)
    bad = np.column_stack([~np.isfinite(X), *(_gaps(table, name) for name in roles.values())])
    if not bad.any():
        return table, X, features
    row, column = np.unravel_index(bad.argmax(), bad.shape)
    name = [*features, *roles.values()][column]
    cell = str(table.text(name)[row])
    found = f"{cell!r} is not a finite number" if cell else "The cell is empty"
    others = f" ({bad.sum():,} cells in all cannot be used)" if bad.sum() > 1 else ""
    question = f"{found} in {table.place(int(row), name)}{others}. Correct it, or leave it out."
    if (
        reading.choose("incomplete", ("drop rows", "drop columns"), None, question)
        == "drop columns"
    ):
        sound = np.isfinite(X).all(axis=0)
        for dropped in np.array(features)[~sound]:
            reading.leave_out(str(dropped), "some cells are unusable")
        X, features = X[:, sound], np.array(features)[sound].tolist()
        bad = bad[:, len(sound) :]
    keep = ~bad.any(axis=1)
    for number in table.frame.index[~keep]:
        reading.leave_out(f"row {number}", BAD_CELLS)
    if not (keep.any() and features):
        raise InputError(f"Nothing is left of {table.name!r} without its gaps. Fill them in.")
    return replace(table, frame=table.frame[keep]), X[keep], features
