""".npy and .npz files, read without pickles."""

import io
import math
import os
import zipfile
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from metricscope.data.readers.files import File, check_unpacked, readable_as
from metricscope.errors import InputError
from metricscope.support import rows
from metricscope.support.deferred import sparse
from metricscope.support.mapped_files import map_matrix


class _Pickled(ValueError):
    """An array of Python objects, or something that NumPy would take for a pickle."""


def read_numpy(file: File) -> dict[str, Any]:
    """The arrays of a file by name. A lone array is named after the file."""
    with readable_as(file.name, "a NumPy file"), file.open() as stream:
        try:
            return _arrays(stream, file)
        except _Pickled as error:
            raise InputError(
                f"{file.name!r} holds Python objects or is no NumPy file, and unpickling it could "
                "run code. Save numbers, and text as labels.astype(str)."
            ) from error


def _arrays(stream: IO[bytes], file: File) -> dict[str, Any]:
    is_zip, size = stream.read(2) == b"PK", stream.seek(0, os.SEEK_END)
    if not is_zip:
        return {file.stem: _read_array(stream, size, may_map=isinstance(stream, io.BufferedReader))}
    archive = zipfile.ZipFile(stream)
    check_unpacked(archive, file.name)
    members = [name for name in archive.namelist() if name.endswith(".npy")]
    arrays = {name.removesuffix(".npy"): read_member(archive, name) for name in members}
    if not {"format", "shape", "data"} <= arrays.keys():
        return arrays
    stream.seek(0)
    matrix = sparse.load_npz(stream)
    if matrix.format in ("csr", "csc", "bsr"):
        matrix.check_format()  # SciPy trusts the indices when it makes it dense.
    return {file.stem: matrix}


def open_member(archive: zipfile.ZipFile, member: str) -> IO[bytes]:
    """A member of a zip that NumPy or Metricscope wrote."""
    # zipfile bounds what one read unpacks only for these two methods.
    if archive.getinfo(member).compress_type > zipfile.ZIP_DEFLATED:
        raise ValueError(f"{member} is neither stored nor deflated")
    return archive.open(member)


def read_member(archive: zipfile.ZipFile, member: str) -> np.ndarray:
    """The array in one member of a zip."""
    with open_member(archive, member) as stream:
        array = _read_array(stream, archive.getinfo(member).file_size)
        if stream.read(1):  # Reaching the end is what verifies the checksum.
            raise ValueError(f"{member} is longer than its header says")
    return array


def _read_array(stream: IO[bytes], size: int, may_map: bool = False) -> np.ndarray:
    """The array in `size` bytes of .npy. No memory is taken for more than those can hold.

    With `may_map`, the stream is a file on disk, and a large matrix is mapped instead of read.
    """
    stream.seek(0)
    if stream.read(len(npy.MAGIC_PREFIX)) != npy.MAGIC_PREFIX:
        raise _Pickled
    stream.seek(0)
    is_first = npy.read_magic(stream) == (1, 0)
    read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
    shape, by_columns, dtype = read_header(stream)
    if dtype.hasobject:
        raise _Pickled
    if math.prod(shape) * max(dtype.itemsize, 1) > size:
        raise ValueError(f"it declares the shape {shape}, but holds only {size:,} bytes")
    if may_map and len(shape) == 2 and not by_columns and size >= rows.LEAST_BYTES_ON_DISK:
        return map_matrix(stream, dtype, shape)
    stream.seek(0)
    return npy.read_array(stream, allow_pickle=False)
