"""Servers and a Chromium for the browser tests and the dashboard's benchmark."""

import os
import re
import shutil
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect, sync_playwright

ROOT = Path(__file__).parents[1]
#: In milliseconds. Everything waits on a condition, so only a failure takes this long.
PATIENCE = 120_000
expect.set_options(timeout=PATIENCE)

# Each takes the port as its last word.
PANEL_SERVE = ("panel", "serve", "app", "--address", "localhost", "--port")
METRICSCOPE_SERVE = ("metricscope_app", "serve", "--no-browser", "--port")

_LAYER = """name => [...Bokeh.index.all_views()]
  .flatMap(view => view.shadow_el?.querySelector("canvas.chart")?.layers ?? [])
  .find(layer => layer.name === name)?.y ?? []"""


def find_chromium():
    """The path of the Chromium that $CHROMIUM names, or else of one on PATH, or None."""
    usual = ("chromium", "chromium-browser", "google-chrome", "chrome")
    names = [named] if (named := os.environ.get("CHROMIUM")) else usual
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def chromium():
    """A headless browser."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=find_chromium(), args=["--disable-gpu"], timeout=PATIENCE
        )
        yield browser
        browser.close()


@contextmanager
def serving(*command, env=None):
    """Run `python -m COMMAND PORT` on a free port and give its address. A traceback fails it."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryFile() as log:
        words = [sys.executable, "-m", *command, str(port)]
        process = subprocess.Popen(words, cwd=ROOT, stdout=log, stderr=log, env=env)
        try:
            listening = _wait_for_port(port, process)
            if listening:
                yield f"http://localhost:{port}"
        finally:
            process.terminate()
            try:
                process.wait(PATIENCE / 1000)
            finally:
                process.kill()
        log.seek(0)
        text = log.read().decode(errors="replace")
        assert listening and "Traceback" not in text, text


def _wait_for_port(port, process):
    end = time.monotonic() + PATIENCE / 1000
    while process.poll() is None and time.monotonic() < end:
        with suppress(OSError), socket.create_connection(("localhost", port)):
            return True
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.1)
    return False


class Screen:
    """A tab that blocks and records outside requests, records errors, and works the dashboard."""

    def __init__(self, browser, width=1366, height=768, **options):
        self.page = page = browser.new_page(viewport={"width": width, "height": height}, **options)
        self.errors, self.outside = [], []
        page.set_default_timeout(PATIENCE)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.route(re.compile(r"^https?://(?!localhost[:/])"), self._block)

    def _block(self, route):
        self.outside.append(urlsplit(route.request.url).netloc)
        route.abort()

    def open(self, url):
        self.page.goto(url)
        self.wait_for_step(0)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def field(self, key):
        """A row of the side, such as "data" or "method.beta"."""
        return self.page.locator(f'[data-key="{key}"]')

    def choose(self, key, text):
        self.field(key).locator("select").select_option(label=text)

    def type(self, key, value):
        box = self.field(key).locator("input.number")
        box.fill(str(value))
        box.press("Enter")

    @property
    def step(self):
        return int(self.page.locator(".count").inner_text().split()[1])

    def wait_for_step(self, number):
        expect(self.page.get_by_label("Timeline")).to_be_enabled()
        expect(self.page.locator(".count")).to_have_text(f"Step {number}")

    def play(self):
        """Press Play, and wait until the run has moved."""
        before = self.step
        self.button("Play").click()
        expect(self.page.locator(".count")).not_to_have_text(f"Step {before}")

    def plotted(self, source):
        """The y of a chart's named layer, as the browser has it."""
        return self.page.evaluate(_LAYER, source)

    @contextmanager
    def changing(self, source, first_only=False):
        """Wait, after the block, until a layer's y has changed; or its first value has."""
        read = f"String(({_LAYER})(name){'[0]' if first_only else ''})"
        before = self.page.evaluate(f"name => {read}", source)
        yield
        self.page.wait_for_function(f"([name, before]) => {read} !== before", arg=[source, before])

    def restarting(self):
        """Wait, after the block, for a run that starts from another cost."""
        return self.changing("cost", first_only=True)
