"""The event loop that a page belongs to. Only that loop may touch the page and its state."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

import panel as pn

T = TypeVar("T")


def _running_loop() -> asyncio.AbstractEventLoop | None:
    try:
        return asyncio.get_running_loop()
    except RuntimeError:
        return None


def page_loop() -> asyncio.AbstractEventLoop | None:
    """The loop of the server or the notebook, or None in a plain script.

    The server is asked for its loop, as Bokeh may build a page in a thread that has none.
    """
    context: Any = pn.state.curdoc and pn.state.curdoc.session_context
    server = context and context.server_context
    loop = server and server.application_context.io_loop
    return getattr(loop, "asyncio_loop", loop) or _running_loop()


def on_page_loop(work: Callable[[], T]) -> T:
    """The result of `work`, which is called on the page's loop, whichever thread asks."""
    loop = page_loop()
    if loop is None or loop is _running_loop():
        return work()

    async def call() -> T:
        return work()

    return asyncio.run_coroutine_threadsafe(call(), loop).result()
