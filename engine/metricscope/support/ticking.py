"""Keeping a progress line's clock going while work gives no sign of life."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

#: The seconds between ticks in a terminal, and in a log.
_LIVE_PAUSE, _LOG_PAUSE = 1.0, 10.0


@contextmanager
def ticking(tick: Callable[[], object], first: float | None = None) -> Iterator[None]:
    """Call `tick` from a thread until the block ends. `first` is the first pause, in seconds."""
    done, usual = Event(), _LIVE_PAUSE if sys.stderr.isatty() else _LOG_PAUSE

    def keep_time() -> None:
        pause = usual if first is None else first
        while not done.wait(pause):
            tick()
            pause = usual

    clock = Thread(target=keep_time, daemon=True)
    clock.start()
    try:
        yield
    finally:
        done.set()
        clock.join()
