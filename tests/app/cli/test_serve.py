"""The serve command."""

import signal
import socket
from urllib.request import ProxyHandler, build_opener

from harness.browser import METRICSCOPE_SERVE, serving
from metricscope_app.cli import BAD_INPUT, main
from tests.support.word_counts import SENTENCES


def test_serve_names_a_port_that_is_taken(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["serve", "--no-browser", "--port", str(port)]) == BAD_INPUT
    assert f"Port {port} is in use" in capsys.readouterr().err


def test_a_server_that_ignores_ctrl_c_as_background_jobs_do_can_still_be_ended():
    previous = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        with serving(*METRICSCOPE_SERVE) as address:  # leaving it fails if the server stays
            assert build_opener(ProxyHandler({})).open(address).status == 200
    finally:
        signal.signal(signal.SIGINT, previous)


def test_texts_are_not_served_without_the_extra_that_embeds_them(tmp_path, capsys):
    (file := tmp_path / "questions.txt").write_text("\n".join(SENTENCES), encoding="utf-8")
    assert main(["serve", str(file), "--no-browser", "--port", "0"]) == BAD_INPUT
    assert "needs the optional extra 'pretrained'" in capsys.readouterr().err
