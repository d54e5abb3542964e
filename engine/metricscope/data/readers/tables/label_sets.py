"""A label column whose cells each list several labels."""

import re

import numpy as np

from metricscope.data.readers.names import tidy
from metricscope.data.readers.options import LABEL_SEPARATORS, NONE
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.table import Table

#: One entry of a list as Python, NumPy or JSON prints it: in quotes, or else up to a comma.
_ENTRY = re.compile(r"""'([^']*)'|"([^"]*)"|(-?\d+(?=[\s,]|$)|[^,\s][^,]*)""")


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
