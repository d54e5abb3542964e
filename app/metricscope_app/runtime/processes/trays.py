"""Memory that the server shares with a worker process, for the results.

A step is several times what a pipe holds. Sent through one, it would keep the worker waiting
until the busy server had read it all.
"""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing.sharedctypes import RawArray

_COUNT, _BYTES = 8, 2**20


class Trays:
    """The server lends a tray to each request. A result that finds no room goes by the pipe."""

    def __init__(self) -> None:
        self._memory = RawArray("B", _COUNT * _BYTES)
        self._free = deque(range(_COUNT))

    @contextmanager
    def lend(self) -> Iterator[int | None]:
        """The number of a tray that no one else is using, if there is one."""
        try:
            tray = self._free.pop()
        except IndexError:
            yield None
            return
        try:
            yield tray
        finally:
            self._free.append(tray)

    def put(self, tray: int | None, data: bytes) -> bytes | int:
        """In the worker: leave the data and give their length; or else give the data back."""
        if tray is None or len(data) > _BYTES:
            return data
        self._part(tray, len(data))[:] = data
        return len(data)

    def take(self, tray: int | None, receipt: bytes | int) -> bytes:
        """In the server: the data for what `put` gave."""
        return receipt if isinstance(receipt, bytes) else bytes(self._part(tray or 0, receipt))

    def _part(self, tray: int, length: int) -> memoryview:
        return memoryview(self._memory).cast("B")[tray * _BYTES :][:length]
