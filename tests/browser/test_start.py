"""Each way of installing, from a fresh copy of the project to a dashboard that plays.

The project is really installed, by pip, into a new environment. Its libraries are lent by the
environment that runs the tests, so nothing is downloaded.
"""

import os
import re
import shutil
import site
import subprocess
import sys
import time
import tomllib
import venv
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest
from hatchling.builders.wheel import WheelBuilder
from playwright.sync_api import expect

from harness.browser import PATIENCE, ROOT

pytestmark = pytest.mark.browser

_SCRIPTS = "Scripts" if os.name == "nt" else "bin"
_ENV = os.environ | {
    "PYTHONPATH": os.pathsep.join(site.getsitepackages()),
    "PIP_NO_INDEX": "1",
    "PIP_NO_BUILD_ISOLATION": "0",  # pip reads this as "build isolation: no"
    # A browser that only says what it was asked to open.
    "BROWSER": f'"{Path(sys.executable).as_posix()}" -c '
    "\"print('Opened', __import__('sys').argv[1])\" %s",
}
_GALLERY = "pictures => pictures.map(picture => picture.dataset.item).join()"
_SHADES = """async pictures => {
    const shades = new Set()
    for (const picture of pictures) {
        const image = new Image()
        image.src = getComputedStyle(picture).backgroundImage.slice(5, -2)
        await image.decode()
        const pen = new OffscreenCanvas(image.width, image.height).getContext("2d")
        pen.drawImage(image, 0, 0)
        pen.getImageData(0, 0, image.width, image.height).data.forEach(shade => shades.add(shade))
    }
    return shades.size
}"""


@pytest.fixture
def clone(tmp_path):
    """What a clone needs in order to install and run, as it stands in this checkout."""
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    copy = tmp_path / "a clone"
    for package in settings["tool"]["hatch"]["build"]["targets"]["wheel"]["packages"]:
        shutil.copytree(ROOT / package, copy / package)
    for name in (".gitignore", "LICENSE", "README.md", "pyproject.toml", "start.py"):
        shutil.copy(ROOT / name, copy)
    return copy


@contextmanager
def launched(command, folder):
    """Run a command until it opens a browser, and give the address and all that it has printed."""
    log = folder / "output.log"
    with log.open("wb") as output:
        process = psutil.Popen(command, cwd=folder, env=_ENV, stdout=output, stderr=output)
    try:
        end = time.monotonic() + PATIENCE / 1000
        while not (opened := re.search(r"Opened (\S+)\s", said := _text(log))):
            assert process.poll() is None and time.monotonic() < end, said
            time.sleep(0.1)
        yield opened[1], said
    finally:
        with suppress(psutil.NoSuchProcess):
            family = [process, *process.children(recursive=True)]
            for member in reversed(family):
                with suppress(psutil.NoSuchProcess):
                    member.terminate()
            psutil.wait_procs(family, PATIENCE / 1000)
    assert "Traceback" not in _text(log), _text(log)


def _text(log):
    return log.read_text(encoding="utf-8", errors="replace")


def check_that_play_streams(tab, address):
    page = tab.page
    tab.open(address)
    neighbours = page.locator(".after .picture")
    expect(neighbours.first).to_be_visible()
    assert neighbours.evaluate_all(_SHADES) > 200  # photographs, and not drawings or blanks

    def on_show():
        curves = {name: tab.plotted(name) for name in ("cost", "roc", "cmc")}
        return curves | {"gallery": neighbours.evaluate_all(_GALLERY)}

    first = on_show()
    page.get_by_label("Speed").select_option("2")
    tab.play()
    end = time.monotonic() + PATIENCE / 1000
    while still := [name for name, now in on_show().items() if now == first[name]]:
        assert time.monotonic() < end, f"These did not move: {still}"
        page.wait_for_timeout(100)
    with tab.changing("cost"):  # more frames follow, with no further click
        pass
    costs = tab.plotted("cost")
    assert len(costs) > 2 and costs[-1] < costs[0]
    page.goto("about:blank")  # before the server goes, or the page logs its loss


def install_and_play(tab, requirement, folder):
    venv.create(folder / "env", symlinks=os.name != "nt")
    scripts = folder / "env" / _SCRIPTS
    subprocess.run([scripts / "python", "-m", "pip", "install", requirement], env=_ENV, check=True)
    shutil.move(folder / "a clone", folder / "moved away")
    with launched([scripts / "metricscope", "serve", "--port", "0"], folder) as (address, _):
        check_that_play_streams(tab, address)


def test_start_py_installs_opens_the_dashboard_and_plays(tab, clone):
    with launched([sys.executable, "start.py"], clone) as (address, said):
        assert re.search(r"Installing Metricscope.*\d s  done", said, re.DOTALL)
        check_that_play_streams(tab, address)
    again = subprocess.run(
        [sys.executable, "start.py", "--help"], cwd=clone, env=_ENV, capture_output=True, check=True
    )
    assert b"serve" in again.stdout and not again.stderr


def test_an_install_from_a_wheel_plays(tab, clone, tmp_path):
    [wheel] = WheelBuilder(str(clone)).build(directory=str(tmp_path), versions=["standard"])
    install_and_play(tab, wheel, tmp_path)


@pytest.mark.skipif(not shutil.which("git") and not os.environ.get("CI"), reason="There is no git.")
def test_an_install_from_a_git_url_plays(tab, clone, tmp_path):
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message=A copy"]):
        subprocess.run([*git, *words], cwd=clone, check=True, capture_output=True)
    install_and_play(tab, f"git+{clone.as_uri()}", tmp_path)
