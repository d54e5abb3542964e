"""CSV, TSV and other text tables."""

import csv
import io
import re
import warnings
from collections import Counter
from itertools import chain, islice
from typing import Any

import pandas as pd

from metricscope.data import limits
from metricscope.data.readers.files import File, readable_as
from metricscope.data.readers.formats import pictures
from metricscope.data.readers.formats.libsvm import is_libsvm, read_libsvm
from metricscope.data.readers.formats.repairs import with_lone_quotes_as_text, with_single_tabs
from metricscope.data.readers.formats.text import ENCODINGS, decode
from metricscope.data.readers.names import suits, tidy
from metricscope.data.readers.options import NONE, SEPARATORS
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.layout import HEAD_ROWS, Row, find_layout
from metricscope.data.readers.tables.numbers import decimal_mark, is_number
from metricscope.data.readers.tables.prose import is_prose
from metricscope.data.readers.tables.table import (
    Table,
    is_transposed,
    table_from_body,
    table_from_cells,
)
from metricscope.errors import InputError

#: Ids and labels that would lose their leading zeros or last digits as numbers.
_CODE = re.compile(r"0\d+|\d{16,}")
#: Labels such as 1.1, which would merge with 1.10 as numbers.
_SECTION = re.compile(r"\d+\.\d*[1-9]0*")
#: A cell in quotes, which may run over several lines, or else a line as it stands.
_LONE_CELL = re.compile(r'(?:"((?:[^"]|"")*+)"[ ,]*|([^\n]*))(?:\n|$)')
#: In characters. A vector of several thousand numbers passes the csv module's own limit.
_LONGEST_CELL = 2**21


def read_delimited(file: File, reading: Reading) -> Table:
    """The table in a text file. Its top decides the layout, then pandas' C parser reads it all."""
    with readable_as(file.name, "a text table"):
        data = _as_utf8(file, reading)
        if is_libsvm(data):
            return read_libsvm(data, file.name, reading)
        likely = _separator(data)
        likely = NONE if _is_undivided(data, SEPARATORS[likely]) else likely
        if (chosen := reading.choose("separator", [*SEPARATORS, NONE], likely)) == NONE:
            return table_from_cells(file.name, _lines(data, file), reading)
        separator = SEPARATORS[chosen]
        _check_size(data, separator, file.name)
        if separator != " ":
            data = with_lone_quotes_as_text(data, separator.encode())
        if separator == "\t":
            data = with_single_tabs(data)
        head = _cells(data, separator, HEAD_ROWS)
        width = max(map(len, head), default=0)
        # Short rows are padded, so one long row among many could take far more than the file does.
        if (cells_padded := width * data.count(b"\n")) > len(data):
            limits.SHEET_CELLS.check(cells_padded, repr(file.name))
        if is_transposed(reading):
            grid = _parse(data, file.name, separator, width, dtype=object)
            return table_from_cells(file.name, grid.T, reading)
        limits.DIMENSION.check(width, repr(file.name))
        layout = find_layout(head, file.name, reading)
        rows = head[layout.start :]
        _check_widths(rows, layout.start, file.name)
        cells = dict.fromkeys(chain.from_iterable(rows))
        decimal = decimal_mark(cells, reading, commas_likely=separator == ";")
        codes = set(filter(_CODE.fullmatch, cells))
        as_text = {j: object for row in rows if codes for j, c in enumerate(row) if c in codes}
        for j, name in enumerate(layout.header or ()):
            is_label = suits(name, "label") or name == reading.options.label
            if is_label and any(_SECTION.fullmatch(row[j]) for row in rows if j < len(row)):
                as_text[j] = object
        body = _parse(
            data, file.name, separator, width, skiprows=layout.start, decimal=decimal, dtype=as_text
        )
    return table_from_body(file.name, body, layout, decimal, reading)


def _as_utf8(file: File, reading: Reading) -> bytes:
    reading.choices["encoding"] = ENCODINGS
    text, encoding = decode(file.read(), reading.options.encoding, file.name)
    if not (reading.options.encoding or encoding.startswith("utf")):
        reading.notes.append(
            f"{file.name!r} was read as {encoding} text. If words look wrong, set the encoding."
        )
    reading.resolved["encoding"] = encoding
    # pandas skips rows wrongly after a lone carriage return, and ends a cell at a NUL.
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\0", "").encode()


def _cells(data: bytes, separator: str, count: int, quoted: bool = True) -> list[Row]:
    """The first `count` rows. A quoted cell may run over many lines."""
    # numpy.savetxt writes its header as a comment.
    lines = (re.sub(r"^# +", "", line.decode()) for line in io.BytesIO(data))
    if separator == " ":
        lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
    csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_CELL))
    quoting: Any = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True, quoting=quoting)
    return [[tidy(cell) for cell in row] for row in islice(rows, count)]


def _separator(data: bytes) -> str:
    """The separator that gives the most rows of one width. The comma loses ties: see 1,5;2,5."""
    agreeing: dict[str, int] = {}
    # Tabs are tried without quotes too, since many programs that write them never quote.
    for name, quoted in [("tab", False), *((name, True) for name in SEPARATORS)]:
        if SEPARATORS[name].encode() not in data and (name != "space" or b"\t" not in data):
            continue
        try:
            rows = [row for row in _cells(data, SEPARATORS[name], 30, quoted) if any(row)]
        except csv.Error:  # A long line that this separator does not divide.
            continue
        wide = [row for row in rows if len(row) > 1]
        if name == "space":
            # Spaces also stand inside words and after other separators, so they need more proof.
            wide = [] if agreeing else [row for row in wide if _is_spaced_data(row)]
        if wide and 2 * len(wide) >= len(rows):
            agreeing[name] = max(agreeing.get(name, 0), *Counter(map(len, wide)).values())
    return max(agreeing, key=agreeing.__getitem__, default=",")


def _is_undivided(data: bytes, separator: str) -> bool:
    """Whether the lines are sentences, in which the separator is only punctuation.

    In a table it stands in every row, or at least in most rows without a space after it.
    """
    top = data[:20_000].decode(errors="ignore")
    matches = islice(_LONE_CELL.finditer(top), HEAD_ROWS)
    cells = [(match[1] or match[2], match[1] is not None) for match in matches if match[0].strip()]
    if not is_prose([cell or "" for cell, _ in cells]):
        return False
    bare = [cell for cell, is_quoted in cells if cell and not is_quoted]
    mark = re.escape(separator)
    tight = sum(bool(re.search(rf'{mark}(?! )|"{mark}.*\w$|\t', line)) for line in bare)
    divided = sum(separator in line for line in bare)
    return 2 * tight < len(cells) and (divided < len(cells) or len(cells) == 1)


def _lines(data: bytes, file: File) -> pd.DataFrame:
    """A table of one column. A .txt file has no quoting, so its quotation marks are text."""
    limits.ITEMS.check(data.count(b"\n"), repr(file.name))
    text = data.decode()
    if file.suffix == ".txt":
        return pd.DataFrame(text.split("\n"), dtype=object)
    cells = [quoted.replace('""', '"') or bare for quoted, bare in _LONE_CELL.findall(text)]
    return pd.DataFrame(cells, dtype=object)


def _is_spaced_data(row: Row) -> bool:
    return sum(map(is_number, row[:5])) > 1 or row[0].lower().endswith(pictures.SUFFIXES)


def _check_size(data: bytes, separator: str, name: str) -> None:
    """Refuse, before any parsing, a text of more rows or numbers than can be held."""
    lines = data.count(b"\n")
    # A quoted cell, such as a printed array, may run over many lines, but not over such short ones.
    if lines > limits.ITEMS.most + HEAD_ROWS and (b'"' not in data or len(data) < 20 * lines):
        limits.ITEMS.check(lines, repr(name))
    if separator != " ":
        limits.UNPACKED_BYTES.check(8 * data.count(separator.encode()), repr(name))


def _check_widths(rows: list[Row], start: int, name: str) -> None:
    usual = Counter(len(row) for row in rows if any(row)).most_common(1)[0][0]
    for number, row in enumerate(rows, start=start + 1):
        if any(row[usual:]) and len(rows) > 2:
            raise _too_long(name, number)


def _too_long(name: str, row: int | str) -> InputError:
    return InputError(
        f"Row {row} of {name!r} has more cells than the other rows. "
        "Put text that holds the separator in quotes, or set another separator."
    )


def _parse(data: bytes, name: str, separator: str, width: int, **details: object) -> pd.DataFrame:
    try:
        # A column that mixes numbers and text is parsed cell by cell later.
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            cells = pd.read_csv(
                io.BytesIO(data),
                sep=r"\s+" if separator == " " else separator,
                header=None,
                names=range(width),
                nrows=limits.ITEMS.most + 1,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                na_values=[""],
                **details,
            )
    except pd.errors.ParserError as error:
        if line := re.search(r"fields in line (\d+)", str(error)):
            raise _too_long(name, line[1]) from error
        raise
    limits.ITEMS.check(len(cells), f"The top of {name!r}")
    return cells
