"""Excel and OpenDocument workbooks."""

import io
import zipfile
from collections.abc import Iterator
from functools import partial
from typing import Any
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from python_calamine import CalamineWorkbook

from metricscope.data import limits
from metricscope.data.readers.files import File, check_unpacked, readable_as
from metricscope.data.readers.formats.trial import trial_read
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.layout import HEAD_ROWS
from metricscope.data.readers.tables.numbers import is_number
from metricscope.data.readers.tables.table import Table, cell_text, is_transposed, table_from_cells
from metricscope.errors import InputError

#: The first and the last (row, column) of merged cells, from 0.
Merge = tuple[tuple[int, int], tuple[int, int]]

_COUNT_CELLS = """
from python_calamine import CalamineWorkbook
book = CalamineWorkbook.from_filelike(io.BytesIO(data))
sheets = (book.get_sheet_by_name(name, load_merged_cells={merges}) for name in book.sheet_names)
ends = [sheet.end or (0, 0) for sheet in sheets]
print(*max(ends, key=lambda end: (end[0] + 1) * (end[1] + 1)), max(end[1] for end in ends))
"""
#: Any workbook may take so much memory, and have so many cells, however small its file is.
_FREE_BYTES, _FREE_CELLS = 120_000_000, 1_000_000
#: Judging a column takes as long as reading this many cells.
_CELLS_A_COLUMN = 300
_ODS = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def read_workbook(file: File, reading: Reading) -> Table:
    """The table on the chosen sheet, or on the only sheet that holds one."""
    with readable_as(file.name, "a workbook"):
        data = file.read()
        is_excel = file.suffix != ".ods"
        _check_size(data, file.name, is_excel)
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        open_sheet = partial(book.get_sheet_by_name, load_merged_cells=is_excel)
        names = book.sheet_names
        tables = names
        if len(names) > 1 and reading.options.sheet is None:
            tops = {n: open_sheet(n).to_python(nrows=HEAD_ROWS) for n in names}
            tables = [name for name in names if _holds_numbers(tops[name])]
            tables = tables or [name for name in names if tops[name]]
        default = tables[0] if len(tables) == 1 else None
        chosen = reading.choose("sheet", names, default, f"{file.name!r} has several tables.")
        sheet = open_sheet(chosen)
        cells = np.array(sheet.to_python(skip_empty_area=False), dtype=object, ndmin=2)
        merges = sheet.merged_cell_ranges if is_excel else list(_ods_merges(data, chosen))
        if is_transposed(reading):
            cells, merges = cells.T, [(first[::-1], last[::-1]) for first, last in merges]
        _fill_down(cells, merges, file.name)
    for other in names:
        if other != chosen:
            reading.leave_out(other, "another sheet")
    return table_from_cells(file.name, pd.DataFrame(cells, dtype=object), reading)


def _holds_numbers(rows: list[list[Any]]) -> bool:
    return sum(sum(is_number(cell_text(c)) for c in row[:20]) > 1 for row in rows) > 1


def _check_size(data: bytes, name: str, merges: bool) -> None:
    """Refuse a workbook that is far larger in memory than on disk.

    A sheet is read as a full rectangle, so a stray cell far away is enough to cause that.
    """
    size = len(data)
    if zipfile.is_zipfile(io.BytesIO(data)):
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            check_unpacked(archive, name)
            size = sum(entry.file_size for entry in archive.infolist())
    refusal = (
        f"{name!r} is past the memory limit for a workbook of its size, as happens with cells "
        f"that lie far apart or repeat without end. {limits.SHEET_CELLS.remedy}"
    )
    most_bytes = _FREE_BYTES + min(24 * size, 128 * limits.SHEET_CELLS.most)
    code = _COUNT_CELLS.format(merges=merges)
    printed = trial_read(code, data, most_bytes, 1 + size / 5e6, refusal)
    height, width, widest = (int(number) + 1 for number in printed.split())
    limits.SHEET_CELLS.check(height * width, f"A sheet of {name!r}")
    if max(height * width, _CELLS_A_COLUMN * widest) > _FREE_CELLS + size:
        raise InputError(refusal)


def _fill_down(cells: np.ndarray, merges: list[Merge], name: str) -> None:
    """Give each row the value of a merged cell that spans it, such as a class's label."""
    spans = [cells[top : end + 1, j : j + 1] for (top, j), (end, _) in merges]
    if sum(span.size for span in spans) > cells.size:
        raise InputError(f"Merged cells of {name!r} overlap. Unmerge them, or save it as CSV.")
    for span in spans:
        span[1:] = span[:1]


def _ods_merges(data: bytes, sheet: str) -> Iterator[Merge]:
    """The cells of an OpenDocument sheet that span rows or columns, which calamine leaves out."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        content = archive.read("content.xml")
    if b"-spanned" not in content:
        return

    def count(element: ElementTree.Element, what: str) -> int:
        return int(element.get(f"{_ODS}number-{what}", 1))

    is_chosen, i, j = False, 0, 0
    for event, element in ElementTree.iterparse(io.BytesIO(content), ("start", "end")):
        tag = element.tag.removeprefix(_ODS)
        if event == "end":
            if tag == "table-row":
                i, j = i + count(element, "rows-repeated"), 0
            element.clear()
        elif tag == "table":
            is_chosen, i = element.get(f"{_ODS}name") == sheet, 0
        elif tag in ("table-cell", "covered-table-cell") and is_chosen:
            height, width = count(element, "rows-spanned"), count(element, "columns-spanned")
            if height * width > 1:
                yield (i, j), (i + height - 1, j + width - 1)
            j += count(element, "columns-repeated")
