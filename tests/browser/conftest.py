import os
from contextlib import closing

import pytest

from harness.browser import METRICSCOPE_SERVE, Screen, chromium, find_chromium, serving


@pytest.fixture(scope="session")
def browser():
    if find_chromium() is None:
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("There is no chromium on PATH. Install it, or set CHROMIUM to a Chrome's path.")
    with chromium() as launched:
        yield launched


@pytest.fixture(scope="session")
def server(browser):
    """The dashboard's address under `metricscope serve`."""
    with serving(*METRICSCOPE_SERVE) as address:
        yield f"{address}/"


@pytest.fixture
def tab(browser):
    """An empty tab. The test fails on any console error or outside request."""
    screen = Screen(browser)
    with closing(screen.page):
        yield screen
    assert (screen.errors, screen.outside) == ([], [])


@pytest.fixture
def screen(tab, server):
    """The dashboard on the clothes, at step 0."""
    tab.open(f"{server}?data=clothes")
    return tab
