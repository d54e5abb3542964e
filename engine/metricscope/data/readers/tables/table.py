"""A table's cells under their names, with the row numbers that the user sees."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from metricscope.data.readers.names import tidy
from metricscope.data.readers.options import AXES
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.layout import HEAD_ROWS, Layout, find_layout
from metricscope.data.readers.tables.numbers import decimal_mark, is_missing, is_number, parse
from metricscope.errors import InputError
from metricscope.support.lazy import lazy

_SUMMARY = re.compile(
    r"(?i)(grand |sub)?(totals?|sum|summe|gesamt|(?P<mean>mean|average)|totaal|итого|合计|合計)\W*"
)
#: A list or array of numbers, as pandas writes it into one cell.
_VECTOR = re.compile(r"\[[-+\d\s.,eE]+\]")
_PREVIEW_ROWS = 8


@dataclass(frozen=True, eq=False)
class Table:
    """`frame` has distinct text column names, and its index holds the rows' numbers."""

    name: str
    frame: pd.DataFrame
    decimal: str = "."
    has_header: bool = True
    #: The columns that were a DataFrame's index.
    index_columns: tuple[str, ...] = ()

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
                parsed[name] = np.array([*(parse(c, self.decimal) for c in cells), np.nan])[codes]
        return parsed

    def numbers(self, name: str) -> np.ndarray:
        """A column as floats, with NaN for each cell that is no number."""
        if name in self.worded:
            return self.worded[name]
        return self.frame[name].to_numpy(float, na_value=np.nan)

    def text(self, name: str) -> np.ndarray:
        """A column as tidy text, with "" for each empty cell."""
        codes, cells = pd.factorize(self.frame[name])
        return np.array([*map(cell_text, cells), ""])[codes]

    def is_numeric(self, name: str) -> bool:
        """Whether at least half of the values that a column holds are numbers."""
        if name not in self.worded:
            return True
        failed = np.isnan(self.worded[name])
        if failed.all():
            return False
        words = sum(not is_missing(cell) for cell in self.text(name)[failed])
        return words <= int((~failed).sum())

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
    return Table(name, _spread_vectors(body).infer_objects(), decimal, layout.header is not None)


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
    frame = _spread_vectors(frame)
    names = [tidy(str(column)) for column in frame.columns]
    table = Table(name, frame.set_axis(_distinct_names(names), axis=1))
    if frame.index.nlevels > 1 or frame.index.name is not None or frame.index.dtype.kind == "O":
        levels = ["" if level is None else str(level) for level in frame.index.names]
        joined = pd.concat(
            [frame.index.to_frame(index=False), frame.reset_index(drop=True)], axis=1
        )
        joined = joined.set_axis(_distinct_names([*levels, *names]), axis=1)
        table = Table(name, joined, index_columns=tuple(joined.columns[: len(levels)]))
    return table


def _spread_vectors(frame: pd.DataFrame) -> pd.DataFrame:
    """A column that holds a vector in each cell, as embeddings often do, becomes many columns."""
    pieces, start = [], 0
    for j, (name, cell) in enumerate(frame.iloc[0].items() if len(frame) else ()):
        is_text = isinstance(cell, str) and _VECTOR.fullmatch(cell) and "." in cell
        if is_text or isinstance(cell, list | tuple | dict | set | np.ndarray):
            cells = frame.iloc[:, j].tolist()
            try:
                if is_text:
                    cells = [re.findall(r"[^\s,\[\]]+", str(text)) for text in cells]
                vectors = pd.DataFrame(np.array(cells, float), frame.index)
            except (TypeError, ValueError) as error:
                if is_text:
                    continue
                raise InputError(
                    f"Column {name!r} holds lists that are not vectors of one length. Drop it."
                ) from error
            pieces += [frame.iloc[:, start:j], vectors.add_prefix(f"{name} ")]
            start = j + 1
    return pd.concat([*pieces, frame.iloc[:, start:]], axis=1) if pieces else frame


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
