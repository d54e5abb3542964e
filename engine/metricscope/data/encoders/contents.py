"""Raw items as a network takes them, and digests of their content that need no decoding."""

import hashlib
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from metricscope.data.descriptors.pictures import checked_picture, levels_of
from metricscope.data.encoders.cache import Cache
from metricscope.data.readers.files import File, readable_as
from metricscope.data.readers.formats.pictures import LazyPictures
from metricscope.errors import InputError

#: A file's times can be this coarse, so one that changed more recently may change again unnoticed.
_SETTLED_NANOSECONDS = 2 * 10**9


def digest(*parts: Any) -> bytes:
    """A key for a few pieces of bytes."""
    whole = hashlib.sha256()
    for part in parts:
        whole.update(part)
    return whole.digest()[:20]


def kind_of(items: Sequence[Any]) -> str:
    """Whether `items` are "texts", "pictures" or "picture sets"."""
    if isinstance(items, LazyPictures):
        return "pictures"
    first = items[0]
    if isinstance(first, str):
        return "texts"
    if isinstance(first, Sequence) and not isinstance(first, list | tuple):
        return "picture sets"
    if isinstance(first, list | tuple) and (not first or hasattr(first[0], "__array_interface__")):
        return "pictures" if first and np.ndim(first[0]) < 2 else "picture sets"
    shape = np.shape(first)
    return "picture sets" if len(shape) > 3 or (len(shape) == 3 and shape[2] > 4) else "pictures"


def checked_texts(items: Sequence[Any]) -> list[str]:
    """The texts, with a question mark for any half of a character, which tokenizers refuse."""
    for index, item in enumerate(items):
        if not isinstance(item, str):
            raise InputError(f"Item {index} is not text, as the first is. Give text for each item.")
    return [item.encode(errors="replace").decode() for item in items]


def as_photo(picture: Any, name: str) -> Image.Image:
    """A picture of any type and colour, as 8-bit RGB."""
    pixels = checked_picture(picture, name)
    if pixels.dtype != np.uint8:
        pixels = (255 * levels_of(pixels)).round().clip(0, 255).astype(np.uint8)
    return Image.fromarray(pixels[..., 0] if pixels.shape[2] == 1 else pixels).convert("RGB")


def picture_digests(sets: Sequence[Sequence[Any]], cache: Cache) -> list[bytes]:
    """A digest for each picture of each set: of its file if it has one, and else of its pixels."""
    files = [getattr(pictures, "files", None) or [None] * len(pictures) for pictures in sets]
    of_files = iter(_file_digests([file for some in files for file in some if file], cache))
    return [
        next(of_files) if file else _pixel_digest(pictures[index], f"Picture {index}")
        for pictures, some in zip(sets, files, strict=True)
        for index, file in enumerate(some)
    ]


def _pixel_digest(picture: Any, name: str) -> bytes:
    pixels = np.ascontiguousarray(checked_picture(picture, name))
    return digest(f"pixels {pixels.shape} {pixels.dtype.str}".encode(), pixels)


def _file_digests(files: list[File], cache: Cache) -> list[bytes]:
    """Files are read only if they have changed since their digests were cached."""
    stamps = [_stamp(file) for file in files]
    known = cache.get([stamp for stamp in stamps if stamp])
    digests = [known.get(stamp, b"") for stamp in stamps]
    unknown = [index for index, found in enumerate(digests) if not found]
    with ThreadPoolExecutor(4) as pool:
        read = pool.map(_file_digest, (files[index] for index in unknown))
        for index, found in zip(unknown, read, strict=True):
            digests[index] = found
    cache.put({stamps[index]: digests[index] for index in unknown if stamps[index]})
    return digests


def _file_digest(file: File) -> bytes:
    with readable_as(file.name, "a picture"):
        return digest(f"page {file.page or 0} ".encode(), file.read())


def _stamp(file: File) -> bytes:
    """A key that changes whenever the file does, or nothing if that cannot be promised."""
    path = file.archive.path if file.archive else Path(file.location)
    with readable_as(file.name, "a picture"):
        state = path.stat()
    times = state.st_mtime_ns, state.st_ctime_ns
    if time.time_ns() - max(times) < _SETTLED_NANOSECONDS:
        return b""
    facts = str(path), file.location, file.page, state.st_ino, state.st_size, times
    return digest(ascii(facts).encode())
