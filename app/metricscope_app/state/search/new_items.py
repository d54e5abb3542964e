"""Queries from outside the data: a typed sentence, a pasted row, or a dropped file."""

import csv
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.encoders.cache import kept_in
from metricscope.data.readers.matching import some_items
from metricscope.data.readers.options import listed
from metricscope.errors import InputError
from metricscope.learners.inputs import check_features
from metricscope_app.graphics.thumbnails import Portraits
from metricscope_app.runtime import limits
from metricscope_app.state.search.corpus import Corpus, is_small_table, row_text

LONGEST_SENTENCE, _LONGEST_ROW = 2_000, 200_000


@dataclass(frozen=True, eq=False)
class NewItem:
    """A query that is not among the items. It can be marked against them, and is never found."""

    name: str
    #: With a first axis of length 1.
    features: np.ndarray
    #: As `Corpus.described_by`. Under another descriptor, the features are of no use.
    described_by: str
    text: str = ""
    picture: str = ""


def typed(corpus: Corpus, text: str) -> NewItem:
    """A sentence for data of texts, or else the values of a row."""
    is_sentence = corpus.model.input_format.kind == "texts"
    if len(text) > (most := LONGEST_SENTENCE if is_sentence else _LONGEST_ROW):
        raise InputError(f"This has {len(text):,} characters, and the limit is {most:,}. Cut it.")
    if is_sentence:
        return _first_of(corpus, Dataset("typed", [text], "texts"), "Your sentence")
    return _first_of(corpus, corpus.model.read(_row(corpus, text)), "Your row")


def dropped(corpus: Corpus, paths: Sequence[Path], name: str) -> NewItem:
    """The first item of some files."""
    data = corpus.model.read(paths[0] if len(paths) == 1 else list(paths))
    if data.kind == "signals" and len(data) == 1:  # the file may hold a signal's matrix instead
        data = corpus.model.read(np.asarray(data.items[0]))
    return _first_of(corpus, data, name if len(data) == 1 else f"The first item of {name}")


def _row(corpus: Corpus, text: str) -> Any:
    taken = corpus.model.input_format
    separator = next((mark for mark in "\t;," if mark in text), " ")
    cells = next(
        csv.reader([" ".join(text.splitlines())], delimiter=separator, skipinitialspace=True)
    )
    if len(cells) != (count := len(taken.columns) or taken.shape[0]):
        which = f" ({listed(taken.columns)})" if taken.columns else ""
        raise InputError(
            f"This row has {len(cells):,} values, and an item has {count:,}{which}. Give them in "
            "that order with commas between, or drop a CSV file with a header."
        )
    names = taken.columns or [f"value {number + 1}" for number in range(count)]
    row: dict[str, Any] = dict(zip(names, (cell.strip() for cell in cells), strict=True))
    for name in row.keys() - dict(taken.categories).keys():
        try:
            row[name] = float(row[name] or "nan")
        except ValueError:
            raise InputError(f"{name} is {row[name][:30]!r}. Give a number, such as 2.5.") from None
    return row if taken.columns else np.array([[*row.values()]])


def _first_of(corpus: Corpus, data: Dataset, name: str) -> NewItem:
    if len(data) > 1:
        data = some_items(data, np.arange(1))
    limits.current().check_embedding(data.described_by(corpus.model.input_format.descriptor))
    with TemporaryDirectory() as folder, kept_in(folder):  # a visitor's query leaves no trace
        features = check_features(corpus.model.features(data))
    if data.kind == "texts":
        return NewItem(name, features, corpus.described_by, text=str(data.items[0]))
    if corpus.shown is not None and is_small_table(corpus.shown):
        return NewItem(name, features, corpus.described_by, row_text(corpus.shown, features[0]))
    picture = (corpus.portraits or Portraits(features)).uri(data, 0, features[0])
    return NewItem(name, features, corpus.described_by, picture=picture)
