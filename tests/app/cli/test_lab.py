"""`metricscope lab`: the copies, and a real JupyterLab on loopback."""

import json
import os
import socket
import subprocess
import sys
import time
import zipfile
from pathlib import Path
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from hatchling.builders.wheel import WheelBuilder

from metricscope_app.cli import main
from metricscope_app.cli.lab import copy_notebooks


def test_copies_keep_edits_and_restore_what_is_missing(tmp_path):
    folder = tmp_path / "new" / "Übungen 1"
    edited, deleted, *others = copy_notebooks(folder)
    assert len(others) == 6
    assert others[-1] == folder / "solutions" / "6-solutions.ipynb"
    original = deleted.read_bytes()
    edited.write_bytes(b"my work")
    deleted.unlink()

    assert copy_notebooks(folder) == [deleted]
    assert edited.read_bytes() == b"my work"
    assert deleted.read_bytes() == original


def test_the_wheel_holds_every_notebook(tmp_path):
    builder = WheelBuilder(str(Path(__file__).parents[3]))
    with zipfile.ZipFile(next(builder.build(directory=tmp_path, versions=["standard"]))) as wheel:
        packed = set(wheel.namelist())
    wanted = [path.relative_to(tmp_path).as_posix() for path in copy_notebooks(tmp_path)]
    assert {f"metricscope_notebooks/{name}" for name in [*wanted, "checks.py"]} <= packed


@pytest.mark.parametrize(
    ("flags", "remedy"), [([], "Choose another folder"), (["--port", "70000"], "1 to 65535")]
)
def test_bad_input_gets_a_message(tmp_path, capsys, flags, remedy):
    file = tmp_path / "notes.txt"
    file.write_bytes(b"mine")
    assert main(["lab", str(file), *flags]) == 2
    assert remedy in capsys.readouterr().err
    assert file.read_bytes() == b"mine"


def test_jupyterlab_serves_the_folder_with_its_outside_requests_off(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    names = "JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR"
    private = dict.fromkeys(names, str(tmp_path / "jupyter"))
    command = [sys.executable, "-m", "metricscope_app", "lab", "--no-browser", "--port", str(port)]
    server = subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | private | {"JUPYTER_TOKEN": "test"}
    )

    def get(path, token="test"):
        request = Request(
            f"http://127.0.0.1:{port}/{path}", None, {"Authorization": f"token {token}"}
        )
        with build_opener(ProxyHandler({})).open(request, timeout=60) as response:
            return response.read().decode()

    try:
        deadline = time.monotonic() + 120
        while not list((tmp_path / "jupyter").glob("jpserver-*.json")):
            assert server.poll() is None and time.monotonic() < deadline
            time.sleep(0.1)
        page = get("lab")
        assert '"news": {"disabled": true}' in page
        assert '"can_install": false' in page
        assert json.loads(get("lab/api/update"))["notification"] is None
        assert "1-quick-tour.ipynb" in get("api/contents")
        with pytest.raises(OSError, match="403"):
            get("api/contents", token="")
    finally:
        server.terminate()
        server.wait(60)
