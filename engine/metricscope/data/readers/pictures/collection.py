"""The pictures of a whole data set: their further pages, their scale, and items' photos."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from metricscope.data import limits
from metricscope.data.dataset import Dataset
from metricscope.data.pixel_scale import PixelScale
from metricscope.data.readers.files import File
from metricscope.data.readers.formats.pictures import LazyPictures, opened
from metricscope.data.readers.matching import (
    ABSENT,
    SEVERAL,
    labelled_items,
    match_once,
    some_items,
    unmatched,
)
from metricscope.data.readers.names import PARTS
from metricscope.data.readers.options import NONE, listed
from metricscope.data.readers.reading import Reading
from metricscope.errors import InputError

#: These hold one picture of 8 bits a colour, so they need not be opened to find that out.
_SIMPLE = (".jpg", ".jpeg", ".jfif", ".bmp", ".gif", ".webp", ".heic", ".heif")


def with_pages(data: Dataset, reading: Reading) -> Dataset:
    """Picture files with every page of each TIFF: as a set, or as pictures of their own."""
    if data.kind == "picture sets":
        sets = [LazyPictures([p for file in s.files for p in _pages(file)]) for s in data.items]
        return replace(data, items=sets, images=sets)
    pages = [_pages(file) for file in data.items.files]
    sizes = np.array([len(some) for some in pages])
    if sizes.max() == 1:
        return data
    limits.ITEMS.check(sizes.sum(), "The data set")
    question = (
        f"{pages[sizes.argmax()][0].name!r} has {sizes.max():,} pages. Each file may be one set "
        "of pictures, or each page a picture of its own."
    )
    if reading.choose("kind", ("picture sets", "pictures"), None, question) == "picture sets":
        sets = [LazyPictures(some) for some in pages]
        return replace(data, items=sets, images=sets, kind="picture sets")
    # A file's pages are alike, so a split keeps them together, unless the file is a whole class.
    is_class = data.y is not None and len(np.unique(data.y)) == len(data)
    if data.groups is None and reading.options.group != NONE and not is_class:
        data = replace(data, groups=data.ids)
    pictures = LazyPictures([page for some in pages for page in some])
    data = some_items(data, np.repeat(np.arange(len(data)), sizes))
    numbers = np.concatenate([np.arange(size) + 1 for size in sizes]).astype(str)
    return replace(data, items=pictures, images=pictures, ids=np.asarray(data.ids) + "#" + numbers)


def _pages(file: File) -> list[File]:
    if file.suffix not in (".tif", ".tiff"):
        return [file]
    with opened(file) as picture:
        return [replace(file, page=number) for number in picture.pages]


def with_photos(data: Dataset, pictures: list[File], reading: Reading) -> Dataset:
    """`data` with the picture that each item's id names. An id is looked up, never opened."""
    if data.ids is None:
        raise InputError(
            "The items have no ids to find their photos by. Add a column or variable of file "
            "names and set id to it, or list them in a file such as filenames.txt."
        )
    found = match_once(data.ids, [file.name for file in pictures])
    absent = found == ABSENT
    if absent.all() or (found == SEVERAL).any():
        raise unmatched(data.ids, found, "photo")
    files = [None if position == ABSENT else pictures[position] for position in found]
    folders = np.array([PurePosixPath(file.name).parent.name for file in files if file])
    lacking, data = data.ids[absent].tolist(), replace(data, images=LazyPictures(files))
    unlabelled = data.y is None and reading.options.label is None
    if unlabelled and len(set(folders)) > 1 and not set(folders) <= PARTS.keys():
        reading.notes.append("The photos' folders give the labels.")
        reading.resolved.pop("label", None)
        return replace(labelled_items(data, ~absent, reading), y=folders)
    if lacking:
        reading.notes.append(f"There is no photo for {listed(lacking)}: a blank is shown.")
    return data


def with_scale(data: Dataset, reading: Reading) -> Dataset:
    """`data` with one scale for all its pictures that are not of 8 bits."""
    if "picture" not in data.kind or (scale := PixelScale.of(_deep(data.items))) is None:
        return data
    reading.notes.append(f"In all pictures, black is {scale.black:g} and white {scale.white:g}.")
    return replace(data, scale=scale)


def _deep(items: Any) -> Iterator[np.ndarray]:
    """The arrays among pictures or sets of them, but for files of 8 bits, which stay undecoded."""
    if isinstance(items, np.ndarray):
        yield items
    elif isinstance(items, LazyPictures):
        for file in items.files:
            if file.suffix not in _SIMPLE:
                with opened(file) as picture:
                    if picture.is_deep:
                        yield picture.pixels()
    else:
        for item in items:
            yield from _deep(item)
