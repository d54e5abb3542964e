"""The private members that transport/internals.py relies on, tried on the installed libraries."""

import asyncio
import gc
import inspect
import logging
import socket
import subprocess
import sys
import time
from contextlib import asynccontextmanager

import pytest
from bokeh.util.token import get_session_id, get_token_payload
from panel.custom import JSComponent
from panel.io.server import get_server
from threadpoolctl import threadpool_info, threadpool_limits
from tornado.ioloop import IOLoop
from tornado.iostream import IOStream

import metricscope as ms
from benchmarks.workshop.client import PATIENCE, Client
from metricscope_app.components.widget import Widget, widget
from metricscope_app.pages import page
from metricscope_app.pages.dashboard import Dashboard
from metricscope_app.runtime.cores import CORES
from metricscope_app.transport import internals, shortcuts
from metricscope_app.transport.loop import on_page_loop
from tests.support.dashboards import on_a_loop, short


@asynccontextmanager
async def visiting():
    """A client of a server in this process, and its session."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    server = get_server(
        lambda: on_page_loop(lambda: page.make_page(short())),
        address="127.0.0.1",
        port=port,
        websocket_origin=[f"127.0.0.1:{port}"],
        loop=IOLoop.current(),
    )
    server.start()
    client = Client()
    await client.open(f"http://127.0.0.1:{port}/")
    await client.until(lambda: client.frames and client.content("heartbeat")[1])
    (session,) = server.get_sessions("/")
    try:
        yield client, session
    finally:
        client.close()
        server.unlisten()
        while session.connection_count:
            await asyncio.sleep(0.01)


@on_a_loop
async def test_the_sockets_and_token_of_a_real_session(monkeypatch):
    async with visiting() as (client, session):
        (websocket,) = internals.sockets(session)
        stream = websocket.ws_connection.stream
        assert stream.socket.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)

        payload = get_token_payload(session.token)
        assert get_session_id(session.token) == session.id and "cookies" in payload
        assert payload["session_expiry"] > time.time() + 24 * 3600

        await websocket.write_lock.acquire()
        waiting = asyncio.ensure_future(internals.until_free(session))
        await asyncio.sleep(0)
        assert not waiting.done()
        websocket.write_lock.release()
        await waiting

        written, write = [], IOStream.write

        def note(self, data):
            written.append(bytes(data))
            return write(self, data)

        monkeypatch.setattr(IOStream, "write", note)
        client.send("transport", ["step"])
        await client.until(lambda: client.content("transport")["step"] == 1)
        # A message's header and its content are frames of their own.
        assert any(b'"msgtype"' in data and b"roc threshold" in data for data in written)
        assert client.errors == []

        internals.drop({websocket})
        await client.until(lambda: client.errors)


@on_a_loop
async def test_the_short_way_reaches_the_browser_and_a_page_that_is_loaded_again(monkeypatch):
    made = []
    monkeypatch.setattr(page, "Dashboard", lambda *a: made.append(Dashboard(*a)) or made[0])
    async with visiting() as (client, session):
        store, (websocket,) = made[0].store, internals.sockets(session)

        def change():
            store.asked.speed = 60

        for lock in (websocket.write_lock, session._lock):
            async with lock:
                assert not shortcuts.send_directly(session, change) and store.asked.speed != 60
        while not shortcuts.send_directly(session, change):
            await asyncio.sleep(0.01)
        await client.until(lambda: client.content("transport")["speed"] == 60)

        while len(getattr(websocket.on_message, "receivers", ())) < 2:
            await asyncio.sleep(0.01)
        with monkeypatch.context() as patch:
            patch.setattr(websocket.on_message, "_usual", None)
            client.send("acknowledger", [99, False])
            async with asyncio.timeout(PATIENCE):
                while store.channel.seen != 99:
                    await asyncio.sleep(0.01)

        client.cut()
        await client.come_back()
        assert client.content("transport")["speed"] == 60 and client.errors == []


@pytest.mark.parametrize("name", ["_server_event", "_update_model"])
def test_panel_still_has_the_methods_that_are_overridden(name):
    ours, panels = (
        list(inspect.signature(getattr(owner, name)).parameters)
        for owner in (internals.DirectContent, JSComponent)
    )
    shared = [parameter for parameter in ours if parameter != "rest"]
    assert panels[: len(shared)] == shared


def test_widgets_share_a_data_model_and_link_no_properties():
    assert "_linked_properties" in dir(JSComponent)
    assert "_data_model__initialized" in vars(Widget)
    assert type(widget("notice").get_root().data) is type(widget("bar").get_root().data)


def _process_settings():
    loggers = [logging.getLogger(name) for name in ("", "asyncio", "bokeh", "tornado")]
    return (
        [(logger.level, [*logger.filters]) for logger in loggers],
        (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()),
        {
            each["filepath"]: each["num_threads"]
            for each in threadpool_info()
            # A BLAS on OpenMP, as FAISS brings, has a limit for each thread.
            if each["user_api"] == "blas" and each.get("threading_layer") != "openmp"
        },
    )


@on_a_loop
async def test_a_notebooks_settings_stay_as_they_are_even_while_it_computes(monkeypatch):
    during, submit = [], CORES.submit

    def observed(account, work, *rest):
        return submit(account, lambda: (during.append(_process_settings()), work())[1], *rest)

    ms.explore("rods")  # which loads the libraries
    monkeypatch.setattr(CORES, "submit", observed)
    with threadpool_limits(3):
        before = _process_settings()
        dashboard = ms.explore("rods")
        dashboard.store.step()
        await dashboard.runner.worker.idle()
        assert during and all(seen == before for seen in [*during, _process_settings()])


def test_a_server_never_raises_the_blas_limit():
    script = """
import numpy, threadpoolctl
from metricscope_app.transport import internals, shortcuts
internals.cpu_count = lambda: 64
threadpoolctl.threadpool_limits(1)
internals.tune_server_process()
assert {library["num_threads"] for library in threadpoolctl.threadpool_info()} <= {1}
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_page_that_cannot_run_says_so_in_the_page_and_the_log(caplog):
    shown = page.make_page()  # with no event loop
    assert "cannot start" in shown.object and "no event loop" in caplog.text


def test_each_script_goes_as_a_bundle_of_its_own_name():
    tabs, again, gallery = (widget(name).get_root() for name in ("tabs", "tabs", "gallery"))
    assert tabs.bundle == again.bundle != gallery.bundle
