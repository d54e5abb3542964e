"""Sends files to the browser, where file_sender.js puts them together and saves them."""

import base64
import json
from collections.abc import Callable

from metricscope_app.components.base import Scripted
from metricscope_app.runtime.background_call import BackgroundCall
from metricscope_app.state.store import Store

#: A file travels in pieces, so that no one message holds up the server.
_PIECE = 3_000_000


class FileSender(Scripted):
    """A file goes through the visitor's own connection, so it has no address to be found at."""

    def __init__(self, store: Store) -> None:
        self.background = BackgroundCall(store.channel)
        self._name, self._bytes = "", b""
        super().__init__(store)
        self.background.param.watch(lambda *events: self.update(), ["doing", "error"])

    def deliver(self, ticket: float, name: str, make: Callable[[], bytes]) -> None:
        """Make a file in the background, and send it to the browser that holds the ticket."""

        def offer(data: bytes) -> None:
            self._name, self._bytes = name, data
            self.on_piece(ticket, 0)

        self.background.start("Making the file", make, offer)

    def on_piece(self, ticket: float, offset: int) -> None:
        """Send a piece of the file to the browser that holds the ticket."""
        piece = base64.b64encode(self._bytes[offset : offset + _PIECE]).decode()
        self.widget.assets = json.dumps([ticket, self._name, len(self._bytes), offset, piece])

    def on_finish(self) -> None:
        """The browser has the whole file, or no longer wants it."""
        self._bytes, self.widget.assets = b"", "null"
        self.background.cancel()
