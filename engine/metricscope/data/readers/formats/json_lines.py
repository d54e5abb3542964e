"""JSON Lines: one object a line, whose keys are the columns."""

import io
import json
from itertools import chain

import pandas as pd

from metricscope.data import limits
from metricscope.data.readers.files import File, readable_as
from metricscope.data.readers.formats.text import decode
from metricscope.data.readers.reading import Reading
from metricscope.data.readers.tables.table import Table, table_from_frame
from metricscope.errors import InputError


def read_json_lines(file: File, reading: Reading) -> Table:
    """The table in a JSON Lines file. A key that a line lacks is an empty cell."""
    with readable_as(file.name, "JSON Lines"):
        text, _ = decode(file.read(), reading.options.encoding, file.name)
        limits.ITEMS.check(text.count("\n"), repr(file.name))
        lines = enumerate(io.StringIO(text, newline=None), start=1)
        rows = {number: _row(line, number, file.name) for number, line in lines if line.strip()}
        columns = set(chain.from_iterable(rows.values()))
        limits.SHEET_CELLS.check(len(rows) * len(columns), repr(file.name))
        frame = pd.DataFrame(list(rows.values()), list(rows), dtype=object)
        # Whole numbers beside a blank would become floats, and long ids would lose digits.
        whole = frame.columns[frame.notna().all()]
        frame[whole] = frame[whole].infer_objects()
    return table_from_frame(file.name, frame)


def _row(line: str, number: int, name: str) -> dict[str, object]:
    try:
        row = json.loads(line)
    except ValueError:
        row = None
    if not isinstance(row, dict):
        raise InputError(
            f"Line {number} of {name!r} is not a JSON object. Write each item on one line, as in "
            '{"label": "cat", "embedding": [0.1, 0.2]}.'
        )
    return row
