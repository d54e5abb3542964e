"""MATLAB files of every version, as a flat set of named arrays."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from metricscope.data.readers.files import File, readable_as
from metricscope.data.readers.formats.matlab_storage import Budget, stored_variables
from metricscope.data.readers.names import suits
from metricscope.data.readers.options import ROLES
from metricscope.data.readers.reading import Reading
from metricscope.support.deferred import is_sparse

_NO_USE = "empty, or a MATLAB string, table or object (save those with cellstr or table2array)"


def read_matlab(file: File, reading: Reading) -> dict[str, Any]:
    """Arrays by name. A struct's fields are struct.field, and a cell array of matrices a list."""
    budget = Budget(file)
    with readable_as(file.name, "a MATLAB file"), file.open() as stream:
        stored = dict(_flatten(stored_variables(stream, budget), "", budget))
        # The cells of a grid are items in the order of C(:), and so are labels of its shape.
        grids = {np.squeeze(v).shape for v in stored.values() if _is_grid(v) and _has_arrays(v)}
        variables = {}
        for key, value in stored.items():
            if isinstance(value, np.ndarray) and np.squeeze(value).shape in grids:
                value = value.ravel(order="F")
                reading.notes.append(f"{key!r} is read column by column, as {key}(:).")
            if (array := _as_array(value, budget)) is None:
                reading.leave_out(key, _NO_USE)
            else:
                variables[key] = array
        return variables


def _flatten(struct: dict[str, Any], prefix: str, budget: Budget) -> Iterator[tuple[str, Any]]:
    for key, value in sorted(struct.items()):
        value = _unwrapped(value)
        if _is_grid(value):
            value = _as_columns(np.squeeze(value), budget) or value
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.", budget)
        else:
            yield prefix + key, value


def _is_cells(value: Any) -> bool:
    return isinstance(value, np.ndarray) and value.dtype == object


def _is_grid(value: Any) -> bool:
    return _is_cells(value) and np.squeeze(value).ndim > 1


def _unwrapped(value: Any) -> Any:
    while _is_cells(value) and value.size == 1:
        value = value.flat[0]
    return value


def _content(cell: Any) -> str:
    """What a cell holds: "text", a "number", a "vector", a "matrix" or "nothing"."""
    cell = _unwrapped(cell)
    if not isinstance(cell, np.ndarray) or not cell.size:
        return "nothing"
    if cell.dtype.kind == "U":
        return "text"
    return ("number", "vector", "matrix")[min(np.squeeze(cell).ndim, 2)]


def _has_arrays(cells: np.ndarray) -> bool:
    return _content(cells.flat[0]) in ("vector", "matrix")


def _as_columns(grid: np.ndarray, budget: Budget) -> dict[str, Any] | None:
    """The columns of a cell array such as {features, label}, by their headings if it has any.

    None unless each column, or else each row, holds one sort of thing and the sorts differ.
    """
    contents = np.frompyfunc(_content, 1, 1)(grid)
    if grid.ndim != 2 or (contents == contents.flat[0]).all():
        return None
    layouts = [
        (cells, sorts, start)
        for start in (0, 1)
        for cells, sorts in ((grid, contents), (grid.T, contents.T))
        if (sorts[start:] == sorts[start]).all() and (sorts[:start] == "text").all()
    ]
    if not layouts:
        return None
    cells, sorts, start = max(layouts, key=lambda layout: len(layout[0]))
    names = [str(_as_array(cell, budget)) for cell in cells[:start].flat]
    if len(set(names)) < cells.shape[1]:
        names = [f"column {number + 1}" for number in range(cells.shape[1])]
    columns = dict(zip(names, cells[start:].T, strict=True))
    numbers = [n for n, sort in zip(names, sorts[start], strict=True) if sort == "number"]
    features = [name for name in numbers if not suits(name, *ROLES)]
    if len(features) > 1 and not {"vector", "matrix"} & set(sorts[start]):
        columns["features"] = np.column_stack([columns.pop(name) for name in features])
    return columns


def _as_array(value: Any, budget: Budget) -> Any:
    """An array without axes of length 1, a sparse matrix, a list of arrays, or else None."""
    value = _unwrapped(value)
    if is_sparse(value):
        if value.format == "csc":
            value.check_format()  # SciPy trusts the indices when it makes the matrix dense.
        return value
    if not isinstance(value, np.ndarray) or not value.size or value.dtype.kind not in "biufcUO":
        return None
    value = np.squeeze(value)
    if value.dtype != object:
        return value
    cells = [_as_array(cell, budget) for cell in value.ravel(order="F")]
    if any(cell is None or is_sparse(cell) for cell in cells):
        return None
    if not all(isinstance(cell, np.ndarray) and cell.ndim == 0 for cell in cells):
        return cells
    budget.spend(len(cells) * max(cell.itemsize for cell in cells))  # All get the longest's room.
    return np.array(cells).reshape(value.shape, order="F")
