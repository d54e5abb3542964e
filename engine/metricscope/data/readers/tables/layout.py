"""Where a table lies in a sheet or text file: titles above it, its header, notes below it."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice, pairwise

from metricscope.data.readers.names import suits
from metricscope.data.readers.options import ROLES, AmbiguousInput
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.numbers import is_number, is_word, parse
from metricscope.data.readers.tables.prose import is_prose, names_text
from metricscope.data.readers.tables.vectors import is_printed_vector
from metricscope.errors import InputError

#: The layout is judged on this many rows from the top, and this many columns at each side.
HEAD_ROWS = 100
_EDGE_COLUMNS = 50
_MOST_TITLES = 4
_ROLES = (*ROLES, "same", "fold")

Row = list[str]


@dataclass(frozen=True)
class Layout:
    """A table's column names (None without a header), and the position of its first data row."""

    header: Row | None
    start: int


def find_layout(head: list[Row], name: str, reading: Reading) -> Layout:
    """The layout of a file whose first rows, as tidy text, are `head`."""
    filled = [i for i, row in enumerate(head) if any(row)]
    if not filled:
        raise InputError(f"{name!r} holds no table. Save or export it again.")
    width = max(map(len, head))
    columns = [j for j in range(width) if min(j, width - 1 - j) < _EDGE_COLUMNS]
    padded = [row + [""] * (width - len(row)) for row in head]
    # A header that is one name short is lined up as R writes it, until `_named` has looked closer.
    usual = Counter(len(head[i]) for i in filled[1:]).most_common(1)
    full = [i for i in filled if usual and len(head[i]) == usual[0][0]]
    short = max((i for i in filled if full and i < full[0]), default=None)
    is_short = short is not None and len(head[short]) == len(head[full[0]]) - 1
    if (
        short is not None
        and is_short
        and any(head[i][-1] for i in full)
        and _is_worded(head[short])
    ):
        padded[short] = ["", *padded[short][:-1]]
    else:
        short = None
    # For finding the header, a vector in one cell is as good as a measurement.
    rows = {
        i: ["0.5" if is_printed_vector(padded[i][j]) else padded[i][j] for j in columns]
        for i in filled
    }
    numeric = _numeric_columns(list(rows.values()))
    asked = reading.options.header_row
    if asked is None:
        header = _find_header(rows, numeric)
    elif asked == 0 or asked - 1 in rows:
        header = asked - 1 if asked else None
    else:
        raise InputError(f"Row {asked} of {name!r} is empty or too far down to be the header.")
    reading.resolved["header_row"] = 0 if header is None else header + 1
    reading.choices["header_row"] = (0, *(i + 1 for i in filled[:10]))
    below = [i for i in filled if header is None or i > header]
    start = next((i for i in below if not _is_caption(rows[i], numeric, header)), None)
    if start is None:
        raise InputError(f"{name!r} has column names and no data. Export it with its rows.")
    for i in filled:
        if i < start and i != header:
            reading.leave_out(f"row {i + 1}", "above the data")
    if header is not None and header == short:
        return Layout(_named(head[header], [head[i] for i in full], name, reading), start)
    return Layout(None if header is None else padded[header], start)


def _named(names: Row, rows: list[Row], name: str, reading: Reading) -> Row:
    """A header that is one name short, with "" for the first or for the last column.

    What goes without a name is the rows' names or their classes, and never a measurement.
    """

    def is_measured(cells: Row) -> bool:
        return 2 * sum(is_number(c) and not re.fullmatch(r"[-+]?\d+", c) for c in cells) > len(
            cells
        )

    first, last = ([row[j] for row in rows if row[j]] for j in (0, -1))
    is_count = first == [str(number) for number in range(1, len(first) + 1)]
    is_distinct = len(set(first)) == len(first) and (len(first) >= 20 or _is_worded(first))
    names_rows = (is_count or is_distinct) and not is_measured(first)
    side = None
    if suits(names[-1], "label") or (names_rows and not suits(names[0], "id")):
        side = "first"
    elif suits(names[0], *_ROLES) and not is_measured(first):
        side = "last"
    elif is_measured(first) != is_measured(last):
        side = "last" if is_measured(first) else "first"
    question = (
        f"The header of {name!r} has one name fewer than the rows have cells, so the first or the "
        "last column has no name."
    )
    side = reading.choose("unnamed", ("first", "last"), side, question)
    return ["", *names] if side == "first" else [*names, ""]


def _is_worded(row: Row) -> bool:
    return 2 * sum(map(is_word, row[:_EDGE_COLUMNS])) > len(row[:_EDGE_COLUMNS])


def _count(row: Row) -> int:
    return sum(map(bool, row))


def _numeric_columns(rows: list[Row]) -> list[int]:
    """The columns that hold mostly numbers, judged on the lower rows."""
    most = max(map(_count, rows))
    full = [row for row in rows if 2 * _count(row) > most]
    lower = full[len(full) // 2 :][:20]
    return [
        j for j in range(len(rows[0])) if 2 * sum(is_number(row[j]) for row in lower) > len(lower)
    ]


def _is_caption(row: Row, numeric: list[int], header: int | None) -> bool:
    """Whether a row ahead of the data is a title or a row of units."""
    if any(is_number(row[j]) for j in numeric) or not numeric:
        return False
    if header is None:
        return _count(row) == 1 or any(is_word(row[j]) for j in numeric)
    # A dash stands for "no unit".
    return 2 * sum(is_word(row[j]) or row[j] == "-" for j in numeric) >= len(numeric)


def _find_header(rows: dict[int, Row], numeric: list[int]) -> int | None:
    usual = max(Counter(map(_count, rows.values())).items(), key=lambda c: c[0] * c[1])[0]
    wide = {i: row for i, row in rows.items() if 2 * _count(row) > usual} or rows
    if not numeric:
        first = next(iter(wide))
        if _has_role(wide[first], list(wide.values())):
            return first
        return _header_of_texts(wide)
    numbers = {i: sum(is_number(row[j]) for j in numeric) for i, row in wide.items()}
    solid = next(
        (i for i in wide if 2 * numbers[i] > len(numeric) and _count(wide[i]) >= usual - 1),
        max(wide),
    )
    # A saved index has no name, so its header is one cell short.
    above = [
        i
        for i, row in rows.items()
        if i < solid
        if any(is_word(row[j]) for j in numeric)
        or (numeric == [0] and not row[0] and not any(map(is_number, row)))
        or row == ["", "0"]
    ]
    candidates = [i for i in above if i in wide or (not rows[i][0] and usual == 2)]
    if candidates:
        # Rows of group names or of units have gaps and repeats, which column names have not.
        return max(
            candidates,
            key=lambda i: (len({*rows[i]} - {""}), any(suits(c, *_ROLES) for c in rows[i])),
        )
    others = [row for i, row in wide.items() if i > solid]
    return solid if others and _is_numbered_header(solid, wide[solid], others, numeric) else None


def _has_role(row: Row, rows: list[Row]) -> bool:
    """Whether a cell of `row` is a name such as 'label' that its column does not repeat."""
    return any(
        suits(cell, *_ROLES) and sum(other[j] == cell for other in rows) == 1
        for j, cell in enumerate(row)
    )


def _header_of_texts(rows: dict[int, Row]) -> int | None:
    """A row near the top with a name such as 'review', or a first row with a word above texts."""
    (first, top), *_ = rows.items()
    for i, row in islice(rows.items(), _MOST_TITLES + 1):
        # In a lone column, two words such as "Good question" are more likely an item.
        names = [cell for cell in row if names_text(cell) and (_count(row) > 1 or " " not in cell)]
        if names and (i == first or _count(row) == 1):
            return i
    for cell, *column in zip(top, *islice(rows.values(), 1, None), strict=True):
        is_lone = cell.isidentifier() and sum(map(str.isidentifier, column)) <= len(column) / 5
        if is_lone and is_prose(column):
            return first
    return None


def _is_numbered_header(position: int, row: Row, others: list[Row], numeric: list[int]) -> bool:
    """Whether a row of numbers names the columns, as 0, 1, 2 or wavelengths do."""
    cells = [row[j] for j in numeric if is_number(row[j])][: _EDGE_COLUMNS - 5]
    values = [parse(cell, ".") for cell in cells]
    rising = len(values) > 1 and all(a < b for a, b in pairwise(values))
    if not rising:
        return cells == ["0"] and _has_role(row, [row, *others])
    counting = cells in ([str(k + first) for k in range(len(cells))] for first in (0, 1))
    whole_below = all(re.fullmatch(r"-?\d*", other[j]) for other in others for j in numeric)
    has_role = _has_role(row, [row, *others])
    if (counting and (has_role or not whole_below or not row[0])) or (
        len(values) > 5 and (counting or has_role)
    ):
        return True
    # A word that stands once, above a column of repeats or of numbers, may well be its name.
    odd_word = any(
        is_word(cell)
        and cell not in (column := {other[j] for other in others})
        and (j in numeric or 2 * len(column) <= len(others))
        for j, cell in enumerate(row)
    )
    even_steps = len(values) > 3 and len({round(b - a, 6) for a, b in pairwise(values)}) == 1
    if odd_word or even_steps or counting:
        raise AmbiguousInput(
            f"Row {position + 1} may hold column names or the first item (0 means no header).",
            "header_row",
            (position + 1, 0),
        )
    return False
