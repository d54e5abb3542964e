"""What a MATLAB file stores, in one form for every version, and within the limits.

A struct is a dict. A cell array, or a field of a struct array, is an object array in MATLAB's
shape. A char array is an array of its rows as strings. What cannot be read is None.
"""

import io
import math
import struct
import warnings
import zlib
from collections.abc import Iterator
from typing import IO, Any

import h5py
import numpy as np

from metricscope.data import limits
from metricscope.data.readers.files import File, check_declared
from metricscope.errors import InputError
from metricscope.support.deferred import importing, sparse

with importing:
    from scipy.io import loadmat
    from scipy.io.matlab import MatlabFunction, MatlabObject, MatlabOpaque, matfile_version

_CELLS = limits.Limit(2_000_000, "cells in cell and struct arrays", "Save numbers as one matrix.")
#: Roughly the memory that a cell takes, apart from its contents.
_CELL_BYTES = 256
#: Codes of the MAT-file format, version 5: two types of element, and classes of array.
_MATRIX, _COMPRESSED = 14, 15
_CELL, _OBJECT, _CHAR = 1, 3, 4
_HEADER_BYTES = 128
_PLAIN_CLASSES = ("", "cell", "struct", "char", "logical", "double", "single", "int", "uint")


class Budget:
    """The memory that one file's variables take. It is counted before it is spent."""

    def __init__(self, file: File) -> None:
        self.file, self._bytes, self._cells = file, 0, 0

    def spend(self, n_bytes: int = 0, cells: int = 0) -> None:
        """Raise InputError if this much more is past a limit."""
        self._bytes += n_bytes + _CELL_BYTES * cells
        self._cells += cells
        _CELLS.check(self._cells, repr(self.file.name))
        check_declared(self._bytes, self.file.size, self.file.name)


def stored_variables(stream: IO[bytes], budget: Budget) -> dict[str, Any]:
    """The variables of a file by name."""
    version = matfile_version(stream)[0]
    if version == 2:
        with h5py.File(stream, "r") as root:
            return _from_hdf5(root, budget, set())
    stream.seek(0)
    # Version 4 has neither cells nor compression, so it takes no more memory than its size.
    pieces = _checked_variables(stream, budget) if version == 1 else [stream.read()]
    variables: dict[str, Any] = {}
    for piece in pieces:
        with warnings.catch_warnings(action="ignore"):  # It warns of what becomes None.
            variables |= loadmat(io.BytesIO(piece))
    return {key: _from_scipy(v) for key, v in variables.items() if not key.startswith("__")}


def _checked_variables(stream: IO[bytes], budget: Budget) -> Iterator[bytes]:
    """Each variable of a version 5 file, unpacked and checked, as a file of its own."""
    header = stream.read(_HEADER_BYTES)
    order = "<" if header.endswith(b"IM") else ">"
    while tag := stream.read(8):
        form, size = struct.unpack(f"{order}II", tag)
        if size > budget.file.size:
            raise ValueError("it is cut short")
        body, unpacker = stream.read(size), zlib.decompressobj()
        if form == _COMPRESSED:
            tag = unpacker.decompress(body, 8)
            size = struct.unpack(f"{order}II", tag)[1]
        budget.spend(size)
        if form == _COMPRESSED:
            body = unpacker.decompress(unpacker.unconsumed_tail, size + 1)
        _count_cells(memoryview(body), order, budget)
        yield b"".join([header, tag, body])


def _count_cells(body: memoryview, order: str, budget: Budget) -> None:
    """Charge for the cells that a variable declares at any depth, which SciPy would allocate."""
    position = 0

    def element() -> tuple[int, memoryview]:
        nonlocal position
        form, size = struct.unpack_from(f"{order}II", body, position)
        start = position + 8
        if form >> 16:  # Up to four bytes share the eight of their tag.
            form, size, start, position = form & 0xFFFF, form >> 16, position + 4, position + 8
        else:  # A matrix is entered, and any other element is passed over.
            position = start if form == _MATRIX else start + size + -size % 8
        if form != _MATRIX and start + size > len(body):
            raise ValueError("it is cut short")
        return form, body[start : start + size]

    def numbers() -> list[int]:
        return np.frombuffer(element()[1], f"{order}u4").tolist()

    def matrix_header() -> None:
        array_class = numbers()[0] & 0xFF
        if array_class > _CHAR:  # Numbers take only the bytes that are there.
            return
        count = math.prod(max(length, 1) for length in numbers()[:32])
        if array_class == _CHAR:
            return budget.spend(4 * count)
        for _ in range(1 + (array_class == _OBJECT)):  # The names of the array and its class.
            element()
        if array_class != _CELL:
            name_length = numbers()[0]
            count *= max(len(element()[1]) // name_length, 1)
        budget.spend(cells=count)

    matrix_header()
    while position + 8 <= len(body):
        form, contents = element()
        if form == _MATRIX and len(contents):
            matrix_header()


def _from_scipy(value: Any) -> Any:
    if sparse.issparse(value):
        return value
    is_object = isinstance(value, MatlabFunction | MatlabObject | MatlabOpaque)
    if is_object or not isinstance(value, np.ndarray):
        return None
    if value.dtype.names:
        return {name: _from_scipy(value[name]) for name in value.dtype.names}
    return _cells(map(_from_scipy, value.flat), value.shape) if value.dtype == object else value


def _cells(contents: Iterator[Any], shape: tuple[int, ...]) -> np.ndarray:
    return np.fromiter(contents, object, math.prod(shape)).reshape(shape)


def _from_hdf5(node: Any, budget: Budget, seen: set[Any]) -> Any:
    """A node of a v7.3 file. HDF5 holds MATLAB's axes in reverse."""
    attributes = dict(node.attrs)
    array_class = np.bytes_(attributes.get("MATLAB_class", b"")).decode()
    if "MATLAB_empty" in attributes or array_class.rstrip("0123456789") not in _PLAIN_CLASSES:
        return None
    is_group = isinstance(node, h5py.Group)
    if is_group:
        is_outside = any(not isinstance(node.get(k, getlink=True), h5py.HardLink) for k in node)
    else:
        is_outside = node.external or node.is_virtual
    if is_outside:
        raise InputError(f"{budget.file.name!r} links to other files. Save it with all its data.")
    if is_group or h5py.check_ref_dtype(node.dtype):
        if node.id in seen:
            raise ValueError("a cell or struct is stored within itself, or twice")
        seen.add(node.id)
    if is_group:
        fields = {k: _from_hdf5(node[k], budget, seen) for k in node if not k.startswith("#")}
        if "MATLAB_sparse" not in attributes:
            return fields
        shape = int(attributes["MATLAB_sparse"]), len(fields["jc"]) - 1
        return sparse.csc_array((fields.get("data", []), fields.get("ir", []), fields["jc"]), shape)
    if node.chunks:  # A whole chunk is unpacked, however little of it is data.
        check_declared(
            math.prod(node.chunks) * node.dtype.itemsize, budget.file.size, budget.file.name
        )
    if h5py.check_ref_dtype(node.dtype):
        budget.spend(cells=node.size)
        links, root = node[...].T, node.file
        return _cells((_from_hdf5(root[link], budget, seen) for link in links.flat), links.shape)
    if node.dtype.hasobject:
        return None
    budget.spend(node.nbytes * (3 if array_class == "char" else 1))
    values = node[...].T
    if values.dtype.names == ("real", "imag"):
        return values["real"] + 1j * values["imag"]
    if array_class == "char":
        rows = np.atleast_2d(values).astype("<u2")
        return np.array([row.tobytes().decode("utf-16-le", "replace") for row in rows])
    return values
