"""One data set from several: a file for each subject, or a training and a test part."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from metricscope.data.dataset import Dataset
from metricscope.data.readers.labels import merge_similar
from metricscope.data.readers.names import PARTS, QUERY_PARTS, split_part, words
from metricscope.data.readers.options import NONE, ROLES, listed
from metricscope.data.readers.reading import Reading
from metricscope.data.table_features import column_of, feature_names, rearranged
from metricscope.errors import InputError

#: How Hugging Face and Spark name the files that one table is cut into.
_SHARD = re.compile(r"\d{5}-of-\d{5}|\bpart-\d{5}")


def join_parts(parts: dict[str, Dataset], reading: Reading) -> Dataset:
    """The parts end to end. Their names give the split if they can, and otherwise the groups."""
    parts = _with_the_same_categories(parts)
    (first_name, first), *_ = parts.items()
    aligned = [_aligned(part, name, first, first_name) for name, part in parts.items()]
    sizes = [len(part) for part in aligned]
    known: dict[str, Any] = {}
    roles = dict(ROLES)
    if any(part.label_sets is not None for part in aligned):
        parts = {name: _with_label_sets(part) for name, part in parts.items()}
        roles["label"] = "label_sets"
    for role, field in roles.items():
        values = {name: getattr(part, field) for name, part in parts.items()}
        lacking = [name for name, value in values.items() if value is None]
        if not lacking:
            known[field] = np.concatenate(list(values.values()))
        elif len(lacking) < len(parts) and role != "id":
            raise InputError(
                f"{listed(lacking)} gives no {role}, while other parts do. "
                f"Add it, leave that part out, or set {role} to 'none'."
            )
    if "y" in known:
        known["y"] = merge_similar(known["y"], reading)
    if any(part.pairs is not None for part in aligned):
        raise InputError("Pairs cannot be joined across parts. List them in one pairs_file.")
    names = np.repeat(list(parts), sizes)
    if "ids" in known and len(set(known["ids"])) < len(names):
        known["ids"] = np.array([f"{n}/{i}" for n, i in zip(names, known["ids"], strict=True)])
    if "ids" not in known and any(part.row_numbers is not None for part in aligned):
        rows = (range(len(p)) if p.row_numbers is None else p.row_numbers for p in aligned)
        known["row_numbers"] = np.array(
            [f"{name}/{row}" for name, own in zip(parts, rows, strict=True) for row in own]
        )
    marks = [marks_test(name) for name in parts]
    asks = [not set(words(name)).isdisjoint(QUERY_PARTS) for name in parts]
    queries = [
        np.full(len(part), ask) if part.is_query is None else part.is_query
        for part, ask in zip(aligned, asks, strict=True)
    ]
    if reading.options.split != NONE and (is_query := np.concatenate(queries)).any():
        known["is_query"] = is_query
    if set(marks) == {False, True} or (all(marks) and any(asks)):
        if reading.options.split != NONE and "is_test" not in known:
            known["is_test"] = np.repeat(np.array(marks, dtype=bool), sizes)
            reading.resolved.pop("split", None)
            reading.notes.append(f"The parts {listed([*parts])} give the split.")
    elif all(map(_SHARD.search, parts)):
        reading.notes.append(f"The {len(parts):,} files are pieces of one table.")
    elif reading.options.group is None and not _names_people(known, reading):
        known["groups"] = names
        reading.resolved.pop("group", None)
        reading.notes.append(f"Each of the {len(parts):,} files is one group.")
    items = _end_to_end([part.items for part in aligned])
    images = None
    if first.images is first.items:
        images = items
    elif all(part.images is not None for part in aligned):
        images = _end_to_end([part.images for part in aligned])
    known |= {"feature_names": first.feature_names, "categories": first.categories}
    return Dataset("", items, first.kind, images=images, **known)


def _with_label_sets(part: Dataset) -> Dataset:
    """A part whose items have one label each, in the form of parts whose items have several."""
    if part.y is None:
        return part
    sets = np.fromiter(((str(label),) for label in part.y.tolist()), object, len(part))
    return replace(part, y=None, label_sets=sets)


def _with_the_same_categories(parts: dict[str, Dataset]) -> dict[str, Dataset]:
    """The parts, each with a feature for every value that its category columns take in any."""

    def values(column: str) -> tuple[str, ...]:
        return tuple(sorted({v for p in parts.values() for v in p.categories.get(column, ())}))

    def widened(part: Dataset) -> Dataset:
        own, categories = part.feature_names or (), {c: values(c) for c in part.categories}
        names = feature_names(dict.fromkeys(column_of(own, part.categories).values()), categories)
        items = rearranged(part.items, own, names)
        return replace(part, items=items, feature_names=names, categories=categories)

    return {name: widened(part) if part.categories else part for name, part in parts.items()}


def _names_people(known: dict[str, Any], reading: Reading) -> bool:
    """Whether the parts say whose each item is. One person's files must then stay together."""
    name = str(reading.resolved.get("group")).casefold()
    is_person = any(word in name for word in ("subj", "participant", "patient"))
    return is_person and len(np.unique(known.get("groups", ()))) > 1


def marks_test(name: str) -> bool | None:
    """Whether a part's name says test or train; None if it says neither."""
    return next((PARTS[word] for word in words(name) if word in PARTS), split_part(name)[0])


def _aligned(part: Dataset, name: str, first: Dataset, first_name: str) -> Dataset:
    """`part` with its features in the order of `first`'s."""
    ours, theirs = part.feature_names, first.feature_names
    if ours and theirs and ours != theirs:
        position = {column.casefold(): j for j, column in enumerate(ours)}
        if odd := position.keys() ^ {column.casefold() for column in theirs}:
            raise InputError(
                f"Only one of {first_name!r} and {name!r} has the features {listed(sorted(odd))}. "
                "Give all files the same columns, or name the shared ones in features."
            )
        return replace(part, items=part.items[:, [position[c.casefold()] for c in theirs]])
    is_fixed = part.kind == first.kind and part.kind in ("vectors", "spd", "subspaces")
    if part.kind != first.kind or (is_fixed and part.items.shape[1:] != first.items.shape[1:]):
        raise InputError(
            f"{first_name!r} holds {first.kind} of shape {np.shape(first.items[0])}, and {name!r} "
            f"{part.kind} of shape {np.shape(part.items[0])}. Load them one at a time."
        )
    return part


def _end_to_end(stacks: list[Any]) -> Any:
    if all(isinstance(s, np.ndarray) and s.shape[1:] == stacks[0].shape[1:] for s in stacks):
        return np.concatenate(stacks)
    return [item for stack in stacks for item in stack]
