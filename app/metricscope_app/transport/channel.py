"""The way from the event loop to a visitor's page, on a server or in a notebook."""

import asyncio
from collections.abc import Callable
from functools import partial
from typing import Any
from weakref import WeakSet

import panel as pn
from panel.io.notebook import block_comm
from panel.io.state import set_curdoc

from metricscope_app.transport.internals import one_write, until_free
from metricscope_app.transport.loop import page_loop
from metricscope_app.transport.shortcuts import send_directly

#: More frames than this in flight only make a slow browser lag.
_MOST_UNSEEN = 2
#: Panel holds a notebook's messages back for 50 ms, and until the kernel has answered the last.
#: Each also makes JupyterLab redraw its kernel indicators. So there, only some frames are answered.
NOTEBOOK_FRAMES_PER_ANSWER, _MOST_UNSEEN_IN_NOTEBOOK = 4, 10


class Channel:
    """Applies changes to the page in batches, and knows how far behind the browser is."""

    def __init__(self) -> None:
        document = pn.state.curdoc
        self._document = document if document and document.session_context else None
        #: None in a plain script, where there is no page to keep alive.
        self.loop = page_loop()
        #: What a notebook is showing.
        self.outputs: WeakSet[Any] = WeakSet()
        #: Called when a browser has drawn the page, or is back. Earlier work found no one there.
        self.on_mount: list[Callable[[], object]] = []
        #: Whether the browser has stopped answering. Its websocket may still look open.
        self.silent = False
        #: The numbers of the last frame that was sent, and that a browser has drawn.
        self._sent = self.seen = 0
        self._frame: object = None

    @property
    def served(self) -> bool:
        """Whether parts may be added to the page later. A notebook needs them all up front."""
        return self._document is not None

    @property
    def connected(self) -> bool:
        """False as soon as the visitor's tab has closed, or has stopped answering."""
        if self._document is None:
            return True
        session = self.session
        return session is not None and session.connection_count > 0 and not self.silent

    @property
    def in_notebook(self) -> bool:
        """Whether changes travel through a notebook's kernel."""
        return self._document is None and bool(self.outputs)

    @property
    def session(self) -> Any:
        """Bokeh's ServerSession; None in a notebook, and before and after the session's life."""
        return self._document and getattr(self._document.session_context, "session", None)

    @property
    def congested(self) -> bool:
        """Whether frames should be dropped until the browser catches up."""
        most = _MOST_UNSEEN_IN_NOTEBOOK if self.in_notebook else _MOST_UNSEEN
        return self._sent - self.seen >= most

    def number(self, frame: object) -> int:
        """The number of the frame being sent, however many outputs ask."""
        self._sent += frame is not None and frame is not self._frame
        self._frame = frame
        return self._sent

    def submit(self, change: Callable[[], object]) -> None:
        """Soon make a change on the event loop, and send all its effects as one message."""
        if self._document is not None:
            self._document.add_next_tick_callback(partial(self._on_server, change))
        elif self.loop is not None:  # a notebook's messages may arrive on another thread
            self.loop.call_soon_threadsafe(self._in_notebook, change)
        else:
            change()

    def hurry(self, change: Callable[[], object]) -> None:
        """`submit` for a frequent change to widgets' content. Call it on the event loop."""
        if not send_directly(self.session, change):
            self.submit(change)

    async def apply(self, change: Callable[[], object], frequent: bool = False) -> None:
        """`submit`, or if `frequent` then `hurry`, and wait until it is done."""
        done = asyncio.Event()

        def change_and_tell() -> None:
            try:
                change()
            finally:
                done.set()

        (self.hurry if frequent else self.submit)(change_and_tell)
        await done.wait()

    async def _on_server(self, change: Callable[[], object]) -> None:
        await until_free(self.session)
        with one_write(self.session), set_curdoc(self._document), pn.io.hold(self._document):
            change()

    def _in_notebook(self, change: Callable[[], object]) -> None:
        with block_comm():
            change()
        pn.io.push_notebook(*self.outputs)
