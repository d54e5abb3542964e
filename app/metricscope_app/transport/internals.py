"""Process-wide settings, and the private members of Bokeh, Panel and Tornado that serving needs.

Each is here because no public interface does its job, or not at a cost that a room can bear.
tests/app/transport/test_internals.py fails when one of these members changes, and pyproject.toml
excludes the versions that it has not been run on.
"""

import asyncio
import gc
import hashlib
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache
from typing import Any

from bokeh.settings import settings
from bokeh.util.token import generate_jwt_token, get_token_payload
from joblib import cpu_count
from threadpoolctl import ThreadpoolController
from tornado.iostream import IOStream, StreamClosedError
from tornado.websocket import WebSocketClosedError

_SECONDS_A_MONTH = 30 * 24 * 3600


@cache
def tune_server_process() -> None:
    """Make the settings that suit many visitors. It is for a process that does nothing else."""
    # Two runs may compute at a time, and BLAS's idle threads spin on cores that a browser needs.
    threads = max(cpu_count() // 2, 1)
    for library in ThreadpoolController().lib_controllers:
        library.set_num_threads(threads := min(library.num_threads, threads))
    os.environ["OPENBLAS_NUM_THREADS"] = str(threads)  # for SciPy's own copy, which loads later
    # Or else Bokeh searches the environment for this, for each model and each message.
    settings.simple_ids = True
    # The libraries' objects never become garbage, and frames leave next to none in cycles.
    gc.freeze()
    gc.set_threshold(20_000)
    for name in ("asyncio", "bokeh.server.views.ws"):
        logging.getLogger(name).addFilter(_is_a_fault)


def _is_a_fault(record: logging.LogRecord) -> bool:
    """Panel and Bokeh complain when a tab closes with a message on its way, which harms no one."""
    closed = record.exc_info and isinstance(record.exc_info[1], WebSocketClosedError)
    return not closed and record.msg != "Failed sending message as connection was closed"


def prolong_token(session: Any) -> None:
    """Let a browser connect to a session for as long as the session lives.

    Bokeh gives every page of a session the token of the first, which expires after five minutes.
    """
    payload = dict(get_token_payload(session.token))
    del payload["session_expiry"]
    session._token = generate_jwt_token(
        session.id,
        signed="." in session.token,
        extra_payload=payload,
        expiration=_SECONDS_A_MONTH,
    )


def sockets(session: Any) -> set[Any]:
    """The websockets of a session. Bokeh tells only how many there are."""
    return {connection._socket for connection in getattr(session, "_subscribed_connections", ())}


def _streams(websockets: set[Any]) -> Iterator[IOStream]:
    """Nothing on servers other than Tornado's, whose writes are left as they are."""
    for socket in websockets:
        protocol = getattr(socket, "ws_connection", None)
        if isinstance(stream := getattr(protocol, "stream", None), IOStream):
            yield stream


def drop(websockets: set[Any]) -> None:
    """End connections at once. A polite close waits for a reply, and Bokeh's pings trip over it."""
    for stream in _streams(websockets):
        stream.close()


def send_at_once(session: Any) -> None:
    """Keep TCP from holding a frame's end back until the browser has acknowledged its start."""
    for stream in _streams(sockets(session)):
        stream.set_nodelay(True)


def is_held(lock: Any) -> bool:
    """Whether one of Bokeh's locks is taken. Some are asyncio's, and some Tornado's."""
    return lock.locked() if isinstance(lock, asyncio.Lock) else bool(lock._block._value == 0)


async def until_free(session: Any) -> None:
    """Wait until Bokeh is not in the middle of a message to a session's browser.

    Otherwise Panel queues what is written, and can leave the last of it unsent.
    """
    for socket in sockets(session):
        lock = getattr(socket, "write_lock", None)
        while lock is not None and is_held(lock):
            async with lock:
                pass


@contextmanager
def one_write(session: Any) -> Iterator[None]:
    """Gather what a block sends to a Bokeh session's browser, and write it at the end.

    Bokeh writes each part of a message by itself. At each write the event loop lets go of the
    interpreter's lock, and must then wait for a computing thread to give it back.
    """
    with ExitStack() as stack:
        for stream in _streams(sockets(session)):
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


class DirectContent:
    """Short cuts for a JSComponent whose `content` string changes with every frame.

    List it before JSComponent among the bases.
    """

    _receive: Callable[[Any], None]

    @property
    def _linked_properties(self) -> tuple[str, ...]:
        # The browser only sends messages. Watching its properties too would make each change of
        # content take 3 times as many function calls, with Panel 1.12.
        return ()

    def _get_properties(self, doc: Any) -> dict[str, Any]:
        # Our scripts are plain JavaScript. Named as a bundle, one is not put through Panel's JSX
        # compiler in the browser. The name is also its key in the browser's cache of modules.
        properties = super()._get_properties(doc)  # type: ignore[misc]
        return properties | {"bundle": _digest(type(self)._esm)}  # type: ignore[attr-defined]

    def _server_event(self, doc: Any, event: Any) -> None:
        # Panel's path marks the whole server busy for every message, and takes some 470 function
        # calls to this one's 4.
        self._receive(event.data)

    def _update_model(self, events: Any, msg: Any, root: Any, model: Any, *rest: Any) -> None:
        # Panel's general path looks for child models in every change. A change then takes 1.6
        # times as many function calls with Panel 1.12, and 6 times as many with Panel 1.9.
        if msg.keys() == {"content"}:
            model.data.content = msg["content"]
        else:
            super()._update_model(events, msg, root, model, *rest)  # type: ignore[misc]


@cache
def _digest(script: str) -> str:
    return hashlib.sha256(script.encode()).hexdigest()


def share_data_model(component: Any, base: Any) -> None:
    """Have a subclass of a JSComponent use its base's data model.

    A browser learns of data models only as its page loads, and the subclass may be made later.
    """
    component._data_model, component._data_model__initialized = base._data_model, True
