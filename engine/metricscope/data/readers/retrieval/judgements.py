"""Lists of relevance judgements: which document answers which query, and how well."""

import io
import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from metricscope.data.readers.files import File, existing, readable_as
from metricscope.data.readers.formats.catalogue import TEXT
from metricscope.data.readers.formats.text import decode
from metricscope.data.readers.names import words
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.retrieval.names import DOCUMENT, GRADE, QUERY, WEIGHT, called
from metricscope.data.readers.tables.table import cell_text
from metricscope.errors import InputError

_VALIDATION = {"dev", "val", "valid", "validation"}


def read_judgements(files: Sequence[File], reading: Reading) -> pd.DataFrame:
    """The columns query, document, grade, weight and is_test of some files of judgements.

    A file named for the test part marks its queries. With none, one named dev does.
    """
    parts = [set(words(file.name.rpartition("/")[2])) for file in files]
    marks = {"test"} if any("test" in part for part in parts) else _VALIDATION
    tables = [
        _named_columns(_frame(file, reading), repr(file.name)).assign(is_test=bool(marks & part))
        for file, part in zip(files, parts, strict=True)
    ]
    return pd.concat(tables, ignore_index=True)


def given_judgements(given: Any, reading: Reading) -> pd.DataFrame:
    """As `read_judgements`, of a path, a table, rows, or {query: {document: grade}}."""
    if isinstance(given, str | os.PathLike):
        return read_judgements([File.at(existing(given))], reading)
    if isinstance(given, Mapping):
        given = [
            (query, document, found[document] if isinstance(found, Mapping) else 1)
            for query, found in given.items()
            for document in found
        ]
    try:
        frame = pd.DataFrame(given).rename(columns=str)
    except (TypeError, ValueError) as error:
        raise InputError("judgements must be rows of a query, a document and a grade.") from error
    return _named_columns(frame, "judgements").assign(is_test=False)


def _frame(file: File, reading: Reading) -> pd.DataFrame:
    if file.suffix not in (*TEXT, ""):
        from metricscope.data.readers.companions import read_companion

        return read_companion(file, reading).frame
    text = decode(file.read(), reading.options.encoding, file.name)[0].strip()
    first = text.partition("\n")[0]
    # TREC's files mix tabs and spaces, whereas ids under a header may hold spaces.
    marks = "\t,;" if called(first.split("\t")[:1], QUERY) else ",;"
    separator = next((mark for mark in marks if mark in first), r"\s+")
    with readable_as(file.name, "a list of judgements"):
        frame = pd.read_csv(
            io.StringIO(text), sep=separator, header=None, dtype=str, na_filter=False
        )
    frame.index += 1
    top = frame.iloc[0]
    is_worded = len(top) > 2 and pd.isna(pd.to_numeric(top.iloc[-1], errors="coerce"))
    if (is_worded or called(top, QUERY)) and top.is_unique:
        return frame.iloc[1:].set_axis(list(top), axis=1)
    return frame.rename(columns=str)


def _named_columns(frame: pd.DataFrame, name: str) -> pd.DataFrame:
    """Columns are found by name, or else by place. TREC's second of four columns is unused."""
    columns = list(frame.columns)
    query, document = called(columns, QUERY), called(columns, DOCUMENT)
    grade, weight = called(columns, (*GRADE, "label")), called(columns, WEIGHT)
    if not (query and document):
        placed = [column for column in columns if column not in weight]
        if not 2 <= len(placed) <= 4:
            raise InputError(
                f"{name} has {len(columns)} columns. Give a query's id, a document's id and a "
                "grade in each row, or TREC's four columns."
            )
        placed = [placed[0], *placed[2:]] if len(placed) == 4 else placed
        query, document, grade = placed[:1], placed[1:2], placed[2:]
    if frame.empty:
        raise InputError(f"{name} holds no judgements. Give some.")
    table = {"query": frame[query[0]].map(cell_text), "document": frame[document[0]].map(cell_text)}
    for role, found in ("grade", grade), ("weight", weight):
        table[role] = _numbers(frame[found[0]], name) if found else 1.0
    return pd.DataFrame(table)


def _numbers(column: pd.Series, name: str) -> pd.Series:
    numbers = pd.to_numeric(column, errors="coerce").astype(float)
    if not (finite := np.isfinite(numbers.to_numpy())).all():
        row = int(finite.argmin())
        raise InputError(
            f"Row {column.index[row]} of {name} has {column.iloc[row]!r} in place of a number. "
            "Correct or remove it."
        )
    return numbers
