"""One write to the socket for each change of the page.

Bokeh writes every array of a message by itself, some forty times a frame. At each write the event
loop lets go of the interpreter's lock, and must then wait for a computing thread to give it back.
"""

import asyncio
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from tornado.iostream import IOStream, StreamClosedError


def _sockets(session: Any) -> list[Any]:
    return [connection._socket for connection in getattr(session, "_subscribed_connections", ())]


def _streams(session: Any) -> Iterator[IOStream]:
    """Nothing on servers other than Tornado's, whose writes are left as they are."""
    for socket in _sockets(session):
        protocol = getattr(socket, "ws_connection", None)
        if isinstance(stream := getattr(protocol, "stream", None), IOStream):
            yield stream


def send_at_once(session: Any) -> None:
    """Keep TCP from holding a frame's end back until the browser has acknowledged its start."""
    for stream in _streams(session):
        stream.set_nodelay(True)


async def until_free(session: Any) -> None:
    """Wait until Bokeh is not in the middle of a message to a session's browser.

    Otherwise Panel queues what is written, and can leave the last of it unsent.
    """
    for socket in _sockets(session):
        lock = getattr(socket, "write_lock", None)
        while lock is not None and lock._block._value == 0:
            async with lock:
                pass


@contextmanager
def one_write(session: Any) -> Iterator[None]:
    """Gather what a block sends to a Bokeh session's browser, and write it at the end."""
    with ExitStack() as stack:
        for stream in _streams(session):
            stack.enter_context(_gathering(stream))
        yield


@contextmanager
def _gathering(stream: IOStream) -> Iterator[None]:
    pieces: list[bytes] = []
    written: asyncio.Future[None] = asyncio.Future()
    written.set_result(None)

    def gather(data: bytes) -> asyncio.Future[None]:
        pieces.append(data)
        return written

    vars(stream)["write"] = gather
    try:
        yield
    finally:
        del vars(stream)["write"]
        if pieces:
            with suppress(StreamClosedError):
                stream.write(b"".join(pieces))
