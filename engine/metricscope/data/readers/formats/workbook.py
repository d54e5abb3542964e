"""Excel and OpenDocument workbooks."""

import re
import zipfile
from functools import partial
from typing import IO, Any

import pandas as pd
from python_calamine import CalamineWorkbook

from metricscope.data import limits
from metricscope.data.readers.files import File, check_unpacked, readable_as
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.layout import HEAD_ROWS
from metricscope.data.readers.tables.numbers import is_number
from metricscope.data.readers.tables.table import Table, cell_text, is_transposed, table_from_cells


def read_workbook(file: File, reading: Reading) -> Table:
    """The table on the chosen sheet, or on the only sheet that holds one."""
    with readable_as(file.name, "a workbook"), file.open() as stream:
        _check_size(stream, file.name)
        book = CalamineWorkbook.from_filelike(stream)
        open_sheet = partial(book.get_sheet_by_name, load_merged_cells=False)
        names = book.sheet_names
        tables = names
        if len(names) > 1 and reading.options.sheet is None:
            tops = {n: open_sheet(n).to_python(nrows=HEAD_ROWS) for n in names}
            tables = [name for name in names if _holds_numbers(tops[name])]
            tables = tables or [name for name in names if tops[name]]
        default = tables[0] if len(tables) == 1 else None
        sheet = reading.choose("sheet", names, default, f"{file.name!r} has several tables.")
        rows = open_sheet(sheet).to_python(skip_empty_area=False)
    for other in names:
        if other != sheet:
            reading.leave_out(other, "another sheet")
    cells = pd.DataFrame(rows, dtype=object)
    return table_from_cells(file.name, cells.T if is_transposed(reading) else cells, reading)


def _holds_numbers(rows: list[list[Any]]) -> bool:
    return sum(sum(is_number(cell_text(c)) for c in row[:20]) > 1 for row in rows) > 1


def _check_size(stream: IO[bytes], name: str) -> None:
    """A sheet is read as a full rectangle, so one stray cell far away could take all memory."""
    if zipfile.is_zipfile(stream):
        with zipfile.ZipFile(stream) as archive:
            check_unpacked(archive, name)
            for member in archive.namelist():
                with archive.open(member) as part:
                    corner = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', part.read(4096))
                if corner:
                    width = sum((c - 64) * 26**k for k, c in enumerate(reversed(corner[1])))
                    limits.SHEET_CELLS.check(width * int(corner[2]), f"A sheet of {name!r}")
    stream.seek(0)
