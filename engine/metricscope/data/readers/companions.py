"""Second files of ids, labels and pairs, joined to the items by id wherever there are ids."""

import re
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from metricscope.data.dataset import Dataset
from metricscope.data.readers.files import File, check_declared
from metricscope.data.readers.formats.catalogue import (
    ARRAYS,
    DATA,
    check_text,
    read_table,
    read_variables,
)
from metricscope.data.readers.formats.pictures import LazyPictures
from metricscope.data.readers.formats.text import decode
from metricscope.data.readers.labels import flags, is_one_hot, one_each
from metricscope.data.readers.matching import (
    ABSENT,
    NOT_LABELLED,
    SEVERAL,
    labelled_items,
    match,
    match_once,
    unmatched,
)
from metricscope.data.readers.names import named, suits, tidy, words
from metricscope.data.readers.options import NONE, AmbiguousInput, ReadOptions, listed
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.retrieval.names import GRADE, WEIGHT, called
from metricscope.data.readers.tables.columns import (
    BAD_CELLS,
    NO_LABEL,
    NO_TEXT,
    column_values,
    known_columns,
    unlabelled,
)
from metricscope.data.readers.tables.label_sets import with_label_lists
from metricscope.data.readers.tables.roles import assign_roles, id_columns, is_saved_index
from metricscope.data.readers.tables.table import Table, table_from_matrix
from metricscope.errors import InputError

#: Names for a column that counts the pairs, and words for one that flags unlike items.
_PAIR_COUNTS = {"pair", "pairid", "pairno", "pairnumber"}
_OPPOSITES = {"different", "diff", "dissimilar", "mismatch", "impostor", "negative", "not"}
_TRIPLET = [
    tuple(word + ending for word in usual for ending in ("", "id"))
    for usual in (("anchor", "query"), ("positive", "pos"), ("negative", "neg"))
]
_HEADING = re.compile(r"[^\W\d][^\d./\\]*[12]?")
_LAST_NUMBER = re.compile(r"(\d{1,18})\D*$")
#: LFW's form: the counts of folds and pairs, then lines of "name 1 2" or "name 1 other 2".
_LFW = re.compile(r"(?:(\d+) )?\d+((?:\n[^\W\d]\S* \d+ (?:[^\W\d]\S* )?\d+)+)")


def read_companion(file: File, reading: Reading) -> Table:
    """A second file as a table. Of the first file's options, only the encoding applies to it."""
    own = Reading(ReadOptions(encoding=reading.options.encoding, decimal="."), notes=reading.notes)
    try:
        if file.suffix in ARRAYS:
            table = _table_from_variables(file.name, read_variables(file, own))
        else:
            table = read_table(file, own)
    except AmbiguousInput as doubt:  # An answer would go to the first file.
        raise InputError(
            f"{doubt.question} Save {file.name!r} as one table with a header of words."
        ) from doubt
    for reason, names in own.left_out.items():
        reading.notes.append(f"Left out {listed(names)} of {file.name!r}: {reason}.")
    if len(table.frame) == 1 and not table.has_header and len(table.columns) > 4:
        return table_from_matrix(file.name, table.frame.to_numpy().T)  # One row, not one column.
    return table


def read_pairs(file: File, reading: Reading) -> Table:
    """A list of pairs as a table. LFW's "name 1" becomes that picture's name, name_0001."""
    lines = file.read().decode("utf-8-sig", "replace").splitlines() if file.suffix == ".txt" else []
    lfw = _LFW.fullmatch("\n".join(" ".join(line.split()) for line in lines if line.strip()))
    if not lfw:
        return read_companion(file, reading)
    rows = []
    for name, first, *other, second in map(str.split, lfw[2].strip().splitlines()):
        rows.append((f"{name}_{first:0>4}", f"{[name, *other][-1]}_{second:0>4}", not other))
    frame = pd.DataFrame(rows, np.arange(len(rows)) + 2, ["first", "second", "same"])
    if lfw[1]:
        frame["fold"] = np.arange(len(rows)) * int(lfw[1]) // len(rows)
    return Table(file.name, frame)


def _table_from_variables(name: str, variables: dict[str, Any]) -> Table:
    """The longest vectors and matrices of a file, side by side."""
    arrays = {key: np.squeeze(v) for key, v in variables.items() if isinstance(v, np.ndarray)}
    arrays = {key: array for key, array in arrays.items() if array.ndim in (1, 2)}
    if not arrays:
        raise InputError(f"{name!r} holds no list. Save one value for each item or pair.")
    longest, columns = max(map(len, arrays.values())), {}
    for key, array in arrays.items():
        if len(array) != longest:
            continue
        if array.ndim == 1 or (is_one_hot(array) and not suits(key, "pairs", "triplets")):
            columns[key] = one_each(array, repr(key))
        else:
            columns |= {f"{key} {j}": column for j, column in enumerate(array.T, start=1)}
    return Table(name, pd.DataFrame(columns, index=np.arange(longest) + 1))


def read_ids(file: File, reading: Reading) -> np.ndarray:
    """The names that a file lists, perhaps after a heading. Plain text has one a line."""
    if file.suffix == ".txt" or file.suffix not in DATA:
        check_text(file)
        lines = decode(file.read(), reading.options.encoding, file.name)[0].splitlines()
        names = list(filter(None, map(tidy, lines)))
        check_declared(4 * len(names) * max(map(len, names), default=0), file.size, file.name)
        return np.array(names)
    table = read_companion(file, reading)
    name = [*id_columns(table, table.columns), *table.columns][0]
    values = column_values(table, name)
    # In a lone column of text, the first name may have been taken for a heading.
    return np.append(name, values) if table.has_header and values.dtype.kind == "U" else values


def with_ids(data: Dataset, ids: np.ndarray, name: str, reading: Reading) -> Dataset:
    """`data` with the ids of the file called `name`, which are in the items' order."""
    if len(ids) == len(data) + 1 and not re.search(r"[\d./\\]", str(ids[0])):
        ids = ids[1:]  # A heading.
    if len(ids) != len(data):
        raise InputError(
            f"{name!r} lists {len(ids):,} ids for {len(data):,} items. Give one for each item."
        )
    reading.notes.append(f"{name!r} gives the ids, in the items' order.")
    return replace(data, ids=ids)


def with_labels(data: Dataset, table: Table, reading: Reading) -> Dataset:
    """`data` with the labels, groups, cameras and split that `table` lists."""
    table = with_label_lists(table, reading)
    key, rows = _rows_of_items(data, table, reading)
    data, rows = labelled_items(data, rows != ABSENT, reading), rows[rows != ABSENT]
    key = key or next(iter(_keys(table, reading)), NONE)
    table = replace(table, frame=table.frame.iloc[rows])
    if reading.options.labels_file is None and _holds_other_items(table, data):
        raise InputError(
            f"{table.name!r} is named like a file of labels, but it has the items' columns, with "
            "other values. If it holds more items, take 'label' or 'y' out of its name. If it "
            "holds their labels, give it as labels_file."
        )
    free = [name for name in table.columns if name != key]
    # An option that names none of these columns was meant for the first file.
    asked = {role: getattr(reading.options, role) for role in ("group", "camera", "split")}
    asked = {role: name for role, name in asked.items() if name in (*free, NONE)}
    is_lone = len(free) == 1 and not asked and not suits(free[0], "group", "camera", "split")
    label = reading.options.label or (free[0] if is_lone else None)
    own = Reading(ReadOptions(label=label, id=key, **asked))
    roles = assign_roles(table, free, own)
    spare = [name for name in free if name not in roles.values()]
    if spare and label is None and "label" not in roles:
        question = f"It is not clear which column of {table.name!r} holds the class labels."
        raise AmbiguousInput(question, "label", [*spare, NONE])
    if data.ids is not None:
        roles.pop("id", None)
    if "label" in roles:
        lacking = unlabelled(table, roles["label"], reading, ("drop rows", "keep"))
        lacking |= table.text(roles["label"]) == ""
        if lacking.all():
            raise InputError(f"No row of {table.name!r} has a label. Set label to another column.")
        if "id" in roles:
            data = replace(data, ids=table.text(roles["id"]))
        data = labelled_items(data, ~lacking, reading)
        table = replace(table, frame=table.frame[~lacking])
    reading.resolved.update(roles)
    for role, choices in own.choices.items():
        before = () if role == "label" else reading.choices.get(role, ())
        reading.choices[role] = tuple(dict.fromkeys([*choices, *before]))
    return replace(data, **known_columns(table, roles, reading))


def _holds_other_items(table: Table, data: Dataset) -> bool:
    """Whether a table, whose rows are matched to the items, measures the same things anew."""
    names = data.feature_names or ()
    if len(names) < 2 or not set(names) <= set(table.columns):
        return False
    values = np.column_stack([table.numbers(name) for name in names])
    return not np.allclose(values, data.items, equal_nan=True)


def _keys(table: Table, reading: Reading) -> list[str]:
    """The columns of a labels file that may name the items, the likeliest first."""
    if reading.options.id in table.columns:
        return [str(reading.options.id)]
    shared = [name for name in table.columns if name == reading.resolved.get("id") != "column 1"]
    return [*shared, *id_columns(table, table.columns)] if len(table.columns) > 1 else []


def _rows_of_items(data: Dataset, table: Table, reading: Reading) -> tuple[str | None, np.ndarray]:
    """The table's column of ids, if the items are matched by one, and each item's row or ABSENT."""
    if data.ids is not None and len(table.columns) > 1:
        keys = list(dict.fromkeys([*_keys(table, reading), *named(table.columns, "id")]))
        found = {key: _rows_by_id(data.ids, table, key) for key in keys or table.columns[:1]}
        key = max(found, key=lambda name: (found[name] >= 0).sum())
        n_found = (found[key] >= 0).sum()
        # With most names left over, or all counted from another start, ids disagree as a whole.
        is_enough = n_found == len(data) or (
            2 * n_found > min(len(data), len(table.frame))
            and not _are_shifted(data.ids, table.text(key))
        )
        if is_enough and not (found[key] == SEVERAL).any():
            reading.notes.append(f"{table.name!r} is matched to the items by its column {key!r}.")
            return key, found[key]
        if keys or isinstance(data.items, LazyPictures):
            error = unmatched(data.ids, found[key], f"row in column {key!r} of {table.name!r}")
            remedy = " If an item has a row for each of its labels, set label_separator to 'rows'."
            raise InputError(f"{error}{remedy * bool((found[key] == SEVERAL).any())}")
    if isinstance(data.items, LazyPictures):
        raise InputError(
            f"{table.name!r} names no pictures, and files have no sure order. "
            "Add a column of file names."
        )
    extra = len(table.frame) - len(data)
    first = table.frame.iloc[0]
    has_heading = extra == 1 and all(
        isinstance(cell, str) and (table.frame[name] == cell).sum() == 1
        for name, cell in first.items()
    )
    if extra and (table.has_header or not has_heading):
        raise InputError(
            f"{table.name!r} has {len(table.frame):,} rows for {len(data):,} items. "
            "Give one row for each item, or ids in both files, or the items' ids as ids_file."
        )
    rows = np.arange(len(data)) + extra
    table = replace(table, frame=table.frame.iloc[rows])
    keys = _keys(table, reading)
    if keys := [key for key in keys if not _counts_rows(table, key)]:
        is_number = not np.isnan(table.numbers(keys[0])).any()
        sorted_by = "number" if is_number else "name"
        question = (
            f"The rows of {table.name!r} have ids in {keys[0]!r}, but the items have none. Are the "
            f"items in the order of its rows, or sorted by {sorted_by}? If neither, list their ids "
            "in a file such as filenames.txt or ids.npy (ids_file)."
        )
        if reading.choose("match_by", ("order", sorted_by), None, question) != "order":
            reading.notes.append(f"The items follow {keys[0]!r} of {table.name!r}, sorted.")
            values = table.numbers(keys[0]) if is_number else table.text(keys[0])
            return keys[0], rows[np.argsort(values, kind="stable")]
    reading.notes.append(f"{table.name!r} is matched to the items by order: they share no ids.")
    return None, rows


def _rows_by_id(ids: np.ndarray, table: Table, key: str) -> np.ndarray:
    """Each id's row by the column `key`, or ABSENT, or SEVERAL if it has rows that differ."""
    found = match_once(ids, table.text(key))
    if not (found == SEVERAL).any():
        return found
    texts = pd.DataFrame({name: table.text(name) for name in table.columns})
    rows = np.flatnonzero(~texts.duplicated())
    found = match_once(ids, table.text(key)[rows])
    return np.where(found < 0, found, rows[found.clip(min=0)])


def _are_shifted(first: np.ndarray, second: np.ndarray) -> bool:
    """Whether two lists hold the same ids but for where their numbers start, as 0 or as 1."""
    ends = [[_LAST_NUMBER.search(str(name)) for name in names] for names in (first, second)]
    if len(first) != len(second) or not all(map(all, ends)):
        return False
    mine, theirs = (np.sort([int(end[1]) for end in each if end]) for each in ends)
    return mine[0] != theirs[0] and not np.ptp(mine - theirs)


def _counts_rows(table: Table, name: str) -> bool:
    """Whether a column only counts the rows, from 0 or 1, and so says nothing of their order."""
    numbers = table.numbers(name)
    return np.array_equal(numbers, np.arange(len(numbers)) + (numbers[0] == 1))


def with_pairs(data: Dataset, table: Table, reading: Reading) -> Dataset:
    """`data` with the pairs that `table` lists, or with its triplets as pairs of three.

    Two items may be followed by a flag or a grade, a weight and a fold.
    """
    table = _under_heading(table, data.ids, reading)
    weight, grade = called(table.columns, WEIGHT)[:1], called(table.columns, GRADE)[:1]
    same = (named(table.columns, "same") or named(table.columns, "label"))[:1]
    fold = named(table.columns, "fold")[:1]
    counts = [
        name
        for name in table.columns
        if is_saved_index(table, name) or "".join(words(name)) in _PAIR_COUNTS
    ]
    ends = [name for name in table.columns if name not in (*same, *fold, *counts, *weight, *grade)]
    roles = [called(ends, names)[:1] for names in _TRIPLET]
    weights = table.numbers(weight[0]) if weight else None
    if all(roles) or any(suits(word, "triplets") for word in words(table.name)):
        ends = [name for (name,) in roles] if all(roles) else ends
        if len(ends) != 3:
            raise InputError(f"{table.name!r} needs three columns: anchor, positive and negative.")
        triplets = _positions(data, table, ends, reading).reshape(3, -1).T
        return replace(data, pairs=triplets, pair_weights=weights)
    if len(ends) > 3 - len(same) and ends[0].casefold() in ("id", "index"):
        del ends[0]  # With a column to spare, it is the pair's id and not an item's.
    if len(ends) < 2:
        raise InputError(f"{table.name!r} needs two columns, one for each item of a pair.")
    if not same and called(grade, ("score",)) and np.isin(table.numbers(grade[0]), (0, 1)).all():
        same, grade = grade, []
    same = same or ([] if grade else ends[2:3])
    fold = fold or ([] if table.has_header else ends[3:4])
    known: dict[str, Any] = {"pairs": _positions(data, table, ends[:2], reading).reshape(2, -1).T}
    known["same"] = flags(table.text(same[0]), f"Column {same[0]!r}") if same else None
    if same and _OPPOSITES.intersection(words(same[0])):
        known["same"] = ~known["same"]
    known["relevance"] = table.numbers(grade[0]) if grade and not same else None
    known["pair_weights"] = weights
    known["folds"] = column_values(table, fold[0]) if fold else None
    return replace(data, **known)


def _under_heading(table: Table, ids: np.ndarray | None, reading: Reading) -> Table:
    """Above ids alone, a header shows only in that its words name no items."""
    if table.has_header or ids is None or len(table.frame) < 2:
        return table
    top, second = table.top()[1:3]
    are_words = len(set(top)) == len(top) and all(map(_HEADING.fullmatch, top))
    if not are_words or (match(top, ids) != ABSENT).any() or (match(second, ids) < 0).all():
        return table
    reading.notes.append(f"The first row of {table.name!r} is taken as its header.")
    return replace(table, frame=table.frame.iloc[1:].set_axis(top, axis=1), has_header=True)


def _positions(data: Dataset, table: Table, ends: list[str], reading: Reading) -> np.ndarray:
    names = np.concatenate([table.text(name) for name in ends])
    numbers = np.concatenate([table.numbers(name) for name in ends])
    are_numbers = not np.isnan(numbers).any()
    is_told = all(words(name)[-2:] == ["from", "0"] for name in ends)  # as files of marks are
    if data.ids is not None and reading.options.count_from is None and not is_told:
        positions = match(names, data.ids)
        if (positions >= 0).all():
            reading.notes.append(f"{table.name!r} names the items of each pair by their ids.")
            return positions
        if not are_numbers or data.ids.dtype.kind in "iu":
            raise unmatched(names, positions, f"item, though {table.name!r} lists it")
    if not are_numbers:
        raise InputError(
            f"{table.name!r} lists {str(names[np.isnan(numbers)][0])!r}, but the items have no "
            "ids. Set id, or list the items' numbers."
        )
    if not is_told and reading.left_out.keys() & {NO_LABEL, NO_TEXT, BAD_CELLS, NOT_LABELLED}:
        raise InputError(
            f"Rows were dropped, so the item numbers in {table.name!r} no longer hold. "
            "Name the items by id, or fill in those rows."
        )
    first = 0 if is_told or numbers.min() == 0 else 1 if numbers.max() == len(data) else None
    question = f"The item numbers in {table.name!r} may count from 0 or from 1."
    return numbers - reading.choose("count_from", (0, 1), first, question)
