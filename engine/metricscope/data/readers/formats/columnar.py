"""Parquet and Arrow files, which is also how Hugging Face saves a data set."""

import json
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from metricscope.data import limits
from metricscope.data.readers.files import File, check_declared, readable_as
from metricscope.data.readers.formats.trial import trial_read
from metricscope.data.readers.names import suits
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.table import Table, table_from_frame

#: The first bytes of a Zstandard frame and of an LZ4 frame.
_COMPRESSED = (b"\x28\xb5\x2f\xfd", b"\x04\x22\x4d\x18")
_READ_ARROW = """
from pyarrow import ipc
(ipc.open_file if data.startswith(b"ARROW1") else ipc.open_stream)(data).read_all()
"""
_TEXTS = (pa.string(), pa.large_string())
_PYTHON_BYTES = 150_000_000


def read_columnar(file: File, reading: Reading) -> Table:
    """The table in a Parquet or Arrow file. A pandas index that it holds becomes a column."""
    with readable_as(file.name, "a Parquet or Arrow file"):
        data = file.read()
        table = (_parquet if data.startswith(b"PAR1") else _arrow)(data, file.name)
        limits.ITEMS.check(table.num_rows, repr(file.name))
        values = sum(_count(chunk) for column in table.columns for chunk in column.chunks)
        texts = sum(_repeated_text(chunk) for column in table.columns for chunk in column.chunks)
        check_declared(4 * values + texts, len(data), file.name)
        notes = table.schema.metadata or {}
        described = json.loads(notes.get(b"huggingface", "{}")).get("info", {}).get("features", {})
        columns = {}
        for name, column in zip(table.column_names, table.columns, strict=True):
            if _is_plain(column.type) or _lists_labels(name, column.type, reading):
                saved_index = name.replace("__index_level_0__", "Unnamed: 0")
                columns[saved_index] = _cells(column, described.get(name))
            else:
                reading.leave_out(name, "neither numbers, text nor vectors")
    return table_from_frame(file.name, pd.DataFrame(columns, np.arange(table.num_rows) + 1))


def _parquet(data: bytes, name: str) -> pa.Table:
    about = pq.read_metadata(pa.BufferReader(data))
    limits.ITEMS.check(about.num_rows, repr(name))
    groups = map(about.row_group, range(about.num_row_groups))
    chunks = [group.column(j) for group in groups for j in range(group.num_columns)]
    size = sum(max(chunk.total_uncompressed_size, 4 * chunk.num_values) for chunk in chunks)
    check_declared(size, len(data), name)
    # As a dictionary, a text that many rows repeat takes its memory once.
    texts = {chunk.path_in_schema for chunk in chunks if chunk.physical_type == "BYTE_ARRAY"}
    return pq.ParquetFile(pa.BufferReader(data), read_dictionary=sorted(texts)).read()


def _arrow(data: bytes, name: str) -> pa.Table:
    if any(mark in data for mark in _COMPRESSED):  # Its size shows only when it is unpacked.
        limit = limits.UNPACKED_BYTES
        refusal = f"{name!r} unpacks past the limit of {limit.most:,} bytes. {limit.remedy}"
        trial_read(_READ_ARROW, data, _PYTHON_BYTES + len(data) + limit.most, np.inf, refusal)
    opened = pa.ipc.open_file if data.startswith(b"ARROW1") else pa.ipc.open_stream
    table = opened(data).read_all()
    table.validate(full=True)  # Arrow trusts a file's offsets unless it is asked to check them.
    return table


def _is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType)


def _count(array: pa.Array) -> int:
    return len(array) + (_count(array.values) if _is_list(array.type) else 0)


def _repeated_text(array: pa.Array) -> int:
    """The bytes that a column of texts, each stored once, takes when every row has its own."""
    if _is_list(array.type):
        return _repeated_text(array.values)
    if not pa.types.is_dictionary(array.type) or array.type.value_type not in _TEXTS:
        return 0
    return int(pc.sum(pc.binary_length(array.dictionary).take(array.indices)).as_py() or 0)


def _is_plain(kind: pa.DataType) -> bool:
    """Whether a column holds single values, or lists of numbers."""
    if _is_list(kind):
        inner = kind.value_type
        return _is_plain(inner) if _is_list(inner) else pa.types.is_primitive(inner)
    kind = kind.value_type if pa.types.is_dictionary(kind) else kind
    is_binary = pa.types.is_binary(kind) or pa.types.is_large_binary(kind)
    return not (is_binary or pa.types.is_nested(kind) or isinstance(kind, pa.BaseExtensionType))


def _lists_labels(name: str, kind: pa.DataType, reading: Reading) -> bool:
    """Whether a column holds several labels for each item, as a list of texts."""
    is_label = suits(name, "label") or name == reading.options.label
    return is_label and _is_list(kind) and _is_plain(kind.value_type)


def _cells(column: pa.ChunkedArray, described: Any) -> Any:
    """A column's values. The numbers of a Hugging Face ClassLabel become its names."""
    if isinstance(described, dict) and (names := described.get("names")):
        return pd.Categorical.from_codes(column.fill_null(-1).to_numpy(), names)
    if pa.types.is_decimal(column.type):
        column = column.cast(pa.float64())
    return column.to_pandas(integer_object_nulls=True).array
