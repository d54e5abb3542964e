"""What work in a thread says of downloads and embedding, on its way to the event loop."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from metricscope.data.encoders.progress import Stopped, listening

T = TypeVar("T")

_by_future: "WeakKeyDictionary[asyncio.Future[Any], News]" = WeakKeyDictionary()


class News:
    """The newest line from one piece of work. Once it is abandoned, its next line stops it."""

    def __init__(self) -> None:
        #: Called on the event loop when there is a new line.
        self.on_line: Callable[[], object] = lambda: None
        self._line, self._is_over = "", False
        self._loop: asyncio.AbstractEventLoop | None = None

    @staticmethod
    def of(future: "asyncio.Future[Any]") -> "News":
        """The news of the work behind a future. Other futures have none to give."""
        return _by_future.get(future) or News()

    def belongs_to(self, future: "asyncio.Future[Any]") -> None:
        """Name the future that has the work's result."""
        _by_future[future], self._loop = self, future.get_loop()
        future.add_done_callback(lambda _: setattr(self, "_is_over", True))

    def during(self, work: Callable[..., T], *args: Any) -> T:
        """Do the work, and listen to it."""
        with listening(self._hear):
            return work(*args)

    def take(self) -> str:
        """The line that has not been shown yet, if there is one."""
        line, self._line = self._line, ""
        return line

    def _hear(self, line: str) -> None:
        if self._is_over:
            raise Stopped
        self._line = line
        if self._loop is not None:
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(lambda: self.on_line())
