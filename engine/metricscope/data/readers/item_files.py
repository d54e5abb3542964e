"""Files that each hold one item: a matrix, a signal, a vector or a text."""

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from metricscope.data import limits
from metricscope.data.dataset import Dataset
from metricscope.data.readers.arrays import dataset_from_array, is_symmetric, numeric
from metricscope.data.readers.files import File, shared_folders
from metricscope.data.readers.formats.catalogue import ARRAYS, read_file, read_table, read_variables
from metricscope.data.readers.formats.documents import read_documents
from metricscope.data.readers.labels import split_marks
from metricscope.data.readers.matching import some_items
from metricscope.data.readers.names import PARTS, suits, words
from metricscope.data.readers.options import NONE, AmbiguousInput, listed
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.variables import items_variable
from metricscope.errors import InputError

if TYPE_CHECKING:
    from metricscope.data.readers.tables.table import Table

#: The kinds of item that one file may hold, by the number of its axes.
_KINDS = {1: ("vectors",), 2: ("signals", "spd", "subspaces", "pictures"), 3: ("skeletons",)}


def read_item_files(files: list[File], reading: Reading) -> Dataset | None:
    """An item from each file, labelled by its folder. None if the files hold many items each."""
    placed = in_their_folders(files)
    depth = Counter(len(file.folders) for file in placed).most_common(1)[0][0]
    beside = [file.name for file in placed if len(file.folders) < depth]
    placed = [file for file in placed if len(file.folders) >= depth]
    known = from_folders(placed, reading)
    if (texts := read_documents(placed, reading)) is not None:
        data = Dataset("", texts, "texts")
    elif (kind := _kind(placed, known.get("y"), reading)) is not None:
        data = _arrays(placed, kind, reading)
    else:
        return None
    for name in beside:
        reading.leave_out(name, "in no class folder")
    reading.notes.append("Each file is one item." + " Its folder gives the label." * ("y" in known))
    outer = len(shared_folders(placed))
    ids = np.array([file.name.split("/", outer)[-1] for file in placed])
    data = replace(data, ids=ids, **known)
    if texts is None:
        return data
    if not any(texts):
        raise InputError(f"{listed(ids.tolist())}: there is no text. Write some in each file.")
    for name in ids[texts == ""].tolist():
        reading.leave_out(name, "no text")
    return some_items(data, np.flatnonzero(texts != ""))


def _arrays(placed: list[File], kind: str, reading: Reading) -> Dataset:
    """The numbers of each file as one item of this kind."""
    arrays: list[np.ndarray] = []
    held, first_columns = 0, None
    for file in placed:
        array, columns = _contents(file, reading)
        first_columns = first_columns or columns
        if columns and columns != first_columns:
            if set(columns) != set(first_columns):
                raise InputError(
                    f"{file.name!r} has the columns {listed(columns)}, and {placed[0].name!r} "
                    f"{listed(first_columns)}. Give all files the same channels."
                )
            array = array[:, [columns.index(name) for name in first_columns]]
        array = array.squeeze() if kind == "vectors" else array
        if kind not in _KINDS.get(array.ndim, ()) or (
            arrays and kind in ("vectors", "spd", "subspaces") and array.shape != arrays[0].shape
        ):
            raise InputError(
                f"{file.name!r} has the shape {array.shape}, unlike the other {kind}. "
                "Give each file one item, of the same shape."
            )
        held += array.nbytes
        limits.UNPACKED_BYTES.check(held, "The data set")
        arrays.append(array)
    data = dataset_from_array(arrays, "the files", reading.with_options(kind=kind))
    if data.kind != "vectors":
        reading.choices["kind"] = tuple(dict.fromkeys([*reading.choices["kind"], "vectors"]))
    return data


def in_their_folders(files: list[File]) -> list[File]:
    """The files under their names with folders."""
    return [replace(file, name=file.place or file.name) for file in files]


def from_folders(files: list[File], reading: Reading) -> dict[str, Any]:
    """The labels and split of files that lie as [train or test/]class/[group/]file."""
    outer = len(shared_folders(files))
    places = [file.folders[outer:] for file in files]
    known: dict[str, Any] = {}
    if all(place and place[0].casefold() in PARTS for place in places):
        if reading.options.split != NONE:
            known |= split_marks([place[0] for place in places], "folders")
        places = [place[1:] for place in places]
    if all(places) and reading.options.label != NONE:
        known["y"] = np.array([place[0] for place in places])
        if all(len(place) > 1 for place in places) and reading.options.group != NONE:
            known["groups"] = np.array([place[1] for place in places])
    return known


def _kind(files: list[File], folders: np.ndarray | None, reading: Reading) -> str | None:
    """The kind of item that each file is, judged by the first. None if it holds many."""
    asked, scratch = reading.options.kind, Reading(reading.options)
    # A labels file with a row for each file says as much as class folders do.
    is_listed = reading.n_items == len(files) > 1
    if asked == "texts" or (asked in (None, "vectors") and len(files) == 1):
        return None
    try:
        array = _contents(files[0], scratch)[0]
    except InputError:
        if asked in _KINDS[2] and files[0].suffix not in ARRAYS:
            raise
        return None
    if asked not in (None, "vectors"):
        return asked if asked in _KINDS.get(array.ndim, ()) else None
    if array.squeeze().ndim == 1:
        is_placed = folders is not None or is_listed or files[0].suffix in ARRAYS
        return "vectors" if is_placed and not _has_labels(files[0], reading) else None
    if asked == "vectors" or array.ndim != 2:
        return None
    if is_symmetric(array[None]):
        return "spd"
    if not (is_listed or folders is not None) or _has_labels(files[0], reading):
        return None
    has_several = is_listed or max(Counter(folders).values()) > 1
    question = f"{files[0].name!r} may be one signal, or hold {len(array):,} vectors."
    return reading.choose(
        "kind", ("signals", "vectors"), "signals" if has_several else None, question
    )


def _has_labels(file: File, reading: Reading) -> bool:
    """Whether a file gives its rows classes of their own."""
    own = Reading(reading.options)
    try:
        data = read_file(file, own)
    except InputError as error:
        return isinstance(error, AmbiguousInput) and error.option.endswith(("label", "labels"))
    is_an_axis = "x" in (name.casefold() for name in data.feature_names or ())
    if data.y is None or (is_an_axis and own.resolved.get("label") in ("y", "Y")):
        return False
    return len(data) == 1 or 2 * len(np.unique(data.y)) <= len(data) or data.y.dtype.kind == "U"


def _is_clock(table: "Table", name: str) -> bool:
    """Whether a column tells the time: by its name, or as a first column that rises evenly."""
    if name.casefold() == "t" or any(suits(word, "time") for word in words(name)):
        return True
    steps = np.diff(table.numbers(name)) if name == table.columns[0] else np.empty(0)
    return len(table.columns) > 1 and len(steps) > 8 and 0 < 0.9 * steps.max() < steps.min()


def _contents(file: File, reading: Reading) -> tuple[np.ndarray, Any]:
    """A file's numbers, and the names of their columns if it has a header."""
    if file.suffix in ARRAYS:
        variables = read_variables(file, reading)
        key = items_variable(variables, file.name, reading)
        for other in variables.keys() - {key}:
            reading.leave_out(other, "no use was found")
        return numeric(variables[key], file.name), None
    from metricscope.data.readers.tables.roles import is_saved_index

    table, options = read_table(file, reading), reading.options
    if absent := [name for name in options.features or () if name not in table.columns]:
        raise InputError(f"{file.name!r} has no column {listed(absent, 'or')}. Correct features.")
    names = list(options.features or ())
    for name in () if names else table.columns:
        is_label = suits(name, "label") and name not in ("y", "Y")
        if (
            is_label
            or is_saved_index(table, name)
            or _is_clock(table, name)
            or not table.is_numeric(name)
        ):
            reading.leave_out(name, "not a channel")
        elif name not in (options.ignore or ()):
            names.append(name)
    if not names:
        raise InputError(f"{file.name!r} has no column of numbers. Remove or replace it.")
    array = np.column_stack([table.numbers(name) for name in names])
    for row, column in np.argwhere(np.isnan(array))[:1]:
        raise InputError(
            f"There is no number in {table.place(int(row), names[column])}. Fill it in."
        )
    return array, names if table.has_header else None
