"""Matching items with rows and photos by id or file name."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.readers.formats.pictures import SUFFIXES, LazyPictures
from metricscope.data.readers.names import tidy
from metricscope.data.readers.options import listed
from metricscope.data.readers.reading import Reading
from metricscope.errors import InputError

ABSENT, SEVERAL = -1, -2
NOT_LABELLED = "no label was found"
_ITEM_SUFFIXES = (".npy", ".npz", ".mat", ".csv", ".tsv", ".txt")


def match(wanted: Iterable[object], offered: Iterable[object]) -> np.ndarray:
    """For each wanted name, its position among those offered, or ABSENT, or SEVERAL.

    Names match if they are equal, or else if one ends with the other, ignoring case and a
    file's suffix. So C:\\photos\\cat\\1.JPG matches cat/1.jpg and 1, but never dog/1.jpg.
    """
    exact, whole, endings = defaultdict(list), defaultdict(list), defaultdict(list)
    for position, name in enumerate(offered):
        exact[tidy(str(name))].append(position)
        tails = list(_tails(name))
        whole[tails[0]].append(position)
        for tail in tails:
            endings[tail].append(position)

    def find(name: object) -> int:
        # Our own files put an apostrophe before a name that a spreadsheet would take for a formula.
        found = exact.get(text := tidy(str(name))) or exact.get(tidy(text.removeprefix("'")))
        if not found:
            tails = list(_tails(name))
            found = endings.get(tails[0]) or next((whole[t] for t in tails if t in whole), [])
        return found[0] if len(found) == 1 else SEVERAL if found else ABSENT

    return np.array([find(name) for name in wanted], dtype=np.intp)


def match_once(wanted: np.ndarray, offered: Iterable[object]) -> np.ndarray:
    """As `match`, but two different names may not take the same position."""
    positions = match(wanted, offered)
    names = defaultdict(set)
    for position, name in zip(positions.tolist(), wanted.tolist(), strict=True):
        names[position].add(name)
    shared = [position for position, taken in names.items() if position >= 0 and len(taken) > 1]
    return np.where(np.isin(positions, shared), SEVERAL, positions)


def unmatched(wanted: np.ndarray, positions: np.ndarray, what: str) -> InputError:
    """The error for a match that left names over. `what` is the thing that each should have."""
    absent = wanted[positions == ABSENT].tolist()
    if absent:
        return InputError(
            f"{listed(absent, most=3)}: no such {what}. Make the ids agree, or set id."
        )
    several = wanted[positions == SEVERAL].tolist()
    return InputError(
        f"{listed(several, most=3)}: no single {what}. "
        "Make each id unique, with its folder if need be."
    )


def labelled_items(data: Dataset, has_label: np.ndarray, reading: Reading) -> Dataset:
    """`data` without the items that lack a label. The rest keep their ids, or their numbers."""
    if has_label.all():
        return data
    ids = np.arange(len(data)) if data.ids is None else data.ids
    for name in ids[~has_label].tolist():
        reading.leave_out(str(name), NOT_LABELLED)
    return some_items(replace(data, ids=ids), np.flatnonzero(has_label))


def some_items(data: Dataset, positions: np.ndarray) -> Dataset:
    """The items at `positions`, with all that is known of each."""
    if data.pairs is not None:
        raise InputError("Items cannot be left out, since pairs number them. Label every item.")

    def taken(values: Any) -> Any:
        is_indexed = isinstance(values, np.ndarray | LazyPictures)
        return values[positions] if is_indexed else [values[i] for i in positions]

    known = {entry.name: getattr(data, entry.name) for entry in fields(data)}
    each = {
        n: taken(v) for n, v in known.items() if isinstance(v, np.ndarray | LazyPictures | list)
    }
    if data.images is data.items:
        each["images"] = each["items"]
    return replace(data, **each)


def _tails(name: object) -> Iterator[str]:
    """a/b/c.png gives a/b/c, b/c and c. 007 counts as 7, since spreadsheets drop the zeros."""
    path = tidy(str(name)).casefold().replace("\\", "/")
    if path.endswith((*SUFFIXES, *_ITEM_SUFFIXES)):
        path = path.rpartition(".")[0]
    parts = [part for part in path.split("/") if part not in ("", ".")] or [""]
    if parts[-1].isdecimal():
        parts[-1] = parts[-1].lstrip("0") or "0"
    return ("/".join(parts[start:]) for start in range(len(parts)))
