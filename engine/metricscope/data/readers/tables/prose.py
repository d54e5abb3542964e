"""Telling sentences from the names, codes and numbers that cells hold otherwise."""

import re
from collections.abc import Sequence

import numpy as np

from metricscope.data.readers.names import suits, words

#: A column is judged by so many cells, and each of them by so many characters.
_CELLS, _CHARACTERS = 200, 200
#: Chinese, Japanese and Thai, which put no spaces between words.
_UNSPACED = re.compile(r"[\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff]")
_FILE_NAME = re.compile(r"[^\s.]\.[A-Za-z][A-Za-z0-9]{1,6}$")


def is_sentence(cell: str) -> bool:
    """Whether a cell has three or more words, is mostly letters, and names no file."""
    start = cell[:_CHARACTERS]
    tokens = start.split()
    count = sum(any(map(str.isalpha, token)) for token in tokens)
    count += len(_UNSPACED.findall(start)) // 3
    is_lettered = 2 * sum(map(str.isalpha, start)) > sum(map(len, tokens))
    return count >= 3 and is_lettered and not is_file_name(cell)


def is_file_name(text: str) -> bool:
    """Whether a text ends as the name of a file does."""
    return bool(_FILE_NAME.search(text[-10:]))


def is_prose(cells: Sequence[str] | np.ndarray) -> bool:
    """Whether a column's cells are mostly sentences, which repeat less than classes do."""
    some = [cell for cell in cells[:: len(cells) // _CELLS + 1] if cell]
    return 2 * sum(map(is_sentence, some)) > len(some) and 2 * len(set(some)) > len(some)


def names_text(name: str) -> bool:
    """Whether a column is called as text is, such as "review" or "customer_message"."""
    parts = words(name)
    is_name = 0 < len(parts) < 3 and name[-1].isalnum()
    return is_name and suits(parts[-1], "text") and not suits(parts[0], "label")
