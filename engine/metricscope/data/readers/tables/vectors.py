"""Columns that hold a whole vector in each cell, as embeddings are often saved."""

import re
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import is_object_dtype

from metricscope.data import limits
from metricscope.data.readers.names import suits, words
from metricscope.data.readers.tables.numbers import is_missing, is_number
from metricscope.errors import InputError

#: What libraries print around the numbers: tensor(, np.float32(, dtype=float32, device='cpu'.
_WRAPPING = re.compile(r"\b[A-Za-z][\w.]{0,30}(?:\(|=[^,)]*)")
_MARKS_AS_SPACES = str.maketrans(dict.fromkeys("[](){},;'\"", " "))
_CUT_SHORT = re.compile(r"\.\.\.|…")
_INTERVAL = re.compile(r"\([^()\[\]]*\]|\[[^()\[\]]*\)")
_CONTAINERS = (list, tuple, set, dict, np.ndarray)


def spread_vectors(frame: pd.DataFrame, source: str) -> tuple[pd.DataFrame, dict[str, str]]:
    """The frame with "embedding" spread over "embedding 0", "embedding 1" and so on.

    The dict has each column of vectors: "" if it was spread, or else the reason why it was not.
    """
    pieces, start, found = [], 0, {}
    for j, (name, dtype) in enumerate(frame.dtypes.items()):
        if dtype.kind != "O" or isinstance(dtype, pd.CategoricalDtype):
            continue
        column, piece = frame.iloc[:, j], None
        if _holds_vectors(name, column):
            try:
                piece, found[name] = _spread(name, column, source), ""
            except _NoVectors as fault:
                if fault.matters:
                    found[name] = f"{fault} To do without the column, add it to ignore."
        if (
            piece is None
            and is_object_dtype(dtype)
            and any(map(_is_container, {*map(type, column)}))
        ):
            piece = column.map(lambda cell: _printed(cell) if _is_container(type(cell)) else cell)
        if piece is not None:
            pieces += [frame.iloc[:, start:j], piece]
            start = j + 1
    if pieces:
        frame = pd.concat([*pieces, frame.iloc[:, start:]], axis=1)
    if frame.columns.has_duplicates:
        name = frame.columns[frame.columns.duplicated()][0]
        raise InputError(f"{name!r} names a column of {source!r} and part of a vector. Rename it.")
    return frame, found


class _NoVectors(Exception):
    """`matters` is false for lists that were hardly meant as features, such as a text's tokens."""

    def __init__(self, message: str, matters: bool = True) -> None:
        super().__init__(message)
        self.matters = matters


def _is_container(kind: type) -> bool:
    is_tensor = hasattr(kind, "__array__") and not issubclass(kind, np.generic)
    return issubclass(kind, _CONTAINERS) or is_tensor


def _printed(cell: Any) -> str:
    """A container as text. Arrays, tuples and sets are printed as lists are."""
    cell = sorted(cell, key=str) if isinstance(cell, set) else cell
    cell = cell.tolist() if isinstance(cell, np.ndarray) else cell
    return str(list(cell) if isinstance(cell, tuple) else cell)


def _is_named(name: str) -> bool:
    return any(suits(word, "items") for word in words(name))


def _is_blank(cell: Any) -> bool:
    if isinstance(cell, str):
        return len(cell) < 20 and is_missing(cell.strip("[] "))
    return cell is None or cell is pd.NA or (isinstance(cell, float) and cell != cell)


def _holds_vectors(name: str, column: pd.Series) -> bool:
    """Whether a column starts with lists of numbers, or with the text of such lists."""
    if suits(name, "label") or words(name) == ["tags"]:
        return False
    top = [cell for cell in column.dropna().iloc[:5] if not _is_blank(cell)]
    found = [_is_vector(cell, _is_named(name)) for cell in top]
    return any(found[:1]) or 2 * sum(found) > len(top)


def is_printed_vector(cell: str) -> bool:
    """Whether a cell of text is a list of numbers, whole or cut short."""
    return (" " in cell or "," in cell) and _is_vector(cell, is_named=True)


def _is_vector(cell: Any, is_named: bool) -> bool:
    if not isinstance(cell, str):
        return _is_container(type(cell)) and _vector(cell) is not None
    cell = cell.strip()
    if is_number(cell) or _INTERVAL.fullmatch(cell):
        return False
    cell = " ".join(piece.rstrip("+-eE") for piece in _CUT_SHORT.split(cell))
    vector = _vector(cell)
    least = 2 if re.search(r"[\[({]", cell) else 3
    # Lists of whole numbers are more often codes, such as tokens, than features.
    return vector is not None and len(vector) >= least and (is_named or cell.count(".") >= least)


def _vector(cell: Any) -> np.ndarray | None:
    """The numbers in a cell, or None if it holds anything else."""
    try:
        if not isinstance(cell, str):
            values = np.asarray(cell.detach().cpu() if hasattr(cell, "detach") else cell).ravel()
            return values if values.dtype.kind in "biuf" else values.astype(float)
        if "[" in cell:
            cell = cell[cell.index("[") : cell.rfind("]") + 1 or None]
        if "(" in cell:
            cell = _WRAPPING.sub(" ", cell)
        return np.array(cell.translate(_MARKS_AS_SPACES).split(), dtype=float)
    except (TypeError, ValueError):
        return None


def _spread(name: str, column: pd.Series, source: str) -> pd.DataFrame:
    """A column for each component. An empty cell gives a row of blanks."""
    matrix, matters = None, True
    for position, cell in enumerate(column.tolist()):
        if _is_blank(cell):
            continue
        vector = _vector(cell)
        if vector is not None and matrix is None and vector.size:
            limits.DIMENSION.check(vector.size, f"Column {name!r} of {source!r}")
            limits.UNPACKED_BYTES.check(8 * vector.size * len(column), repr(source))
            dtype = np.float32 if vector.dtype in (np.float16, np.float32) else np.float64
            matrix = np.empty((len(column), vector.size), dtype)
            known = np.zeros(len(column), bool)
            matters = vector.dtype.kind == "f" or _is_named(name)
        if vector is None or (vector.size and matrix is not None and vector.size != len(matrix.T)):
            place = f"row {column.index[position]}, column {name!r} of {source!r}"
            raise _NoVectors(_fault(cell, vector, matrix, place), matters)
        if vector.size and matrix is not None:
            matrix[position], known[position] = vector, True
    if matrix is None:
        raise _NoVectors("", matters=False)
    matrix[~known] = np.nan
    return pd.DataFrame(matrix, column.index, copy=False).add_prefix(f"{name} ")


def _fault(cell: Any, vector: np.ndarray | None, matrix: np.ndarray | None, place: str) -> str:
    if isinstance(cell, str) and _CUT_SHORT.search(cell):
        return (
            f"The vector in {place} was cut short with '...' when it was saved, so most of its "
            "numbers are lost. Save the table again as Parquet, or with each vector as a list "
            "(vector.tolist())."
        )
    if vector is None or matrix is None:
        return f"The cell in {place} is not a vector of numbers, as the others are. Correct it."
    return (
        f"The vector in {place} has {len(vector):,} numbers, and those above it have "
        f"{matrix.shape[1]:,}. Give vectors of one length."
    )
