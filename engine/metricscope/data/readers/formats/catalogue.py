"""The reader for each file name's ending. Each format's libraries are imported on first use."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from typing import TYPE_CHECKING, Any

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.readers.files import File, suffix_of
from metricscope.data.readers.labels import is_whole
from metricscope.data.readers.options import NONE
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.variables import dataset_from_variables
from metricscope.errors import InputError

if TYPE_CHECKING:
    from metricscope.data.readers.tables.table import Table

TEXT = (".csv", ".tsv", ".txt", ".tab", ".dat", ".data", ".qrels", ".svm", ".libsvm", ".svmlight")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
COLUMNAR = (".parquet", ".pq", ".arrow", ".feather")
JSON_LINES = (".jsonl", ".ndjson")
ARRAYS = (".npy", ".npz", ".mat")
DATA = (*TEXT, *WORKBOOKS, *COLUMNAR, *JSON_LINES, *ARRAYS)
#: Formats that are not read. Any other ending, such as that of a9a.t, may belong to a text table.
_FOREIGN = (
    *(".pdf", ".doc", ".docx", ".rtf", ".ppt", ".pptx", ".html", ".xml", ".json", ".ipynb", ".py"),
    *(".pkl", ".pickle", ".pt", ".h5", ".rar", ".7z", ".tar", ".mp4", ".mov", ".wav", ".svg"),
)


def check_ending(name: str) -> None:
    """Refuse a file whose name shows a format that is not read."""
    if suffix_of(name) in _FOREIGN:
        raise _unreadable(name)


def check_text(file: File) -> None:
    """Refuse a file of an unknown ending unless it holds text."""
    if file.suffix not in (*TEXT, ""):
        check_ending(file.name)
        with file.open() as stream:
            head = stream.read(4096)
        if b"\0" in head and not head.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            raise _unreadable(file.name)


def _unreadable(name: str) -> InputError:
    return InputError(
        f"Files such as {name!r} cannot be read. Save the data as .csv, .xlsx, .parquet, "
        ".jsonl, .npy, .npz or .mat, or give a folder or zip of pictures."
    )


def read_file(file: File, reading: Reading) -> Dataset:
    """The data set in one file."""
    if file.suffix not in ARRAYS:
        from metricscope.data.readers.tables.columns import dataset_from_table

        return dataset_from_table(read_table(file, reading), reading)
    variables, is_matlab = read_variables(file, reading), file.suffix == ".mat"
    if len(variables) > 1 or reading.options.label == NONE:
        return dataset_from_variables(variables, file.name, reading, is_matlab)
    data = dataset_from_variables(variables, file.name, reading.with_options(label=None), is_matlab)
    if reading.options.label is None and not _may_hold_labels(data):
        return data
    from metricscope.data.readers.tables.columns import dataset_from_table
    from metricscope.data.readers.tables.table import table_from_matrix

    return dataset_from_table(table_from_matrix(file.name, data.items), reading)


def _may_hold_labels(data: Dataset) -> bool:
    """Whether a lone matrix looks like [X y]: whole numbers at an edge, fractions beside them."""
    if data.kind != "vectors" or len(data) < 4 or data.items.shape[1] < 3:
        return False
    columns = data.items.T
    return any(
        is_whole(edge[:100]) and is_whole(edge) and edge.min() < edge.max() and not is_whole(inner)
        for edge, inner in (columns[:2], columns[:-3:-1])
    )


def read_table(file: File, reading: Reading) -> "Table":
    """The table in a text file, a workbook, or a Parquet, Arrow or JSON Lines file."""
    if file.suffix in WORKBOOKS:
        from metricscope.data.readers.formats.workbook import read_workbook

        return read_workbook(file, reading)
    if file.suffix in COLUMNAR:
        from metricscope.data.readers.formats.columnar import read_columnar

        return read_columnar(file, reading)
    if file.suffix in JSON_LINES:
        from metricscope.data.readers.formats.json_lines import read_json_lines

        return read_json_lines(file, reading)
    check_text(file)
    from metricscope.data.readers.formats.delimited import read_delimited

    return read_delimited(file, reading)


def read_variables(file: File, reading: Reading) -> dict[str, Any]:
    """The arrays in a NumPy or MATLAB file."""
    if file.suffix == ".mat":
        from metricscope.data.readers.formats.matlab import read_matlab

        variables = read_matlab(file, reading)
    else:
        from metricscope.data.readers.formats.numpy_files import read_numpy

        variables = read_numpy(file)
    for key, value in list(variables.items()):
        if isinstance(value, np.ndarray) and (value.ndim == 0 or value.size == 0):
            reading.leave_out(key, "empty or a single value")
            del variables[key]
    return variables
