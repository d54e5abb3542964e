"""A visitor without a browser: it joins, and speaks Bokeh's websocket protocol as the page does."""

import asyncio
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from time import monotonic
from typing import Any
from urllib.parse import urlencode, urlsplit

from bokeh.util.token import get_session_id
from tornado.httpclient import AsyncHTTPClient, HTTPRequest
from tornado.websocket import WebSocketClosedError, websocket_connect

#: Seconds. Only a failure takes this long.
PATIENCE = 120


async def join(url: str, code: str, name: str) -> str:
    """Fill in the form for joining, and return the cookie."""
    form = urlencode({"code": code, "name": name})
    request = HTTPRequest(
        f"{url}join", "POST", body=form, follow_redirects=False, request_timeout=PATIENCE
    )
    reply = await AsyncHTTPClient().fetch(request, raise_error=False)
    if reply.code != 303:
        raise PermissionError(f"The join page answered {reply.code}.")
    return reply.headers["Set-Cookie"].partition(";")[0]


class Client:
    """One open page. It acknowledges every frame and heartbeat, and draws nothing."""

    def __init__(self) -> None:
        #: When each frame arrived.
        self.frames: list[float] = []
        self.errors: list[str] = []
        self.messages = self.bytes = 0
        #: The id of each widget's model and of its data, by the name of its script.
        self._widgets: dict[str, list[tuple[str, str]]] = {}
        self._contents: dict[str, str] = {}
        self._frames_before: dict[str, int] = {}
        self._numbers, self._greeted, self._news = count(), asyncio.Event(), asyncio.Event()
        self._header: dict[str, Any] = {}
        self._fragments: list[str | bytes] = []
        self._leaving = False
        #: The name of this load of the page.
        self._name = id(self)

    async def open(self, url: str, cookie: str = "", query: str = "") -> None:
        """Fetch the page, connect, and wait for its widgets."""
        parts = urlsplit(url)
        headers = {"Cookie": cookie, "Origin": f"http://{parts.netloc}"}
        options = {"headers": headers, "request_timeout": PATIENCE, "connect_timeout": PATIENCE}
        page = await AsyncHTTPClient().fetch(f"{url}?{query}", **options)
        token = re.findall(r'"token":\s*"([^"]+)"', page.body.decode())[0]
        self._way_back = url, cookie, f"bokeh-session-id={get_session_id(token)}"
        self._socket = await websocket_connect(
            HTTPRequest(f"ws://{parts.netloc}{parts.path.rstrip('/')}/ws", **options),
            on_message_callback=partial(self._receive, self._name),
            subprotocols=["bokeh", token],
        )
        await asyncio.wait_for(self._greeted.wait(), PATIENCE)
        self._write("PULL-DOC-REQ", {})
        await self.until(lambda: self._widgets)

    def close(self) -> None:
        """Close the tab."""
        self._leaving = True
        with suppress(WebSocketClosedError):
            self._beat("bye")
        self._socket.close()

    def cut(self) -> None:
        """Lose the connection, with no word to the server."""
        self._leaving = True
        self._socket.protocol.stream.close()

    async def come_back(self) -> None:
        """After a cut, load the page of the same session."""
        self._leaving, self._widgets, self._fragments = False, {}, []
        self._name += 1
        self._greeted.clear()
        await self.open(*self._way_back)

    def content(self, script: str, which: int = 0) -> Any:
        """What a widget is showing."""
        return json.loads(self._contents[self._widgets[script][which][1]])

    def has(self, script: str) -> bool:
        """Whether the page has a widget of a script yet, with something to show."""
        return script in self._widgets and self.content(script) is not None

    def which(self, script: str, text: str) -> int:
        """The number of the first widget of a script whose content has this text in it."""
        found = (text in self._contents[data] for _, data in self._widgets[script])
        return list(found).index(True)

    def frames_before(self, script: str) -> int:
        """How many frames had come before the message that last changed a widget."""
        return self._frames_before[self._widgets[script][0][1]]

    def send(self, script: str, message: Any, which: int = 0) -> None:
        """Send what a widget's script would."""
        model = {"id": self._widgets[script][which][0]}
        self._event("data_event", [["model", model], ["data", message]])

    async def until(self, condition: Callable[[], object]) -> None:
        """Wait for news after which `condition` holds."""
        async with asyncio.timeout(PATIENCE):
            while not condition():
                if self._socket.protocol is None or self._socket.protocol.is_closing():
                    raise ConnectionError("The server closed the connection.")
                self._news.clear()
                await self._news.wait()

    def _beat(self, word: str) -> None:
        if "heartbeat" in self._widgets:
            self.send("heartbeat", [word, self._name])

    def _event(self, name: str, entries: list[Any]) -> None:
        event = {"type": "event", "name": name, "values": {"type": "map", "entries": entries}}
        sent = {"kind": "MessageSent", "msg_type": "bokeh_event", "msg_data": event}
        self._write("PATCH-DOC", {"events": [sent]})

    def _write(self, kind: str, content: Any) -> None:
        for part in ({"msgid": str(next(self._numbers)), "msgtype": kind}, {}, content):
            self._socket.write_message(json.dumps(part))

    def _receive(self, name: int, fragment: str | bytes | None) -> None:
        """A message is a header, metadata and content, then two fragments for each buffer."""
        if name != self._name:  # the end of a connection that was cut
            return
        if fragment is None or self._leaving:
            self.errors += [] if self._leaving else ["The server closed the connection."]
            self._news.set()
            return
        self.bytes += len(fragment)
        self._fragments.append(fragment)
        if len(self._fragments) == 1:
            self._header = json.loads(fragment)
        elif len(self._fragments) == 3 + 2 * self._header.get("num_buffers", 0):
            content, self._fragments = json.loads(self._fragments[2]), []
            self.messages += 1
            self._handle(self._header["msgtype"], content)

    def _handle(self, kind: str, content: Any) -> None:
        if kind == "ACK":
            self._greeted.set()
        elif kind == "ERROR":
            self.errors.append(content["text"])
        elif kind == "PULL-DOC-REPLY":
            self._mount(content["doc"]["roots"])
        elif kind == "PATCH-DOC" and self._widgets:
            before = len(self.frames)
            for event in content["events"]:
                if event.get("attr") == "content":
                    self._frames_before[event["model"]["id"]] = before
                    self._show(event["model"]["id"], event["new"])
                elif event.get("attr") == "children":  # such as a tab that has been opened
                    self._add(event["new"])
            self._news.set()

    def _add(self, roots: Any) -> None:
        for model in _widgets_in(roots):
            script = model["attributes"]["class_name"].removeprefix("Metricscope").lower()
            data = model["attributes"]["data"]
            self._widgets.setdefault(script, []).append((model["id"], data["id"]))
            self._contents[data["id"]] = data["attributes"].get("content", "null")

    def _mount(self, roots: Any) -> None:
        self._add(roots)
        self._event("document_ready", [])
        # The first release has another name for the acknowledger, and no heartbeat.
        self._counter = "acknowledger" if "acknowledger" in self._widgets else "pulse"
        self.send(self._counter, [self.content(self._counter), True])
        self._beat("hello")
        self._news.set()

    def _show(self, data: str, content: str) -> None:
        self._contents[data] = content
        if data == self._widgets[self._counter][0][1]:
            self.frames.append(monotonic())
            self.send(self._counter, [int(content), False])
        elif any(data == ours for _, ours in self._widgets.get("heartbeat", ())):
            self._beat("here")
        elif content != "null" and any(data == ours for _, ours in self._widgets["notice"]):
            self.errors.append(json.loads(content))


def _widgets_in(value: Any) -> Iterator[dict[str, Any]]:
    if isinstance(value, dict):
        if str(value.get("attributes", {}).get("class_name")).startswith("Metricscope"):
            yield value
            return
        value = list(value.values())
    for part in value if isinstance(value, list) else ():
        yield from _widgets_in(part)
