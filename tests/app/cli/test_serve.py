"""The serve command."""

import socket

from metricscope_app.cli import BAD_INPUT, main


def test_serve_names_a_port_that_is_taken(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert main(["serve", "--no-browser", "--port", str(port)]) == BAD_INPUT
    assert f"Port {port} is in use" in capsys.readouterr().err
