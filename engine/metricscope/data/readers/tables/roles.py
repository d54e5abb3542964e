"""Which column of a table holds the labels, the ids, the groups, the cameras and the split."""

import re
from collections import Counter
from datetime import time

import numpy as np

from metricscope.data.readers.labels import is_whole
from metricscope.data.readers.names import PARTS, named, suits, words
from metricscope.data.readers.options import NONE, ROLES, AmbiguousInput, listed
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.table import FREE_PADDING, Table

#: What pandas and R call a saved index when they read it back.
_SAVED_INDEX = re.compile(r"Unnamed: 0(\.\d+)?|level_0|\.\.\.1")
_OCCASIONS = {"date", "datum", "datetime", "timestamp", "trial", "replicate", "repetition"}
_DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{4})\b")
_CLOCK = re.compile(r"\d\d?:\d\d:\d\d")
#: Further words for a clock's reading, and the least that one in seconds since 1970 can be.
_TIMES, _EPOCH_SECONDS = {"t", "ts", "elapsed", "sec", "seconds", "onset", "zeit"}, 1e8
#: A column still names the rows if blanks and repeats leave it this fraction of distinct values.
_DISTINCT_FRACTION = 0.75
#: Class codes take at most so many values, unless they count up from 0 or 1.
_FEW_CODES = 10


def assign_roles(table: Table, columns: list[str], reading: Reading) -> dict[str, str]:
    """The column for each role that has one. Columns asked for as features are never guessed."""
    options, choices = reading.options, [*table.columns, NONE]
    roles = {r: reading.choose(r, choices, NONE) for r in ROLES if getattr(options, r) is not None}
    wanted = {name.casefold() for name in options.features or ()}
    guesses = {
        "split": lambda free: sorted(
            (c for c in free if _is_split(table, c)), key=lambda c: "query" in words(c)
        ),
        "id": lambda free: [*_shared_keys(table, free, reading), *id_columns(table, free)],
        "camera": lambda free: [c for c in named(free, "camera") if is_discrete(table, c)],
        "label": lambda free: _label_columns(table, free, reading),
        "group": lambda free: [c for c in named(free, "group") if is_discrete(table, c)],
    }
    for role, guess in guesses.items():
        if role not in roles:
            reading.choices[role] = tuple(choices)  # any column may answer a guess's question
            taken = set(roles.values())
            free = [c for c in columns if c not in taken and c.casefold() not in wanted]
            roles[role] = reading.choose(role, choices, next(iter(guess(free)), NONE))
    return {role: name for role, name in roles.items() if name != NONE}


def bookkeeping(table: Table, columns: list[str]) -> dict[str, str]:
    """Columns of numbers that describe no item, each with the reason. Any could leak the label."""
    found = dict.fromkeys(id_columns(table, columns), "an id or a row count")
    for name in columns:
        if name in table.index_columns:
            found.setdefault(name, "part of the index")
        is_named = suits(name, *ROLES, "fold") or _ends_in_id(table, name)
        is_named = is_named and (suits(name, "label") or is_discrete(table, name))
        if is_named and name.casefold() != "y":
            found.setdefault(name, "named as a label, id or group, not as a measurement")
        if "".join(words(name)) in _OCCASIONS or _is_time_of_day(table, name):
            found.setdefault(name, "a date or a trial's number")
    return found


def _is_time_of_day(table: Table, name: str) -> bool:
    """Whether cells such as 09:30:00 tell when an item was recorded, and not how long it took."""
    if name not in table.worded:
        return False
    cell = next(iter(table.frame[name].dropna()), None)
    if not isinstance(cell, time) and not (isinstance(cell, str) and _CLOCK.fullmatch(cell)):
        return False
    seconds = table.numbers(name)
    is_named = suits(name, "time") or {"start", "end", "at"} & {*words(name)}
    return np.nanmax(seconds, initial=0) >= 3600 and bool(is_named or (np.diff(seconds) >= 0).all())


def is_discrete(table: Table, name: str) -> bool:
    """Whether a column holds text or whole numbers."""
    if not table.is_numeric(name):
        return True
    if name in table.worded and any(
        ":" in str(cell) for cell in table.frame[name].dropna().iloc[:5]
    ):
        return False  # Durations are measured, though their seconds may be whole.
    values = table.numbers(name)
    return is_whole(values) and not np.isnan(values).all()


def id_columns(table: Table, columns: list[str]) -> list[str]:
    """The columns that name or count the rows, the most telling first."""
    by_name = [c for c in columns if c in ("#", *table.index_columns) or _ends_in_id(table, c)]
    by_name = [c for c in [*named(columns, "id"), *by_name] if not suits(c, "label")]
    text = [c for c in columns if c in table.worded and not table.is_numeric(c)]
    # Dates and long sentences name the rows only by chance.
    text = [c for c in text if c not in table.vectors and not _has_long_text(table, c)]
    text.sort(key=lambda c: (holds_dates(table, c), not _is_distinct(table, c)))
    found = [c for c in [*by_name, *text] if not suits(c, "label") and _names_rows(table, c)]
    if len(table.frame) == 1:
        found = [c for c in found if c in by_name]
    saved = [c for c in columns if is_saved_index(table, c)]
    edges = {*table.columns[:2], table.columns[-1]}
    found += [c for c in columns if c in edges and c not in saved and _is_count(table, c)]
    return list(dict.fromkeys([*found, *saved]))


def is_saved_index(table: Table, name: str) -> bool:
    """Whether a column holds the row numbers that pandas or R wrote."""
    if name == "X":  # R's read.csv gives row names this name. Beside a Y, it is a position.
        is_named = name in table.columns[:2] and _is_distinct(table, name)
        is_named = is_named and not {"Y", "y"} & {*table.columns}
    elif name == "column 1" and table.has_header:
        # The index of joined tables starts again now and then. Class codes repeat all the time.
        distinct, rises = _distinct(table, name), np.diff(table.numbers(name)) > 0
        is_named = 2 * distinct > len(rises) or (distinct > _FEW_CODES and rises.mean() > 0.8)
    else:
        is_named = bool(_SAVED_INDEX.fullmatch(name))
    return is_named and table.is_numeric(name) and is_discrete(table, name)


def _shared_keys(table: Table, columns: list[str], reading: Reading) -> list[str]:
    """The columns without repeats that the labels file has too. Each file's own count is none."""
    shared = [c for c in columns if c in reading.elsewhere and table.has_header]
    shared = [c for c in shared if c != "index" and not is_saved_index(table, c)]
    ranked = dict.fromkeys([*id_columns(table, shared), *shared])
    return [c for c in ranked if _is_distinct(table, c) and not suits(c, "label")]


def _ends_in_id(table: Table, name: str) -> bool:
    """Whether a name ends as an id's does. An index or a number must also seldom repeat."""
    last = ["", *words(name)][-1]
    if last in ("idx", "index", "number", "no", "nr"):
        return _distinct(table, name) > 0.9 * len(table.frame)
    return last == "id"


def _distinct(table: Table, name: str) -> int:
    return table.frame[name].nunique()


def _is_distinct(table: Table, name: str) -> bool:
    return _distinct(table, name) == len(table.frame) and is_discrete(table, name)


def _names_rows(table: Table, name: str) -> bool:
    """Whether a column is distinct but for a few slips. A subject who returns is no slip."""
    if suits(name, "group"):
        return _is_distinct(table, name)
    count, distinct = len(table.frame), _distinct(table, name)
    return distinct > _DISTINCT_FRACTION * count and is_discrete(table, name)


def _has_long_text(table: Table, name: str) -> bool:
    """Whether a column has a cell too long for a name, in too many rows to pad them all to it."""
    longest = max(map(len, table.text(name)))
    return longest > 255 and longest * len(table.frame) > FREE_PADDING


def _is_count(table: Table, name: str) -> bool:
    """Whether a column holds a run of whole numbers in any order, or comes first and only rises.

    Fractions that rise are a measurement that the table is sorted by, unless they are a clock's.
    """
    values = table.numbers(name)
    if len(values) < 6 or not np.isfinite(values).all():
        return False
    steps = np.diff(values)
    only_rises = name == table.columns[0] and len(values) >= 20 and (steps > 0).all()
    if is_whole(values):
        return bool(only_rises or (np.diff(np.sort(values)) == 1).all())
    is_named = any(suits(word, "time") or word in _TIMES for word in words(name))
    is_clock = is_named or values[0] > _EPOCH_SECONDS or steps.max() < 2 * steps.min()
    return bool(only_rises and is_clock)


def _is_split(table: Table, name: str) -> bool:
    if suits(name, "split") and words(name)[0].startswith("is"):  # is_test or is_train.
        return True
    if name not in table.worded or _distinct(table, name) > len(PARTS):
        return False
    cells = {cell.casefold() for cell in np.unique(table.text(name))} - {""}
    return bool(cells) and cells <= PARTS.keys()


def _label_columns(table: Table, free: list[str], reading: Reading) -> list[str]:
    """The label column, or none. Asks where the names and values leave a doubt."""
    found = [c for c in named(free, "label") if _may_be_label(table, c)]
    if found:
        found.sort(key=table.is_numeric)
        is_sure = all(_same_classes(table, found[0], other) for other in found[1:])
    else:
        found, is_sure = _by_values(table, free)
        # Beside a label column that was left empty, another is less likely to hold the labels.
        is_sure &= all((table.text(c) != "").any() for c in named(table.columns, "label"))
    if is_sure or not found:
        return found
    if reading.options.features is not None:
        return []  # Items to be queried need no label, so they are spared the question.
    raise AmbiguousInput(
        f"The class labels of {table.name!r} may be in column {listed(found, 'or')}.",
        "label",
        [*found, NONE],
    )


def _may_be_label(table: Table, name: str) -> bool:
    if name.casefold() != "y" or not table.is_numeric(name):
        return True
    beside_x = any(column.casefold() == "x" for column in table.columns)
    return (is_discrete(table, name) or name == table.columns[-1]) and not beside_x


def _same_classes(table: Table, first: str, second: str) -> bool:
    both = len(table.frame[[first, second]].drop_duplicates())
    return both == _distinct(table, first) == _distinct(table, second)


def _by_values(table: Table, free: list[str]) -> tuple[list[str], bool]:
    """Columns whose values repeat as labels do, and whether the first is beyond doubt.

    It is if no other column could be the label, and it looks the part itself.
    """
    count = len(table.frame)
    text = [
        c for c in free if not table.is_numeric(c) or suits(c, "group") or _ends_in_id(table, c)
    ]
    text = [c for c in text if 1 < _distinct(table, c) < count and is_discrete(table, c)]
    text = [c for c in text if not holds_dates(table, c) and not _names_rows(table, c)]
    skipped = bookkeeping(table, free)
    numeric = [c for c in free if table.is_numeric(c) and c not in skipped]
    edges = dict.fromkeys([numeric[-1], numeric[0]] if len(numeric) > 1 else [])
    whole = [c for c in edges if 1 < _distinct(table, c) <= count / 2 and is_discrete(table, c)]
    whole = [c for c in whole if not (table.has_header and _is_in_series(c, numeric))]
    plain = [c for c in whole if _stands_out(table, c, numeric)]
    # A subject is the label only where nothing else could be. "group" may be patients and controls.
    others = [c for c in text if not suits(c, "group")]
    rivals = [c for c in text if c.casefold() == "group" and others]
    found = list(dict.fromkeys([*others, *rivals, *plain, *_class_codes(table, numeric)]))
    if not any(not table.is_numeric(c) and _is_filled(table, c) for c in others):
        found = list(dict.fromkeys([*found, *whole])) or text
    # The labels again, in code, are no second choice.
    if others and not table.is_numeric(found[0]):
        found[1:] = [c for c in found[1:] if c in text or not _same_classes(table, found[0], c)]
    found.sort(key=lambda c: not _is_filled(table, c))
    if len(found) != 1 or not _is_filled(table, found[0]) or suits(found[0], "sex"):
        return found, False
    if found[0] in text:
        return found, not table.is_numeric(found[0]) or suits(found[0], "group")
    return found, found[0] in plain


def _is_filled(table: Table, name: str) -> bool:
    """Whether most rows have a value, as they have a label and do not have a remark."""
    return 2 * int((table.text(name) != "").sum()) > len(table.frame)


def _class_codes(table: Table, numeric: list[str]) -> list[str]:
    """The columns, wherever they stand, of a few whole numbers that repeat as class codes do."""
    top = table.frame[numeric].iloc[:50].select_dtypes("number")
    values = top.to_numpy(float, na_value=np.nan)
    fractional = set(top.columns[(values > np.floor(values)).any(axis=0)])
    stems = Counter(name.rstrip("0123456789") for name in numeric if table.has_header)
    spans = {}
    for name in numeric:
        if name in fractional or stems[name.rstrip("0123456789")] > 3:
            continue
        column = table.numbers(name)
        codes = np.unique(column[np.isfinite(column)])
        is_few = len(codes) <= min(_FEW_CODES, len(column) / 10)
        if 1 < len(codes) <= len(column) / 2 and is_whole(codes) and (is_few or _is_run(codes)):
            spans[name] = codes[0], codes[-1]
    # Many columns on one scale are ratings, flags or pixels.
    alike = Counter(spans.values())
    return [name for name in spans if alike[spans[name]] < 4] if len(spans) <= 20 else []


def _is_run(codes: np.ndarray) -> bool:
    runs = ([-1, 1], np.arange(len(codes)), np.arange(len(codes)) + 1)
    return any(np.array_equal(codes, run) for run in runs)


def holds_dates(table: Table, name: str) -> bool:
    """Whether a column is typed or named as dates, or starts with one."""
    column = table.frame[name].dropna()
    is_written = len(column) > 0 and bool(_DATE.match(str(column.iloc[0])))
    return column.dtype.kind == "M" or suits(name, "time") or is_written


def _is_in_series(name: str, columns: list[str]) -> bool:
    """Whether a column is numbered like others, as pixel63 is."""
    stem = name.rstrip("0123456789")
    return stem not in ("", name) and sum(c.rstrip("0123456789") == stem for c in columns) > 1


def _stands_out(table: Table, name: str, numeric: list[str]) -> bool:
    """Whether a column at an edge holds class codes, and is unlike the other columns."""
    values = table.numbers(name)
    codes = np.unique(values[~np.isnan(values)])
    others = [c for c in numeric if c != name]
    if len(codes) <= _FEW_CODES and not any(is_discrete(table, c) for c in others):
        return True
    if not _is_run(codes):
        return False
    neighbour = table.numbers(others[0 if name == numeric[0] else -1])
    if np.array_equal(np.unique(neighbour), codes):  # One of several flags or ratings.
        return False
    return not all(np.isin(table.numbers(c), codes).all() for c in others)
