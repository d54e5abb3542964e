"""Text tables whose rows have one width only if a quote or a tab is not taken at its word."""

import re
from collections import Counter


def with_lone_quotes_as_text(data: bytes, separator: bytes) -> bytes:
    """The text with each lone quotation mark escaped, where it would join whole rows into a cell.

    A cell that truly runs over several lines leaves them with too few or too many cells.
    """
    lines = data.split(b"\n") if b'"' in data else []
    odd = [number for number, line in enumerate(lines) if line.count(b'"') % 2]
    if not odd:
        return data
    mark = re.escape(separator)
    cell = re.compile(rb'(?:^|%b)( *"(?:[^"]|"")*+" *(?=%b|$)|[^%b]*)' % (mark, mark, mark))

    def cells(line: bytes) -> list[bytes]:
        return cell.findall(b" " + line if line.startswith(separator) else line)

    width = Counter(len(cells(line)) for line in lines[:100] if line.strip()).most_common(1)
    lone, closing = [], None
    for number, following in zip(odd, [*odd[1:], None], strict=True):
        if number == closing or not any(map(_opens, cells(lines[number]))):
            continue
        span = lines[number : (following or number) + 1]
        is_lone = following is None or all(
            len(cells(line)) == width[0][0] > 1 for line in span if width and line.strip()
        )
        if is_lone:
            lone.append(number)
        elif separator != b"\t":  # Prose has commas, so its lines may have a row's width by chance.
            return data
        else:
            closing = following
    for number in lone:
        lines[number] = separator.join(
            b'"%b"' % own.replace(b'"', b'""') if _opens(own) else own
            for own in cells(lines[number])
        )
    return b"\n".join(lines)


def _opens(cell: bytes) -> bool:
    return cell.lstrip().startswith(b'"') and cell.count(b'"') % 2 == 1


def with_single_tabs(data: bytes) -> bytes:
    """The text with one tab for each run of them, if the runs only line the columns up.

    They do if the rows differ in their number of tabs, but agree in their number of values.
    """
    if b"\t\t" not in data:
        return data
    lines = data.split(b"\n")
    rows = (line.split(b"\t") for line in lines)
    shapes = {(len(row), len(row) - row.count(b"")) for row in rows}
    most = max(values for _, values in shapes)
    shapes = {(cells, values) for cells, values in shapes if 2 * values > most}  # not the titles
    if len(shapes) < 2 or any(values < most for _, values in shapes):
        return data
    return b"\n".join(re.sub(rb"\t+", b"\t", line.strip(b"\t")) for line in lines)
