"""Which of a visitor's files each of their data sets was read from."""

from collections.abc import Sequence
from weakref import WeakKeyDictionary

from natsort import natsorted

from metricscope.data.dataset import Dataset
from metricscope_app.uploads.delivery import Entry

_entries: WeakKeyDictionary[Dataset, tuple[Entry, ...]] = WeakKeyDictionary()


def keep_files(dataset: Dataset, entries: Sequence[Entry]) -> None:
    """Keep the files for as long as the data are in use, since pictures are read on demand."""
    _entries[dataset] = tuple(entries)


def dropped_names(dataset: Dataset | None) -> list[str]:
    """The files and folders as the visitor has them. There are none unless they were uploaded."""
    entries = () if dataset is None else _entries.get(dataset, ())
    # Loose pictures were read as a folder is: in natural order, and without hidden files.
    names = (name for entry in entries for name in natsorted(entry.delivery.dropped[entry.name]))
    return [name for name in names if not name.startswith(".")]
