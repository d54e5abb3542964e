"""A short way past Panel and Bokeh, for the messages that pass many times a second.

Those are a playing run's scores, the heartbeat, and the browser's answers to both. They keep
Bokeh's format, so the browser sees no difference. On the usual way each takes a lock, a thread or
two and a walk over all the page's models, which together cost more than the scores themselves.

As internals.py does, this uses private members, and tests/app/transport tries them.
"""

import json
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from itertools import count
from typing import Any

from tornado.websocket import WebSocketClosedError, WebSocketHandler

from metricscope_app.transport.internals import is_held, one_write, sockets

#: While `send_directly` makes a change: its document, and the new content by model id.
_gathered: ContextVar[tuple[Any, dict[str, str]] | None] = ContextVar("gathered", default=None)
_NUMBERS = count()
_LONGEST_HEADER = 200


def send_directly(session: Any, change: Callable[[], object]) -> bool:
    """Make a change now, and send the widgets' new content as one message.

    Returns False, with nothing done, if Bokeh is busy with the session. Anything else that the
    change does to the page is sent by Panel, in a message of its own.
    """
    found = sockets(session)
    if not found or is_held(session._lock) or not all(map(_is_free, found)):
        return False
    contents: dict[str, str] = {}
    token = _gathered.set((session.document, contents))
    try:
        change()
    finally:
        _gathered.reset(token)
        if contents:
            with one_write(session):
                _send(found, contents)
    return True


def _is_free(socket: Any) -> bool:
    return isinstance(socket, WebSocketHandler) and not is_held(vars(socket)["write_lock"])


def _send(found: set[Any], contents: dict[str, str]) -> None:
    header = f'{{"msgid":"direct{next(_NUMBERS)}","msgtype":"PATCH-DOC"}}'
    events = [
        {"kind": "ModelChanged", "model": {"id": model}, "attr": "content", "new": text}
        for model, text in contents.items()
    ]
    patch = json.dumps({"events": events}, separators=(",", ":"))
    for socket in found:
        with suppress(WebSocketClosedError):
            for part in (header, "{}", patch):
                WebSocketHandler.write_message(socket, part)


def set_content(widget: Any, text: str) -> None:
    """Set a widget's `content`, by the short way if `send_directly` is at work on its page."""
    if text == widget.content:
        return
    document, contents = _gathered.get() or (None, {})
    models = [model.data for model, _ in widget._models.values()] if document else []
    if not models or any(model.document is not document for model in models):
        widget.content = text
        return
    widget._param__private.values["content"] = text  # no watcher is to hear of it
    for model in models:  # a page that is loaded again starts from the models
        model._property_values["content"] = contents[model.id] = text


def hear_directly(session: Any, model: str, receive: Callable[[Any], None]) -> None:
    """Pass a widget's further messages straight to `receive`. They must be lists of scalars."""
    for socket in sockets(session):
        if isinstance(socket, WebSocketHandler):
            ear = vars(socket).setdefault("on_message", _Ear(socket.on_message))
            ear.receivers[model] = receive


class _Ear:
    """Stands in for a socket's `on_message`, which gets a patch as header, metadata and content."""

    def __init__(self, usual: Callable[[Any], Any]) -> None:
        self._usual = usual
        self._held: list[Any] = []
        self.receivers: dict[str, Callable[[Any], None]] = {}

    def __call__(self, fragment: str | bytes) -> Awaitable[None] | None:
        if not self._held and not _begins_a_plain_patch(fragment):
            return self._pass_on([fragment])
        self._held.append(fragment)
        if len(self._held) < 3:
            return None
        fragments, self._held = self._held, []
        try:
            (event,) = json.loads(fragment)["events"]
            values = dict(event["msg_data"]["values"]["entries"])
            receive, message = self.receivers[values["model"]["id"]], values["data"]
        except (ValueError, LookupError, TypeError):
            return self._pass_on(fragments)
        receive(message)
        return None

    async def _pass_on(self, fragments: list[Any]) -> None:
        for fragment in fragments:
            await self._usual(fragment)


def _begins_a_plain_patch(fragment: str | bytes) -> bool:
    if isinstance(fragment, bytes) or len(fragment) > _LONGEST_HEADER:
        return False
    return '"PATCH-DOC"' in fragment and "num_buffers" not in fragment
