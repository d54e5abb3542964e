"""News of downloads and of embedding: for a terminal or a notebook, or for whoever listens."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], object] | None] = ContextVar("listener", default=None)


class Stopped(Exception):
    """What a listener raises to stop the work. The embeddings made so far are in the cache."""


@contextmanager
def listening(listener: Callable[[str], object]) -> Iterator[None]:
    """Give `listener` each line of news from this thread, in place of a progress bar.

    It is called between batches, so it can stop the work by raising `Stopped`.
    """
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def tell(line: str) -> None:
    """Tell the listener, if there is one, what is being done."""
    if listener := _listener.get():
        listener(line)


def announce(line: str) -> None:
    """Say something that must be seen, such as the size of a download."""
    start = "\r" if sys.stderr.isatty() else ""  # It may replace a line of progress.
    print(start + line, file=sys.stderr, flush=True)
    tell(line)


@contextmanager
def counting(title: str, total: int, unit: str = "") -> Iterator[Callable[[int], None]]:
    """Give a function that takes how much of `total` is done. Any thread may call it."""
    from tqdm import tqdm

    listener = _listener.get()
    with tqdm(
        total=total,
        desc=title,
        bar_format="{desc}: {n:,} of {total:,}" + unit + " [{elapsed}, {remaining} left]",
        delay=2,
        mininterval=0.2 if sys.stderr.isatty() or "ipykernel" in sys.modules else 10,
        leave=False,
        disable=listener is not None,
    ) as bar:

        def reach(done: int) -> None:
            if listener:
                listener(f"{title}: {done:,} of {total:,}{unit}")
            else:
                bar.update(done - bar.n)

        reach(0)
        yield reach
