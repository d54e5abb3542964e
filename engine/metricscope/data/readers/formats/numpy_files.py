""".npy and .npz files, read without pickles."""

from typing import Any

import numpy as np
from scipy import sparse

from metricscope.data.readers.files import File, check_unpacked, readable_as
from metricscope.errors import InputError


def read_numpy(file: File) -> dict[str, Any]:
    """The arrays of a file by name. A lone array is named after the file."""
    with readable_as(file.name, "a NumPy file"), file.open() as stream:
        try:
            stored = np.load(stream, allow_pickle=False)
            if isinstance(stored, np.ndarray):
                return {file.stem: stored}
            check_unpacked(stored.zip, file.name)
            if {"format", "shape", "data"} <= set(stored):
                stream.seek(0)
                matrix = sparse.load_npz(stream)
                if matrix.format in ("csr", "csc", "bsr"):
                    matrix.check_format()  # SciPy trusts the indices when it makes it dense.
                return {file.stem: matrix}
            return {key: value for key, value in stored.items() if isinstance(value, np.ndarray)}
        except ValueError as error:
            if "pickle" not in str(error):
                raise
            raise InputError(
                f"{file.name!r} holds Python objects or is no NumPy file, and unpickling it could "
                "run code. Save numbers, and text as labels.astype(str)."
            ) from error
