"""Users' text and tables for a terminal."""

import sys
import time
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from threading import RLock
from typing import TYPE_CHECKING, Any

from metricscope.data.encoders.progress import listening
from metricscope.support.ticking import ticking

if TYPE_CHECKING:
    from tqdm import tqdm

    from metricscope.data.dataset import Dataset

#: The seconds that work may take before it is announced.
_PATIENCE = 0.5
#: tqdm's own lock is shared between processes, and starts a further process to keep track of it.
_BARS = RLock()


def say(message: str) -> None:
    """Report progress."""
    print(printable(message), file=sys.stderr, flush=True)


@contextmanager
def waiting(title: str) -> Iterator[None]:
    """Show the time that slow work has taken: each second in a terminal, seldom in a log.

    The progress of a download, or of embedding, takes the title's place.
    """
    start, is_live, width = time.monotonic(), sys.stderr.isatty(), 0

    def hear(line: str) -> None:
        nonlocal title
        title = line

    def tick() -> None:
        nonlocal width
        minutes, seconds = divmod(round(time.monotonic() - start), 60)
        line = f"{printable(title)} [{minutes:02}:{seconds:02}]"
        width = max(width, len(line))
        sys.stderr.write(f"\r{line:{width}}" if is_live else f"{line}\n")
        sys.stderr.flush()

    try:
        with ticking(tick, _PATIENCE), listening(hear):
            yield
    finally:
        if width and is_live:
            say("")


@contextmanager
def progress_bar(title: str, layout: str, total: float | None = None) -> Iterator["tqdm"]:
    """A progress line, which a log file gets seldom."""
    from tqdm import tqdm

    tqdm.set_lock(_BARS)
    bar = tqdm(
        desc=title,
        total=total,
        bar_format="{desc}: " + layout + "{postfix} [{elapsed}]",
        miniters=0,
        mininterval=0.1 if sys.stderr.isatty() else 10,
    )
    with bar, ticking(bar.refresh):
        yield bar


def say_read(data: "Dataset") -> None:
    """Report what was understood of the data."""
    import numpy as np

    from metricscope.data.readers.options import listed
    from metricscope.data.targets import unlabelled_mark

    classes = ""
    if data.y is not None and data.target != "numbers":
        classes = f", classes: {np.count_nonzero(~unlabelled_mark(np.unique(data.y))):,}"
    say(f"Read {data.name}: {data.kind}, {len(data):,} in all{classes}.")
    if data.feature_names:
        names = data.feature_names
        is_vector = len(names) > 20 and len({name.rstrip("0123456789") for name in names}) == 1
        shown = f"{names[0]!r} to {names[-1]!r}" if is_vector else listed(names, most=20)
        say(f"  Features: {shown}.")
    for note in data.notes:
        say(f"  {note}")


def printable(text: str) -> str:
    """Text with its control characters, which could drive a terminal, as spaces."""
    return "".join(" " if unicodedata.category(c) in ("Cc", "Cs") else c for c in text)


def text_table(header: Sequence[str], rows: Iterable[Sequence[Any]], floats: str = ".4f") -> str:
    """Aligned columns: text to the left, numbers to the right. `floats` is a format."""
    columns = []
    for name, *values in zip(header, *rows, strict=True):
        cells = [f"{v:{floats}}" if isinstance(v, float) else printable(str(v)) for v in values]
        cells.insert(0, name)
        widths = [_width(cell) for cell in cells]
        widest, left = max(widths), any(isinstance(value, str) for value in values)
        pads = (" " * (widest - width) for width in widths)
        columns.append([c + pad if left else pad + c for c, pad in zip(cells, pads, strict=True)])
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))


def _width(text: str) -> int:
    wide = sum(unicodedata.east_asian_width(c) in "WF" for c in text)
    return len(text) + wide - sum(bool(unicodedata.combining(c)) for c in text)
