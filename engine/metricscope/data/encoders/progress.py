"""News of downloads and of embedding: for a terminal or a notebook, or for whoever listens."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_listener: ContextVar[Callable[[str], object] | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Callable[[str], object]) -> Iterator[None]:
    """Give `listener` each line of news from this thread, in place of a progress bar.

    It is called between batches, so it can stop the work by raising.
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
    print(line, file=sys.stderr, flush=True)
    tell(line)


@contextmanager
def counting(total: int, things: str) -> Iterator[Callable[[int], None]]:
    """Give a function that takes how many more of the `things` have been embedded."""
    from tqdm import tqdm

    pause = 0.2 if sys.stderr.isatty() or "ipykernel" in sys.modules else 10
    quiet, done = _listener.get() is not None, 0
    title = f"Embedding {things}"
    with tqdm(
        total=total, desc=title, unit="", delay=2, mininterval=pause, leave=False, disable=quiet
    ) as bar:

        def advance(count: int) -> None:
            nonlocal done
            done += count
            bar.update(count)
            tell(f"{title}: {done:,} of {total:,}")

        advance(0)
        yield advance
