"""Numbers as people type them: decimal commas, thousands marks, other minus signs."""

import re
import unicodedata
from collections.abc import Iterable
from datetime import time, timedelta
from typing import Any

import numpy as np

from metricscope.data.readers.reading import Reading

_MISSING = {"", "na", "n/a", "nan", "null", "none", "?", "-", "--", "."}
_INFINITE = {"inf", "-inf", "infinity"}
#: 1:02:03.5, and as pandas writes a duration, 2 days 01:02:03.
_DURATION = re.compile(r"(?:(\d{1,6}) days?,? )?(\d{1,6}):([0-5]\d):([0-5]\d(?:\.\d+)?)")
_ERROR = re.compile(r"#(N/A|DIV/0!|[A-Z]+[!?])")
_SIGNS = str.maketrans("−–’", "--'", "$€£¥")


def _number_pattern(decimal: str, marks: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{marks}]\d{{3}})+|\d+)"
    return re.compile(rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


_NUMBER = {".": _number_pattern(".", ", '"), ",": _number_pattern(",", ". '")}


def is_missing(cell: str) -> bool:
    """Whether a cell is empty, a word for no value, or a spreadsheet's error."""
    return cell.casefold() in _MISSING or (cell[0] == "#" and bool(_ERROR.fullmatch(cell)))


def is_word(cell: str) -> bool:
    """Whether a cell holds text that stands for neither a number nor the lack of one."""
    return not (is_missing(cell) or is_number(cell))


def parse(cell: Any, decimal: str) -> float:
    """The number in a cell, or NaN. A duration is its seconds."""
    if isinstance(cell, timedelta):
        return cell.total_seconds()
    if isinstance(cell, time):  # as a spreadsheet holds a duration formatted mm:ss
        cell = cell.isoformat()
    if not isinstance(cell, str):
        return float(cell) if isinstance(cell, int | float | np.number | np.bool_) else np.nan
    text = unicodedata.normalize("NFKC", cell).translate(_SIGNS).strip()
    if text.casefold() in ("true", "false"):
        return float(text.casefold() == "true")
    if text.casefold() in _INFINITE:
        return float(text)
    if ":" in text and (duration := _DURATION.fullmatch(text)):
        return float(np.dot([float(part or 0) for part in duration.groups()], [86400, 3600, 60, 1]))
    if negative := re.fullmatch(r"\((.+)\)|(.+)-", text):
        text = "-" + (negative[1] or negative[2])
    scale = 100 if text.endswith("%") else 1
    text = text.removesuffix("%").rstrip()
    if not _NUMBER[decimal].fullmatch(text):
        return np.nan
    return float(re.sub(rf"[^\deE+\-{decimal}]", "", text).replace(",", ".")) / scale


def is_number(cell: str) -> bool:
    """Whether a cell holds a number under either decimal mark."""
    return bool(_NUMBER["."].fullmatch(cell)) or any(parse(cell, m) == parse(cell, m) for m in ".,")


def decimal_mark(cells: Iterable[str], reading: Reading, commas_likely: bool = False) -> str:
    """The decimal mark that `cells` use. Asks where they hold only numbers such as 1,234."""
    votes, doubtful = {".": 0, ",": 0}, ""
    for cell in cells:
        if "." in cell or "," in cell:
            fitting = [mark for mark in votes if not np.isnan(parse(cell, mark))]
            if len(fitting) == 1:
                votes[fitting[0]] += 1
            elif fitting and ("," in cell or commas_likely):
                doubtful = doubtful or cell
            if max(votes.values()) > 200:
                break
    default = None if doubtful and not any(votes.values()) else max(votes, key=votes.__getitem__)
    question = f"The mark in {doubtful!r} may stand before decimals or between thousands."
    return reading.choose("decimal", tuple(votes), default, question)
