"""Texts that are not in a table: a list of strings, and plain text files that are one text each."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np

from metricscope.data import limits
from metricscope.data.readers.files import File, readable_as
from metricscope.data.readers.formats.text import decode
from metricscope.data.readers.names import tidy
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.prose import is_file_name, is_sentence
from metricscope.errors import InputError

#: So many strings or files are looked at, to tell what they all are.
_LOOKS = 20
#: Fewer files of several lines may just as well be lists of texts, such as train.txt and test.txt.
_MANY_FILES = 5


def are_texts(source: Any, kind: str | None = None) -> bool:
    """Whether `source` is a list, array or Series of strings that are texts, and not paths."""
    is_listed = isinstance(source, list | tuple) or getattr(source, "ndim", None) == 1
    if not is_listed or not len(source):
        return False
    some = list(source[:_LOOKS] if not hasattr(source, "iloc") else source.iloc[:_LOOKS])
    some = [entry for entry in some if entry is not None and not isinstance(entry, float)]
    if not some or not all(isinstance(entry, str) for entry in some):
        return False
    if not isinstance(source, list | tuple):
        return kind == "texts" or any(map(is_sentence, some))
    paths = sum(is_file_name(entry) or os.path.exists(entry) for entry in some)  # noqa: PTH110
    is_worded = kind == "texts" or any(" " in entry or is_sentence(entry) for entry in some)
    return is_worded and 2 * paths < len(some)


def as_texts(strings: Sequence[Any]) -> np.ndarray:
    """A caller's strings as the items of a data set."""
    texts = np.array([tidy(s) if isinstance(s, str) else "" for s in strings], dtype=object)
    for position in np.flatnonzero(texts == "")[:1]:
        raise InputError(f"There is no text at position {position}. Fill it in, or drop the item.")
    return texts


def read_documents(files: list[File], reading: Reading) -> np.ndarray | None:
    """The text of each file, which is "" if it has none. None unless each file is one text."""
    options = reading.options
    if any(file.suffix != ".txt" for file in files) or options.kind not in (None, "texts"):
        return None
    if options.text_per is None:
        if len(files) == 1 or options.separator or options.text:
            return None
        some = [_text(file, reading) for file in files[:_LOOKS] if file.size]
        if not some or 2 * sum(map(_is_running_text, some)) <= len(some):
            return None
        is_plain = len(files) >= _MANY_FILES or not any("\n" in text for text in some)
    else:
        is_plain = False
    question = f"Each of the {len(files)} files may be one text, or hold a text on each line."
    if (
        reading.choose("text_per", ("file", "line"), "file" if is_plain else None, question)
        != "file"
    ):
        return None
    limits.UNPACKED_BYTES.check(sum(file.size for file in files), "The data set")
    return np.array([_text(file, reading) if file.size else "" for file in files], dtype=object)


def _text(file: File, reading: Reading) -> str:
    with readable_as(file.name, "text"):
        return tidy(
            decode(file.read(), reading.options.encoding, file.name)[0].replace("\r\n", "\n")
        )


def _is_running_text(text: str) -> bool:
    """Whether a file starts with sentences, and not with a table's header and rows."""
    lines = [line.strip() for line in text[:2000].splitlines() if line.strip()]
    rows = sum("\t" in line or 2 * sum(map(str.isalpha, line)) < len(line) for line in lines)
    return 2 * rows < len(lines) and is_sentence(" ".join(lines))
