"""One way in for every kind of data: samples, files, folders, arrays and DataFrames."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import partial
from itertools import compress
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.descriptors.choice import described
from metricscope.data.judgements import label_sets_of
from metricscope.data.readers.arrays import as_pictures, dataset_from_array
from metricscope.data.readers.checks import checked
from metricscope.data.readers.formats import catalogue as formats
from metricscope.data.readers.formats import pictures
from metricscope.data.readers.formats.documents import are_texts, as_texts
from metricscope.data.readers.keywords import ReadKeywords, takes_read_options
from metricscope.data.readers.labels import one_each, split_marks
from metricscope.data.readers.matching import NOT_LABELLED
from metricscope.data.readers.options import NONE, AmbiguousInput, ReadOptions, listed
from metricscope.data.readers.pictures.collection import with_photos, with_scale
from metricscope.data.readers.pictures.reidentification import with_people_and_cameras
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.sources import gather, labelled, only, read_items
from metricscope.data.readers.tables.leaks import without_leaks
from metricscope.data.samples import SAMPLES, load_sample
from metricscope.data.targets import unlabelled_mark
from metricscope.errors import InputError

__all__ = ["SUFFIXES", "AmbiguousInput", "Preview", "ReadOptions", "load", "preview"]

#: The endings of the files that `load` reads.
SUFFIXES = (*formats.DATA, ".zip", *pictures.SUFFIXES)


@takes_read_options
def load(source: Any, **options: Unpack[ReadKeywords]) -> Dataset:
    """Read a data set from a sample, files, a folder, or arrays in memory.

    Options that are left out are worked out from the data. Where the data can be read in several
    ways, it raises `AmbiguousInput`, which names the option that settles the doubt. Other faults
    raise `InputError`.

    Parameters
    ----------
    source : str, path, list of paths, array-like or DataFrame
        A sample's name, the path of a file, folder or zip, or the items themselves. Strings in a
        list are texts if they have spaces and name no files, or with `kind="texts"`.
    **options

    Returns
    -------
    Dataset
        The data. Its `notes` say what was understood and what was left out.

    Examples
    --------
    >>> import metricscope as ms
    >>> ms.load("digits").X.shape
    (1797, 64)
    """
    return _load(source, Reading(ReadOptions.checked(**options)))


@dataclass(frozen=True, eq=False)
class Preview:
    """What `load` understood, as far as it got. All text in it is the user's, and unescaped."""

    #: Exactly one of these two is None. An AmbiguousInput is a question to put to the user.
    dataset: Dataset | None
    problem: InputError | None
    #: The number of items in each class, the largest first.
    classes: Mapping[Any, int]
    #: Names of columns, rows, variables and files, by the reason why they were left out.
    left_out: Mapping[str, list[str]]
    #: A table's column names and first rows, as text. Empty for other data.
    rows: list[list[str]]
    #: The value that each option took, and the values open to the options that apply.
    resolved: Mapping[str, Any]
    choices: Mapping[str, tuple[Any, ...]]

    @property
    def summary(self) -> str:
        """One line, such as "150 vectors, 4 features, 3 classes"."""
        if (data := self.dataset) is None:
            return str(self.problem)
        if data.is_collection:
            return _collection_summary(data)
        kind = ("SPD matrix", "SPD matrices") if data.kind == "spd" else (data.kind[:-1],)
        facts = [_counted(len(data), *kind)]
        if data.kind == "vectors":
            facts.append(_counted(data.items.shape[1], "feature"))
        unclassed = "a numeric target" if data.target == "numbers" else "no labels"
        n_classes = len(self.classes if data.label_sets is None else set().union(*data.label_sets))
        facts.append(_counted(n_classes, "class", "classes") if n_classes else unclassed)
        if data.groups is not None:
            facts.append(_counted(len(np.unique(data.groups)), "group"))
        if data.pairs is not None:
            facts.append(_counted(len(data.pairs), "pair"))
        if data.is_test is not None:
            facts.append(_counted(data.is_test.sum(), "test item"))
        if data.is_query is not None:
            facts.append(_counted(data.is_query.sum(), "query", "queries"))
        return ", ".join(facts)


def _collection_summary(data: Dataset) -> str:
    assert data.is_query is not None and data.relevance is not None
    facts = [
        _counted((~data.is_query).sum(), "document"),
        _counted(data.is_query.sum(), "query", "queries"),
        _counted(len(data.relevance), "judgement"),
    ]
    if data.kind == "vectors":
        facts.append(_counted(data.items.shape[1], "feature"))
    if data.is_test is not None:
        facts.append(_counted(data.is_test.sum(), "test query", "test queries"))
    return ", ".join(facts)


def _counted(count: int, one: str, several: str = "") -> str:
    return f"{count:,} {one if count == 1 else several or one + 's'}"


@takes_read_options
def preview(source: Any, **options: Unpack[ReadKeywords]) -> Preview:
    """Read as `load` does, and report what was understood, without raising InputError.

    Parameters
    ----------
    source : str, path, list of paths, array-like or DataFrame
        As for `load`.
    **options

    Returns
    -------
    Preview
        The `dataset` or else the `problem`, with a `summary`, the first `rows`, what was
        `left_out`, and the value that each option took.

    Examples
    --------
    >>> import metricscope as ms
    >>> ms.preview("digits").summary
    '1,797 pictures, 10 classes'
    """
    reading, data, problem = Reading(ReadOptions()), None, None
    try:
        reading = Reading(ReadOptions.checked(**options))
        data = _load(source, reading)
    except InputError as error:
        problem = error
        if isinstance(error, AmbiguousInput):
            reading.resolved.pop(error.option, None)
            open_ones = (*error.choices, *reading.choices.get(error.option, ()))
            reading.choices[error.option] = tuple(dict.fromkeys(open_ones))
    labels = [] if data is None or data.y is None or data.target == "numbers" else data.y.tolist()
    classes = dict(Counter(labels).most_common())
    for mark in compress(list(classes), unlabelled_mark(np.array(list(classes)))):
        del classes[mark]
    return Preview(
        data, problem, classes, reading.left_out, reading.rows, reading.resolved, reading.choices
    )


def _load(source: Any, reading: Reading) -> Dataset:
    options = reading.options
    given = _given(options)
    labels = given.get("y", given.get("label_sets"))
    has_queries = options.queries is not None or options.judgements is not None
    if labels is not None or has_queries:
        reading = reading.with_options(label=options.label or NONE)
        reading = replace(reading, n_items=None if labels is None else len(labels))
    if isinstance(source, str) and not os.path.isfile(source):  # noqa: PTH113 (it never raises)
        source = _sample_or_path(source)
    paths = [] if are_texts(source, options.kind) else _paths(source)
    sources = gather(paths, reading)
    if paths:
        name = Path(paths[0]).absolute().stem + (f" and {len(paths) - 1} more" * (len(paths) > 1))
        data = replace(read_items(sources, reading), name=name)
    else:
        data = labelled(partial(_from_memory, source), sources.labels, reading, sources.ids)
    if isinstance(source, Dataset) and not (given or has_queries or any(vars(sources).values())):
        return described(data, options.descriptor)
    if NOT_LABELLED in reading.left_out:
        given.pop("ids", None)  # They were used to find the labels, and some were left out.
    data = with_people_and_cameras(replace(data, **given), reading)
    if sources.pictures and (sources.items or not paths):
        data = with_photos(data, sources.pictures, reading)
    if has_queries:
        from metricscope.data.readers.retrieval.collection import with_given_queries

        data = replace(with_given_queries(data, reading), name=data.name)
    if sources.pairs:
        from metricscope.data.readers.companions import read_pairs, with_pairs

        data = with_pairs(data, read_pairs(only(sources.pairs, "pairs_file"), reading), reading)
    data = without_leaks(checked(data, reading), reading)
    if data.ids is None and data.row_numbers is not None:
        data = replace(data, ids=data.row_numbers)
    if not isinstance(source, Dataset):
        data = with_scale(data, reading)
    return described(replace(data, notes=(*data.notes, *reading.sentences())), options.descriptor)


def _sample_or_path(name: str) -> Dataset | str:
    """A sample's name wins over a folder's, which can be written as ./faces."""
    if name in SAMPLES:
        return load_sample(name)
    if name.replace("-", "_").isidentifier() and not os.path.exists(name):  # noqa: PTH110
        samples = get_close_matches(name, SAMPLES) or list(SAMPLES)
        raise InputError(
            f"There is no sample, file or folder {name!r}. "
            f"Check the path, or use the sample {listed(samples, 'or', len(samples))}."
        )
    return name


def _paths(source: Any) -> list[Any]:
    entries = source if isinstance(source, list | tuple) else [source]
    return list(entries) if all(isinstance(e, str | os.PathLike) for e in entries) else []


def _given(options: ReadOptions) -> dict[str, Any]:
    """The Dataset fields that the caller passed as objects."""
    y, label_sets = label_sets_of(options.y)
    options = replace(options, y=y)
    given = {
        name: one_each(values, name)
        for name in ("y", "groups", "cameras", "ids", "same", "folds")
        if (values := getattr(options, name)) is not None
    }
    for name in ("is_test", "is_query"):
        if (values := getattr(options, name)) is not None:
            given |= split_marks(values, name)
    if options.images is not None:
        given["images"] = as_pictures(options.images)
    if label_sets is not None:
        given["label_sets"] = label_sets
    for name in ("relevance", "pair_weights"):
        if (values := getattr(options, name)) is not None:
            given[name] = values
    for name, width in ("pairs", 2), ("triplets", 3):
        if (rows := getattr(options, name)) is not None:
            if "pairs" in given:
                raise InputError("Both pairs and triplets are given. Use one or the other.")
            if (shape := np.asarray(rows, dtype=object).shape)[1:] != (width,):
                raise InputError(
                    f"{name} has the shape {shape}. Give item numbers of shape (m, {width})."
                )
            given["pairs"] = rows  # `checked` turns each triplet into two pairs.
    return given


def _from_memory(source: Any, reading: Reading) -> Dataset:
    if isinstance(source, Dataset):
        return source
    if hasattr(source, "columns") and hasattr(source, "iloc"):
        from metricscope.data.readers.tables.columns import dataset_from_table
        from metricscope.data.readers.tables.table import table_from_frame

        _check_order(source, reading.options.y)
        return replace(dataset_from_table(table_from_frame("table", source), reading), name="table")
    if reading.options.label not in (None, NONE):
        raise InputError("label names a column, and an array has no names. Pass the labels as y.")
    if are_texts(source, reading.options.kind):
        return Dataset("texts", as_texts(source), "texts")
    return replace(dataset_from_array(source, "X", reading), name="array")


def _check_order(frame: Any, y: Any) -> None:
    """Pandas would match a Series with a DataFrame by index, and scikit-learn by order."""
    if hasattr(y, "iloc") and not y.index.equals(frame.index) and set(y.index) == set(frame.index):
        raise InputError(
            "y has the table's index in another order. Pass y.loc[table.index] to match them by "
            "index, or y.to_numpy() to match them by order."
        )
