"""A server that other computers can reach lets nobody in without its token."""

import os
import re
import signal
import time
from http.cookiejar import CookieJar
from types import SimpleNamespace
from urllib.error import HTTPError
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

import pytest

from harness.browser import METRICSCOPE_SERVE, serving
from metricscope_app.cli import main, serve
from metricscope_app.room import secrets_file
from metricscope_app.room.admission import Admission

TOKEN = "a-token-of-our-own"


@pytest.fixture(autouse=True)
def own_state_folder(monkeypatch, tmp_path):
    monkeypatch.setattr(secrets_file, "user_state_path", lambda *_, **__: tmp_path)


@pytest.fixture
def start(monkeypatch, capsys):
    """Run `serve` without opening a socket. It gives whether there is a guard, and the link."""
    options = {}
    loop = SimpleNamespace(start=list, add_callback=lambda *_: None)
    server = SimpleNamespace(start=list, io_loop=loop)
    monkeypatch.setattr(serve, "_listen", lambda page, **given: options.update(given) or server)
    monkeypatch.setattr(serve, "_free_port", lambda address, port: 5006)
    monkeypatch.setattr(signal, "signal", lambda *_: None)

    def run(*flags):
        options.clear()
        assert main(["serve", "--no-browser", *flags]) == 0
        return "auth_provider" in options, re.findall(r"http\S+", capsys.readouterr().out)[-1]

    return run


@pytest.mark.parametrize("address", ["0.0.0.0", "::", "192.0.2.7", "lab.example"])
def test_any_address_but_loopback_gets_a_token(start, address):
    guarded, link = start("rods", "--address", address)
    assert guarded and re.search(r"/join\?token=[\w-]{22}$", link)


@pytest.mark.parametrize("flags", [[], ["--address", "localhost"], ["--address", "127.0.0.1"]])
def test_loopback_needs_none(start, flags):
    assert start("rods", *flags) == (False, "http://localhost:5006/")


@pytest.mark.parametrize(
    "flags", [["--token="], ["--token=short"], ["--token", TOKEN, "--workshop"]]
)
def test_a_weak_or_misplaced_token_is_refused(start, capsys, flags):
    assert main(["serve", "rods", "--address", "0.0.0.0", *flags]) == 2
    assert "token" in capsys.readouterr().err


def test_the_token_outlasts_a_restart_but_not_other_data_or_a_long_stop(start, tmp_path):
    first = start("rods", "--address", "0.0.0.0")
    assert start("rods", "--address", "0.0.0.0") == first
    assert start("rings", "--address", "0.0.0.0") != first
    for file in tmp_path.glob("servers/*"):
        assert os.name == "nt" or file.stat().st_mode & 0o077 == 0
        os.utime(file, (long_ago := time.time() - secrets_file.RESTART_SECONDS - 1, long_ago))
    assert start("rods", "--address", "0.0.0.0") != first
    assert len([*tmp_path.glob("servers/*")]) == 1


def test_a_server_starts_even_if_its_secrets_cannot_be_kept(tmp_path, caplog):
    (tmp_path / "servers").touch()
    assert secrets_file.lasting(admission := Admission(), "a server") is admission
    assert "let in again" in caplog.text


def test_only_the_token_opens_the_page(tmp_path):
    browser = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
    command = (*METRICSCOPE_SERVE[:-1], "rods", "--token", TOKEN, "--port")
    with serving(*command, env=os.environ | {"XDG_STATE_HOME": str(tmp_path)}) as address:
        assert b"needs a token" in browser.open(address).read()
        for form in (b"token=", b"token=wrong", b"code=&name=A"):
            with pytest.raises(HTTPError, match="403") as refusal:
                browser.open(f"{address}/join", form)
            refusal.value.close()
        with browser.open(f"{address}/join?token={TOKEN}") as reply:
            page = reply.read()
        assert reply.url == f"{address}/" and b"watchConnection" in page
        session = re.findall(rb'"session": "([^"]+)"', page)[0]

        # A session is its own browser's, even after that has followed the token's link again.
        other = build_opener(ProxyHandler({}), HTTPCookieProcessor(CookieJar()))
        for opener in (browser, other):
            opener.open(f"{address}/join?token={TOKEN}").close()
            with opener.open(f"{address}/?bokeh-session-id={session.decode()}") as reply:
                assert (session in reply.read()) == (opener is browser)
