"""A table's cells under their names, with the row numbers that the user sees."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from metricscope.data.readers.names import tidy
from metricscope.data.readers.options import AXES
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.layout import HEAD_ROWS, Layout, find_layout
from metricscope.data.readers.tables.numbers import decimal_mark, is_missing, is_number, parse
from metricscope.data.readers.tables.vectors import spread_vectors
from metricscope.errors import InputError
from metricscope.support.lazy import lazy

_SUMMARY = re.compile(
    r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|(?P<mean>mean|average)|totaal|итого|合计|合計)\W*"
)
_PREVIEW_ROWS = 8
#: Ids and labels may be padded to the longest of them if that takes no more characters than this.
FREE_PADDING = 10_000_000


@dataclass(frozen=True, eq=False)
class Table:
    """`frame` has distinct text column names, and its index holds the rows' numbers."""

    name: str
    frame: pd.DataFrame
    decimal: str = "."
    has_header: bool = True
    #: The columns that were a DataFrame's index.
    index_columns: tuple[str, ...] = ()
    #: The columns of vectors: "" for one that was spread over many, or the fault that stopped it.
    vectors: Mapping[str, str] = field(default_factory=dict)
    #: False for a caller's DataFrame, whose index may hold anything.
    counts_rows: bool = True

    @lazy
    def columns(self) -> list[str]:
        """The column names."""
        return list(self.frame.columns)

    @lazy
    def worded(self) -> dict[str, np.ndarray]:
        """The columns that are not typed as numbers, with NaN for each cell that is no number."""
        parsed = {}
        for name, dtype in self.frame.dtypes.items():
            if dtype.kind not in "biuf":
                codes, cells = pd.factorize(self.frame[name])
                numbers = [parse(cell, self.decimal) for cell in cells.tolist()]
                parsed[name] = np.array([*numbers, np.nan])[codes]
        return parsed

    def numbers(self, name: str) -> np.ndarray:
        """A column as floats, with NaN for each cell that is no number."""
        if name in self.worded:
            return self.worded[name]
        return self.frame[name].to_numpy(float, na_value=np.nan)

    def text(self, name: str) -> np.ndarray:
        """A column as tidy text, with "" for each empty cell.

        The array holds objects: with a fixed width, one long cell would make every cell as long.
        """
        codes, cells = pd.factorize(self.frame[name])
        return np.array([*map(cell_text, cells.tolist()), ""], dtype=object)[codes]

    def blanks(self, name: str) -> np.ndarray:
        """Where a column is empty, or holds a word for no value."""
        if name not in self.worded:
            return self.frame[name].isna().to_numpy()
        codes, cells = pd.factorize(self.frame[name])
        return np.array([*(is_missing(cell_text(cell)) for cell in cells.tolist()), True])[codes]

    def is_numeric(self, name: str) -> bool:
        """Whether at least half of the values that a column holds are numbers."""
        if name not in self.worded:
            return True
        failed = np.isnan(self.worded[name])
        if failed.all():
            return False
        return bool((failed & ~self.blanks(name)).sum() <= (~failed).sum())

    def place(self, position: int, name: str) -> str:
        """A cell's address, for a message."""
        return f"row {self.frame.index[position]}, column {name!r} of {self.name!r}"

    def top(self) -> list[list[str]]:
        """The column names and the first rows, as text."""
        rows = self.frame.head(_PREVIEW_ROWS).to_numpy(object)
        return [self.columns, *([cell_text(cell) for cell in row] for row in rows)]


def cell_text(cell: Any) -> str:
    """A cell as tidy text. 12.0 is "12", as spreadsheets store whole numbers that way."""
    if isinstance(cell, str):
        return tidy(cell)
    if cell is None or pd.isna(cell) is True:
        return ""
    is_whole = isinstance(cell, float | np.floating) and float(cell).is_integer()
    return str(int(cell) if is_whole else cell)


def is_transposed(reading: Reading) -> bool:
    """Whether the user has said that a table's items are its columns."""
    return reading.choose("samples", AXES, "rows") == "columns"


def table_from_cells(name: str, cells: pd.DataFrame, reading: Reading) -> Table:
    """The table in a grid of cells that starts at a file's first row."""
    head = cells.head(HEAD_ROWS).to_numpy(object)
    layout = find_layout([[cell_text(cell) for cell in row] for row in head], name, reading)
    typed = (cell.strip() for cell in head[layout.start :].flat if isinstance(cell, str))
    body = cells.iloc[layout.start :]
    return table_from_body(name, body, layout, decimal_mark(typed, reading), reading)


def table_from_body(
    name: str, body: pd.DataFrame, layout: Layout, decimal: str, reading: Reading
) -> Table:
    """The table whose rows from `layout.start` on are `body`, without empty rows and footers."""
    header = [*(layout.header or []), *[""] * body.shape[1]][: body.shape[1]]
    body = body.set_axis(_distinct_names(header), axis=1)
    body = body.set_axis(np.arange(len(body)) + layout.start + 1)
    filled = body.notna().to_numpy(copy=True)
    for j, dtype in enumerate(body.dtypes):
        if dtype.kind == "O":
            codes, cells = pd.factorize(body.iloc[:, j])
            filled[:, j] = np.array([*(bool(cell_text(cell)) for cell in cells), False])[codes]
    rows = np.flatnonzero(filled.any(axis=1))
    while len(rows) > 1 and _is_footer(body, filled, rows, decimal):
        reading.leave_out(f"row {body.index[rows[-1]]}", "a total or remark below the data")
        rows = rows[:-1]
    columns = filled[rows].any(axis=0) | np.array([bool(cell) for cell in header])
    if len(rows) < len(body) or not columns.all():
        body = body.iloc[rows, columns]
    body, vectors = spread_vectors(body.infer_objects(), name)
    return Table(name, body, decimal, layout.header is not None, vectors=vectors)


def _is_footer(body: pd.DataFrame, filled: np.ndarray, rows: np.ndarray, decimal: str) -> bool:
    """Whether the last of `rows` is a lone remark, or the totals of the rows above."""
    cells = [cell_text(cell) for cell in body.iloc[rows[-1]]]
    present = [cell for cell in cells if cell]
    if len(present) == 1 and filled[rows[0]].sum() > 2 and not is_number(present[0]):
        return True
    for j, cell in enumerate(cells):
        if (word := _SUMMARY.fullmatch(cell)) and (body.iloc[:, j] == cell).sum() <= 1:
            return len(present) > 1 and (
                not word["mean"] or _ends_in_means(body.iloc[rows], decimal)
            )
    return False


def _ends_in_means(rows: pd.DataFrame, decimal: str) -> bool:
    """Whether the last row holds the means of the others. "Average" is also a grade."""
    values = rows.iloc[:, :20].map(parse, decimal=decimal).astype(float)
    last, above = values.iloc[-1], values.iloc[:-1]
    off = ((last - above.mean()).abs() - 0.1 * above.std(ddof=0)).dropna()
    return bool(2 * (off <= 0).sum() >= len(off))


def table_from_frame(name: str, frame: pd.DataFrame) -> Table:
    """A caller's DataFrame. An index that is more than a count becomes its first column."""
    if not frame.columns.size or not len(frame):
        raise InputError("The table has no rows or no columns. Pass one item a row.")
    names, levels = [tidy(str(column)) for column in frame.columns], []
    if frame.index.nlevels > 1 or frame.index.name is not None or frame.index.dtype.kind == "O":
        levels = ["" if level is None else str(level) for level in frame.index.names]
        frame = pd.concat([frame.index.to_frame(index=False), frame.reset_index(drop=True)], axis=1)
    names = _distinct_names([*levels, *names])
    frame, vectors = spread_vectors(frame.set_axis(names, axis=1), name)
    index = tuple(names[: len(levels)])
    return Table(name, frame, index_columns=index, vectors=vectors, counts_rows=False)


def _distinct_names(header: list[str]) -> list[str]:
    """Column names, with "column 3" for an empty one and the position added to a repeated one."""
    names: dict[str, None] = {}
    for position, name in enumerate(header, start=1):
        name = name or f"column {position}"
        while name in names:
            name = f"{name} (column {position})"
        names[name] = None
    return list(names)


def table_from_matrix(name: str, matrix: np.ndarray) -> Table:
    """A matrix as a table without a header."""
    if np.ndim(matrix) != 2:
        raise InputError(f"{name!r} has no columns to take labels from. Use a labels_file.")
    frame = pd.DataFrame(
        matrix, np.arange(len(matrix)) + 1, _distinct_names([""] * matrix.shape[1])
    )
    return Table(name, frame, has_header=False)
