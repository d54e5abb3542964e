"""Several labels for an item: listed in a cell, or spread over rows or columns."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd

from metricscope.data.readers.names import named, tidy
from metricscope.data.readers.options import LABEL_SEPARATORS, NONE, listed
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.table import Table
from metricscope.errors import InputError

#: One entry of a list as Python, NumPy or JSON prints it: in quotes, or else up to a comma.
_ENTRY = re.compile(r"""'([^']*)'|"([^"]*)"|(-?\d+(?=[\s,]|$)|[^,\s][^,]*)""")


def with_label_lists(table: Table, reading: Reading) -> Table:
    """The table with each item's labels in one cell, if the user says that they are spread out."""
    merge = {"rows": _from_rows, "columns": _from_columns}.get(str(reading.options.label_separator))
    return table if merge is None else replace(table, frame=merge(table, reading))


def _from_rows(table: Table, reading: Reading) -> pd.DataFrame:
    """Rows that differ only in their label become one."""
    likely = [reading.options.label, *named(table.columns, "label")]
    likely += table.columns[1:] * (len(table.columns) == 2)
    name = next((c for c in likely if c in table.columns), None)
    if name is None or len(table.columns) < 2:
        raise InputError(f"Set label to the column in which the rows of {table.name!r} differ.")
    others = table.frame.drop(columns=name)
    codes = pd.factorize(pd.util.hash_pandas_object(others, index=False))[0]
    lists = pd.Series(table.text(name)).groupby(codes).agg(_as_list)
    frame = table.frame.iloc[np.unique(codes, return_index=True)[1]]
    return frame.assign(**{name: lists.to_numpy()})


def _from_columns(table: Table, reading: Reading) -> pd.DataFrame:
    """The columns of 0 and 1 become one, of the names of those that hold 1."""
    options = reading.options
    taken = {*(options.features or ()), *(options.ignore or ()), options.group, options.camera}
    free = [c for c in table.columns if c not in taken and c not in named([c], "split")]
    flags = [c for c in free if np.isin(table.numbers(c), (0, 1)).all()]
    if len(flags) < 2 or "labels" in set(table.columns) - set(flags):
        raise InputError(
            f"Labels in columns need two or more columns of 0 and 1 in {table.name!r}, and no "
            "other that is called 'labels'. Check the table, or leave label_separator out."
        )
    reading.notes.append(f"The columns {listed(flags)} are joined as 'labels'.")
    marked, names = np.column_stack([table.numbers(c) == 1 for c in flags]), np.array(flags)
    return table.frame.drop(columns=flags).assign(labels=[_as_list(names[row]) for row in marked])


def _as_list(labels: Iterable[str]) -> str:
    return json.dumps([label.replace('"', "'") for label in labels], ensure_ascii=False)


def label_sets_in(table: Table, name: str, reading: Reading) -> np.ndarray | None:
    """A tuple of labels for each row, or None if each cell is one label.

    Lists in brackets speak for themselves. "a;b" may be the name of one class, so the user is
    asked if "a" also stands alone.
    """
    if name not in table.worded or reading.options.label_separator == NONE:
        return None
    text = table.text(name)
    cells = set(text)
    if all(cell.startswith("[") and cell.endswith("]") for cell in cells):
        parts = {cell: map("".join, _ENTRY.findall(cell[1:-1])) for cell in cells}
    elif (mark := _separator(table, name, cells, reading)) is not None:
        parts = {cell: iter(cell.split(mark)) for cell in cells}
    else:
        return None
    sets = {cell: tuple(sorted({*map(tidy, own)} - {""})) for cell, own in parts.items()}
    return np.fromiter((sets[cell] for cell in text), object, len(text))


def _separator(table: Table, name: str, cells: set[str], reading: Reading) -> str | None:
    if table.is_numeric(name) and reading.options.label_separator is None:
        marks = {key: LABEL_SEPARATORS[key] for key in ";|"}  # 1,5 is a number.
    else:
        marks = LABEL_SEPARATORS
    present = [key for key, mark in marks.items() if any(mark in cell for cell in cells)]
    likely = [
        (key, cell)
        for key in present
        for cell in sorted(cells)
        if key != "space" and key in cell and cells.intersection(map(tidy, cell.split(key)))
    ]
    chosen = reading.options.label_separator
    if chosen is None and likely:
        key, cell = likely[0]
        question = f"In column {name!r} of {table.name!r}, {cell!r} may be several labels, or one."
        reading.choose("label_separator", (key, NONE), None, question)
    if present:
        reading.choose("label_separator", (*LABEL_SEPARATORS, NONE), NONE)
    return None if chosen is None else LABEL_SEPARATORS[chosen]
