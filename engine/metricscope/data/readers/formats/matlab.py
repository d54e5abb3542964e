"""MATLAB files of every version, as a flat set of named arrays."""

import math
import warnings
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import h5py
import numpy as np
from pymatreader import read_mat
from scipy import sparse
from scipy.io import whosmat

from metricscope.data import limits
from metricscope.data.readers.files import File, readable_as
from metricscope.data.readers.reading import Reading
from metricscope.errors import InputError

_NO_USE = "empty, or a MATLAB string, table or object (save those with cellstr or table2array)"


def read_matlab(file: File, reading: Reading) -> dict[str, Any]:
    """Arrays by name. A struct's fields are struct.field, and a cell array of matrices a list."""
    with readable_as(file.name, "a MATLAB file"), TemporaryDirectory() as folder:
        file.open().close()
        path = Path(file.location)
        if file.archive is not None:  # The reader takes only paths.
            path = Path(folder, "member.mat")
            path.write_bytes(file.read())
        limits.UNPACKED_BYTES.check(_size(path, file.name), repr(file.name))
        with warnings.catch_warnings(action="ignore"):  # It warns of what _NO_USE reports.
            stored = read_mat(path)
        return dict(_flatten(stored, "", reading))


def _size(path: Path, name: str) -> int:
    """Roughly the bytes that the variables will take. Refuses a file that points outside itself."""
    if not h5py.is_hdf5(path):
        return sum(8 * math.prod(shape) for _, shape, form in whosmat(path) if form != "sparse")
    outside = InputError(f"{name!r} links to other files. Save it with all its data inside.")
    total, seen = 0, set()
    with h5py.File(path, "r") as root:
        waiting = [root]
        while waiting:
            node = waiting.pop()
            if node.id in seen:
                continue
            seen.add(node.id)
            if isinstance(node, h5py.Group):
                if any(not isinstance(node.get(k, getlink=True), h5py.HardLink) for k in node):
                    raise outside
                waiting.extend(node.values())
            elif isinstance(node, h5py.Dataset):
                if node.external or node.is_virtual:
                    raise outside
                total += node.nbytes
                limits.UNPACKED_BYTES.check(total, repr(name))
                if h5py.check_ref_dtype(node.dtype):
                    waiting.extend(root[link] for link in node[...].flat if link)
    return total


def _flatten(struct: dict[str, Any], prefix: str, reading: Reading) -> Iterator[tuple[str, Any]]:
    for key, value in sorted(struct.items()):
        if key.startswith(("__", "#")):
            continue
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{key}.", reading)
        elif (array := _as_array(value)) is not None:
            yield prefix + key, array
        else:
            reading.leave_out(prefix + key, _NO_USE)


def _as_array(value: Any) -> Any:
    if sparse.issparse(value):
        value.check_format()  # SciPy trusts the indices when it makes the matrix dense.
        return value
    if isinstance(value, list):
        cells = [_as_array(cell) for cell in value]
        if not cells or any(cell is None or sparse.issparse(cell) for cell in cells):
            return None
        if all(isinstance(cell, np.ndarray) and cell.ndim == 0 for cell in cells):
            return np.array(cells)
        return cells
    array = np.asarray(value)
    return array if array.dtype.kind in "biufcU" and array.size else None
